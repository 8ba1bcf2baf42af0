"""Fit L2 logistic regression on one training set for many subsets, and score the test rows.

The parameters are scikit-learn's: a line of coefficients and an intercept for each class or, with two
classes, one line. Every fit starts from 0, so a subset's result depends on no other subset.
"""

from typing import Any, NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.jit import kernel, step
from evofs.kernels.lbfgs import (
    TILE,
    Point,
    add_multiple,
    continue_search,
    dot,
    find_direction,
    is_accepted,
    new_history,
    remember,
    start_search,
)
from evofs.kernels.log_loss import CHUNK, LOG2_E, N_SCRATCH, Problem, log_loss
from evofs.kernels.products import empty_products, multiply_tiles
from evofs.kernels.simd import (
    WIDTH,
    broadcast_as,
    lanes,
    load,
    look_up,
    multiply,
    optimize_for_size,
    store,
    subtract,
)

CONVERGED, OUT_OF_ITERATIONS, FAILED = range(3)
_EPSILON = float(np.finfo(float).eps)
#: scikit-learn's limits on the trials of a line search, and on a relative fall in the loss that counts.
_MAX_TRIALS, _LEAST_FALL = 50, 64 * _EPSILON


class Fold(NamedTuple):
    """One training set and its tests. The types of ``labels`` and ``shares`` set the precision."""

    train: Ints
    test: Ints
    first_test: int  # Its position among all folds' tests.
    classes: Ints  # The codes of the classes that it trains on.
    labels: Floats  # (n_rows,), as in ``Problem``
    shares: Floats  # (n_rows,), as in ``Problem``
    means: Floats  # (n_columns,): the model sees (x - mean) * factor
    factors: Floats  # (n_columns,)
    penalty: float  # On half the squared length of the coefficients, beside the mean loss.


class Batch(NamedTuple):
    """Subset ``s`` is ``used[places[starts[s]:starts[s + 1]]]``, and its scores go to line ``lines[s]``."""

    used: Ints
    starts: Ints
    places: Ints
    lines: Ints


@kernel
def fit_and_score(
    table: Floats, batch: Batch, fold: Fold, tolerance: float, max_iterations: int, scores: Floats
) -> Ints:
    """Write the fold's part of ``scores`` (n_lines, n_classes, n_tests), and return how each fit ended.

    ``table`` is (n_columns, n_rows). The subsets share one copy of their columns.
    """
    optimize_for_size()
    used, starts, places, lines = batch
    n_outputs, kind = len(fold.classes) - 1, fold.shares.dtype
    training = _standardise(table, used, fold.train, fold, kind)
    tests = _standardise(table, used, fold.test, fold, table.dtype)
    rows = len(fold.train), _aligned_copy(fold.labels), _aligned_copy(fold.shares)
    chunk = aligned_zeros((n_outputs, CHUNK), kind), aligned_zeros((n_outputs, CHUNK), kind)
    scratch = aligned_zeros((N_SCRATCH, CHUNK), kind)
    outcomes = np.empty(len(lines), np.int64)
    for subset in range(len(lines)):
        terms = np.empty(starts[subset + 1] - starts[subset] + 1, np.int64)
        for term in range(len(terms)):
            terms[term] = places[starts[subset] + term] if term + 1 < len(terms) else len(used)
        coefficients = aligned_zeros((n_outputs, _round_up(len(terms), lanes(fold.shares))), kind)
        sums = empty_products(n_outputs, coefficients.shape[1], kind)
        problem = Problem(training, terms, *rows, coefficients, *chunk, scratch, sums)
        parameters, outcomes[subset] = _minimise(problem, fold.penalty, tolerance, max_iterations)
        _score(tests, terms, fold, parameters, scores[lines[subset]])
    return outcomes


@step
def _aligned_copy(array: Floats) -> Floats:
    """``array`` holds whole vectors."""
    copy = aligned_zeros(array.shape, array.dtype)
    for i in range(0, array.size, lanes(array)):
        store(copy, i, load(array, i))
    return copy


@step
def _round_up(count: int, unit: int) -> int:
    return (count + unit - 1) // unit * unit


