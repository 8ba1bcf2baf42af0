"""Settings that name columns, rewritten for a subset of the columns that they were written for."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import FeatureUnion, Pipeline

from evofs.arrays import Ints, Table
from evofs.errors import InputError, unknown
from evofs.models.input_adapter.traits import booster_library, is_a, is_imputer, parts, steps, wrapped

#: Settings that list some columns. LightGBM has several names for each of its own.
_LISTS = {
    *("categorical_features", "categorical_feature", "categorical_column", "cat_feature", "cat_column"),
    *("cat_features", "text_features", "embedding_features", "ignored_features"),
}
_MONOTONE = {"monotonic_cst", "monotone_constraints", "monotone_constraint", "mc"}
#: Settings with a value for each column.
_VECTORS = _MONOTONE | {
    *("feature_types", "feature_weights", "feature_contri", "feature_penalty", "max_bin_by_feature"),
    *("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"),
    *("first_feature_use_penalties", "per_object_feature_penalties"),
}
#: Settings that list sets of columns.
_SETS = {"interaction_cst", "interaction_constraints"}
_KEYWORDS = ("auto", "from_dtype", "pairwise", "no_interactions", "")


def column_labels(table: Table) -> pd.Index:
    return table.columns if isinstance(table, pd.DataFrame) else pd.RangeIndex(table.shape[1])


def names_columns(estimator: Any) -> bool:
    """Whether ``for_columns`` may have anything to rewrite."""
    return any(is_a(part, "ColumnTransformer") or _settings(part) for part in parts(estimator))


def for_columns(estimator: Any, labels: pd.Index, origins: Ints) -> Any:
    """Rewrite in place the settings of an estimator that was set up for a table with these ``labels``.

    ``origins`` has, for each column that it will get, that column's position among the labels.
    """
    _follow(estimator, _Subset(labels, origins))
    return estimator


@dataclass(frozen=True)
class _Subset:
    """``moved`` says that an earlier step has rearranged the columns, so only names can be followed."""

    labels: pd.Index
    origins: Ints
    moved: bool = False

    def position(self, column: Any) -> int:
        """Where a column is in the whole table."""
        if isinstance(column, Integral) and -len(self.labels) <= int(column) < len(self.labels):
            return int(column) % len(self.labels)
        if column not in self.labels:
            raise unknown("column", column, self.labels.astype(str))
        return self.labels.get_loc(column)

    def places(self, columns: Any) -> list[int]:
        """Where those that remain of some names, positions or a mask are in the subset."""
        listed = list(columns)
        if listed and all(isinstance(item, bool | np.bool_) for item in listed):
            listed = np.flatnonzero(listed).tolist()
        return [int(at) for item in listed for at in np.flatnonzero(self.origins == self.position(item))]

    def lacks(self, column: Any) -> bool:
        """Whether it is the name of a column that is left out."""
        return isinstance(column, str) and column in self.labels and self.position(column) not in self.origins


def _follow(estimator: Any, subset: _Subset) -> None:
    if isinstance(estimator, Pipeline):
        for step in steps(estimator):
            _follow(step, subset)
            if not (isinstance(step, OneToOneFeatureMixin) or is_imputer(step)):
                subset = replace(subset, moved=True)
    elif is_a(estimator, "ColumnTransformer"):
        estimator.transformers = [
            (name, step, _transformer_columns(columns, subset))
            for name, step, columns in estimator.transformers
        ]
    elif isinstance(estimator, FeatureUnion):
        for _, transformer in estimator.transformer_list:
            _follow(transformer, subset)
    elif inner := wrapped(estimator):
        for part in inner:
            _follow(part, subset)
    elif settings := _settings(estimator):
        library = booster_library(estimator)
        for name, value in settings.items():
            settings[name] = (
                _names_left(value, subset) if subset.moved else _setting(name, value, subset, library)
            )
        change_settings(estimator, **settings)


def change_settings(estimator: Any, **changes: Any) -> None:
    """``set_params``, where None restores the default. CatBoost has no way to do that but its constructor."""
    if booster_library(estimator) == "catboost":
        type(estimator).__init__(estimator, **estimator.get_params() | changes)
    else:
        estimator.set_params(**changes)


def _settings(estimator: Any) -> dict[str, Any]:
    """Those that name columns, of a booster, a tree or a forest."""
    if not booster_library(estimator) and getattr(estimator, "monotonic_cst", None) is None:
        return {}
    return {
        name: value
        for name, value in estimator.get_params().items()
        if (name in _LISTS or name in _VECTORS or name in _SETS)
        and not (value is None or (isinstance(value, str) and value in _KEYWORDS))
    }


def _transformer_columns(columns: Any, subset: _Subset) -> Any:
    """Names stay names, and a single column stays single, since a vectorizer takes one dimension."""
    if callable(columns):
        return columns
    if isinstance(columns, str):
        return [] if subset.lacks(columns) else columns
    if isinstance(columns, slice):
        if subset.moved:
            return columns
        if isinstance(columns.start, str) or isinstance(columns.stop, str):
            columns = subset.labels.slice_indexer(columns.start, columns.stop)
        return subset.places(range(len(subset.labels))[columns])
    if isinstance(columns, Integral):
        return columns if subset.moved else next(iter(subset.places([columns])), [])
    if subset.moved or all(isinstance(column, str) for column in columns):
        return _names_left(list(columns), subset)
    return subset.places(columns)


def _names_left(value: Any, subset: _Subset) -> Any:
    if isinstance(value, Mapping):
        return {column: item for column, item in value.items() if not subset.lacks(column)}
    if isinstance(value, list | tuple):
        return type(value)(column for column in value if not subset.lacks(column))
    return value


def _setting(name: str, value: Any, subset: _Subset, library: str | None) -> Any:
    """The setting by position, which holds for an array as for a frame, in a form that its library takes."""
    if isinstance(value, str):
        value = list(map(_parse, re.findall(r"\[[^][]*]", value))) if name in _SETS else _parse(value)
    if name in _LISTS:
        places = subset.places(value)
        return (tuple(places) if library == "catboost" else places) or None
    if name in _SETS:
        sets = [places for places in map(subset.places, value) if places] or None
        return json.dumps(sets) if sets and library == "xgboost" else sets
    if isinstance(value, Mapping):
        placed = {at: item for column, item in value.items() for at in subset.places([column])}
        if name not in _MONOTONE:
            return placed or None
        values = [placed.get(at, 0) for at in range(len(subset.origins))]
    elif len(value) == len(subset.labels):
        values = np.asarray(value)[subset.origins].tolist()
    else:
        raise InputError(
            f"{name} has {len(value)} values for {len(subset.labels)} columns. Give one for each column of X."
        )
    return tuple(values) if library == "xgboost" and name in _MONOTONE else values


def _parse(text: str) -> Any:
    """The boosters' text forms: ``(1,0,-1)``, ``name:a,b`` and ``a:1,2:-1``."""
    if text.startswith("name:"):
        return text.removeprefix("name:").split(",")
    items = [item.strip() for item in text.strip("()[] ").split(",") if item.strip()]
    if ":" in text:
        return {_number(key): _number(value) for key, _, value in (item.rpartition(":") for item in items)}
    return [_number(item) for item in items]


def _number(text: str) -> Any:
    return json.loads(text) if re.fullmatch(r"-?\d+(\.\d+)?", text.strip()) else text
