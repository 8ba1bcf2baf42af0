"""Fit a linear model on every training set of many subsets, and predict the test rows.

Discriminant analysis, ridge and least squares all solve (covariance + penalty) · weights = sides, which
is one small Cholesky factorisation for each subset and fold.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.jit import kernel

#: With an eigenvalue below this share of the raw moments, rounding would show in the scores.
_ACCURATE = 1e-10
#: A column that others explain but for this share of its variance adds nothing to them.
_REDUNDANT = 1e-10
#: Rows predicted at a time, so that a tall table is read from memory once for all outputs.
_TILE = 1024
#: Columns added in one pass over the rows, and rows of the factor found in one pass over its columns.
_COLUMNS, _ROWS = 6, 4
#: A kernel that only kernels call. Without entry points for Python and C it compiles sooner.
_step = partial(kernel, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Statistics(NamedTuple):
    """What a linear model needs to know of each column, on each fold.

    The table's first rows are the tests, ``bounds[f]:bounds[f + 1]`` for fold ``f``. Training set ``f``
    gives each row of ``segments[s]:segments[s + 1]`` the weight ``shares[f, s]``. The covariance of two
    columns is their weighted product less that of their ``centres``. An output's prediction is
    ``weights · (x - anchors) + intercepts``.
    """

    table: Floats  # (n_columns, n_rows)
    bounds: Ints  # (n_folds + 1,)
    segments: Ints  # (n_segments + 1,)
    shares: Floats  # (n_folds, n_segments)
    centres: Floats  # (n_columns, n_folds, n_centres)
    sides: Floats  # (n_columns, n_folds, n_outputs)
    anchors: Floats  # (n_columns, n_folds, n_outputs)
    intercepts: Floats  # (n_folds, n_outputs)
    priors: Floats  # (n_folds, n_classes)
    units: Floats  # (n_columns, n_folds): the square of what a scaler divides the column by
    memo: Floats  # (n_pairs, n_folds) or no rows: covariances, 0 until first needed


class Solver(NamedTuple):
    """How scikit-learn's solver regularises, and which directions it throws away."""

    ridge: Floats  # (n_folds,): added to each variance
    shrinkage: float  # The share of the covariance that gives way to the mean variance.
    cutoff: float  # Eigenvalues under this share of the largest are discarded, or, if ``whitens``,
    whitens: bool  # those of the correlation matrix under this value, and then the class means' too.


@_step(fastmath={"reassoc", "contract"})
def _covariances(columns: Ints, size: int, known: Statistics, systems: Floats) -> None:
    """Fill the lower triangle of each fold's system.

    Threads share the memo without a lock: a cell is either 0 or the one value that any of them would write.
    """
    table, segments, shares, centres, memo = (
        known.table,
        known.segments,
        known.shares,
        known.centres,
        known.memo,
    )
    n_folds, n_segments = shares.shape
    products = np.empty(n_segments)
    for i in range(size):
        for j in range(i + 1):
            first, second = columns[i], columns[j]
            pair = first * (first + 1) // 2 + second
            found = len(memo) > 0
            if found:
                for fold in range(n_folds):
                    value = memo[pair, fold]
                    systems[fold, i, j] = value
                    found &= value != 0
            if found:
                continue
            for segment in range(n_segments):
                total = 0.0
                for row in range(np.uint64(segments[segment]), np.uint64(segments[segment + 1])):
                    total += table[first, row] * table[second, row]
                products[segment] = total
            for fold in range(n_folds):
                raw = central = 0.0
                for segment in range(n_segments):
                    raw += shares[fold, segment] * products[segment]
                for centre in range(centres.shape[2]):
                    central += centres[first, fold, centre] * centres[second, fold, centre]
                # Not quite 0, or a constant column would look unknown every time.
                value = raw - central if raw != central else 1e-300
                systems[fold, i, j] = value
                if len(memo):
                    memo[pair, fold] = value


@_step(fastmath={"contract"})
def _substitute_back(
    system: Floats, inverses: Floats, size: int, vectors: Floats, first: int, stop: int
) -> None:
    """Overwrite each of ``vectors[first:stop]`` with its solution of Lᵀ x = vector."""
    for step in range(size):
        j = size - 1 - step
        for vector in range(first, stop):
            value = vectors[vector, j] * inverses[j]
            vectors[vector, j] = value
            for i in range(j):
                vectors[vector, i] -= value * system[j, i]


