"""Other libraries' selectors, each as a method of the quality protocol."""

import random
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier
from sklearn.feature_selection import RFE, RFECV, f_classif, f_regression
from sklearn.linear_model import LogisticRegression, Ridge, lasso_path
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.svm import SVC, LinearSVC, l1_min_c

from experiments.quality.protocol import SIZES, Fold, cache

Subsets = dict[int | str, np.ndarray]


class CountingSVC(SVC):
    fits = 0

    def fit(self, X: np.ndarray, y: np.ndarray) -> "CountingSVC":
        CountingSVC.fits += 1
        return super().fit(X, y)


def _top(scores: np.ndarray) -> Subsets:
    order = np.argsort(-scores, kind="stable")
    return {size: order[:size] for size in SIZES}


def _f_scores(fold: Fold) -> np.ndarray:
    return np.nan_to_num((f_regression if fold.regression else f_classif)(fold.X, fold.y)[0])


def inner_folds(fold: Fold, count: int = 5) -> list[tuple[np.ndarray, np.ndarray]]:
    splitter = StratifiedKFold if fold.groups is None else StratifiedGroupKFold
    return list(splitter(count, shuffle=True, random_state=0).split(fold.X, fold.y, fold.groups))


def all_columns(fold: Fold) -> Subsets:
    return {"own": np.arange(fold.X.shape[1])}


def f_test(fold: Fold) -> Subsets:
    return _top(_f_scores(fold))


def mrmr(fold: Fold) -> Subsets:
    """F-score over mean absolute correlation with the columns chosen so far."""
    relevance = _f_scores(fold)
    order, redundancy = [int(relevance.argmax())], np.zeros(len(relevance))
    while len(order) < max(SIZES):
        redundancy += np.maximum(np.abs(fold.X[:, order[-1]] @ fold.X) / len(fold.X), 0.001)
        quotient = relevance / redundancy
        quotient[order] = -1
        order.append(int(quotient.argmax()))
    return {size: np.array(order[:size]) for size in SIZES}


def trees(fold: Fold) -> Subsets:
    forest = ExtraTreesRegressor if fold.regression else ExtraTreesClassifier
    return _top(forest(200, random_state=0).fit(fold.X, fold.y).feature_importances_)


def rfe(fold: Fold) -> Subsets:
    """Recursive elimination that drops 15% of the remaining columns a step, and stops at each size."""
    model = Ridge() if fold.regression else LogisticRegression()
    left, subsets = np.arange(fold.X.shape[1]), Subsets()
    for size in reversed(SIZES):
        while len(left) > size:
            goal = max(size, min(len(left) - 1, int(0.85 * len(left))))
            step = RFE(model, n_features_to_select=goal, step=len(left) - goal)
            left = left[step.fit(fold.X[:, left], fold.y).support_]
        subsets[size] = left
    return subsets


def l1_path(fold: Fold) -> Subsets:
    """The largest coefficients at the first point of the L1 path with enough columns."""
    if fold.regression:
        path = iter(np.abs(lasso_path(fold.X, fold.y - fold.y.mean(), eps=1e-4, alphas=200)[1].T))
    else:
        strengths = l1_min_c(fold.X, fold.y) * np.logspace(0, 4, 41)
        models = (LinearSVC(penalty="l1", C=C, random_state=0).fit(fold.X, fold.y) for C in strengths)
        path = (np.linalg.norm(model.coef_, axis=0) for model in models)
    weights, subsets = next(path), Subsets()
    for size in SIZES:
        while np.count_nonzero(weights) < size and (following := next(path, None)) is not None:
            weights = following
        subsets[size] = np.argsort(-weights, kind="stable")[: min(size, np.count_nonzero(weights))]
    return subsets


def rfecv(fold: Fold) -> Subsets:
    search = RFECV(LogisticRegression(), cv=inner_folds(fold), scoring="f1_macro")
    return {"own": np.flatnonzero(search.fit(fold.X, fold.y).support_)}


def boruta(fold: Fold) -> Subsets:
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=5, class_weight="balanced")
    ranks = BorutaPy(forest, n_estimators="auto", random_state=0).fit(fold.X, fold.y).ranking_
    return {"own": np.flatnonzero(ranks == ranks.min())}


def genetic_search(fold: Fold) -> tuple[np.ndarray, int]:
    """sklearn-genetic-opt, with its defaults, around an RBF SVM: its columns and its number of fits."""
    from sklearn_genetic import GAFeatureSelectionCV

    random.seed(0)
    np.random.seed(0)  # noqa: NPY002  (it draws from the global generators)
    CountingSVC.fits = 0
    search = GAFeatureSelectionCV(
        CountingSVC(C=3), cv=inner_folds(fold, 3), scoring="f1_macro", verbose=False
    )
    return np.flatnonzero(search.fit(fold.X, fold.y).support_), CountingSVC.fits


def genetic(out: Path, fold: Fold) -> Subsets:
    return {"own": cache(out).cache(genetic_search)(fold)[0]}
