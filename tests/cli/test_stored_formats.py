"""Folders in format version 1 keep opening. Never write them again: add a newer format's beside them.

Commit acc8345 wrote them, with ``TABLE`` and these arguments:

    select --method sffs --checkpoint sffs-checkpoint --out sffs-run
    select --checkpoint default-checkpoint
    compare --methods sffs,f-test --models logit,knn --out comparison
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from evofs import SFFSSelector
from evofs.io.comparison_folder import load_comparison, save_comparison

SAMPLES = Path(__file__).parents[1] / "samples" / "moods-v1"
TABLE = ("table.csv", "--target", "mood", "--group", "speaker", "--folds", 2, "--jobs", 1)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples"))


def stored(path):
    content = json.loads((SAMPLES / path).read_text())
    assert content["version"] == 1
    return content


def test_a_run_is_reported_and_applied(evofs):
    evofs("report", "sffs-run")
    page = Path("sffs-run/report.html").read_text(encoding="utf-8")
    assert "Keep 3 of 4 columns: held-out macro-F1 0.812 ± 0.020, against 0.812" in page
    table = pd.read_csv("table.csv")
    for limit, dropped in ((), ["tempo"]), (("--max-features", 2), ["tempo", "jitter"]):
        evofs("apply", "sffs-run", "table.csv", "--out", "kept.csv", "--force", *limit)
        pd.testing.assert_frame_equal(pd.read_csv("kept.csv"), table.drop(columns=dropped))


def test_a_comparison_is_reported_and_loses_nothing(evofs, tmp_path):
    evofs("report", "comparison")
    page = Path("comparison/report.html").read_text(encoding="utf-8")
    assert "With 2 of 4 columns, sffs scores 0.853: it beats all columns by 0.063" in page
    comparison, about = load_comparison("comparison")
    columns = ["method", "model", "score", "difference", "size", "stability", "seconds", "folds"]
    table = pd.read_csv("comparison/comparison.csv")
    pd.testing.assert_frame_equal(comparison.to_frame()[columns], table[columns])
    save_comparison(comparison, about, tmp_path)
    again = json.loads((tmp_path / "comparison.json").read_text())
    assert again.items() >= (stored("comparison/comparison.json") | {"version": 2}).items()


def test_a_baselines_checkpoint_resumes_with_no_selection(evofs, monkeypatch):
    assert stored("sffs-checkpoint/checkpoint.json")["seed"] == 0
    monkeypatch.setattr(SFFSSelector, "_select", lambda *_: pytest.fail("Stored work was repeated."))
    result = evofs("select", *TABLE, "--method", "sffs", "--checkpoint", "sffs-checkpoint", "--json")
    resumed, first = json.loads(result.stdout), stored("sffs-run/run.json")["summary"]
    assert resumed["selected"] == first["selected"]
    assert resumed["heldout_score"] == pytest.approx(first["heldout_score"])
    assert resumed["baseline_score"] == pytest.approx(first["baseline_score"])


def test_the_default_searchs_checkpoint_is_taken_for_its_own_settings_only(evofs):
    """A later proxy scores afresh, so nothing here rests on the stored values."""
    command = ("select", *TABLE, "--checkpoint", "default-checkpoint", "--json")
    assert "different random_state" in evofs(*command, "--seed", 1, code=2).stderr
    resumed = json.loads(evofs(*command).stdout)
    assert {"pitch", "energy"} & set(resumed["selected"])
    assert resumed["heldout_score"] is not None
    manifest = "default-checkpoint/checkpoint.json"
    assert json.loads(Path(manifest).read_text()) == stored(manifest)
