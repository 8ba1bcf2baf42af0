"""Score subsets with kernels, where the estimator and the scorer have them.

The compiled models are imported only once there is an estimator, since they import much of scikit-learn.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning

from evofs.arrays import Bools, Floats, Folds, Table
from evofs.objectives.context import Context
from evofs.objectives.wrapper.metrics import Metric, find_metric, is_recognised_scorer
from evofs.objectives.wrapper.models.base import Design, Model
from evofs.runtime.fit_warnings import Caught, warn_once
from evofs.runtime.threads import serial_blas, spread

#: With more cells than this as indicators, categories are encoded for one subset at a time, and fitted.
_MAX_ENCODED_CELLS = 1 << 25
_NOT_CONVERGED = (
    "The estimator reached max_iter before it converged. Put a StandardScaler before it, or raise max_iter."
)
#: Predictions that one thread holds at a time: few enough to be scored while still in cache.
_BLOCK_CELLS = 1 << 18


class CompiledScoring:
    """A compiled model under a compiled metric. ``usable`` marks the encoded columns that it can take."""

    def __init__(self, model: Model, metric: Metric, usable: Bools, context: Context) -> None:
        self._model = model
        self._metric = metric
        self._unusable = np.flatnonzero(~usable)
        self._context = context
        self._has_warned = False
        design = model.design
        self._block = max(1, _BLOCK_CELLS // (len(design.tests) * max(design.n_outputs(model.response), 2)))

    def fold_scores(self, masks: Bools) -> Floats:
        """Scores (n_masks, n_folds), with NaN for a mask that scikit-learn must fit itself."""
        scores = np.full((len(masks), len(self._context.folds)), np.nan)
        masks = self._context.data.expand(masks)
        taken = ~masks[:, self._unusable].any(axis=1)
        if taken.any():
            with serial_blas():
                scores[taken] = spread(self._score, np.ascontiguousarray(masks[taken]), self._context.n_jobs)
        if self._model.ran_out_of_iterations and not self._has_warned:
            self._has_warned = True
            warn_once([Caught(_NOT_CONVERGED, ConvergenceWarning, __file__, 0)], self._context.estimator)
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
    from evofs.objectives.wrapper.recognition import recognise

    return recognise(estimator) is not None


def has_kernel(estimator: Any, scoring: Any) -> bool:
    """Whether both the estimator and the scorer are of kinds that run compiled, on a table that suits."""
    return is_recognised(estimator) and is_recognised_scorer(scoring)


def compile_metric(context: Context) -> Metric | None:
    """The kernel that reproduces the context's scorer on its folds, if there is one."""
    data = context.data
    folds: Folds = [
        (np.asarray(train, np.int64), np.asarray(test, np.int64)) for train, test in context.folds
    ]
    if not all(len(rows) for fold in folds for rows in fold):
        return None
    target = np.ascontiguousarray(data.target, np.int64 if data.n_classes else float)
    no_columns = Design(np.empty((data.n_rows, 0)), target, data.n_classes, folds, False, data.weights)
    return find_metric(context.scoring, context.estimator, no_columns, data.y)


def compile_scoring(context: Context, metric: Metric) -> CompiledScoring | None:
    """The kernel that reproduces the context's estimator on its table, if there is one, under ``metric``."""
    from evofs.objectives.wrapper.recognition import recognise
    from evofs.objectives.wrapper.training import build_model

    data, recipe = context.data, recognise(context.estimator)
    if recipe is None or data.is_sparse or is_classifier(recipe.model) != bool(data.n_classes):
        return None
    if data.categorical.any() and data.n_rows * data.starts[-1] > _MAX_ENCODED_CELLS:
        return None
    # Single-precision probabilities saturate, and are clipped, far earlier than a kernel's.
    if metric.response == "predict_proba" and _has_single_precision(data.source):
        return None
    built = build_model(recipe, data, metric.design, metric.response, context.seed)
    return None if built is None else CompiledScoring(built[0], metric, built[1], context)


def _has_single_precision(table: Table) -> bool:
    kinds = set(table.dtypes) if isinstance(table, pd.DataFrame) else {table.dtype}
    return any(kind.kind == "f" and kind.itemsize < 8 for kind in kinds)
