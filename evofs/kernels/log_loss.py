"""The log loss of a linear model on one training set, and its gradient, in float32 or float64.

The first class's score is 0, so there is one *output* for each later class. Both products run along the
lanes, one over rows and one over columns, so the table is held in both orders.
"""

from typing import NamedTuple

from evofs.arrays import Floats
from evofs.kernels.jit import step
from evofs.kernels.products import multiply_tiles
from evofs.kernels.simd import (
    DOUBLES,
    add,
    add_product,
    broadcast_as,
    divide,
    exp,
    lanes,
    load,
    load_doubles,
    log,
    multiply,
    signed_maximum,
    store,
    subtract,
    subtract_product,
    total,
)

#: Rows that are scored at a time, and summed before the sums pass to float64.
CHUNK = 512
#: A score further than this under the best one adds nothing, and a smaller power would be slow to multiply.
_FLOOR = -50.0


class Problem(NamedTuple):
    """A training set and scratch, all of one type. A *tile* is two vectors, and ``width`` whole tiles."""

    by_column: Floats  # (n_tiles, n_terms, tile): the columns, and then a column of ones
    by_row: Floats  # (width / tile, n_rows, tile): the same
    indicators: Floats  # (n_outputs, n_rows)
    shares: Floats  # (n_rows,): the weights, which add up to 1; 0 in the rows that fill the last tile
    coefficients: Floats  # (n_outputs, width)
    residuals: Floats  # (n_outputs, CHUNK)
    scratch: Floats  # (2, CHUNK)
    sums: Floats  # (n_outputs, width)


@step(forceinline=True)
def log_loss(problem: Problem, gradient: Floats, first: int) -> float:
    """The mean loss at the problem's coefficients. Its gradient is added to ``gradient[first:]``."""
    by_column, by_row, _, shares, coefficients, residuals, _, sums = problem
    (_, n_terms, tile), n_rows, loss = by_column.shape, len(shares), 0.0
    for start in range(0, n_rows, CHUNK):
        length = min(CHUNK, n_rows - start)
        for row in range(0, length, 2 * lanes(shares)):
            span = (start + row) * n_terms, tile, n_terms
            multiply_tiles(coefficients, (0, sums.shape[1], 1), by_column, span, None, residuals, row)
        loss += _to_residuals(problem, start, length)
        for part in range(len(by_row)):
            span = (part * n_rows + start) * tile, tile, length
            multiply_tiles(residuals, (0, residuals.shape[1], 1), by_row, span, None, sums, part * tile)
        for i in range(0, sums.size, DOUBLES):
            store(gradient, first + i, add(load(gradient, first + i), load_doubles(sums, i)))
    return loss


@step(forceinline=True)
def _to_residuals(problem: Problem, start: int, length: int) -> float:
    """Turn a chunk's scores into weighted differences of probability and truth, and return its loss.

    Three short passes overlap their rows in time, where one long pass would wait on each result.
    """
    _, _, indicators, shares, _, scores, scratch, _ = problem
    zero, floor, loss = broadcast_as(scores, 0.0), broadcast_as(scores, _FLOOR), 0.0
    for row in range(0, length, lanes(scores)):
        top = own = zero
        for output in range(len(scores)):
            score = load(scores, output * CHUNK + row)
            top = signed_maximum(score, top)
            own = add_product(own, score, load(indicators, output * len(shares) + start + row))
        store(scratch, row, top)
        store(scratch, CHUNK + row, subtract(top, own))
    for row in range(0, length, lanes(scores)):
        top = load(scratch, row)
        powers = exp(signed_maximum(subtract(zero, top), floor))
        for output in range(len(scores)):
            power = exp(signed_maximum(subtract(load(scores, output * CHUNK + row), top), floor))
            store(scores, output * CHUNK + row, power)
            powers = add(powers, power)
        store(scratch, row, powers)
    for row in range(0, length, lanes(scores)):
        share, powers = load(shares, start + row), load(scratch, row)
        loss += total(multiply(share, add(log(powers), load(scratch, CHUNK + row))))
        factor = divide(share, powers)
        for output in range(len(scores)):
            at, truth = output * CHUNK + row, load(indicators, output * len(shares) + start + row)
            store(scores, at, subtract_product(multiply(load(scores, at), factor), share, truth))
    return loss
