import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data, which is not part of the repository."""
    if "EVOFS_DATA" not in os.environ:
        pytest.skip("EVOFS_DATA is not set")
    return Path(os.environ["EVOFS_DATA"])


@pytest.fixture(autouse=True)
def ctrl_c_works():
    """A shell starts background jobs with Ctrl-C ignored. Each test must also leave the handler as it was."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
