"""Output that is redirected to a file or a pipe."""

import io
import re

import pytest
from click.testing import CliRunner

from evofs.cli.main import main
from evofs.runtime import progress
from tests.slow import wait_until


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "é\\u03b1"), ("ascii", "\\xe9\\u03b1")])
def test_the_summary_is_written_in_any_encoding(tmp_path, encoding, name):
    rows = "".join(f"{n % 2 + n / 100},{n % 7}.5,{'ab'[n % 2]}\n" for n in range(40))
    (tmp_path / "t.csv").write_text(f"é\u03b1,noise,y\n{rows}", encoding="utf-8")
    result = CliRunner(charset=encoding).invoke(
        main, ["select", str(tmp_path / "t.csv")], catch_exceptions=False
    )
    assert result.exit_code == 0
    assert "Keep 1 of 2 columns" in result.stdout
    assert name in result.stdout


def test_a_pipe_gets_a_line_now_and_then(monkeypatch):
    monkeypatch.setattr(progress, "_FIRST_WAIT", 0.01)
    monkeypatch.setattr("sys.stderr", pipe := io.StringIO())
    with progress.progress("Selecting", True) as report:
        report(0.25)
        wait_until(lambda: len(re.findall(r"Selecting: 25% after 0:0\d:\d\d\n", pipe.getvalue())) >= 2, 120)
