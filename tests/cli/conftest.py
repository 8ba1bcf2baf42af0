import pytest
from click.testing import CliRunner

from evofs.cli.main import main


@pytest.fixture
def evofs():
    """Run the command in this process. Anything but the expected exit code fails the test."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
