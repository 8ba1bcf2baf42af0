"""Weights, class weights, missing values and categories reach a kernel as they reach scikit-learn."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evofs.data.dataset import Dataset
from evofs.objectives.context import Context
from evofs.objectives.wrapper.fitting import Fitter
from evofs.objectives.wrapper.metrics import METRICS
from evofs.objectives.wrapper.models import by_fold
from evofs.objectives.wrapper.objective import Wrapper
from tests.objectives.wrapping import (
    assert_kernel_matches,
    assert_wrapper_matches,
    kernel_scores,
    masks_of,
    skip_if_rounding_decides,
    table,
    three_folds,
    wrap,
)

LOGISTIC = LogisticRegression(tol=1e-5)
WEIGHTED = [GaussianNB(var_smoothing=0.1), RidgeClassifier(30), LOGISTIC, Ridge(30), LinearRegression()]
MODELS = [*WEIGHTED, LinearDiscriminantAnalysis(), KNeighborsClassifier(), KNeighborsRegressor()]
MASKS = masks_of(14, 2, 7, 14)
WEIGHTS = np.random.default_rng(0).lognormal(size=120)
WEIGHTS /= WEIGHTS.mean()


def each(models):
    return pytest.mark.parametrize("model", models, ids=repr)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def problem(model, **shape):
    if not is_classifier(model):
        return *table(0, **shape), "r2"
    return *table(3, **shape), "neg_log_loss" if hasattr(model, "predict_proba") else "f1_macro"


def with_gaps(X):
    return np.where(np.random.default_rng(2).random(X.shape) < 0.1, np.nan, X)


def context_of(estimator, X, y, scoring, weights=None):
    data = replace(Dataset.build(X, y, estimator=estimator), weights=weights)
    return Context(data, three_folds(X), estimator, scoring, seed=3)


def assert_weighted_kernel_matches(pipeline, X, y, scoring, masks):
    def score(X, train, test):
        model = clone(pipeline).fit(X[train], y[train], **{argument: WEIGHTS[train]})
        return get_scorer(scoring)(model, X[test], y[test], sample_weight=WEIGHTS[test])

    argument = f"{pipeline.steps[-1][0]}__sample_weight"
    expected = [[score(X[:, mask], *fold) for fold in three_folds(X)] for mask in masks]
    scores = Wrapper(context_of(pipeline, X, y, scoring, WEIGHTS))._kernel.fold_scores(masks)
    np.testing.assert_allclose(scores, expected, atol=1e-7, equal_nan=False)


@each(WEIGHTED)
def test_weights_reach_the_model_and_the_scorer_but_not_the_scaler(model):
    assert_weighted_kernel_matches(scaled(model), *problem(model), MASKS)


@each([Ridge(30), RidgeClassifier(30), LinearRegression()])
def test_weights_with_more_columns_than_rows(model):
    skip_if_rounding_decides(model)
    assert_weighted_kernel_matches(make_pipeline(model), *problem(model, n_columns=130), masks_of(130, 125))


@pytest.mark.parametrize("scoring", METRICS)
def test_every_metric_is_weighted(scoring):
    model = Ridge() if METRICS[scoring][0] == "regression" else GaussianNB()
    X, y = table(2 * is_classifier(model))
    assert_weighted_kernel_matches(make_pipeline(model), X.round(), y, scoring, masks_of(14, 1, 6))


@each([LOGISTIC, RidgeClassifier(30)])
@pytest.mark.parametrize("class_weight", ["balanced", {"c": 5, "a": 0.5}], ids=["balanced", "given"])
def test_class_weights(model, class_weight):
    X, y, scoring = problem(model)
    pipeline, y = scaled(clone(model).set_params(class_weight=class_weight)), np.array(list("cab"))[y]
    assert_kernel_matches(pipeline, X, y, scoring, MASKS, tolerance=1e-7)
    assert_weighted_kernel_matches(pipeline, X, y, scoring, MASKS)


@pytest.mark.parametrize("class_weight", [{0: 0}, {7: 2}, "even"], ids=repr)
def test_unusual_class_weights_are_left_to_scikit_learn(class_weight):
    assert not wrap(RidgeClassifier(class_weight=class_weight), *table(3), "accuracy").compiled


@each(MODELS)
def test_behind_an_imputer(model):
    X, y, scoring = problem(model)
    pipeline = pickle.loads(pickle.dumps(make_pipeline(SimpleImputer(), StandardScaler(), model)))
    assert_kernel_matches(pipeline, with_gaps(X), y, scoring, MASKS[1:], tolerance=1e-7)


@pytest.mark.parametrize("strategy", ["median", "most_frequent", "constant"])
def test_other_strategies(strategy):
    X, y = table(0)
    pipeline = make_pipeline(SimpleImputer(strategy=strategy, fill_value=-3), Ridge())
    assert_kernel_matches(pipeline, with_gaps(X.round()), y, "r2", MASKS)


def test_imputers_that_add_columns_or_cannot_work_are_left_to_scikit_learn():
    for imputer in SimpleImputer(add_indicator=True), SimpleImputer(strategy="mode"):
        assert not wrap(make_pipeline(imputer, Ridge()), *table(0), "r2").compiled


@pytest.mark.parametrize("keep", [False, True])
def test_a_column_with_no_training_value(keep):
    X, y = table(3)
    X[three_folds(X)[0][0], 0] = np.nan
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4)
    case = make_pipeline(SimpleImputer(keep_empty_features=keep), model), X, y, "neg_log_loss"
    masks = np.array([np.arange(14) < 3, np.arange(14) > 3])
    assert np.isnan(kernel_scores(*case, masks)).any(axis=1).tolist() == [not keep, False]
    assert_wrapper_matches(*case, masks)


@each(MODELS)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
def test_a_mixed_table_scores_as_it_does_through_the_input_adapter(model, weights):
    X, y, scoring = problem(model)
    sites = np.random.default_rng(0).choice(["x", "y", "z", None], 120)
    frame = pd.DataFrame(with_gaps(X)).add_prefix("c").assign(c3=sites)
    for estimator in scaled(model), make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model):
        context = context_of(estimator, frame, y, scoring, weights)
        scores = Wrapper(context)._kernel.fold_scores(MASKS[1:])
        np.testing.assert_allclose(scores, Fitter(context).fold_scores(MASKS[1:]), atol=1e-7, equal_nan=False)


@each([LOGISTIC, LinearDiscriminantAnalysis(), KNeighborsRegressor()])
def test_tables_too_large_to_keep_for_each_fold_give_the_same_scores(model, monkeypatch):
    X, y, scoring = problem(model)
    case = scaled(model), with_gaps(X), y, scoring, MASKS[:2]
    kept = kernel_scores(*case)
    monkeypatch.setattr(by_fold, "_MAX_CELLS", 0)
    np.testing.assert_allclose(kernel_scores(*case), kept, atol=1e-12, equal_nan=False)
