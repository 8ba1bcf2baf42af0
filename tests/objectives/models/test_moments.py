"""Naive Bayes and the linear models, against scikit-learn."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.objectives.wrapping import (
    assert_kernel_matches,
    assert_wrapper_matches,
    kernel_scores,
    masks_of,
    reference,
    skip_if_rounding_decides,
    table,
    wrap,
)

SVD = LinearDiscriminantAnalysis()
LSQR = LinearDiscriminantAnalysis(solver="lsqr")
SHRUNK = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4)
PENALISED = [SHRUNK, RidgeClassifier(alpha=30), Ridge(alpha=30)]
CLASSIFIERS = [SVD, LSQR, SHRUNK, GaussianNB(var_smoothing=0.01), RidgeClassifier(alpha=30)]
MODELS = [*CLASSIFIERS, Ridge(alpha=30), LinearRegression()]
MASKS = masks_of(14, 1, 2, 7, 14)


def each(models):
    return pytest.mark.parametrize("model", models, ids=repr)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def problem(model, **shape):
    """A table, a target, and the scorer that shows the model's errors best."""
    if not is_classifier(model):
        return *table(0, **shape), "r2"
    return *table(3, **shape), "neg_log_loss" if hasattr(model, "predict_proba") else "f1_macro"


@each(MODELS)
def test_scores_equal_scikit_learns_alone_and_behind_a_scaler(model):
    for estimator in (model, scaled(model)):
        assert_kernel_matches(estimator, *problem(model), MASKS)


@each(CLASSIFIERS)
@pytest.mark.parametrize(("n_classes", "scoring"), [(2, "roc_auc"), (2, "accuracy"), (6, "f1_macro")])
def test_labels_and_decision_values(model, n_classes, scoring):
    X, y = table(n_classes)
    X[:, MASKS[0]] = X[:, MASKS[0]].round() // 2 if scoring == "roc_auc" else X[:, MASKS[0]]  # Ties.
    assert_kernel_matches(model, X, np.array(list("zyxwvu"))[y], scoring, MASKS[[0, 2]])


@each([Ridge(), Ridge(alpha=0), LinearRegression()])
def test_several_targets(model):
    assert_kernel_matches(model, *table(0, n_targets=3), "r2", MASKS)


@each([SVD, scaled(GaussianNB()), scaled(Ridge())])
@pytest.mark.parametrize(
    "splitter",
    [ShuffleSplit(3, train_size=0.5, test_size=0.3, random_state=0), TimeSeriesSplit(3), None],
    ids=["overlapping", "growing", "bootstrap"],
)
def test_folds_that_are_not_a_partition(model, splitter):
    X, y, scoring = problem(model)
    draws = np.random.default_rng(0).integers(120, size=(2, 2, 90))
    folds = list(splitter.split(X)) if splitter else [tuple(fold) for fold in draws]
    assert_kernel_matches(model, X, y, scoring, MASKS[1:3], folds)


@each([scaled(SHRUNK), Ridge(alpha=30)])
@pytest.mark.parametrize("n_folds", [2, 8, 11])
def test_penalised_models_with_few_folds_and_with_more_than_a_vector_has_lanes(model, n_folds):
    X, y, scoring = problem(model, n_rows=400, n_columns=50)
    folds = list(KFold(n_folds).split(X))
    assert_kernel_matches(model, X, y, scoring, masks_of(50, 1, 48, 49), folds)


@pytest.mark.parametrize("splitter", [LeaveOneOut(), RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)])
def test_other_splitters(splitter):
    X, y = table(0, n_rows=20)
    assert_kernel_matches(Ridge(), X, y, "neg_mean_absolute_error", MASKS[2:3], list(splitter.split(X)))


@each(CLASSIFIERS)
def test_training_sets_that_lack_a_class(model):
    X, y = table(3)
    rows = np.arange(120)
    folds = [(rows[:80][y[:80] != label], rows[80:]) for label in range(3)]
    assert_kernel_matches(model, X, y, "f1_macro", MASKS[1:3], folds)


@each([model for model in MODELS if model is not LSQR])
def test_constant_duplicate_and_collinear_columns_stay_in_the_kernel(model):
    X, y, scoring = problem(model)
    X[:, 0], X[:, 5], X[:, 8] = 3, X[:, 2], X[:, 3] - 2 * X[:, 4] + 1
    for estimator in (model, scaled(model)):
        assert_kernel_matches(estimator, X, y, scoring, MASKS[3:])


@each([SVD, LSQR, LinearRegression(), Ridge(alpha=0), GaussianNB()])
def test_degenerate_subsets_get_scikit_learns_own_answer(model):
    X, y, scoring = problem(model, n_rows=30, n_columns=40)
    X[:, 1] = X[:, 0] + 1e-5 * X[:, 1]
    X[:, 3] = X[:, 2]
    X[0, 3] += 9  # A copy on one fold's training rows only.
    X[:, 4] = y
    X[:, 5] *= 1e-9
    masks = np.array([np.isin(range(40), columns) for columns in ([0, 1], [2, 3], [4, 6], [5, 6], range(40))])
    assert_wrapper_matches(model, X, y, scoring, masks, tolerance=1e-6)


