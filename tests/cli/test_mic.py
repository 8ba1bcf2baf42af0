import json

import numpy as np
import pandas as pd
import pytest

from evofs import mic


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, size=(2, 80)).round(4)
    kind = np.where(b > np.median(b), "up", "down")
    return pd.DataFrame({"a": a, "[red]b": b, "=square": (a**2).round(8), "kind": kind})


@pytest.fixture
def path(table, tmp_path):
    table.to_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


def test_all_pairs_are_ranked_without_the_row_numbers(evofs, path, table):
    result = evofs("mic", path, "--json")
    found = json.loads(result.stdout)
    assert len(found["pairs"]) == 6
    assert len(found["left_out"]) == 1
    assert "Left out" in result.stderr
    scores = [pair["mic"] for pair in found["pairs"]]
    assert scores == sorted(
        (mic(table[pair["x"]], table[pair["y"]]) for pair in found["pairs"]), reverse=True
    )


def test_targets_and_settings(evofs, path, table):
    settings = "--estimator", "e", "--alpha", 0.7, "--c", 5, "--jobs", 2, "--ignore", "=sq*", "--json"
    pairs = json.loads(evofs("mic", path, "--target", "KIND", "--target", "a", *settings).stdout)["pairs"]
    assert [(pair["x"], pair["y"]) for pair in pairs] == [("[red]b", "kind"), ("[red]b", "a")]
    assert pairs[1]["mic"] == mic(table["[red]b"], table["a"], 0.7, 5, "e")


def test_the_table_shows_names_as_they_are_and_counts_incomplete_rows(evofs, path, table):
    table.loc[:6, "[red]b"] = np.nan
    table.to_csv(path, index=False)
    result = evofs("mic", path, "--target", "kind", "--top", 1)
    assert result.stdout.split()[-3:] == ["73", "[red]b", "kind"]
    assert "first 1 of 3" in result.stderr


def test_the_csv_has_every_pair_and_replaces_nothing_unasked(evofs, path, tmp_path):
    out, before = tmp_path / "pairs.csv", path.read_text()
    evofs("mic", path, "--top", 1, "--out", out)
    written = pd.read_csv(out)
    assert written.shape == (6, 4)
    assert "'=square" in written["y"].tolist()
    assert "--force" in evofs("mic", path, "--out", out, code=2).stderr
    evofs("mic", path, "--target", "a", "--out", out, "--force")
    assert len(pd.read_csv(out)) == 3
    assert "is the input" in evofs("mic", path, "--out", path, "--force", code=2).stderr
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("--alpha", 2), "alpha must"), (("--target", "knid"), "'kind'"), (("--ignore", "*"), "two columns")],
)
def test_mistakes_are_named(evofs, path, arguments, message):
    assert message in evofs("mic", path, *arguments, code=2).stderr


@pytest.mark.parametrize("method", ["mic-pcfs", "pearson"])
def test_the_filters_get_a_held_out_score(evofs, method):
    found = json.loads(evofs("select", "--example", "wine", "--method", method, "--json").stdout)
    assert "flavanoids" in found["selected"]
    assert found["heldout_score"] > 0.85
