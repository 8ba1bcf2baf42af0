"""The sweep runs. Its figures are not judged here."""

import pandas as pd
from click.testing import CliRunner

from evofs.report import plots
from experiments.speed.sweep import main


def sweep(folder, only):
    arguments = [str(folder), "--quick", "--out", str(folder), "--only", only]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_only_the_jobs_that_match_are_run(tmp_path):
    assert sweep(tmp_path, "^plot|threelayer|evofs apply").exit_code == 0
    table = pd.read_csv(tmp_path / "sweep.csv", index_col="job")
    assert set(table.index) == {*plots.__all__, "ThreeLayerRegressor, up to 1,000 rows", "evofs apply"}
    assert table["cpu_seconds"].notna().all()
    assert "No job's name matches" in sweep(tmp_path, "nothing").output
