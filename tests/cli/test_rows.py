import json
from pathlib import Path

import pandas as pd
import pytest

from tests.selectors.test_rows import two_populations

HARD = Path(__file__).parents[1] / "hard"
QUICK = ("--target", "y", "--max-evaluations", 60, "--jobs", 1)


@pytest.mark.parametrize(
    ("name", "column", "said"),
    [("repeat_customers", "customer_id", "names a subject"), ("random_walks", "date", "later than")],
)
def test_the_split_is_found_and_told_unless_the_user_says_otherwise(evofs, tmp_path, name, column, said):
    command = ("select", HARD / f"{name}.csv", *QUICK)
    assert said in evofs(*command, "--out", tmp_path).stdout
    assert said in (tmp_path / "report.html").read_text(encoding="utf-8")
    summary = json.loads((tmp_path / "run.json").read_text())["summary"]
    assert summary["heldout_score"] < 0.65
    assert column in summary["identifiers"]
    for option in ("--ignore", column), ("--shuffle",):
        assert "at random" in json.loads(evofs(*command, *option, "--folds", 2, "--json").stdout)["split"]
    quick = ("--target", "y", "--methods", "f-test", "--models", "knn", "--jobs", 1)
    assert said in evofs("compare", HARD / f"{name}.csv", *quick).stdout


def test_time_and_weight_are_used_and_are_no_features(evofs, tmp_path):
    X, y, weights = two_populations()
    table = pd.DataFrame(X).add_prefix("x").assign(y=y, w=weights, when=range(400, 0, -1))
    table.to_csv(tmp_path / "a.csv", index=False)
    command = ("select", tmp_path / "a.csv", *QUICK, "--time", "when", "--weight")
    summary = json.loads(evofs(*command, "w", "--max-features", 1, "--json").stdout)
    assert (summary["selected"], summary["n_features"]) == (["x1"], 5)
    assert "by 'when'" in summary["split"]
    assert "negative" in evofs(*command, "x4", code=2).stderr


def test_the_headline_has_the_interval_the_picks_one_figure_and_a_giveaway(evofs):
    result = evofs("select", HARD / "leak_of_the_log.csv", *QUICK)
    assert result.stdout.count("'billed'") == result.stderr.count("Warning: Column 'billed'") == 1
    lines = result.stdout.splitlines()
    headline, pick = (next(line for line in lines if mark in line) for mark in ("Keep ", "← pick"))
    assert f"{pick.split()[1]} (95% interval" in headline
    assert "'billed' alone gives the target away" in headline
