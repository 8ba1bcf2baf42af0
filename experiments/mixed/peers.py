"""The selectors that users of boosted trees have, each as a method of the protocol."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from experiments.mixed.protocol import SIZES, Fold, booster

Subsets = dict[int | str, np.ndarray]


def _top(importances: np.ndarray) -> Subsets:
    order = np.argsort(-importances, kind="stable")
    return {size: order[:size] for size in SIZES}


def _eliminate(fold: Fold, importances: Callable[[object, pd.DataFrame], np.ndarray]) -> Subsets:
    """Drop a fifth of the remaining columns a step, and stop at each size."""
    left, subsets = np.arange(fold.X.shape[1]), Subsets()
    for size in reversed(SIZES):
        while len(left) > size:
            X = fold.X.iloc[:, left]
            model = booster(fold.regression, n_estimators=75, learning_rate=0.1).fit(X, fold.y)
            order = np.argsort(-importances(model, X), kind="stable")
            left = np.sort(left[order[: max(size, int(0.8 * len(left)))]])
        subsets[size] = left
    return subsets


def all_columns(fold: Fold) -> Subsets:
    return {"own": np.arange(fold.X.shape[1])}


def gain(fold: Fold) -> Subsets:
    return _top(booster(fold.regression).fit(fold.X, fold.y).feature_importances_)


def rfe(fold: Fold) -> Subsets:
    return _eliminate(fold, lambda model, X: model.feature_importances_)


def shap_elimination(fold: Fold) -> Subsets:
    """Elimination by the mean absolute SHAP value on 1,000 training rows, from LightGBM's own TreeSHAP."""

    def importances(model: object, X: pd.DataFrame) -> np.ndarray:
        values = model.predict(X.sample(min(len(X), 1000), random_state=0), pred_contrib=True)
        return np.abs(values).mean(axis=0).reshape(-1, X.shape[1] + 1).sum(axis=0)[:-1]

    return _eliminate(fold, importances)


def forest(fold: Fold) -> Subsets:
    X = fold.X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    kind = RandomForestRegressor if fold.regression else RandomForestClassifier
    return _top(kind(max_features="sqrt", random_state=0).fit(X, fold.y).feature_importances_)


def catboost(fold: Fold) -> Subsets:
    """CatBoost's ``select_features`` by SHAP values, its default, with a quarter of the rows to judge on."""
    from catboost import CatBoostClassifier, CatBoostRegressor, Pool

    text = fold.X.select_dtypes("category").columns.tolist()
    X = fold.X.assign(**{name: fold.X[name].cat.codes for name in text})
    judged = np.random.default_rng(0).random(len(X)) < 0.25
    train, test = (Pool(X[rows], fold.y[rows], cat_features=text) for rows in (~judged, judged))
    kind = CatBoostRegressor if fold.regression else CatBoostClassifier
    model = kind(iterations=150, learning_rate=0.1, depth=5, border_count=63, thread_count=1, random_seed=0)
    summary = model.set_params(allow_writing_files=False).select_features(
        train,
        eval_set=test,
        features_for_select=list(range(X.shape[1])),
        num_features_to_select=min(SIZES),
        steps=6,
        train_final_model=False,
        logging_level="Silent",
    )
    order = np.array(summary["selected_features"] + summary["eliminated_features"][::-1])
    return {size: order[:size] for size in SIZES}
