"""Recognise an estimator and a scorer that have kernels, and score subsets with them."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from evofs.arrays import Bools, Floats, Folds, Table
from evofs.data.dataset import Dataset
from evofs.objectives.context import Context
from evofs.objectives.wrapper.metrics import Metric, find_metric, is_recognised_scorer
from evofs.objectives.wrapper.models.base import Design, Model
from evofs.objectives.wrapper.models.bayes import NaiveBayes
from evofs.objectives.wrapper.models.linear import Discriminant, LeastSquares, PenalisedLeastSquares
from evofs.objectives.wrapper.models.neighbours import Neighbours
from evofs.runtime.threads import serial_blas, spread

#: The compiled twin of each estimator. Looked up by exact type, since a subclass may do anything.
MODELS: dict[type, type[Model]] = {
    GaussianNB: NaiveBayes,
    KNeighborsClassifier: Neighbours,
    KNeighborsRegressor: Neighbours,
    LinearDiscriminantAnalysis: Discriminant,
    LinearRegression: LeastSquares,
    Ridge: PenalisedLeastSquares,
    RidgeClassifier: PenalisedLeastSquares,
}

#: Predictions that one thread holds at a time: few enough to be scored while still in cache.
_BLOCK_CELLS = 1 << 18


class CompiledScoring:
    """A compiled model under a compiled metric. ``usable`` marks the columns that the model can take."""

    def __init__(self, model: Model, metric: Metric, usable: Bools, context: Context) -> None:
        self._model = model
        self._metric = metric
        self._unusable = np.flatnonzero(~usable)
        self._context = context
        design = model.design
        self._block = max(1, _BLOCK_CELLS // (len(design.tests) * design.n_outputs("predict_proba")))

    def fold_scores(self, masks: Bools) -> Floats:
        """Scores (n_masks, n_folds), with NaN for a mask that scikit-learn must fit itself."""
        scores = np.full((len(masks), len(self._context.folds)), np.nan)
        taken = ~masks[:, self._unusable].any(axis=1)
        if taken.any():
            with serial_blas():
                scores[taken] = spread(self._score, np.ascontiguousarray(masks[taken]), self._context.n_jobs)
        return scores

    def _score(self, masks: Bools) -> Floats:
        blocks = []
        for start in range(0, len(masks), self._block):
            if start:
                self._context.check_stop()
            predictions = self._model.predict(masks[start : start + self._block])
            scores = self._metric(predictions)
            scores[np.isnan(predictions[:, 0, 0])] = np.nan
            blocks.append(scores)
        return np.concatenate(blocks)


def is_recognised(estimator: Any) -> bool:
    """Whether the estimator is of a kind, and changes only settings, that a kernel knows."""
    model = _unwrap(estimator)[0]
    return type(model) in MODELS and _is_default(model, but=MODELS[type(model)].settings)


def has_kernel(estimator: Any, scoring: Any) -> bool:
    """Whether both the estimator and the scorer are of kinds that run compiled, on a table that suits."""
    return is_recognised(estimator) and is_recognised_scorer(scoring)


def compile_metric(context: Context) -> Metric | None:
    """The kernel that reproduces the context's scorer on its folds, if there is one."""
    data = context.data
    folds: Folds = [
        (np.asarray(train, np.int64), np.asarray(test, np.int64)) for train, test in context.folds
    ]
    if data.weights is not None or not all(len(rows) for fold in folds for rows in fold):
        return None
    target = np.ascontiguousarray(data.target, np.int64 if data.n_classes else float)
    no_columns = Design(np.empty((data.n_rows, 0)), target, data.n_classes, folds, scaled=False)
    return find_metric(context.scoring, context.estimator, no_columns)


def compile_scoring(context: Context, metric: Metric) -> CompiledScoring | None:
    """The kernel that reproduces the context's estimator on its table, if there is one, under ``metric``."""
    data = context.data
    if not is_recognised(context.estimator):
        return None
    estimator, scaled = _unwrap(context.estimator)
    model = MODELS[type(estimator)]
    if sparse.issparse(data.compact) or is_classifier(estimator) != bool(data.n_classes):
        return None
    # Single-precision probabilities saturate, and are clipped, far earlier than a kernel's.
    if metric.response == "predict_proba" and _has_single_precision(data.source):
        return None
    values, usable = _plain_columns(data)
    design = replace(metric.design, values=values, scaled=scaled)
    if not model.reproduces(estimator, design):
        return None
    return CompiledScoring(model(estimator, design, metric.response), metric, usable, context)


def _unwrap(estimator: Any) -> tuple[Any, bool]:
    """The model of a pipeline that at most standardises first, and whether it does."""
    if type(estimator) is Pipeline and estimator.steps:
        *before, last = (step for _, step in estimator.steps)
        before = [step for step in before if step not in (None, "passthrough")]
        if not before:
            return last, False
        if len(before) == 1 and type(before[0]) is StandardScaler and _is_default(before[0], but={"copy"}):
            return last, True
    return estimator, False


def _is_default(estimator: Any, but: set[str] | frozenset[str]) -> bool:
    kind: type = type(estimator)
    for name, default in _defaults(kind).items():
        value = getattr(estimator, name)
        if name not in but and not (value is default or (np.isscalar(value) and value == default)):
            return False
    return True


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return kind().get_params()


def _plain_columns(data: Dataset) -> tuple[Floats, Bools]:
    """One column of values for each of the user's, and which of them are numbers with no gaps."""
    values = data.compact
    usable = data.numeric & ~np.isnan(values.max(axis=0))
    return (values if usable.all() else np.where(usable, values, 0.0)), usable


def _has_single_precision(table: Table) -> bool:
    kinds = set(table.dtypes) if isinstance(table, pd.DataFrame) else {table.dtype}
    return any(kind.kind == "f" and kind.itemsize < 8 for kind in kinds)
