"""Compiled equivalents of linear discriminant analysis, ridge and least squares.

Class scores are measured against the first class's, which saves one output and changes no prediction.
"""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import linalg
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.covariances import Training, covariance_table
from evofs.kernels.filters import list_columns
from evofs.kernels.linear import Solver, Statistics, fit_and_predict
from evofs.kernels.metrics import softmax
from evofs.objectives.wrapper.models.base import Design, Response
from evofs.objectives.wrapper.models.moments import MomentModel, Moments, is_within

_EPSILON = float(np.finfo(float).eps)
#: The most covariances that are cached, or held for one subset: 128 MB.
_MAX_CELLS = 1 << 24
#: Past this many columns the kernel's system outgrows the cache, and BLAS takes over.
_MAX_COLUMNS = 500


class LinearModel(MomentModel):
    """Solves for the weights in a kernel or, for a penalised subset wider than it is tall, in the dual."""

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        n_columns, n_folds = self.squared_scales.shape
        n_outputs = design.n_classes - 1 if design.n_classes else design.target.shape[1]
        n_pairs = n_columns * (n_columns + 1) // 2
        self.solver = self.solver_of(estimator)
        row_weights = self.repeats / self.n_train[:, None]
        self.training = Training(self.table, self.segments, row_weights, self.by_column(self.n_centres()))
        self.statistics = Statistics(
            training=self.training,
            bounds=design.bounds,
            offsets=self.by_column(),
            rhs=self.by_column(n_outputs),
            origins=self.by_column(n_outputs),
            intercepts=np.empty((n_folds, n_outputs)),
            priors=self.priors,
            squared_scales=self.squared_scales,
            covariances=np.zeros(0),
        )
        self._pairs_until_caching = n_pairs if n_pairs * n_folds <= _MAX_CELLS else np.inf
        self._penalised = self.solver.shrinkage > 0 or self.solver.ridge.any()
        rank = int(self.n_train.min()) - self.n_centres()
        self._largest = min(
            max(rank, 100 if self._penalised else 0), _MAX_COLUMNS, int((_MAX_CELLS / n_folds) ** 0.5)
        )
        self._first_class = np.repeat(np.where(self.priors[:, 0] > 0, 0, -np.inf), np.diff(design.bounds))

    def solver_of(self, estimator: Any) -> Solver:
        """The estimator's settings, as the kernel takes them."""
        raise NotImplementedError

    def n_centres(self) -> int:
        """How many means the covariance is measured from."""
        return 1

    def predict(self, masks: Bools) -> Floats:
        self.prepare_columns(masks)
        self._cache_covariances(masks)
        n_outputs, n_tests = self.statistics.rhs.shape[2], len(self.design.tests)
        every_class = bool(self.design.n_classes) and self.response != "decision_function"
        scores = np.empty((every_class + n_outputs, n_tests))
        scores[0] = self._first_class
        out = np.empty((len(masks), self.design.n_outputs(self.response), n_tests))
        fit_and_predict(*list_columns(masks), self._largest, self.statistics, self.solver, scores, out)
        if self._penalised:
            for index in np.flatnonzero(np.isnan(out[:, 0, 0])):
                columns = np.flatnonzero(masks[index])
                if len(columns) > self._largest and (outputs := self._by_blas(columns)) is not None:
                    scores[-n_outputs:] = outputs
                    out[index] = scores if len(scores) == out.shape[1] else scores.argmax(axis=0)
        return softmax(out, False) if self.response == "predict_proba" else out

    def _cache_covariances(self, masks: Bools) -> None:
        """Tabulate all covariances, once the subsets' own have cost about as much. No value changes."""
        with self.lock:
            if not len(self.statistics.covariances):
                self._pairs_until_caching -= int(np.count_nonzero(masks)) ** 2 // len(masks)
                if self._pairs_until_caching <= 0:
                    self.prepare_columns(np.ones_like(masks[:1]))
                    self.statistics = self.statistics._replace(
                        covariances=covariance_table(self.training, np.arange(masks.shape[1]))
                    )

    def _by_blas(self, columns: Ints) -> Floats | None:
        """Outputs (n_outputs, n_tests) for one large subset, or ``None`` if the penalty is too small."""
        statistics, solver = self.statistics, self.solver
        outputs = np.empty((statistics.rhs.shape[2], statistics.bounds[-1]))
        for fold, (start, stop) in enumerate(pairwise(statistics.bounds)):
            row_weights = np.repeat(self.training.row_weights[fold], np.diff(self.segments))
            rows = self.segments[0] + np.flatnonzero(row_weights)
            scales = statistics.squared_scales[columns, fold, None] ** -0.5
            residuals = self.table[np.ix_(columns, rows)]
            residuals -= self.training_means(columns, fold, rows)
            residuals *= scales
            residuals *= np.sqrt(row_weights[row_weights > 0])
            trace = np.vdot(residuals, residuals)
            penalty = solver.ridge[fold] + solver.shrinkage * trace / len(columns)
            if not penalty > 1e-9 * trace:
                return None
            rhs = statistics.rhs[columns, fold] * scales
            weights = scales * _solve(residuals, 1 - solver.shrinkage, penalty, rhs)
            constants = statistics.intercepts[fold] - (weights * statistics.origins[columns, fold]).sum(
                axis=0
            )
            outputs[:, start:stop] = weights.T @ self.table[columns, start:stop] + constants[:, None]
        return outputs

    def training_means(self, columns: Ints, fold: int, rows: Ints) -> Floats:
        """What the covariance measures these rows of the table from; broadcasts to (n_columns, n_rows)."""
        return self.training.centres[columns, fold]


