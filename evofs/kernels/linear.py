"""Fit a linear model on every training set of many subsets, and predict the test rows.

Discriminant analysis, ridge and least squares all solve (covariance + penalty) · weights = rhs, which
is one small factorisation for each subset and fold.
"""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.cholesky import factorise, shape_of, substitute_back
from evofs.kernels.covariances import Training, covariance_table, unpack, unpack_lanes
from evofs.kernels.fold_lanes import MARGIN, solve_stack
from evofs.kernels.jit import kernel, step
from evofs.kernels.metrics import pick_best
from evofs.kernels.products import multiply_tiles
from evofs.kernels.simd import (
    DOUBLES,
    add,
    broadcast_double,
    load,
    look_up,
    optimize_for_size,
    store,
)

#: With an eigenvalue below this share of the raw moments, rounding would show in the scores.
_ACCURATE = 1e-10
#: A column that others explain but for this share of its variance adds nothing to them.
_REDUNDANT = 1e-10
#: A pivot above this share of the raw moments needs no closer look.
CLEAR = 1e-6
#: Rows that are multiplied at a time. The table ends in at least this many rows of padding.
TILE = 2 * DOUBLES
#: Rows whose sums are held at a time.
_CHUNK = 31 * TILE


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


class _Source(NamedTuple):
    """A result of ``covariance_table``, the number of its columns, and a subset's places among those."""

    covariances: Floats
    n_columns: int
    places: Ints


