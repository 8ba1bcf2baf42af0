"""The benchmarks whose peers need no further install still run. Their figures are not judged here."""

import importlib

import pandas as pd
import pytest
from click.testing import CliRunner


@pytest.mark.parametrize(
    "name",
    [
        "answers.feature_table",
        "budgets.max_cost",
        "budgets.max_loss",
        "quality.equal_size",
        "quality.noise",
        "papers.speakers",
        "mixed.equal_size",
        "mixed.own_size",
        "speed.filter_search",
        "speed.wrappers",
        "speed.limits",
        "speed.compiling",
    ],
)
def test_the_quick_mode_writes_a_table(name, data_dir, tmp_path):
    command = importlib.import_module(f"experiments.{name}").main
    result = CliRunner().invoke(
        command, [str(data_dir), "--quick", "--out", str(tmp_path)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    assert len(pd.read_csv(next(tmp_path.glob("*.csv")))) > 1