@step
def _standardise(table: Floats, used: Ints, rows: Ints, fold: Fold, kind: Any) -> Floats:
    """The ``used`` columns as the model sees them in these rows, and then a column of ones.

    Zeros pad each to an odd number of vectors, which keeps the columns apart in the cache.
    """
    optimize_for_size()
    lines = aligned_zeros((len(used) + 1, _round_up(len(rows), TILE) + WIDTH), kind)
    for line in range(len(used)):
        mean, factor, start = fold.means[used[line]], fold.factors[used[line]], used[line] * table.shape[1]
        for row in range(len(rows)):
            lines[line, row] = (look_up(table, start, rows[row]) - mean) * factor
    for row in range(len(rows)):
        lines[len(used), row] = 1.0
    return lines


@step
def _minimise(problem: Problem, penalty: float, tolerance: float, max_iterations: int) -> tuple[Floats, int]:
    """The parameters at which scikit-learn stops, line after line, and why it stops."""
    optimize_for_size()
    (n_outputs, width), kind, n_moves = problem.coefficients.shape, problem.shares.dtype, np.int64(0)
    n_lines = n_outputs + (n_outputs > 1)
    size = _round_up(n_lines * width, TILE)
    history = new_history(size, kind)
    vectors = aligned_zeros((6, size), kind)
    here, gradient, direction = vectors[0], vectors[1], vectors[2]
    there, next_gradient, penalties = vectors[3], vectors[4], vectors[5]
    for line in range(n_lines):
        for term in range(len(problem.terms) - 1):  # The intercept has none.
            penalties[np.uintp(line * width + term)] = penalty
    loss = _penalised_loss(problem, penalties, here, gradient)
    for iteration in range(max_iterations):
        if _is_flat(gradient, tolerance):
            return here, CONVERGED
        find_direction(gradient, history, n_moves, vectors[2:3])
        origin = trial = Point(0.0, loss, dot(gradient, direction))
        length = 1.0 if iteration else 1 / np.sqrt(-origin.slope)
        search = start_search(origin, length)
        for _ in range(_MAX_TRIALS):
            add_multiple(here, length, direction, there)
            loss = _penalised_loss(problem, penalties, there, next_gradient)
            trial = Point(length, loss, dot(next_gradient, direction))
            if not (origin.slope < 0 and np.isfinite(trial.loss + trial.slope)):
                return here, FAILED
            if is_accepted(search, origin, trial):
                break
            search, length = continue_search(search, origin, trial)
        else:
            return here, FAILED
        if trial.slope - origin.slope > -_EPSILON * origin.slope:
            remember(history, n_moves, (here, there), (gradient, next_gradient))
            n_moves += 1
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
def _penalised_loss(problem: Problem, penalties: Floats, parameters: Floats, gradient: Floats) -> float:
    """scikit-learn's objective. Its gradient is written to ``gradient``."""
    optimize_for_size()
    n_outputs, width = problem.coefficients.shape
    first = width if n_outputs > 1 else 0  # Where the second class's line starts.
    for output in range(n_outputs):
        for i in range(0, width, lanes(gradient)):
            own = load(parameters, first + output * width + i)
            own = subtract(own, load(parameters, i)) if first else own
            store(problem.coefficients, output * width + i, multiply(own, broadcast_as(gradient, LOG2_E)))
    for i in range(0, len(gradient), lanes(gradient)):
        store(gradient, i, multiply(load(parameters, i), load(penalties, i)))
    loss = dot(gradient, parameters) / 2 + log_loss(problem, gradient, first)
    # The lines of the parameters add up to 0 from the start, and so do those of the gradient.
    for i in range(0, first, lanes(gradient)):
        rest = broadcast_as(gradient, 0.0)
        for output in range(n_outputs):
            rest = subtract(rest, load(gradient, first + output * width + i))
        store(gradient, i, rest)
    return loss


@step
def _score(tests: Floats, terms: Ints, fold: Fold, parameters: Floats, scores: Floats) -> None:
    """Write the test rows' score for each of the fold's classes. Of two classes, the first gets 0."""
    optimize_for_size()
    lowest, layout = int(len(fold.classes) == 2), (0, _round_up(len(terms), lanes(fold.shares)), 1)
    sums = aligned_zeros((len(fold.classes), tests.shape[1]), np.float64)
    multiply_tiles(parameters, layout, tests, terms, 0, len(fold.test), sums[lowest:])
    for index in range(len(fold.classes)):
        code = np.uintp(fold.classes[index])
        for row in range(len(fold.test)):
            scores[code, np.uintp(fold.first_test + row)] = sums[index, row]
