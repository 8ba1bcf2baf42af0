"""Fit a linear model on every training set of many subsets, and predict the test rows.

Discriminant analysis, ridge and least squares all solve (covariance + penalty) · weights = rhs, which
is one small Cholesky factorisation for each subset and fold.
"""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.cholesky import factorise, shape_of, substitute_back
from evofs.kernels.covariances import Training, covariance_table, unpack
from evofs.kernels.jit import kernel, step
from evofs.kernels.metrics import pick_best
from evofs.kernels.simd import (
    DOUBLES,
    add_product,
    broadcast_double,
    load,
    optimize_for_size,
    store,
)

#: With an eigenvalue below this share of the raw moments, rounding would show in the scores.
_ACCURATE = 1e-10
#: A column that others explain but for this share of its variance adds nothing to them.
_REDUNDANT = 1e-10
#: Rows that are predicted at a time. The table ends in at least this many rows of padding.
TILE = 2 * DOUBLES


class Statistics(NamedTuple):
    """What a linear model needs to know of each column, on each fold.

    The table's first rows are the tests, ``bounds[f]:bounds[f + 1]`` for fold ``f``. An output's
    prediction is ``weights · (x - origins) + intercepts``.
    """

    training: Training
    bounds: Ints  # (n_folds + 1,)
    offsets: Floats  # (n_columns, n_folds): the sum of the centres' squares
    rhs: Floats  # (n_columns, n_folds, n_outputs): the right-hand sides
    origins: Floats  # (n_columns, n_folds, n_outputs)
    intercepts: Floats  # (n_folds, n_outputs)
    priors: Floats  # (n_folds, n_classes)
    squared_scales: Floats  # (n_columns, n_folds): the square of what a scaler divides the column by
    covariances: Floats  # What ``covariance_table`` gives for all columns, or empty.


class Solver(NamedTuple):
    """How scikit-learn's solver regularises, and which directions it throws away."""

    ridge: Floats  # (n_folds,): added to each variance
    shrinkage: float  # The share of the covariance that is replaced by the mean variance.
    cutoff: float  # Eigenvalues under this share of the largest are discarded, or, if ``whitens``,
    whitens: bool  # those of the correlation matrix under this value, and then the class means' too.


