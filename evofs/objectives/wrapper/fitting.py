"""Score subsets by fitting the user's own estimator."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import joblib
import numpy as np
from sklearn import clone, config_context, get_config
from sklearn.metrics import get_scorer
from threadpoolctl import ThreadpoolController

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.dataset import slice_table
from evofs.models.input_adapter import prepare_estimator
from evofs.models.response import ResponseModel
from evofs.objectives.context import Context
from evofs.runtime.cluster import dask_client, fetched, shared
from evofs.runtime.fit_warnings import Caught, collect_warnings, warn_once
from evofs.runtime.stopping import abortable
from evofs.runtime.threads import serial_blas

if TYPE_CHECKING:  # Worker processes import this file, and need not wait for numba.
    from evofs.objectives.wrapper.metrics import Metric


class Fitter:
    """Fold scores of any estimator under any scorer, on slices of the table in the user's own form.

    ``metric`` is the scorer's compiled form, if it has one. It then scores the estimator's predictions,
    since scikit-learn's metrics spend longer checking their input than a quick model spends fitting.

    Attributes
    ----------
    first_error
        Why the first subset that failed did so, or ``None``.
    """

    def __init__(self, context: Context, metric: "Metric | None" = None) -> None:
        self.context = context
        self._metric = metric if metric is not None and metric.response == "predict" else None
        self._classes = None
        if self._metric is not None and context.data.n_classes:
            labels, rows = np.unique(context.data.y, return_index=True)
            self._classes = labels, context.data.target[rows]
        self.first_error: BaseException | None = None
        self._settings_checked = False
        self._shared_table: Any = None

    def fold_scores(self, masks: Bools) -> Floats:
        """The score of each mask on each of the context's folds, (n_masks, n_folds); NaN where it fails."""
        context = self.context
        with abortable():
            outcomes = self._outcomes(masks)
        warn_once([warning for outcome in outcomes for warning in outcome.warnings], context.estimator)
        errors = [outcome.error for outcome in outcomes if outcome.error is not None]
        if errors and self.first_error is None:
            self.first_error = errors[0]
        self._settings_checked |= len(errors) < len(outcomes)
        n_folds = len(context.folds)
        scores = [
            self._finish(outcomes[start : start + n_folds]) for start in range(0, len(outcomes), n_folds)
        ]
        return np.reshape(scores, (len(masks), n_folds))

    def _finish(self, outcomes: list["_Outcome"]) -> Floats:
        """One mask's fold scores, from each fold's score or predictions."""
        results = [outcome.result for outcome in outcomes]
        if self._metric is None:
            return np.array(results)
        predictions = np.zeros((1, *np.atleast_2d(self._metric.truth).shape))
        for result, (start, stop) in zip(results, pairwise(self._metric.design.bounds), strict=True):
            if np.ndim(result):
                predictions[0, :, start:stop] = result
        scores = self._metric(predictions)[0]
        return np.array([score if np.ndim(own) else own for own, score in zip(results, scores, strict=True)])

    def _outcomes(self, masks: Bools) -> list["_Outcome"]:
        """One for each mask and fold, from joblib's workers."""
        context = self.context
        if isinstance(context.estimator, ResponseModel):
            # The default model takes less time than a trip to a worker.
            return joblib.Parallel(1, backend="sequential")(self._jobs(masks, serial=True, remote=False))
        remote = dask_client() is not None
        self._shared_table = shared(context.data.source)
        # An estimator keeps its own threads only when nobody has said how to use the cores.
        serial = remote or context.n_jobs is not None or joblib.effective_n_jobs(None) > 1
        # Memory maps would pile up on disk, one for each subset, until the batch ends.
        parallel = joblib.Parallel(-1 if remote else context.n_jobs, max_nbytes=None)
        return parallel(self._jobs(masks, serial, remote))

    def _jobs(self, masks: Bools, serial: bool, remote: bool) -> Iterator[Any]:
        """One job a fit. joblib draws them as workers come free, so a stop is noticed between fits."""
        context, data, fit = self.context, self.context.data, self._fit_function(serial)
        for mask in masks:
            table = self._shared_table if remote else slice_table(data.X, columns=np.flatnonzero(mask))
            rows, columns = (data.rows, data.columns[mask]) if remote else (None, None)
            for fold in context.folds:
                context.check_stop()
                yield joblib.delayed(partial(_fit_part, fit, rows, columns, fold))(table)

    def _fit_function(self, serial: bool) -> Callable[..., "_Outcome"]:
        context = self.context
        config = get_config()
        config["skip_parameter_validation"] |= self._settings_checked
        estimator = prepare_estimator(context.estimator, context.seed, serial)
        scorer = _own_score if context.scoring is None else get_scorer(context.scoring)
        if self._metric is not None:
            scorer = partial(_predictions, scorer, self._classes)
        return partial(_fit, estimator, scorer, context.data.y, config, serial)


class _Outcome(NamedTuple):
    result: float | Floats
    error: Exception | None
    warnings: list[Caught]


def _fit(
    estimator: Any,
    scorer: Any,
    y: np.ndarray,
    config: dict[str, Any],
    serial: bool,
    table: Table,
    fold: tuple[Ints, Ints],
) -> _Outcome:
    train, test = fold
    threads = _openmp().limit(limits=1) if serial else nullcontext()
    with threads, serial_blas(), config_context(**config), collect_warnings() as caught:
        try:
            model = clone(estimator)
            model.fit(_copy_rows(table, train), y[train])
            result = scorer(model, _copy_rows(table, test), y[test])
            if isinstance(result, _Predictions):
                return _Outcome(result.outputs, None, caught)
            score = float(result)
        except Exception as error:
            return _Outcome(np.nan, _portable(error), caught)
    if np.isfinite(score):
        return _Outcome(score, None, caught)
    cause = f" ({caught[-1].text})" if caught else ""
    return _Outcome(np.nan, ValueError(f"The scorer gave {score}{cause}."), caught)


def _fit_part(
    fit: Callable[..., _Outcome],
    rows: Ints | None,
    columns: Ints | None,
    fold: tuple[Ints, Ints],
    source: Table,
) -> _Outcome:
    return fit(slice_table(fetched(source), rows, columns), fold)


def _portable(error: Exception) -> Exception:
    """An error that can leave a worker process, without the traceback that keeps its fit's slices alive."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error.with_traceback(None)


class _Predictions(NamedTuple):
    outputs: Floats  # (n_outputs, n_rows), as compiled metrics take them


def _predictions(
    scorer: Any, classes: tuple[np.ndarray, Ints] | None, model: Any, X: Table, y: np.ndarray
) -> Any:
    """The model's class codes or numbers. Anything unusual is left to the real scorer to judge."""
    predicted = np.asarray(model.predict(X))
    if predicted.shape == y.shape and predicted.dtype.kind == y.dtype.kind:
        if classes is None:
            if np.abs(predicted).max() < 1e100:
                return _Predictions(predicted.T)
        else:
            labels, codes = classes
            if np.isin(predicted, labels).all():
                return _Predictions(codes[np.searchsorted(labels, predicted)].astype(float))
    return scorer(model, X, y)


def _copy_rows(table: Table, rows: Ints) -> Table:
    """Always a copy, since an estimator with ``copy=False`` writes to what it is given."""
    part = slice_table(table, rows)
    return part.copy() if part is table else part


def _own_score(model: Any, X: Table, y: np.ndarray) -> float:
    return model.score(X, y)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
