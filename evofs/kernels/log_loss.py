"""The log loss of a linear model on one training set, and its gradient, in float32 or float64.

The first class's score is 0, so there is one *output* for each later class.
"""

from typing import NamedTuple

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import step
from evofs.kernels.products import dot_products, multiply_tiles
from evofs.kernels.simd import (
    add,
    add_product,
    broadcast_as,
    divide,
    exp,
    lanes,
    load,
    log,
    multiply,
    signed_maximum,
    store,
    subtract,
    subtract_product,
    total,
)

#: Rows that are scored at a time. With a power of two, the outputs would compete for the same cache sets.
CHUNK = 480
#: A score further than this under the best one adds nothing, and a smaller power would be slow to multiply.
_FLOOR = -50.0


class Problem(NamedTuple):
    """One subset's training set, and scratch. The floats are all of one type."""

    table: Floats  # (n_lines, n_rows or more): columns, of which one holds ones
    terms: Ints  # The subset's lines of the table, and last that of the ones.
    indicators: Floats  # (n_outputs, n_rows)
    shares: Floats  # (n_rows,): the weights, which add up to 1; 0 in the rows that fill the last vector
    coefficients: Floats  # (n_outputs, len(terms) or more)
    residuals: Floats  # (n_outputs, CHUNK)
    scratch: Floats  # (2, CHUNK)
    sums: Floats  # From ``empty_products``.


@step(forceinline=True)
def log_loss(problem: Problem, gradient: Floats, first: int) -> float:
    """The mean loss at the problem's coefficients. Its gradient is added to ``gradient[first:]``."""
    table, terms, _, shares, coefficients, residuals, _, sums = problem
    layout, loss = (0, coefficients.shape[1], 1), 0.0
    for start in range(0, len(shares), CHUNK):
        length = min(CHUNK, len(shares) - start)
        for row in range(0, length, 2 * lanes(shares)):
            multiply_tiles(coefficients, layout, table, terms, start + row, residuals, row)
        loss += _to_residuals(problem, start, length)
        dot_products(residuals, table, terms, start, length, sums)
        for i in range(0, coefficients.size, lanes(sums)):
            store(gradient, first + i, add(load(gradient, first + i), load(sums, i)))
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