def _solve(residuals: Floats, share: float, penalty: float, rhs: Floats) -> Floats:
    """Solve (share · R Rᵀ + penalty · I) weights = rhs, through the smaller of R Rᵀ and Rᵀ R."""
    wide = residuals.shape[0] > residuals.shape[1]
    gram = share * (residuals.T @ residuals if wide else residuals @ residuals.T)
    gram[np.diag_indices_from(gram)] += penalty
    factor = linalg.cho_factor(gram, overwrite_a=True)
    if not wide:
        return linalg.cho_solve(factor, rhs)
    weights = np.zeros_like(rhs)
    # Woodbury's identity subtracts nearly equal terms when the penalty is small; refining repairs that.
    for _ in range(3):
        left = rhs - share * residuals @ (residuals.T @ weights) - penalty * weights
        weights += (left - share * residuals @ linalg.cho_solve(factor, residuals.T @ left)) / penalty
    return weights


class Discriminant(LinearModel):
    """``LinearDiscriminantAnalysis``, by its ``"svd"`` or ``"lsqr"`` solver."""

    settings = frozenset({"solver", "shrinkage", "store_covariance"})

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        first = np.where(self.priors[:, :1] > 0, self.log_priors[:, :1], 0)
        self.statistics.intercepts[:] = self.log_priors[:, 1:] - first
        self._correction = np.ones((len(self.priors), 1))
        if self.solver.whitens and _svd_is_unbiased():
            self._correction[:, 0] -= np.count_nonzero(self.priors, axis=1) / self.n_train

    @classmethod
    def reproduces(cls, estimator: Any, design: Design) -> bool:
        plain = estimator.solver in ("svd", "lsqr") and estimator.shrinkage is None
        shrunk = estimator.solver == "lsqr" and is_within(estimator.shrinkage, 0, 1)
        return (plain or shrunk) and super().reproduces(estimator, design)

    def solver_of(self, estimator: Any) -> Solver:
        whitens = estimator.solver == "svd"
        cutoff = estimator.tol**2 if whitens else _EPSILON
        return Solver(np.zeros_like(self.n_train), float(estimator.shrinkage or 0), cutoff, whitens)

    def n_centres(self) -> int:
        return self.design.n_classes

    def record(self, columns: Ints, values: Floats, moments: Moments) -> None:
        means = np.where(self.priors > 0, moments.means, moments.mean[..., None])
        self.training.centres[columns] = centres = means * np.sqrt(self.priors)
        self.statistics.offsets[columns] = np.einsum("jfc,jfc->jf", centres, centres)
        self.statistics.rhs[columns] = (means[..., 1:] - means[..., :1]) * self._correction
        self.statistics.origins[columns] = (means[..., 1:] + means[..., :1]) / 2

    def training_means(self, columns: Ints, fold: int, rows: Ints) -> Floats:
        labels = self.design.target[self.order[rows]]
        return self.training.centres[columns, fold][:, labels] / np.sqrt(self.priors[fold, labels])


class LeastSquares(LinearModel):
    """``LinearRegression``."""

    settings = frozenset({"copy_X", "n_jobs"})

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        if design.n_classes:
            gaps = self.priors[:, 1:] - self.priors[:, :1]
            self.statistics.intercepts[:] = np.where(self.priors[:, 1:] > 0, gaps, -np.inf)
        else:
            self._targets, origins = self.centre(design.target.T)
            self._target_means = self.moments(self._targets).mean
            self.statistics.intercepts[:] = (self._target_means + origins).T

    def solver_of(self, estimator: Any) -> Solver:
        cutoff = estimator.tol if _least_squares_truncates() else self.n_train.max() * _EPSILON
        return Solver(np.zeros_like(self.n_train), 0.0, float(cutoff**2), False)

    def record(self, columns: Ints, values: Floats, moments: Moments) -> None:
        self.training.centres[columns] = self.statistics.origins[columns] = mean = moments.mean[..., None]
        self.statistics.offsets[columns] = moments.mean**2
        if self.design.n_classes:
            covariances = self.priors * (moments.means - mean)
            self.statistics.rhs[columns] = covariances[..., 1:] - covariances[..., :1]
            return
        for index, (target, means) in enumerate(zip(self._targets, self._target_means, strict=True)):
            sums = np.add.reduceat((values * target)[:, : self.segments[-1]], self.segments[:-1], axis=1)
            products = np.einsum("js,fs->jf", sums, self.training.row_weights)
            self.statistics.rhs[columns, :, index] = products - moments.mean * means


class PenalisedLeastSquares(LeastSquares):
    """``Ridge``, and ``RidgeClassifier``, which is ridge on each class's indicator."""

    settings = frozenset({"alpha", "copy_X", "random_state", "solver"})

    @classmethod
    def reproduces(cls, estimator: Any, design: Design) -> bool:
        exact = estimator.solver in ("auto", "cholesky", "svd")
        return exact and is_within(estimator.alpha, 0) and super().reproduces(estimator, design)

    def solver_of(self, estimator: Any) -> Solver:
        return Solver(float(estimator.alpha) / self.n_train, 0.0, 0.0, False)


@cache
def _svd_is_unbiased() -> bool:
    """Whether the installed ``"svd"`` solver divides by rows less classes, or by rows: releases differ."""
    model = LinearDiscriminantAnalysis().fit([[0.0], [2.0], [1.0], [3.0]], [0, 0, 1, 1])
    return bool(model.coef_[0, 0] < 0.75)


@cache
def _least_squares_truncates() -> bool:
    """Whether the installed ``LinearRegression`` applies ``tol`` to a dense table: releases differ."""
    return bool(LinearRegression().fit([[0, 0], [1, 0], [0, 1e-9]], [0, 1, 2]).rank_ == 1)
