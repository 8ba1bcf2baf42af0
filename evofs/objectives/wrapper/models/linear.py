"""Compiled equivalents of linear discriminant analysis, ridge and least squares.

Class scores are measured against the first class's, which saves one output and changes no prediction.
"""

from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.covariances import Training, covariance_table
from evofs.kernels.filters import list_columns
from evofs.kernels.linear import CLEAR, Solver, Statistics, fit_and_predict
from evofs.kernels.metrics import softmax
from evofs.objectives.wrapper.models.base import Design, Response, is_within
from evofs.objectives.wrapper.models.moments import MomentModel, Moments
from evofs.stats.ridge import ridge_solver

_EPSILON = float(np.finfo(float).eps)
#: The most covariances that are cached, or held for one subset: 128 MB.
_MAX_CELLS = 1 << 24
#: Past this many columns the kernel's system outgrows the cache, and BLAS takes over.
_MAX_COLUMNS = 500
#: With a penalty, the kernel takes up to this many columns even where the rows are fewer.
_MAX_PAST_RANK = 100
#: Past this many columns, all folds' systems together outgrow the cache.
_MAX_STACKED = 48
#: A variance under this share of a larger one may be nothing but its rounding.
_ROUNDING = 1e-20
#: A penalty under this share of the total variance does not make a wide system safe to solve.
_LEAST_PENALTY = 1e-9


class LinearModel(MomentModel):
    """Solves for the weights in a kernel or, for a wide or nearly singular subset, with LAPACK."""

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        n_columns, n_folds = self.squared_scales.shape
        n_outputs = design.n_classes - 1 if design.n_classes else design.target.shape[1]
        n_pairs = n_columns * (n_columns + 1) // 2
        self.solver = self.solver_of(estimator)
        factors, centres = self.repeats / self.total_weights[:, None], self.by_column(self.n_centres())
        self.training = Training(self.table, self.weights, self.segments, factors, centres)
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
            max(rank, _MAX_PAST_RANK if self._penalised else 0),
            _MAX_COLUMNS,
            int((_MAX_CELLS / n_folds) ** 0.5),
        )
        self._in_lanes = n_folds > 2 and (self.solver.shrinkage > CLEAR or self.solver.ridge.any())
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
        arguments = self.statistics, self.solver, scores
        if not self._in_lanes:
            fit_and_predict(*list_columns(masks), self._largest, None, True, *arguments, out)
        else:
            fit_and_predict(
                *list_columns(masks), min(self._largest, _MAX_STACKED), True, None, *arguments, out
            )
            if (rest := np.isnan(out[:, 0, 0])).any():
                again = out[rest]
                fit_and_predict(*list_columns(masks[rest]), self._largest, None, True, *arguments, again)
                out[rest] = again
        for index in np.flatnonzero(np.isnan(out[:, 0, 0])):
            if (outputs := self._by_blas(np.flatnonzero(masks[index]))) is not None:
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
        """Outputs (n_outputs, n_tests) for a subset that the kernel declines, or ``None`` to decline too."""
        statistics, table = self.statistics, self.table[columns]
        outputs = np.empty((statistics.rhs.shape[2], statistics.bounds[-1]))
        for fold, (start, stop) in enumerate(pairwise(statistics.bounds)):
            rows, roots = self._training_rows[fold]
            scales = statistics.squared_scales[columns, fold, None] ** -0.5
            residuals = table.take(rows, axis=1)
            residuals -= self.training_means(columns, fold, rows)
            residuals *= scales
            residuals *= roots
            solve = self._solve_penalised if self._penalised else self.solve_truncated
            if (weights := solve(residuals, scales, columns, fold)) is None:
                return None
            weights *= scales
            shifts = (weights * statistics.origins[columns, fold]).sum(axis=0)
            constants = statistics.intercepts[fold] - shifts
            outputs[:, start:stop] = weights.T @ table[:, start:stop] + constants[:, None]
        return outputs

    @cached_property
    def _training_rows(self) -> list[tuple[Ints, Floats]]:
        """Each training set's rows of the table, and the roots of their shares of its weight."""
        first, last = self.segments[[0, -1]]
        shares = np.repeat(self.training.factors, np.diff(self.segments), axis=1) * self.weights[first:last]
        return [(first + np.flatnonzero(line), np.sqrt(line[line > 0])) for line in shares]

    def _solve_penalised(self, residuals: Floats, scales: Floats, columns: Ints, fold: int) -> Floats | None:
        trace = np.vdot(residuals, residuals)
        penalty = self.solver.ridge[fold] + self.solver.shrinkage * trace / len(columns)
        if len(columns) <= self._largest or not penalty > _LEAST_PENALTY * trace:
            return None
        rhs = self.statistics.rhs[columns, fold] * scales
        return _solve(residuals, 1 - self.solver.shrinkage, penalty, rhs)

    def solve_truncated(self, residuals: Floats, scales: Floats, columns: Ints, fold: int) -> Floats | None:
        """The weights of a solver that discards small directions; ``None`` if rounding would decide them.

        The weights are those of the columns times ``scales`` (n_columns, 1), whose covariance is
        ``residuals @ residuals.T``.
        """
        return None

    def training_means(self, columns: Ints, fold: int, rows: Ints) -> Floats:
        """What the covariance measures these rows of the table from; broadcasts to (n_columns, n_rows)."""
        return self.training.centres[columns, fold]