@_step
def _unexplained(table: Floats, columns: Ints, j: int, weights: Floats) -> float:
    """The variance, over all rows, of column ``j`` less a weighted sum of the columns before it."""
    residuals = np.empty(table.shape[1])
    for row in range(len(residuals)):
        residuals[row] = table[columns[j], row]
    for i in range(j):
        for row in range(len(residuals)):
            residuals[row] -= weights[0, i] * table[columns[i], row]
    mean = variance = 0.0
    for row in range(len(residuals)):
        mean += residuals[row] / len(residuals)
    for row in range(len(residuals)):
        variance += (residuals[row] - mean) ** 2
    return variance / len(residuals)


@_step(fastmath={"contract"}, forceinline=True)
def _eliminate(system: Floats, j: int, n_rows: int) -> None:
    """Subtract the columns before ``j`` from columns ``j`` and ``j + 1``, eight sums at a time."""
    k = j + 1
    for i in range(j, n_rows, _ROWS):
        a, b, c, d = system[i, j], system[i + 1, j], system[i + 2, j], system[i + 3, j]
        e, f, g, h = system[i, k], system[i + 1, k], system[i + 2, k], system[i + 3, k]
        for m in range(j):
            p, q, r, s = system[i, m], system[i + 1, m], system[i + 2, m], system[i + 3, m]
            x, y = system[j, m], system[k, m]
            a, b, c, d = a - p * x, b - q * x, c - r * x, d - s * x
            e, f, g, h = e - p * y, f - q * y, g - r * y, h - s * y
        system[i, j], system[i + 1, j], system[i + 2, j], system[i + 3, j] = a, b, c, d
        system[i, k], system[i + 1, k], system[i + 2, k], system[i + 3, k] = e, f, g, h


@_step(fastmath={"contract"})
def _factorise(
    system: Floats, inverses: Floats, limits: Floats, n_rows: int, table: Floats, columns: Ints
) -> bool:
    """Cholesky in place, which also forward-substitutes the rows under the square.

    A column that is constant, or that earlier ones explain on every row, gets no weight: that predicts
    what the minimum-norm solution does. Returns False if a direction is neither clearly kept nor that.

    ``limits`` is (size, 3): for each column, the eigenvalue above which a direction is kept, the one
    under which the solver discards it, and the unexplained variance under which the column is redundant.
    """
    rank = 0
    for j in range(len(inverses)):
        if j % 2 == 0:
            _eliminate(system, j, n_rows)
        else:
            system[j, j] -= system[j, j - 1] ** 2
        pivot = system[j, j]
        keep = limits[j, 0] > 1e-290
        if keep and not pivot > 1e4 * limits[j, 0]:
            # A pivot overstates the eigenvalue, by the squared length of the direction that it belongs to.
            weights = np.empty((1, j))
            for i in range(j):
                weights[0, i] = system[j, i]
            _substitute_back(system, inverses, j, weights, np.int64(0), np.int64(1))
            kept, discarded = limits[j, 0], limits[j, 1]
            for i in range(j):
                kept += weights[0, i] ** 2 * limits[i, 0]
                discarded += weights[0, i] ** 2 * limits[i, 1]
            keep = pivot > kept
            if not keep and not _unexplained(table, columns, j, weights) < min(discarded, limits[j, 2]):
                return False
        rank += keep
        inverse = inverses[j] = 1 / np.sqrt(pivot) if keep else 0.0
        previous = max(j - 1, 0)
        pending = system[j, previous] if j % 2 else 0.0
        for i in range(j + 1, n_rows):
            system[i, j] = (system[i, j] - pending * system[i, previous]) * inverse
    return rank > 0


@_step(fastmath={"reassoc", "contract"})
def _means_stand_apart(system: Floats, size: int, priors: Floats, cutoff: float) -> bool:
    """Whether the whitened class means have no direction so faint that the solver would discard it.

    The rows under the square hold each later class's mean less the first's. The test is a pivoted
    Cholesky factorisation of the products of the means, centred and weighted by the priors.
    """
    n_classes = len(priors)
    gram, margins = np.zeros((n_classes, n_classes)), np.empty(n_classes)
    for a in range(1, n_classes):
        for b in range(1, a + 1):
            product = 0.0
            for j in range(size):
                product += system[size + a - 1, j] * system[size + b - 1, j]
            gram[a, b] = gram[b, a] = product
    middle = total = 0.0
    for a in range(n_classes):
        margin = 0.0
        for b in range(n_classes):
            margin += priors[b] * gram[a, b]
        margins[a] = margin
        middle += priors[a] * margin
    for a in range(n_classes):
        for b in range(a + 1):
            gram[a, b] += middle - margins[a] - margins[b]
        total += priors[a] * gram[a, a]
    for _ in range(min(size, n_classes - 1)):
        best, longest = 0, 0.0
        for a in range(n_classes):
            if priors[a] * gram[a, a] > longest:
                best, longest = a, priors[a] * gram[a, a]
        if longest <= 4 * cutoff * total:
            return longest <= 1e-14 * total
        for a in range(n_classes):
            margins[a] = gram[max(a, best), min(a, best)]
        for a in range(n_classes):
            factor = margins[a] / margins[best]
            for b in range(a + 1):
                gram[a, b] -= factor * margins[b]
    return True


