import json
import re
import subprocess
import sys

import pandas as pd
import pytest

from evofs.io.run_folder import Run
from tests.planted import additive

QUICK = ("--max-evaluations", 200, "--jobs", 1)


@pytest.fixture
def table(tmp_path):
    X, y = additive(200, 12, (3, 11))
    frame = X.assign(file=[f"take{i}.wav" for i in range(200)], speaker=X.index % 8, mood=y)
    frame.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_it_prints_the_front_the_features_and_the_answer(evofs, table):
    result = evofs("select", table, "--target", "mood", "--group", "speaker", *QUICK)
    assert re.search(r"Keep [23] of 12 columns: held-out macro-F1 0.9", result.stdout)
    assert "100%  c3\n" in result.stdout
    assert "all 12" in result.stdout
    assert "(an identifier): 'file'" in result.stderr


def test_json_is_alone_on_standard_output_and_equals_the_saved_run(evofs, table, tmp_path):
    arguments = (
        "select",
        table,
        "--target",
        "mood",
        "--ignore",
        "speaker",
        "--json",
        "--out",
        tmp_path / "run",
    )
    summary = json.loads(evofs(*arguments, *QUICK).stdout)
    assert (summary["task"], summary["n_rows"], summary["n_features"]) == ("classification", 200, 12)
    assert summary["selected"] == ["c3", "c11"]
    run = Run.load(tmp_path / "run")
    assert run.summary == summary
    assert run.front.feature_names[run.front.pick("one_se")].tolist() == ["c3", "c11"]
    assert pd.read_csv(tmp_path / "run" / "front.csv")["features"][1] == "c3; c11"
    assert "already holds" in evofs(*arguments, code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "mod"], "'mood'"),
        (["--target", "mood", "--objectives", "size"], "2 or more"),
        (["--target", "mood", "--group", "mood"], "both the target and the group"),
        (["--example", "iris"], "either a data file or"),
    ],
)
def test_a_mistake_gets_a_sentence(evofs, table, arguments, message):
    assert message in evofs("select", table, *arguments, code=2).stderr


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "evofs", "select", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "numba"}


def test_emodb_needs_few_of_its_columns(evofs, data_dir):
    path = data_dir / "emodb" / "emodb_is09.parquet"
    summary = json.loads(evofs("select", path, "--target", "emotion", "--group", "speaker", "--json").stdout)
    assert summary["n_features"] == 384
    assert len(summary["selected"]) <= 91
    assert summary["heldout_score"] >= summary["baseline_score"] - 0.03


def test_a_speaker_is_no_feature_even_without_groups(evofs, table):
    result = evofs("select", table, "--target", "mood", "--json", "--folds", 0, *QUICK)
    assert json.loads(result.stdout)["n_features"] == 12
    assert "each 'speaker' stay in one fold" in json.loads(result.stdout)["split"]


def test_columns_without_names_are_not_applied_at_shifted_positions(evofs, tmp_path):
    X, y = additive(60, 4, (1,))
    X.assign(y=y)[["y", *X]].to_csv(tmp_path / "first.csv", header=False, index=False)
    X.assign(y=y).to_csv(tmp_path / "last.csv", header=False, index=False)
    X.to_csv(tmp_path / "new.csv", header=False, index=False)
    for name, target, code in (("first", "column_1", 2), ("last", "column_5", 0)):
        evofs("select", tmp_path / f"{name}.csv", "--target", target, "--out", tmp_path / name, *QUICK)
        result = evofs(
            "apply", tmp_path / name, tmp_path / "new.csv", "--out", tmp_path / "out.csv", code=code
        )
        assert ("cannot be matched by position" in result.stderr) == bool(code)
