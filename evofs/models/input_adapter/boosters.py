"""Native categories and early stopping, as each booster asks for them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from evofs.arrays import Floats, Table
from evofs.data.dataset import Dataset
from evofs.models.input_adapter.column_settings import change_settings
from evofs.models.input_adapter.traits import (
    Traits,
    booster_library,
    is_scaled_booster,
    last_step,
    parts,
    readers,
)

_STOPPING = {
    "lightgbm": ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
    "xgboost": ("early_stopping_rounds",),
    "catboost": ("early_stopping_rounds", "od_wait", "od_pval", "od_type", "use_best_model"),
}
#: Above this many rows, HistGradientBoosting stops early by default.
_AUTO_STOPPING_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class NativeTable:
    """Makes tables for boosters. Columns lose their names, since LightGBM and XGBoost refuse many.

    Attributes
    ----------
    levels
        For each column that is passed as categories, the values of ``compact`` that training rows hold.
        Any other value is passed as missing.
    missing_is_level
        Whether missing values are a category of their own, as CatBoost needs.
    verbatim
        The columns that CatBoost reads as free text or as embeddings.
    """

    levels: dict[int, pd.Index]
    missing_is_level: bool
    verbatim: list[int]

    @classmethod
    def learn(cls, estimator: Any, train: Dataset) -> "NativeTable":
        """Also tell the boosters, whose settings are by position already, which columns are categorical."""
        boosters = readers(estimator)
        catboost = [booster.get_params() for booster in boosters if booster_library(booster) == "catboost"]

        def listed(*names: str) -> set[int]:
            return {column for settings in catboost for name in names for column in settings.get(name) or ()}

        verbatim = listed("text_features", "embedding_features")
        columns = sorted({*np.flatnonzero(train.categorical).tolist(), *listed("cat_features")} - verbatim)
        if columns or verbatim:
            for pipeline in filter(is_scaled_booster, list(parts(estimator))):
                pipeline.steps = pipeline.steps[-1:]
            for booster in boosters:
                _declare(booster, columns)
        most = min((b.max_bins for b in boosters if booster_library(b) == "sklearn"), default=None)
        levels = {column: _commonest(train.compact[:, column], most) for column in columns}
        return cls(levels, bool(catboost), sorted(verbatim))

    def __call__(self, data: Dataset) -> Table:
        if not self.levels and not self.verbatim:
            return data.compact.copy()
        columns: dict[int, Any] = dict(enumerate(data.compact.T))
        for column, levels in self.levels.items():
            codes = levels.get_indexer(columns[column]) + self.missing_is_level
            columns[column] = pd.Categorical.from_codes(codes, np.arange(len(levels) + self.missing_is_level))
        for column in self.verbatim:
            columns[column] = pd.DataFrame(data.X).iloc[:, column].to_numpy()
        return pd.DataFrame({f"x{column}": values for column, values in columns.items()})


def _commonest(values: Floats, most: int | None) -> pd.Index:
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # XGBoost refuses a column without categories.
    return pd.Index(np.sort(levels[np.argsort(-counts, kind="stable")[:most]]) if len(levels) else [0.0])


def _declare(booster: Any, columns: list[int]) -> None:
    """LightGBM needs no telling."""
    library = booster_library(booster)
    if library == "xgboost":
        booster.set_params(enable_categorical=True)
    elif library == "catboost":
        change_settings(booster, cat_features=tuple(columns) or None)  # With a list it could not be cloned.
    elif library == "sklearn" and not isinstance(given := booster.categorical_features, str):
        booster.set_params(categorical_features=sorted({*columns, *(given or ())}))


def needs_stopping_rows(model: Any, train: Dataset) -> bool:
    """Whether the model stops early, and must be given the rows on which to tell when."""
    if (library := booster_library(model)) is None:
        return False
    if library == "sklearn":  # It sets rows aside by itself, but at random.
        stops = train.n_rows > _AUTO_STOPPING_ROWS if model.early_stopping == "auto" else model.early_stopping
        return bool(stops) and (train.groups is not None or train.time is not None)
    settings = model.get_params()
    return any(settings.get(name) for name in _STOPPING[library]) or any(
        type(callback).__name__ == "EarlyStopping" for callback in settings.get("callbacks") or ()
    )


def number_classes(estimator: Any, traits: Traits, train: Dataset) -> np.ndarray | None:
    """The labels, if the estimator must be fitted on their positions. Its class weights then follow."""
    model = last_step(estimator)
    # LightGBM numbers the classes of the rows that it is fitted on, but not those of ``eval_y``.
    watches = booster_library(model) == "lightgbm" and needs_stopping_rows(model, train)
    if not (train.n_classes and (traits.needs_codes or watches)):
        return None
    classes = np.unique(train.y)
    if isinstance(given := getattr(model, "class_weight", None), dict):
        model.set_params(class_weight={at: given.get(label, 1) for at, label in enumerate(classes.tolist())})
    return classes


def stopping_arguments(model: Any, X: Table, y: np.ndarray, weights: Floats | None) -> dict[str, Any]:
    """The arguments of ``fit`` that give a booster those rows."""
    library, listed = booster_library(model), None if weights is None else [weights]
    if library == "sklearn":
        return {"X_val": X, "y_val": y, "sample_weight_val": weights}
    if library == "xgboost":
        return {"eval_set": [(X, y)], "sample_weight_eval_set": listed, "verbose": False}
    if library == "lightgbm":
        rows = {"eval_X": X, "eval_y": y} if has_fit_parameter(model, "eval_X") else {"eval_set": [(X, y)]}
        return rows | {"eval_sample_weight": listed}
    from catboost import Pool

    kinds = {name: model.get_params().get(name) for name in ("cat_features", "text_features")}
    return {"eval_set": Pool(X, y, weight=weights, **kinds)}
