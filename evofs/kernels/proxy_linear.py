"""The proxy's first loss: that of a regularised linear model.

One system is too small to fill a vector, so each lane solves that of another subset.
"""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_empty, aligned_zeros
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import (
    WIDTH,
    add,
    add_product,
    broadcast,
    divide,
    load,
    multiply,
    optimize_for_size,
    signed_maximum,
    store,
    subtract,
    subtract_product,
)

#: The scored rows are padded to a multiple of this.
ROWS_AT_ONCE = 2 * WIDTH


class Linear(NamedTuple):
    """A table for discriminant analysis or, with no ``log_priors``, for ridge regression. All float32."""

    table: Floats  # (n_columns, n_rows): centred; for classes, the rows that are scored
    truth: Floats  # (n_classes, n_rows): 1 for the row's class
    shares: Floats  # (n_rows,): each row's share of the loss; 0 for padding
    covariance: Floats  # (n_columns, n_columns), or empty where that would be too large
    residuals: Floats  # (n_columns, n), in that case: their products are the covariances
    sides: Floats  # (n_outputs, n_columns): right-hand sides; class means, or covariances with the targets
    log_priors: Floats  # (n_classes,)
    shrinkage: float  # The share of the covariance that is replaced by the mean variance.
    ridge: float  # What is added to each variance.


@kernel
def linear_losses(model: Linear, starts: Ints, columns: Ints, losses: Floats) -> None:
    """The Brier score, or penalised squared error, of each subset ``columns[starts[s]:starts[s + 1]]``.

    The subsets come smallest first, so that those which share a vector are of similar size.
    """
    optimize_for_size()
    n_outputs, n_rows = len(model.sides), model.table.shape[1]
    logits = aligned_zeros((n_outputs, n_rows), np.float32)
    explained = aligned_zeros((n_outputs, WIDTH), np.float32)
    for first in range(0, len(losses), WIDTH):
        last = min(first + WIDTH, len(losses))
        size = starts[last] - starts[last - 1]
        systems = aligned_zeros((size + n_outputs, size, WIDTH), np.float32)
        for subset in range(first, last):
            _fill(model, columns[starts[subset] : starts[subset + 1]], systems, subset - first)
        _eliminate(systems, explained, aligned_empty(size * WIDTH, np.float32))
        if n_rows:
            _substitute_back(systems)
        for subset in range(first, last):
            loss, lane = 1.0, subset - first
            for output in range(n_outputs):
                loss -= explained[output, lane]
            if n_rows:
                _discriminants(
                    model, columns[starts[subset] : starts[subset + 1]], systems, explained, lane, logits
                )
                loss = _brier(logits, model.truth, model.shares)
            losses[subset] = loss


@step(fastmath=True)
def _fill(model: Linear, chosen: Ints, systems: Floats, lane: int) -> None:
    """Write one lane's lower triangle, and its right-hand sides as further rows. Padding stays 0."""
    residuals, covariance, size, trace = model.residuals, model.covariance, len(chosen), 0.0
    for i in range(size):
        first, value = np.uintp(chosen[i]), np.float32(0)
        for j in range(i + 1):
            second, value = np.uintp(chosen[j]), np.float32(0)
            if len(covariance):
                value = covariance[first, second]
            else:
                for row in range(residuals.shape[1]):
                    value += residuals[first, row] * residuals[second, row]
            systems[i, j, np.uintp(lane)] = value * np.float32(1 - model.shrinkage)
        trace += float(value)
        for output in range(len(model.sides)):
            systems[systems.shape[1] + output, i, lane] = model.sides[output, first]
    for i in range(size):
        systems[i, i, lane] += model.shrinkage * trace / size + model.ridge


