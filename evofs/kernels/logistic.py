"""Fit L2 logistic regression on one training set for many subsets, and score the test rows.

The parameters are scikit-learn's: a line of coefficients and an intercept for each class or, with two
classes, one line. Every fit starts from 0, so a subset's result depends on no other subset.
"""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.jit import kernel, step
from evofs.kernels.lbfgs import (
    MEMORY,
    Point,
    add_multiple,
    continue_search,
    dot,
    find_direction,
    is_accepted,
    scale,
    start_search,
)
from evofs.kernels.log_loss import CHUNK, Problem, log_loss
from evofs.kernels.simd import (
    DOUBLES,
    broadcast_double,
    lanes,
    load,
    look_up,
    optimize_for_size,
    store,
    store_doubles,
    subtract,
)

CONVERGED, OUT_OF_ITERATIONS, FAILED = range(3)
_EPSILON = float(np.finfo(float).eps)
#: scikit-learn's limits on the trials of a line search, and on a relative fall in the loss that counts.
_MAX_TRIALS, _LEAST_FALL = 50, 64 * _EPSILON


class Fold(NamedTuple):
    """One training set and its tests. The types of ``indicators`` and ``shares`` set the precision."""

    train: Ints
    test: Ints
    first_test: int  # Its position among all folds' tests.
    classes: Ints  # The codes of the classes that it trains on.
    indicators: Floats  # (len(classes) - 1, n_rows), as in ``Problem``
    shares: Floats  # (n_rows,), as in ``Problem``
    means: Floats  # (n_columns,): the model sees (x - mean) * factor
    factors: Floats  # (n_columns,)
    penalty: float  # On half the squared length of the coefficients, beside the mean loss.