@_step(fastmath={"contract"})
def _predict(system: Floats, columns: Ints, size: int, fold: int, known: Statistics, out: Floats) -> None:
    """Apply the weights under the square. Sums keep their order, so that equal rows get equal outputs."""
    table, n_outputs = known.table, known.intercepts.shape[1]
    for tile in range(known.bounds[fold], known.bounds[fold + 1], _TILE):
        # Whole vectors are faster than a ragged end, and the next fold overwrites the excess.
        length = min(_TILE, (known.bounds[fold + 1] - tile + 15) // 16 * 16)
        start, stop = np.uint64(tile), np.uint64(min(tile + length, out.shape[1]))
        for output in range(n_outputs):
            weights, line = size + output, len(out) - n_outputs + output
            constant = 0.0
            for j in range(size):
                constant += system[weights, j] * known.anchors[columns[j], fold, output]
            constant = known.intercepts[fold, output] - constant
            for row in range(start, stop):
                out[line, row] = constant
            for j in range(0, size, _COLUMNS):
                a, b, c = system[weights, j], system[weights, j + 1], system[weights, j + 2]
                d, e, f = system[weights, j + 3], system[weights, j + 4], system[weights, j + 5]
                p, q, r = columns[j], columns[j + 1], columns[j + 2]
                s, t, u = columns[j + 3], columns[j + 4], columns[j + 5]
                for row in range(start, stop):
                    value = out[line, row] + a * table[p, row] + b * table[q, row] + c * table[r, row]
                    out[line, row] = value + d * table[s, row] + e * table[t, row] + f * table[u, row]


@kernel
def fit_and_predict(masks: Bools, largest: int, known: Statistics, solver: Solver, out: Floats) -> None:
    """Write predictions to the last ``n_outputs`` lines of ``out`` (n_masks, n_lines, n_tests).

    A mask with over ``largest`` columns, or whose solution depends on how scikit-learn's solver treats
    a nearly singular matrix, gets NaN in its first cell.
    """
    n_folds, n_outputs = known.intercepts.shape
    columns = np.empty(masks.shape[1] + _COLUMNS, np.int64)
    for mask in range(len(masks)):
        size = np.int64(0)
        for column in range(masks.shape[1]):
            columns[size] = column
            size += masks[mask, column]
        if size > largest:
            out[mask, 0, 0] = np.nan
            continue
        for j in range(size, size + _COLUMNS):
            columns[j] = columns[0]
        # Each fold's covariance, with the sides as further rows, and margins of 0 for the blocked loops.
        systems = np.zeros((n_folds, size + n_outputs + _ROWS, size + _COLUMNS))
        inverses, limits = np.empty(size), np.empty((size, 3))
        _covariances(columns, size, known, systems)
        for fold in range(n_folds):
            system = systems[fold]
            trace = 0.0
            for j in range(size):
                trace += system[j, j] / known.units[columns[j], fold]
            for j in range(size):
                column = columns[j]
                unit, variance = known.units[column, fold], system[j, j]
                raw = variance
                for centre in range(known.centres.shape[2]):
                    raw += known.centres[column, fold, centre] ** 2
                penalty = (solver.ridge[fold] + solver.shrinkage * trace / size) * unit
                cutoff = solver.cutoff * (variance if solver.whitens else trace * unit)
                limits[j, 0] = max(_ACCURATE * raw, 4 * cutoff) if raw > 1e-290 else 0.0
                limits[j, 1] = cutoff / (4 if solver.whitens else size)
                limits[j, 2] = 0.0 if penalty else _REDUNDANT * variance
                if solver.shrinkage:
                    for i in range(j + 1):
                        system[j, i] *= 1 - solver.shrinkage
                system[j, j] += penalty
                for output in range(n_outputs):
                    system[size + output, j] = known.sides[column, fold, output]
            sound = _factorise(system, inverses, limits, size + n_outputs, known.table, columns)
            if sound and solver.whitens and n_outputs > 1:
                sound = _means_stand_apart(system, size, known.priors[fold], solver.cutoff)
            if not sound:
                out[mask, 0, 0] = np.nan
                break
            if size % 2:  # The odd column's partner was the margin.
                for i in range(size, size + n_outputs):
                    system[i, size] = 0.0
            _substitute_back(system, inverses, size, system, size, size + n_outputs)
            _predict(system, columns, size, fold, known, out[mask])