@kernel
def fit_and_predict(
    starts: Ints,
    columns: Ints,
    largest: int,
    statistics: Statistics,
    solver: Solver,
    scores: Floats,
    out: Floats,
) -> None:
    """Write predictions to ``out`` (n_subsets, n_scores or 1, n_tests).

    ``scores`` (n_scores, n_tests) is a template, whose last ``n_outputs`` rows the model fills in. If
    ``out`` has fewer rows than that, it gets the number of the highest one.

    Subset ``s`` is ``columns[starts[s]:starts[s + 1]]``. One with over ``largest`` columns, or whose
    solution depends on how scikit-learn's solver treats a nearly singular matrix, gets NaN in its first cell.
    """
    optimize_for_size()
    n_folds, n_outputs = statistics.intercepts.shape
    inverses, limits = np.empty(largest), np.empty((largest, 3))
    places, scratch, best = np.empty(largest, np.int64), np.empty(2 * TILE), np.empty(out.shape[2])
    for j in range(largest):
        places[j] = j
    predicts_labels = out.shape[1] < len(scores)
    for subset in range(len(out)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        if len(chosen) > largest:
            out[subset, 0, 0] = np.nan
            continue
        height, width = shape_of(len(chosen), n_outputs)
        systems = aligned_zeros((n_folds, height, width), np.float64)
        covariances, n_columns, cells = statistics.covariances, len(statistics.squared_scales), chosen
        if not len(covariances):
            covariances = covariance_table(statistics.training, chosen)
            n_columns, cells = len(chosen), places[: len(chosen)]
        unpack(covariances, n_columns, cells, 1 - solver.shrinkage, systems)
        responses = scores if predicts_labels else out[subset]
        for row in range(out.shape[2]):
            responses[0, row] = scores[0, row]
        for fold in range(n_folds):
            system = systems[fold]
            _regularise(chosen, fold, statistics, solver, system, limits)
            is_valid = factorise(system, n_outputs, inverses, limits, statistics.training.table, chosen)
            if is_valid and solver.whitens and n_outputs > 1:
                is_valid = _means_are_well_conditioned(
                    system, len(chosen), statistics.priors[fold], solver.cutoff
                )
            if not is_valid:
                out[subset, 0, 0] = np.nan
                break
            substitute_back(system, n_outputs, inverses, len(chosen))
            _predict(system, chosen, fold, statistics, scratch, responses)
        else:
            if predicts_labels:
                pick_best(scores, best, out[subset, 0])


@step
def _regularise(
    columns: Ints, fold: int, statistics: Statistics, solver: Solver, system: Floats, limits: Floats
) -> None:
    """Complete a system with its penalty and right-hand sides, and set ``factorise``'s ``limits``."""
    optimize_for_size()
    size, trace = len(columns), 0.0
    for j in range(size):
        trace += system[j, j] / statistics.squared_scales[np.uintp(columns[j]), fold]
    ridge = solver.ridge[fold] + solver.shrinkage * trace / size
    discard_factor = 1 / (4 if solver.whitens else size)
    for j in range(size):
        column = np.uintp(columns[j])
        squared_scale, variance = statistics.squared_scales[column, fold], system[j, j]
        raw = variance + statistics.offsets[column, fold]
        cutoff = solver.cutoff * (variance if solver.whitens else trace * squared_scale)
        limits[j, 0] = max(_ACCURATE * raw, 4 * cutoff) if raw > 1e-290 else 0.0
        limits[j, 1] = cutoff * discard_factor
        limits[j, 2] = 0.0 if ridge * squared_scale else _REDUNDANT * variance
        system[j, j] = variance * (1 - solver.shrinkage) + ridge * squared_scale
        for output in range(statistics.rhs.shape[2]):
            system[j, np.uintp(size + output)] = statistics.rhs[column, fold, output]


@step
def _means_are_well_conditioned(system: Floats, size: int, priors: Floats, cutoff: float) -> bool:
    """Whether the whitened class means have no direction so small that the solver would discard it.

    The right-hand sides hold each later class's mean less the first's. The test is a pivoted Cholesky
    factorisation of the products of the means, centred and weighted by the priors.
    """
    optimize_for_size()
    n_classes = len(priors)
    gram, margins = np.empty((n_classes, n_classes)), np.empty(n_classes)
    for a in range(n_classes):
        gram[a, 0] = gram[0, a] = 0.0
        for b in range(1, a + 1):
            product = 0.0
            for j in range(size):
                product += system[j, np.uintp(size + a - 1)] * system[j, np.uintp(size + b - 1)]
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


@step
def _predict(
    system: Floats, columns: Ints, fold: int, statistics: Statistics, scratch: Floats, out: Floats
) -> None:
    """Apply the weights, two outputs at a time. Sums keep their order, so equal rows get equal outputs."""
    optimize_for_size()
    table, stop = statistics.training.table, statistics.bounds[fold + 1]
    size, n_outputs = len(columns), statistics.intercepts.shape[1]
    for output in range(0, n_outputs, 2):
        partner = min(output + 1, n_outputs - 1)
        one, other = np.uintp(size + output), np.uintp(size + partner)
        first = second = 0.0
        for j in range(size):
            first += system[j, one] * statistics.origins[np.uintp(columns[j]), fold, np.uintp(output)]
            second += system[j, other] * statistics.origins[np.uintp(columns[j]), fold, np.uintp(partner)]
        for row in range(statistics.bounds[fold], stop, TILE):
            a = b = broadcast_double(statistics.intercepts[fold, output] - first)
            c = d = broadcast_double(statistics.intercepts[fold, partner] - second)
            for j in range(size):
                at = columns[j] * table.shape[1] + row
                low, high = load(table, at), load(table, at + DOUBLES)
                x, y = broadcast_double(system[j, one]), broadcast_double(system[j, other])
                a, b = add_product(a, x, low), add_product(b, x, high)
                c, d = add_product(c, y, low), add_product(d, y, high)
            # The next fold overwrites what spills over. At the very end there is no room for that.
            line, next_line = len(out) - n_outputs + output, len(out) - n_outputs + partner
            if row + TILE <= out.shape[1]:
                store(out, line * out.shape[1] + row, a)
                store(out, line * out.shape[1] + row + DOUBLES, b)
                store(out, next_line * out.shape[1] + row, c)
                store(out, next_line * out.shape[1] + row + DOUBLES, d)
                continue
            store(scratch, 0, a)
            store(scratch, DOUBLES, b)
            store(scratch, TILE, c)
            store(scratch, TILE + DOUBLES, d)
            for i in range(min(stop - row, TILE)):
                out[line, row + i], out[next_line, row + i] = scratch[i], scratch[TILE + i]
