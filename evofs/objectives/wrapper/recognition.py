"""Which estimators and pipelines have kernels."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from evofs.objectives.wrapper.models.base import Model
from evofs.objectives.wrapper.models.bayes import NaiveBayes
from evofs.objectives.wrapper.models.linear import Discriminant, LeastSquares, PenalisedLeastSquares
from evofs.objectives.wrapper.models.logistic import Logistic
from evofs.objectives.wrapper.models.neighbours import Neighbours

#: The compiled twin of each estimator. Looked up by exact type, since a subclass may do anything.
MODELS: dict[type, type[Model]] = {
    GaussianNB: NaiveBayes,
    KNeighborsClassifier: Neighbours,
    KNeighborsRegressor: Neighbours,
    LinearDiscriminantAnalysis: Discriminant,
    LinearRegression: LeastSquares,
    LogisticRegression: Logistic,
    Ridge: PenalisedLeastSquares,
    RidgeClassifier: PenalisedLeastSquares,
}

_IMPUTER_SETTINGS = frozenset({"copy", "fill_value", "keep_empty_features", "strategy"})


class Recipe(NamedTuple):
    """A recognised estimator: perhaps an imputer, perhaps a scaler, and then a model that has a twin."""

    imputer: SimpleImputer | None
    scaled: bool
    model: Any
    twin: type[Model]


def recognise(estimator: Any) -> Recipe | None:
    """The estimator's steps, if each is of a kind, and changes only settings, that the kernels know."""
    before, model = [], estimator
    if type(estimator) is Pipeline and estimator.steps:
        *before, model = (step for _, step in estimator.steps)
        before = [step for step in before if step not in (None, "passthrough")]
    imputer = before.pop(0) if before and _is_a(before[0], SimpleImputer, _IMPUTER_SETTINGS) else None
    scaled = len(before) == 1 and _is_a(before[0], StandardScaler, frozenset({"copy"}))
    twin = MODELS.get(type(model))
    if twin is None or (before and not scaled) or not _is_a(model, type(model), twin.settings):
        return None
    return Recipe(imputer, scaled, model, twin)


def _is_a(estimator: Any, kind: Any, settings: frozenset[str]) -> bool:
    """Whether it is of exactly this kind, with default values for all but these ``settings``."""
    is_of_kind = type(estimator) is kind
    return is_of_kind and all(
        name in settings or _equals(getattr(estimator, name), default)
        for name, default in _defaults(kind).items()
    )


def _equals(value: Any, default: Any) -> bool:
    if not np.isscalar(value):
        return value is default
    return bool(value == default or (value != value and default != default))  # NaN, as in ``missing_values``.


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return kind().get_params()