def _directions(residuals: Floats) -> tuple[Floats, Floats]:
    """The left singular vectors as columns, and the singular values, largest first."""
    vectors, values, _ = np.linalg.svd(residuals, full_matrices=False)
    return vectors, values


def _solve(residuals: Floats, share: float, penalty: float, rhs: Floats) -> Floats:
    """Solve (share · R Rᵀ + penalty · I) weights = rhs, through the smaller of R Rᵀ and Rᵀ R."""
    wide = residuals.shape[0] > residuals.shape[1]
    solve = ridge_solver(share * (residuals.T @ residuals if wide else residuals @ residuals.T), penalty)
    if not wide:
        return solve(rhs)
    weights = np.zeros_like(rhs)
    # Woodbury's identity subtracts nearly equal terms when the penalty is small; refining repairs that.
    for _ in range(3):
        left = rhs - share * residuals @ (residuals.T @ weights) - penalty * weights
        weights += (left - share * residuals @ solve(residuals.T @ left)) / penalty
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

    def solve_truncated(self, residuals: Floats, scales: Floats, columns: Ints, fold: int) -> Floats | None:
        variances = np.einsum("jr,jr->j", residuals, residuals)[:, None]
        squares = self.statistics.offsets[columns, fold, None] * scales**2
        if not self.solver.whitens or (variances < _ROUNDING * squares).any():
            return None
        deviations, tolerance = np.sqrt(np.where(variances > 0, variances, 1)), self.solver.cutoff**0.5
        vectors, values = _directions(residuals / deviations)
        rank = np.count_nonzero(values > tolerance * self._correction[fold] ** 0.5)
        if not rank:
            return None
        whitening, priors = vectors[:, :rank] / values[:rank] / deviations, self.priors[fold]
        means = whitening.T @ (self.statistics.rhs[columns, fold] * scales)  # Each less the first class's.
        centred = np.column_stack([np.zeros(rank), means]) - (means @ priors[1:])[:, None]
        vectors, values = _directions(centred * np.sqrt(priors))
        kept = vectors[:, values > tolerance * values[0]]
        return whitening @ (kept @ (kept.T @ means))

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
            terms = values * (target * self.weights)
            sums = np.add.reduceat(terms[:, : self.segments[-1]], self.segments[:-1], axis=1)
            products = np.einsum("js,fs->jf", sums, self.training.factors)
            self.statistics.rhs[columns, :, index] = products - moments.mean * means

    def solve_truncated(self, residuals: Floats, scales: Floats, columns: Ints, fold: int) -> Floats | None:
        if self.solver.cutoff < _ROUNDING:
            return None
        vectors, values = _directions(residuals)
        kept = values**2 > self.solver.cutoff * values[0] ** 2
        whitening = vectors[:, kept] / values[kept]
        return whitening @ (whitening.T @ (self.statistics.rhs[columns, fold] * scales))


class PenalisedLeastSquares(LeastSquares):
    """``Ridge``, and ``RidgeClassifier``, which is ridge on each class's indicator."""

    settings = frozenset({"alpha", "class_weight", "copy_X", "random_state", "solver"})

    @classmethod
    def reproduces(cls, estimator: Any, design: Design) -> bool:
        exact = estimator.solver in ("auto", "cholesky", "svd")
        return exact and is_within(estimator.alpha, 0) and super().reproduces(estimator, design)

    def solver_of(self, estimator: Any) -> Solver:
        return Solver(float(estimator.alpha) / self.total_weights, 0.0, 0.0, False)


@cache
def _svd_is_unbiased() -> bool:
    """Whether the installed ``"svd"`` solver divides by rows less classes, or by rows: releases differ."""
    model = LinearDiscriminantAnalysis().fit([[0.0], [2.0], [1.0], [3.0]], [0, 0, 1, 1])
    return bool(model.coef_[0, 0] < 0.75)


@cache
def _least_squares_truncates() -> bool:
    """Whether the installed ``LinearRegression`` applies ``tol`` to a dense table: releases differ."""
    return bool(LinearRegression().fit([[0, 0], [1, 0], [0, 1e-9]], [0, 1, 2]).rank_ == 1)
