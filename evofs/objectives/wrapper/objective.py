"""The ``"wrapper"`` objective: the cross-validated score of the user's own model."""

from dataclasses import replace

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.models.kernel_ridge import default_model
from evofs.objectives.context import Context
from evofs.objectives.wrapper.compiled import compile_metric, compile_scoring
from evofs.objectives.wrapper.fitting import Fitter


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
        self._encode = None
        if context.estimator is None:
            data, self._encode = context.data, context.data.expand
            context = replace(context, data=data.encoded, estimator=default_model(data.task), n_jobs=1)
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
        masks = masks if self._encode is None else self._encode(masks)
        if self._kernel is None:
            return self._fitter.fold_scores(masks)
        scores = self._kernel.fold_scores(masks)
        declined = ~np.isfinite(scores).all(axis=1)
        if declined.any():
            scores[declined] = self._fitter.fold_scores(masks[declined])
        return scores
