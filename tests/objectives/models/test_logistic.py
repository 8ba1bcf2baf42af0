"""Logistic regression, against scikit-learn."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.objectives.wrapping import assert_kernel_matches, kernel_scores, masks_of, reference, table, wrap

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

MASKS = masks_of(14, 1, 5, 14)
SCALED = make_pipeline(StandardScaler(), LogisticRegression())


@pytest.mark.parametrize("n_classes", [2, 3, 9])
@pytest.mark.parametrize("C", [0.01, 1, 30])
def test_standardised_columns(n_classes, C):
    model = make_pipeline(StandardScaler(), LogisticRegression(C=C))
    assert_kernel_matches(model, *table(n_classes, n_rows=300), "neg_log_loss", MASKS, tolerance=1e-3)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("max_iter", [1, 3, 15])
@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_each_step_is_the_solvers(n_classes, max_iter, unit):
    """Small and large units make the line search stretch and shrink its steps."""
    X, y = table(n_classes)
    model = LogisticRegression(max_iter=max_iter, tol=1e-6)
    assert_kernel_matches(model, X * unit, y, "neg_log_loss", MASKS, tolerance=1e-7)


@pytest.mark.parametrize(("n_classes", "scoring"), [(2, "roc_auc"), (2, "f1"), (5, "f1_macro")])
def test_labels_and_decision_values(n_classes, scoring):
    assert_kernel_matches(SCALED, *table(n_classes), scoring, MASKS, tolerance=1e-3)


@pytest.mark.parametrize("shape", [(45, 160), (1800, 31), (120, 32)], ids=["wide", "tall", "over a tile"])
def test_shapes(shape):
    X, y = table(3, *shape)
    X[:, 1], X[:, 2] = 7, X[:, 3]
    assert_kernel_matches(SCALED, X, y, "neg_log_loss", masks_of(shape[1], shape[1]), tolerance=1e-3)


def test_training_sets_that_lack_a_class_grow_or_repeat_rows():
    X, y = table(3)
    rows = np.arange(120)
    folds = [(rows[:80][y[:80] != label], rows[80:]) for label in range(3)]
    folds += [*TimeSeriesSplit(2).split(X), (np.r_[rows[:70], rows[:30]], rows[60:])]
    assert_kernel_matches(SCALED, X, y, "f1_macro", MASKS, folds)


@pytest.mark.parametrize(
    "settings",
    [{"l1_ratio": 0.5}, {"C": np.inf}, {"C": -1}, {"max_iter": 0}, {"fit_intercept": False}],
    ids=repr,
)
def test_other_settings_are_left_to_scikit_learn(settings):
    assert not wrap(LogisticRegression(**settings), *table(2), "accuracy").compiled


@pytest.mark.skipif("penalty" not in LogisticRegression().get_params(), reason="The parameter is gone.")
def test_a_penalty_given_by_name():
    for penalty in "l2", "l1", None:
        assert wrap(LogisticRegression(penalty=penalty), *table(2), "accuracy").compiled == (penalty == "l2")


def test_a_fit_that_overflows_is_declined():
    X, y = table(2)
    X[:, 0] *= 1e200
    scores = kernel_scores(LogisticRegression(), X, y, "accuracy", np.eye(14, dtype=bool)[:2])
    assert np.isnan(scores).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize(("max_iter", "n_warnings"), [(2, 1), (500, 0)])
def test_running_out_of_iterations_warns_once(max_iter, n_warnings):
    wrapper = wrap(
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=max_iter)), *table(3), "accuracy"
    )
    with warnings.catch_warnings(record=True, action="always") as caught:
        wrapper(MASKS)
        wrapper(MASKS)
    assert [warning.category for warning in caught] == [ConvergenceWarning] * n_warnings


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_score_depends_on_neither_the_batch_nor_the_threads(n_classes):
    X, y = table(n_classes, n_columns=40)
    X[:, 3:] = StandardScaler().fit_transform(X[:, 3:])  # Subsets without the first three get float32.
    model, masks = LogisticRegression(), masks_of(40, *range(1, 41, 2))
    together = wrap(model, X, y, "neg_log_loss", n_jobs=2).fold_scores(masks)
    wrapper = wrap(model, X, y, "neg_log_loss")
    alone = [wrapper.fold_scores(mask[None])[0] for mask in masks[::-1]]
    np.testing.assert_array_equal(together[::-1], alone)


def test_speech_features(data_dir):
    frame = pd.read_parquet(data_dir / "emodb" / "emodb_is09.parquet")
    X = frame.drop(columns=["file", "emotion", "speaker"]).to_numpy(float)
    problem = SCALED, X, frame["emotion"].to_numpy(), "accuracy", masks_of(384, 5, 30, 30, 100)
    np.testing.assert_allclose(
        kernel_scores(*problem).mean(axis=1), reference(*problem).mean(axis=1), atol=0.002, rtol=0
    )
