import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score, get_scorer_names, make_scorer

from evofs import Comparison, InputError
from evofs.evaluation.comparison import COLUMNS
from evofs.io.comparison_folder import load_comparison, save_comparison
from evofs.report.comparison_table import show_comparison
from evofs.validation.intervals import interval, metric_range

BASE = np.array([0.70, 0.80, 0.75, 0.85, 0.90])
WOBBLE = np.array([-2, -1, 0, 1, 2]) / 1000


def made(*gaps, errors=None):
    """All columns, then evolution, rfe and so on, each at its gap from all columns."""
    scores = np.array([[BASE + gap, BASE + gap - 0.1] for gap in (0, *gaps)])
    masks = np.ones((len(scores), 5, 10), bool)
    masks[1:, :, 3:] = False
    methods, names = ["all columns", "evolution", "rfe", "=1+1"][: len(scores)], np.array(list("abcdefghij"))
    errors, seconds = errors or [["", ""]] * len(scores), np.ones(masks.shape[:2])
    task = "classification", "f1_macro"
    return Comparison(
        methods, ["svm", "mlp"], names, scores, masks, seconds, errors, *task, 0.25, "evolution"
    )


def test_the_interval_is_half_again_as_wide_as_that_of_independent_folds():
    low, high = stats.ttest_1samp(BASE, 0).confidence_interval()
    found = interval(BASE, 0.25)
    assert found.high - found.low == pytest.approx(1.5 * (high - low))
    # Independent folds would call this difference real.
    differences = BASE - 0.69
    assert stats.ttest_1samp(differences, 0).pvalue < 0.05
    assert interval(differences, 0.25).outcome == "within noise"


def test_intervals_stay_within_the_metrics_range(capsys):
    usual = made(0)
    scores = np.array([[[0.9, 1.0]] * 2, [[0.95, 0.1]] * 2])
    wild = replace(usual, scores=scores, masks=usual.masks[:, :2], seconds=usual.seconds[:, :2])
    ends = ["score_low", "score_high", "difference_low", "difference_high"]
    for frame in wild.to_frame(), wild.by_method():
        assert frame[ends].iloc[-1].tolist() == [0, 1, -1, 1]
        assert frame[ends].iloc[0, :2].tolist() == [pytest.approx(0.172, abs=1e-3), 1]
    low, high, _, gap_high = replace(wild, metric="r2").by_method()[ends].iloc[-1]
    assert low < -1 < high == 1 < gap_high
    show_comparison(wild)
    shown = capsys.readouterr().out
    assert "0.17–1.00" in shown
    assert "(-1.00 to" in shown


def test_every_scorers_range_is_known_and_a_namesake_is_not_cut():
    for name in get_scorer_names():
        assert np.isfinite(metric_range(name, np.zeros(1))).any(), name
    assert metric_range("neg_log_loss", -BASE) == (-np.inf, 0)
    for name in "f1 of 'sick'", repr(make_scorer(f1_score, average="macro")):
        assert metric_range(name, BASE) == (0, 1)
    for name, scores in ("accuracy", 100 * BASE), ("profit", BASE):
        assert metric_range(name, scores) == (-np.inf, np.inf)


def test_differences_are_paired():
    frame = made(0.02 + WOBBLE).to_frame()
    assert frame.columns.tolist() == list(COLUMNS)
    row = frame.iloc[2]
    assert row["score_low"] < BASE.mean()
    assert (row["against_all"], row["size"], row["stability"], row["folds"]) == ("better", 3, 1, 5)
    assert row["relative_change"] == pytest.approx(0.02 / 0.8)
    assert made(0).fold_scores().query("method == 'evolution' and model == 'svm'")["score"].tolist() == [
        *BASE
    ]


@pytest.mark.parametrize(
    ("gaps", "words"),
    [
        ((0.05 + WOBBLE, 0), "beats all columns by 0.050, and beats rfe by 0.050"),
        (
            (WOBBLE - 0.05, 0.01, -0.2),
            "loses to all columns by 0.050, and loses to the best other selector, rfe",
        ),
        (
            (0.01 + 30 * WOBBLE, 0.02),
            "leads all columns by 0.010 (within noise), and trails rfe by 0.010 (with",
        ),
        ((WOBBLE, 0.02, 0.05 + 90 * WOBBLE), "is level with all columns (within noise), and loses to rfe"),
    ],
)
def test_the_verdict_tells_wins_losses_and_noise(gaps, words):
    assert words in made(*gaps).verdict


def test_a_failure_never_flatters_a_mean():
    result = made(0, 0, errors=[["", ""], ["", "boom"], ["", ""]])
    assert result.to_frame()["score"].isna().tolist() == [False, False, False, True, False, False]
    assert result.by_method()["score"].tolist() == pytest.approx([0.8] * 3)
    assert made(0, errors=[["", ""], ["boom"] * 2]).verdict == "There is no verdict, as evolution failed."


def test_a_saved_comparison_comes_back_the_same(tmp_path):
    result = replace(made(0.1, np.nan, WOBBLE), notes=["A note."])
    save_comparison(result, {"source": "a.csv"}, tmp_path)
    loaded, about = load_comparison(tmp_path)
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())
    assert (about, loaded.notes, loaded.verdict) == ({"source": "a.csv"}, ["A note."], result.verdict)
    assert pd.read_csv(tmp_path / "comparison.csv")["method"].iloc[-1] == "'=1+1"


@pytest.mark.parametrize(("change", "words"), [({"version": 99}, "newer"), ({"scores": [[[1]]]}, "damaged")])
def test_a_newer_or_damaged_file_is_refused(tmp_path, change, words):
    with pytest.raises(InputError, match=r"holds no comparison\.json"):
        load_comparison(tmp_path)
    save_comparison(made(0), {}, tmp_path)
    file = tmp_path / "comparison.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=words):
        load_comparison(file)