@kernel
def fit_and_predict(
    starts: Ints,
    columns: Ints,
    largest: int,
    in_lanes: bool | None,
    one_by_one: bool | None,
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

    The folds are solved either ``one_by_one`` or, if the model is penalised, ``in_lanes``, which gives more
    subsets NaN. The other flag is None and not False, since numba then spares itself compiling that way.
    """
    optimize_for_size()
    n_outputs = statistics.intercepts.shape[1]
    places, best, n_tests = np.empty(largest, np.int64), np.empty(out.shape[2]), out.shape[2]
    for j in range(largest):
        places[j] = j
    sums = aligned_zeros((n_outputs, _CHUNK), np.float64)
    if in_lanes is not None:  # An odd width keeps the rows of a column apart in the cache.
        stack = aligned_zeros((largest + n_outputs + MARGIN, largest | 1, DOUBLES), np.float64)
    predicts_labels = out.shape[1] < len(scores)
    for subset in range(len(out)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        if len(chosen) > largest:
            out[subset, 0, 0] = np.nan
            continue
        source = _Source(statistics.covariances, len(statistics.squared_scales), chosen)
        if not len(statistics.covariances):
            source = _Source(
                covariance_table(statistics.training, chosen), len(chosen), places[: len(chosen)]
            )
        responses = scores if predicts_labels else out[subset]
        if not predicts_labels:
            for row in range(n_tests):
                responses[0, row] = scores[0, row]
        if one_by_one is not None:
            is_fitted = _fit_each_fold(chosen, source, statistics, solver, sums, responses)
        if in_lanes is not None:
            is_fitted = _fit_in_lanes(chosen, source, statistics, solver, stack, sums, responses)
        if not is_fitted:
            out[subset, 0, 0] = np.nan
        elif predicts_labels:
            pick_best(scores, best, out[subset, 0])


@step
def _fit_each_fold(
    columns: Ints, source: _Source, statistics: Statistics, solver: Solver, sums: Floats, out: Floats
) -> bool:
    """Write a subset's outputs to the last rows of ``out``, and say whether they are scikit-learn's."""
    optimize_for_size()
    (n_folds, n_outputs), size = statistics.intercepts.shape, len(columns)
    height, width = shape_of(size, n_outputs)
    systems, inverses, limits = (
        aligned_zeros((n_folds, height, width), np.float64),
        np.empty(size),
        np.empty((size, 3)),
    )
    unpack(source.covariances, source.n_columns, source.places, 1 - solver.shrinkage, systems)
    for fold in range(n_folds):
        system = systems[fold]
        _regularise(columns, fold, statistics, solver, system, limits)
        is_valid = factorise(system, n_outputs, inverses, limits, statistics.training.table, columns)
        if is_valid and solver.whitens and n_outputs > 1:
            is_valid = _means_are_well_conditioned(system, size, statistics.priors[fold], solver.cutoff)
        if not is_valid:
            return False
        substitute_back(system, n_outputs, inverses, size)
        _predict(
            systems, (fold * height * width + size, np.int64(1), width), columns, fold, statistics, sums, out
        )
    return True


@step
def _fit_in_lanes(
    columns: Ints,
    source: _Source,
    statistics: Statistics,
    solver: Solver,
    stack: Floats,
    sums: Floats,
    out: Floats,
) -> bool:
    """The same, faster, for a penalised subset. Returns False unless every system is far from singular."""
    optimize_for_size()
    (n_folds, n_outputs), size, stride = statistics.intercepts.shape, len(columns), stack.shape[1] * DOUBLES
    for first in range(0, n_folds, DOUBLES):
        n_lanes = min(DOUBLES, n_folds - first)
        unpack_lanes(
            source.covariances, source.n_columns, n_folds, source.places, first, 1 - solver.shrinkage, stack
        )
        _regularise_lanes(columns, first, n_lanes, statistics, solver, stack)
        if not solve_stack(stack, size, n_outputs, n_lanes):
            return False
        for lane in range(n_lanes):
            layout = size * stride + lane, stride, np.int64(DOUBLES)
            _predict(stack, layout, columns, first + lane, statistics, sums, out)
    return True


@step
def _regularise_lanes(
    columns: Ints, first: int, n_lanes: int, statistics: Statistics, solver: Solver, stack: Floats
) -> None:
    """Complete a stack with its penalty, its right-hand sides and its least pivots."""
    optimize_for_size()
    size, last = len(columns), np.uintp(len(stack) - 1)
    for lane in range(n_lanes):
        fold, trace = np.uintp(first + lane), 0.0
        for j in range(size):
            trace += stack[j, j, lane] / statistics.squared_scales[np.uintp(columns[j]), fold]
        ridge = solver.ridge[fold] + solver.shrinkage * trace / size
        for j in range(size):
            column, variance = np.uintp(columns[j]), stack[j, j, lane]
            stack[j, j, lane] = (
                variance * (1 - solver.shrinkage) + ridge * statistics.squared_scales[column, fold]
            )
            stack[last, j, lane] = CLEAR * (variance + statistics.offsets[column, fold]) + 1e-290
            for output in range(statistics.rhs.shape[2]):
                stack[np.uintp(size + output), j, lane] = statistics.rhs[column, fold, output]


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
    weights: Floats,
    layout: tuple[int, int, int],
    columns: Ints,
    fold: int,
    statistics: Statistics,
    sums: Floats,
    out: Floats,
) -> None:
    """Apply the ``weights``, laid out as for ``multiply_tiles``. Equal rows get equal outputs."""
    optimize_for_size()
    table, stop, (first, by_output, by_column) = (
        statistics.training.table,
        statistics.bounds[fold + 1],
        layout,
    )
    for start in range(statistics.bounds[fold], stop, _CHUNK):
        length = min(_CHUNK, stop - start)
        multiply_tiles(weights, layout, table, columns, start, length, sums)
        for output in range(len(sums)):
            constant, at = (
                statistics.intercepts[fold, output],
                (len(out) - len(sums) + output) * out.shape[1] + start,
            )
            for j in range(len(columns)):
                weight = look_up(weights, first + by_output * output, by_column * j)
                constant -= weight * statistics.origins[np.uintp(columns[j]), fold, output]
            whole = length // DOUBLES * DOUBLES
            for row in range(0, whole, DOUBLES):
                store(out, at + row, add(load(sums, output * _CHUNK + row), broadcast_double(constant)))
            for row in range(whole, length):
                out[np.uintp(len(out) - len(sums) + output), np.uintp(start + row)] = (
                    sums[output, np.uintp(row)] + constant
                )
