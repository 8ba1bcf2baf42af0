"""The ``"wrapper"`` objective: the cross-validated score of the user's own model."""

from dataclasses import replace

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.models.families import default_model, model_table, rows_learnt_from
from evofs.objectives.context import Context
from evofs.objectives.wrapper.compiled import compile_metric, compile_scoring
from evofs.objectives.wrapper.fitting import Fitter
from evofs.runtime.evaluator import first_error


class Wrapper:
    """Minus the mean fold score of ``context.estimator`` on each subset; NaN where a fit or the scorer fails.

    A recognised model runs in a kernel. Any other, and any subset that the kernel declines, is fitted.
    With no estimator, the default model is.

    Attributes
    ----------
    compiled
        Whether the estimator, the scorer and the table have a kernel.
    """

    def __init__(self, context: Context) -> None:
        self._kernel = None
        self._fitter: Fitter | _DefaultFitter
        if context.estimator is None:
            self._fitter = _DefaultFitter(context)
        else:
            metric = compile_metric(context)
            self._fitter = Fitter(context, metric)
            self._kernel = None if metric is None else compile_scoring(context, metric)
        self.compiled = self._kernel is not None

    @property
    def first_error(self) -> BaseException | None:
        """Why the first subset that failed did so."""
        return self._fitter.first_error

    def __call__(self, masks: Bools) -> Floats:
        return -self.fold_scores(masks).mean(axis=1)

    def fold_scores(self, masks: Bools) -> Floats:
        """What ``cross_val_score`` gives for each mask: (n_masks, n_folds), higher is better."""
        if self._kernel is None:
            return self._fitter.fold_scores(masks)
        scores = self._kernel.fold_scores(masks)
        declined = ~np.isfinite(scores).all(axis=1)
        if declined.any():
            scores[declined] = self._fitter.fold_scores(masks[declined])
        return scores


class _DefaultFitter:
    """Fits the family's default model. Each fold's table is encoded once, by its training rows."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._fitters: dict[int, Fitter] = {}

    @property
    def first_error(self) -> BaseException | None:
        return first_error(self._fitters.values())

    def fold_scores(self, masks: Bools) -> Floats:
        columns = []
        for fold in range(len(self._context.folds)):
            if fold not in self._fitters:
                self._fitters[fold] = default_fitter(self._context, *self._context.folds[fold])
            fitter = self._fitters[fold]
            same_width = fitter.context.data.n_columns == masks.shape[1]
            columns.append(fitter.fold_scores(masks if same_width else self._context.data.expand(masks)))
        return np.hstack(columns)


def default_fitter(context: Context, train: Ints, test: Ints) -> Fitter:
    """The fitter of the family's default model on one fold."""
    train = rows_learnt_from(train)
    rows = np.union1d(train, test)
    data, fold = context.data.take(rows), (rows.searchsorted(train), rows.searchsorted(test))
    data = data.with_table(model_table(context.family, data, fold[0]))
    context = replace(context, data=data, folds=[fold], estimator=default_model(context.family, data.task))
    return Fitter(context, compile_metric(context))