def test_class_means_nearly_on_a_line_are_flattened_as_the_solver_does():
    X, y = table(3)
    for label in range(3):
        X[y == label] += label * np.arange(14) / 4 - X[y == label].mean(axis=0)
    X[y == 1, 0] += 1e-4
    folds = [(np.arange(120), np.arange(60))]
    assert_kernel_matches(SVD, X, y, "neg_log_loss", MASKS[3:], folds)
    assert_kernel_matches(LSQR, X, y, "neg_log_loss", MASKS[3:], folds)


@each([*PENALISED, scaled(Ridge(alpha=0.01)), GaussianNB(), SVD, scaled(SVD), LinearRegression()])
def test_more_columns_than_rows(model):
    skip_if_rounding_decides(model)
    X, y, scoring = problem(model, n_rows=45, n_columns=160)
    assert_kernel_matches(model, X, y, scoring, masks_of(160, 50, 150))


def test_a_large_subset_of_a_taller_table():
    assert_kernel_matches(Ridge(), *table(0, n_rows=800, n_columns=510), "r2", masks_of(510, 505))


@each(MODELS)
def test_columns_near_1e9_score_as_the_centred_ones_do(model):
    X, y, scoring = problem(model)
    far = X / X.std(axis=0) + 1e9
    expected = reference(model, far - 1e9, y, scoring, MASKS[1:3])
    np.testing.assert_allclose(kernel_scores(model, far, y, scoring, MASKS[1:3]), expected, atol=1e-9)


@each([SVD, SHRUNK, GaussianNB(), Ridge(), scaled(LinearRegression())])
def test_huge_columns_and_one_huge_cell(model):
    X, y, scoring = problem(model)
    X[:, 2] *= 1e14
    X[7, 3] = 1e14
    assert_wrapper_matches(model, X, y, scoring, np.array([np.arange(14) != 2, np.arange(14) != 3]))


def test_spectra_whose_neighbouring_columns_are_nearly_the_same(data_dir):
    frame = pd.read_csv(data_dir / "files" / "nir_coffee.csv")
    y, masks = frame.pop("Coffee Type").to_numpy(), masks_of(601, 8, 20, 39, 60, 601)
    masks[0] = np.arange(601) < 20
    folds = list(StratifiedKFold(3).split(frame, y))
    assert_kernel_matches(SVD, frame.to_numpy(), y, "neg_log_loss", masks, folds, tolerance=1e-6)


def test_a_tall_table_spans_several_tiles():
    assert_kernel_matches(SVD, *table(3, n_rows=3500), "neg_log_loss", MASKS[2:3])


def test_a_wide_table_never_gets_a_square_matrix():
    X, y = table(3, n_rows=30, n_columns=20_000)
    assert_kernel_matches(SHRUNK, X, y, "neg_log_loss", masks_of(20_000, 8))
    tracemalloc.start()
    values = wrap(SHRUNK, X, y, "neg_log_loss")(masks_of(20_000, 8, 20_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(values).all()
    assert peak < 10 * X.nbytes


@each([SVD, scaled(SHRUNK), GaussianNB(), scaled(Ridge())])
def test_a_score_depends_on_neither_the_batch_nor_the_threads(model):
    X, y, scoring = problem(model, n_columns=60)
    masks = masks_of(60, *range(1, 41))
    together = wrap(model, X, y, scoring, n_jobs=2).fold_scores(masks)
    wrapper = wrap(model, X, y, scoring)
    np.testing.assert_array_equal(
        together[::-1], [wrapper.fold_scores(mask[None])[0] for mask in masks[::-1]]
    )


@each([SVD, scaled(Ridge())])
def test_tabulating_all_covariances_changes_no_score(model):
    X, y, scoring = problem(model, n_rows=900, n_columns=61)
    wrapper, masks = wrap(model, X, y, scoring), masks_of(61, 3, 9, 21)
    scores, n_cached = [], []
    for _ in range(6):
        scores.append(wrapper.fold_scores(masks))
        n_cached.append(len(wrapper._kernel._model.statistics.covariances))
    assert n_cached[0] == 0 < n_cached[-1]
    np.testing.assert_array_equal(scores[0], scores[-1])


@each([SVD, SHRUNK])
def test_more_classes_than_a_vector_has_lanes(model):
    X, y = table(11, n_rows=600)
    assert_kernel_matches(model, X, y, "f1_macro", MASKS[1:])


@each([SVD, SHRUNK, GaussianNB(), RidgeClassifier(), scaled(SVD)])
@pytest.mark.parametrize("name", ["emodb_is09", "emodb_emo_large"])
def test_unscaled_speech_features(model, name, data_dir):
    frame = pd.read_parquet(data_dir / "emodb" / f"{name}.parquet")
    X = frame.drop(columns=["file", "emotion", "speaker"]).to_numpy(float)
    masks = masks_of(X.shape[1], 10, 30, 60, 1)
    masks[3, :24] = True  # Holds each contour's maximum, minimum and their difference.
    assert_wrapper_matches(model, X, frame["emotion"].to_numpy(), "f1_macro", masks)
