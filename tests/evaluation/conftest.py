import pytest

from tests.evaluation.spies import SpyModel, SpySelector


@pytest.fixture(autouse=True)
def fresh_spies():
    for log in (SpySelector.calls, SpyModel.trained, SpyModel.tested):
        log.clear()