@step
def _eliminate(systems: Floats, explained: Floats, column: Floats) -> None:
    """Factorise as L D L', leaving L below the diagonal. ``explained`` gets b' A⁻¹ b for each b."""
    optimize_for_size()
    height, size = systems.shape[0], systems.shape[1]
    for output in range(height - size):
        store(explained, output * WIDTH, broadcast(np.float32(0)))
    for j in range(size):
        pivot = signed_maximum(load(systems, (j * size + j) * WIDTH), broadcast(np.float32(1e-7)))
        inverse = divide(broadcast(np.float32(1)), pivot)
        for i in range(j + 1, height):
            row = i * size * WIDTH
            entry = load(systems, row + j * WIDTH)
            factor = multiply(entry, inverse)
            store(systems, row + j * WIDTH, factor)
            if i < size:
                store(column, i * WIDTH, entry)
            else:
                place = (i - size) * WIDTH
                store(explained, place, add_product(load(explained, place), entry, factor))
            for at in range((j + 1) * WIDTH, min(i + 1, size) * WIDTH, WIDTH):
                store(systems, row + at, subtract_product(load(systems, row + at), factor, load(column, at)))


@step
def _substitute_back(systems: Floats) -> None:
    """Turn the right-hand sides of factorised systems into their solutions."""
    optimize_for_size()
    height, size = systems.shape[0], systems.shape[1]
    for side in range(size * size * WIDTH, height * size * WIDTH, size * WIDTH):
        for j in range(size - 1, 0, -1):
            weight = load(systems, side + j * WIDTH)
            for at in range(0, j * WIDTH, WIDTH):
                factor = load(systems, j * size * WIDTH + at)
                store(systems, side + at, subtract_product(load(systems, side + at), weight, factor))


@step
def _discriminants(
    model: Linear, chosen: Ints, systems: Floats, explained: Floats, lane: int, logits: Floats
) -> None:
    """One lane's discriminants on every row, two classes and two tiles of rows at a time."""
    optimize_for_size()
    (n_classes, n_rows), table, size = logits.shape, model.table, systems.shape[1]
    for first in range(0, n_classes, 2):
        second = min(first + 1, n_classes - 1)
        upper = broadcast(model.log_priors[first] - np.float32(0.5) * explained[first, lane])
        lower = broadcast(model.log_priors[second] - np.float32(0.5) * explained[second, lane])
        above, below, at = np.uintp(size + first), np.uintp(size + second), np.uintp(lane)
        for row in range(0, n_rows, ROWS_AT_ONCE):
            a, b, c, d = upper, upper, lower, lower
            for i in range(len(chosen)):
                start = chosen[i] * n_rows + row
                left, right = load(table, start), load(table, start + WIDTH)
                one, other = broadcast(systems[above, i, at]), broadcast(systems[below, i, at])
                a, b = add_product(a, one, left), add_product(b, one, right)
                c, d = add_product(c, other, left), add_product(d, other, right)
            store(logits, first * n_rows + row, a)
            store(logits, first * n_rows + row + WIDTH, b)
            store(logits, second * n_rows + row, c)
            store(logits, second * n_rows + row + WIDTH, d)


@step
def _brier(logits: Floats, truth: Floats, shares: Floats) -> float:
    """The mean Brier score of a softmax in which exp(-x) is (1 - x/32)^32, as that needs only products."""
    optimize_for_size()
    (n_classes, n_rows), one = logits.shape, broadcast(np.float32(1))
    loss = zero = broadcast(np.float32(0))
    for row in range(0, n_rows, WIDTH):
        top = load(logits, row)
        for at in range(row + n_rows, n_classes * n_rows, n_rows):
            top = signed_maximum(top, load(logits, at))
        total = squares = right = zero
        for at in range(row, n_classes * n_rows, n_rows):
            odds = subtract_product(one, subtract(top, load(logits, at)), broadcast(np.float32(1 / 32)))
            odds = signed_maximum(odds, broadcast(np.float32(0.4)))
            for _ in range(5):
                odds = multiply(odds, odds)
            total, squares = add(total, odds), add_product(squares, odds, odds)
            right = add_product(right, odds, load(truth, at))
        # The sum of (p - truth)² is that of p², less twice the true class's p, plus 1.
        inverse = divide(one, total)
        error = add_product(one, inverse, subtract(multiply(squares, inverse), add(right, right)))
        loss = add_product(loss, error, load(shares, row))
    store(logits, 0, loss)
    mean = 0.0
    for lane in range(WIDTH):
        mean += logits[0, lane]
    return mean
