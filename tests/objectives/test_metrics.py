import warnings

import numba
import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB

from evofs.data.dataset import Dataset
from evofs.kernels import metrics as kernels
from evofs.objectives.scoring import check_scoring
from evofs.objectives.wrapper.compiled import has_kernel
from evofs.objectives.wrapper.metrics import METRICS, OF_ONE_CLASS
from tests.objectives.wrapping import (
    assert_kernel_matches,
    assert_wrapper_matches,
    kernel_scores,
    masks_of,
    table,
    wrap,
)

MASKS = masks_of(14, 1, 6)
FOR_NUMBERS = [name for name, (reads, _) in METRICS.items() if reads == "regression"]


@pytest.mark.parametrize("scoring", [name for name in METRICS if name not in FOR_NUMBERS])
def test_class_metrics_equal_scikit_learns(scoring):
    for n_classes in (2,) if scoring in ("roc_auc", *OF_ONE_CLASS) else (2, 4):
        assert_kernel_matches(GaussianNB(), *table(n_classes), metrics.get_scorer(scoring), MASKS)


@pytest.mark.parametrize("scoring", FOR_NUMBERS)
@pytest.mark.parametrize("n_targets", [1, 2])
def test_numeric_metrics_equal_scikit_learns(scoring, n_targets):
    assert_kernel_matches(Ridge(), *table(0, n_targets=n_targets), scoring, MASKS)


@pytest.mark.parametrize("model", [GaussianNB(), LinearDiscriminantAnalysis()], ids=repr)
@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss"])
def test_probabilities_that_saturate(model, scoring):
    X, y = table(2)
    X[:, 0] = np.sign(y - 0.5) * 100 + X[:, 0] / 10
    X[:3, 0] *= -1
    folds = [(np.arange(40, 120), np.arange(40))]
    assert_kernel_matches(model, X, y, scoring, np.ones((1, 14), bool), folds)


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "f1_macro", "neg_log_loss", "roc_auc_ovr"])
def test_a_test_set_that_lacks_a_class(scoring):
    X, y = table(3)
    rows = np.arange(120)
    folds = [(rows[:80], rows[80:][y[80:] != 1]), (rows[40:], rows[:40])]
    assert_wrapper_matches(GaussianNB(), X, y, scoring, MASKS, folds)


@pytest.mark.parametrize("model", [GaussianNB(), LinearDiscriminantAnalysis()], ids=repr)
@pytest.mark.parametrize("name", OF_ONE_CLASS)
@pytest.mark.parametrize("labels", [["a", "b"], ["b", "a"], [1, 2], [False, True]], ids=repr)
def test_the_positive_class_may_be_either(model, name, labels):
    X, y = table(2)
    X, y = X.round(), np.array(labels)[y]
    scoring = check_scoring(name, Dataset.build(X, y))
    assert has_kernel(model, scoring)
    assert_kernel_matches(model, X, y, scoring, MASKS)


@pytest.mark.parametrize("scoring", ["f1", "precision", "matthews_corrcoef"])
def test_a_model_that_always_gives_one_class(scoring):
    X, _ = table(2)
    y = np.arange(120) % 10 == 0
    assert_kernel_matches(RidgeClassifier(1e9), X, y, scoring, MASKS)
    assert not kernel_scores(RidgeClassifier(1e9), X, y, scoring, MASKS).any()


def test_r2_on_a_constant_or_single_test_row():
    X, y = table(0)
    y[:10] = 50
    folds = [(np.arange(20, 120), np.arange(10)), (np.arange(20, 120), np.array([15]))]
    assert_wrapper_matches(Ridge(), X, y, "r2", MASKS, folds)


def test_scorers_are_told_apart_by_all_that_they_hold():
    def accuracy_score(truth, predicted):
        return 0.25

    X, y = table(3)
    assert wrap(GaussianNB(), X, y, metrics.make_scorer(metrics.accuracy_score)).compiled
    for scorer in (
        metrics.make_scorer(accuracy_score),
        metrics.make_scorer(metrics.accuracy_score, greater_is_better=False),
        metrics.make_scorer(metrics.f1_score, average="macro", labels=[0, 1], pos_label=None),
        "neg_mean_squared_error",
    ):
        assert not assert_wrapper_matches(GaussianNB(), X, y, scorer, MASKS[:1]).compiled


def test_binary_roc_auc_on_three_classes_fails_as_in_scikit_learn():
    wrapper = wrap(GaussianNB(), *table(3), "roc_auc")
    with warnings.catch_warnings(action="ignore"):
        assert np.isnan(wrapper(MASKS)).all()
    assert isinstance(wrapper.first_error, ValueError)


def test_class_scores_become_labels_and_probabilities_as_in_numpy():
    scores = np.random.default_rng(0).integers(-2, 3, (3, 4, 50)).astype(float)
    scores[:, 2] = -np.inf
    labels = np.empty(50)
    numba.njit(lambda lines, out: kernels.pick_best(lines, np.empty(50), out))(scores[0], labels)
    np.testing.assert_array_equal(labels, scores[0].argmax(axis=0))
    for in_logs in (False, True):
        np.testing.assert_allclose(kernels.softmax(scores.copy(), in_logs), softmax(scores, axis=1))