@kernel
def fit_and_score(
    table: Floats,
    starts: Ints,
    columns: Ints,
    fold: Fold,
    tolerance: float,
    max_iterations: int,
    scores: Floats,
) -> Ints:
    """Write the fold's part of ``scores`` (n_subsets, n_classes, n_tests), and return how each fit ended.

    ``table`` is (n_columns, n_rows), and subset ``s`` is ``columns[starts[s]:starts[s + 1]]``.
    """
    optimize_for_size()
    outcomes = np.empty(len(scores), np.int64)
    for subset in range(len(scores)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        problem = _gather(table, chosen, fold)
        parameters, outcomes[subset] = _minimise(problem, fold.penalty, tolerance, max_iterations)
        _score(table, chosen, fold, parameters, problem.sums.shape[1], scores[subset])
    return outcomes


@step
def _gather(table: Floats, columns: Ints, fold: Fold) -> Problem:
    optimize_for_size()
    (n_outputs, n_rows), kind, tile = fold.indicators.shape, fold.shares.dtype, 2 * lanes(fold.shares)
    n_terms, n_parts = len(columns) + 1, len(columns) // tile + 1
    by_column = aligned_zeros((n_rows // tile, n_terms, tile), kind)
    by_row = aligned_zeros((n_parts, n_rows, tile), kind)
    for start in range(0, len(fold.train), tile):
        for term in range(n_terms):
            column = columns[min(term, n_terms - 2)]
            mean, factor, at = fold.means[column], fold.factors[column], column * table.shape[1]
            for lane in range(min(tile, len(fold.train) - start)):
                row = np.uintp(start + lane)
                value = (look_up(table, at, fold.train[row]) - mean) * factor if term < len(columns) else 1.0
                by_column[np.uintp(start // tile), term, lane] = value
                by_row[np.uintp(term // tile), row, np.uintp(term % tile)] = value
    coefficients = aligned_zeros((n_outputs, n_parts * tile), kind)
    residuals, sums = aligned_zeros((n_outputs, CHUNK), kind), aligned_zeros(coefficients.shape, kind)
    scratch = aligned_zeros((2, CHUNK), kind)
    return Problem(by_column, by_row, fold.indicators, fold.shares, coefficients, residuals, scratch, sums)


@step
def _minimise(problem: Problem, penalty: float, tolerance: float, max_iterations: int) -> tuple[Floats, int]:
    """The parameters at which scikit-learn stops, line after line, and why it stops."""
    optimize_for_size()
    n_outputs, width = problem.sums.shape
    size, n_moves = (n_outputs + (n_outputs > 1)) * width, np.int64(0)
    moves, changes = (
        aligned_zeros((MEMORY, size), problem.sums.dtype),
        aligned_zeros((MEMORY, size), problem.sums.dtype),
    )
    vectors, products = aligned_zeros((5, size), np.float64), aligned_zeros((3, MEMORY), np.float64)
    here, gradient, there, next_gradient, direction = (
        vectors[0],
        vectors[1],
        vectors[2],
        vectors[3],
        vectors[4],
    )
    loss = _penalised_loss(problem, penalty, here, gradient)
    for iteration in range(max_iterations):
        if _is_flat(gradient, tolerance):
            return here, CONVERGED
        find_direction(gradient, moves, changes, products, n_moves, direction)
        origin = trial = Point(0.0, loss, dot(gradient, 0, direction))
        length = 1.0 if iteration else 1 / np.sqrt(-origin.slope)
        search = start_search(origin, length)
        for _ in range(_MAX_TRIALS):
            add_multiple(here, length, direction, 0, there)
            loss = _penalised_loss(problem, penalty, there, next_gradient)
            trial = Point(length, loss, dot(next_gradient, 0, direction))
            if not (origin.slope < 0 and np.isfinite(trial.loss + trial.slope)):
                return here, FAILED
            if is_accepted(search, origin, trial):
                break
            search, length = continue_search(search, origin, trial)
        else:
            return here, FAILED
        if trial.slope - origin.slope > -_EPSILON * origin.slope:
            line, n_moves = n_moves % MEMORY, n_moves + 1
            add_multiple(there, -1.0, here, 0, moves[line])
            add_multiple(next_gradient, -1.0, gradient, 0, changes[line])
            add_multiple(next_gradient, -1.0, gradient, 0, direction)
            products[0, line] = (trial.slope - origin.slope) * length
            products[2, line] = dot(direction, 0, direction)
        here, there, gradient, next_gradient = there, here, next_gradient, gradient
        if origin.loss - loss <= _LEAST_FALL * max(origin.loss, 1.0):
            return here, CONVERGED
    return here, OUT_OF_ITERATIONS


@step
def _is_flat(gradient: Floats, tolerance: float) -> bool:
    n_steep = 0
    for i in range(len(gradient)):
        n_steep += not abs(gradient[i]) <= tolerance
    return n_steep == 0


@step
def _penalised_loss(problem: Problem, penalty: float, parameters: Floats, gradient: Floats) -> float:
    """scikit-learn's objective. Its gradient is written to ``gradient``."""
    optimize_for_size()
    (n_outputs, width), intercept = problem.sums.shape, problem.by_column.shape[1] - 1
    first = width if n_outputs > 1 else 0  # Where the second class's line starts.
    for output in range(n_outputs):
        for i in range(0, width, DOUBLES):
            own = load(parameters, first + output * width + i)
            own = subtract(own, load(parameters, i)) if first else own
            store_doubles(problem.coefficients, output * width + i, own)
    scale(parameters, penalty, gradient)
    for line in range(n_outputs + (n_outputs > 1)):
        gradient[line * width + intercept] = 0.0
    loss = dot(gradient, 0, parameters) / 2 + log_loss(problem, gradient, first)
    # The lines of the parameters add up to 0 from the start, and so do those of the gradient.
    for i in range(0, first, DOUBLES):
        rest = broadcast_double(0.0)
        for output in range(n_outputs):
            rest = subtract(rest, load(gradient, first + output * width + i))
        store(gradient, i, rest)
    return loss


@step
def _score(table: Floats, columns: Ints, fold: Fold, parameters: Floats, width: int, scores: Floats) -> None:
    """Write the test rows' score for each of the fold's classes. Of two classes, the first gets 0."""
    n_tests, n_lines = len(fold.test), len(parameters) // width
    values, lowest = np.empty(n_tests), len(fold.classes) - n_lines
    for index in range(len(fold.classes)):
        intercept = parameters[(index - lowest) * width + len(columns)] if index >= lowest else 0.0
        for row in range(n_tests):
            scores[np.uintp(fold.classes[index]), np.uintp(fold.first_test + row)] = intercept
    for term in range(len(columns)):
        column = columns[term]
        mean, factor = fold.means[column], fold.factors[column]
        for row in range(n_tests):
            values[row] = (look_up(table, column * table.shape[1], fold.test[row]) - mean) * factor
        for line in range(n_lines):
            coefficient, code = parameters[line * width + term], np.uintp(fold.classes[lowest + line])
            for row in range(n_tests):
                scores[code, np.uintp(fold.first_test + row)] += coefficient * values[row]
