"""Score subsets by fitting the user's own estimator."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import joblib
import numpy as np
from scipy import sparse
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.columns import encode_columns
from evofs.data.dataset import Dataset, slice_table
from evofs.models.input_adapter import (
    Traits,
    column_labels,
    detached,
    fit_on,
    for_columns,
    fresh_copy,
    names_columns,
    prepare_estimator,
    with_advice,
)
from evofs.models.response import ResponseModel
from evofs.objectives.context import Context
from evofs.runtime.cluster import dask_client, fetched, shared, worker_pool
from evofs.runtime.fit_warnings import Caught, collect_warnings, warn_once
from evofs.runtime.stopping import abortable
from evofs.runtime.threads import serial_blas

if TYPE_CHECKING:  # Worker processes import this file, and need not wait for numba.
    from evofs.objectives.wrapper.metrics import Metric


class Fitter:
    """Fold scores of any estimator under any scorer, through the input adapter.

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

    @cached_property
    def _traits(self) -> Traits:
        return Traits.of(self.context.estimator)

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

    def outputs(self, respond: Callable[[Any, Table], Floats]) -> list[Floats | None]:
        """``respond(model, test_table)`` of the fit to all columns on each fold; None where that fails."""
        with abortable():
            outcomes = self._outcomes(np.ones((1, self.context.data.n_columns), bool), respond)
        return [np.asarray(outcome.result) if outcome.error is None else None for outcome in outcomes]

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

    def _outcomes(self, masks: Bools, respond: Any = None) -> list["_Outcome"]:
        """One for each mask and fold, from joblib's workers."""
        context = self.context
        if isinstance(context.estimator, ResponseModel):
            # The default model takes less time than a trip to a worker.
            return joblib.Parallel(1, backend="sequential")(
                self._jobs(masks, respond, serial=True, remote=False)
            )
        remote = dask_client() is not None
        self._shared_table = shared(context.data.source)
        # An estimator keeps its own threads only when nobody has said how to use the cores.
        serial = remote or context.n_jobs is not None or joblib.effective_n_jobs(None) > 1
        return worker_pool(-1 if remote else context.n_jobs)(self._jobs(masks, respond, serial, remote))

    def _jobs(self, masks: Bools, respond: Any, serial: bool, remote: bool) -> Iterator[Any]:
        """One job a fit. joblib draws them as workers come free, so a stop is noticed between fits."""
        context, data = self.context, self.context.data
        config = get_config()
        config["skip_parameter_validation"] |= self._settings_checked
        estimator = prepare_estimator(context.estimator, context.seed, serial)
        fit = _Fit(
            estimator,
            self._traits,
            context.scoring,
            self._metric is not None,
            self._classes,
            context.seed,
            config,
            serial,
            respond,
        )
        job: Callable[..., _Outcome]
        labels, follows = column_labels(data.source), names_columns(estimator)
        for mask in masks:
            subset = data.take(columns=np.flatnonzero(mask))
            own = fit
            if follows:
                own = replace(fit, estimator=for_columns(fresh_copy(estimator), labels, subset.columns))
            if remote:  # Workers hold the user's table, and read its numeric columns from there.
                rest = replace(
                    subset, source=None, compact=subset.compact[:, np.flatnonzero(~subset.numeric)]
                )
                job, argument = partial(_fit_remote, own, rest), self._shared_table
            else:
                job, argument = own, detached(subset)
            for fold in context.folds:
                context.check_stop()
                yield joblib.delayed(partial(job, fold))(argument)


class _Outcome(NamedTuple):
    result: float | Floats
    error: Exception | None
    warnings: list[Caught]


@dataclass(frozen=True, eq=False)
class _Fit:
    """One fit and its score or, with ``predicts``, its predictions for a compiled metric.

    With ``respond``, the result is whatever that makes of the model and the test rows.
    """

    estimator: Any
    traits: Traits
    scoring: Any
    predicts: bool
    classes: tuple[np.ndarray, Ints] | None
    seed: int
    config: dict[str, Any]
    serial: bool
    respond: Callable[[Any, Table], Floats] | None = None

    def __call__(self, fold: tuple[Ints, Ints], data: Dataset) -> _Outcome:
        train, test = map(data.take, fold)
        threads = _openmp().limit(limits=1) if self.serial else nullcontext()
        with threads, serial_blas(), config_context(**self.config), collect_warnings() as caught:
            try:
                model = fresh_copy(self.estimator)
                adapter = fit_on(model, train, test, self.seed, self.traits)
                if self.respond is not None:
                    return _Outcome(self.respond(adapter.with_labels(model), adapter(test)), None, caught)
                if self.predicts:
                    with with_advice():
                        predicted = np.asarray(adapter.with_labels(model).predict(adapter(test)))
                    if (outputs := self._outputs(predicted, test.y)) is not None:
                        return _Outcome(outputs, None, caught)
                score = adapter.score(model, self.scoring, test)
            except Exception as error:
                return _Outcome(np.nan, _portable(error), caught)
        if np.isfinite(score):
            return _Outcome(score, None, caught)
        cause = f" ({caught[-1].text})" if caught else ""
        return _Outcome(np.nan, ValueError(f"The scorer gave {score}{cause}."), caught)

    def _outputs(self, predicted: np.ndarray, y: np.ndarray) -> Floats | None:
        """Class codes or numbers, as compiled metrics take them. Anything unusual is left to the scorer."""
        if predicted.shape != y.shape or predicted.dtype.kind != y.dtype.kind:
            return None
        if self.classes is None:
            return predicted.T if float(np.abs(predicted).max()) < 1e100 else None
        labels, codes = self.classes
        return (
            codes[np.searchsorted(labels, predicted)].astype(float)
            if np.isin(predicted, labels).all()
            else None
        )


def _fit_remote(fit: _Fit, rest: Dataset, fold: tuple[Ints, Ints], shared_table: Any) -> _Outcome:
    source, compact = fetched(shared_table), rest.compact
    if rest.numeric.any():
        numbers = encode_columns(slice_table(source, rest.rows, rest.columns[rest.numeric]))[0]
        both = (
            sparse.hstack([compact, sparse.csc_array(numbers)], "csc")
            if rest.is_sparse
            else np.hstack([compact, numbers])
        )
        compact = both[:, np.argsort(np.argsort(rest.numeric, kind="stable"))]
    return fit(fold, detached(replace(rest, source=source, compact=compact)))


def _portable(error: Exception) -> Exception:
    """An error that can leave a worker process, without the traceback that keeps its fit's slices alive."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error.with_traceback(None)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
