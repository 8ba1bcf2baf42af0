"""A compiled equivalent of ``LogisticRegression`` with its default solver and an L2 penalty."""

from numbers import Integral
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.filters import list_columns
from evofs.kernels.lbfgs import TILE
from evofs.kernels.logistic import CONVERGED, FAILED, OUT_OF_ITERATIONS, Batch, Fold, fit_and_score
from evofs.kernels.metrics import best_classes, softmax
from evofs.objectives.wrapper.models.base import Design, Model, Response, fit_scaler, is_within

#: float32 follows the solver's steps on columns with at most this mean square, down to this ``tol``.
_STANDARD, _COARSE = 2.0, 1e-4


class Logistic(Model):
    """Takes the steps that scikit-learn's solver takes, and stops where it does, converged or not.

    Standardised columns are fitted in float32, at twice the speed. Other columns, and a fit that does not
    converge, magnify rounding errors and get float64.
    """

    settings = frozenset(
        {"C", "alpha", "class_weight", "max_iter", "n_jobs", "penalty", "random_state", "tol"}
    )
    balances_weights = True

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        self._table = table = np.array(design.values.T, order="C")
        self._limits = float(estimator.tol), int(estimator.max_iter)
        self._double = [
            _fold(design, index, float(_inverse_strength(estimator))) for index in range(len(design.folds))
        ]
        self._single = [
            fold._replace(labels=fold.labels.astype(np.float32), shares=fold.shares.astype(np.float32))
            for fold in self._double
        ]
        is_standard = design.scaled | (np.einsum("ij,ij->i", table, table) <= _STANDARD * table.shape[1])
        self._needs_double = ~is_standard | (estimator.tol < _COARSE)

    @classmethod
    def reproduces(cls, estimator: Any, design: Design) -> bool:
        return (
            is_within(_inverse_strength(estimator), 1e-100)
            and getattr(estimator, "penalty", "l2") in ("l2", "deprecated")
            and is_within(estimator.tol, 0)
            and isinstance(estimator.max_iter, Integral)
            and int(estimator.max_iter) > 0
            and all(np.ptp(design.target[train]) > 0 for train, _ in design.folds)
        )

    def predict(self, masks: Bools) -> Floats:
        scores = np.full((len(masks), self.design.n_classes, len(self.design.tests)), -np.inf)
        outcomes = np.full(len(masks), FAILED)
        for folds in self._single, self._double:
            is_due = outcomes != CONVERGED if folds is self._double else ~(masks & self._needs_double).any(1)
            if is_due.any():
                outcomes[is_due] = self._fit(masks, np.flatnonzero(is_due), folds, scores)
        if (outcomes == OUT_OF_ITERATIONS).any():
            self.ran_out_of_iterations = True
        if self.response == "predict_proba":
            out = softmax(scores, False)
        else:
            out = best_classes(scores) if self.response == "predict" else scores[:, 1:].copy()
        out[outcomes == FAILED, 0, 0] = np.nan
        return out

    def _fit(self, masks: Bools, due: Ints, folds: list[Fold], scores: Floats) -> Ints:
        """Write the class scores of the masks that are ``due``, and return the worst outcome of each."""
        used = np.flatnonzero(masks[due].any(axis=0))
        batch = Batch(used, *list_columns(masks[due].take(used, axis=1)), due)
        return np.max(
            [fit_and_score(self._table, batch, fold, *self._limits, scores) for fold in folds], axis=0
        )


def _inverse_strength(estimator: Any) -> Any:
    """``C``, which scikit-learn 1.10 replaces by ``alpha = 1 / C``. NaN if both are set, which it refuses."""
    alpha = getattr(estimator, "alpha", 1.0)
    if getattr(estimator, "C", "deprecated") != "deprecated":
        return estimator.C if alpha == 1 else np.nan
    return 1 / alpha if is_within(alpha, 1e-100) else np.nan


def _fold(design: Design, index: int, inverse_penalty: float) -> Fold:
    train, test = (np.array(rows) for rows in design.folds[index])
    classes, places = np.unique(design.target[train], return_inverse=True)
    weights, n_columns = design.weights_of(train), design.values.shape[1]
    padding = np.zeros(-len(train) % TILE)
    labels, shares = np.append(places - 1.0, padding), np.append(weights / weights.sum(), padding)
    means, scales = (
        fit_scaler(design.values[train]) if design.scaled else (np.zeros(n_columns), np.ones(n_columns))
    )
    penalty = 1 / (inverse_penalty * float(weights.sum()))
    return Fold(train, test, int(design.bounds[index]), classes, labels, shares, means, 1 / scales, penalty)
