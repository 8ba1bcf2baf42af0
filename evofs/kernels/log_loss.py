"""The log loss of a linear model on one training set, and its gradient, in float32 or float64.

The first class's score is 0, so there is one *output* for each later class. Scores are in bits, since powers
of 2 take the fewest multiplications.
"""

import math
from typing import Any, NamedTuple

from evofs.arrays import Floats, Ints
from evofs.kernels.elementary import exp2, log2
from evofs.kernels.jit import step
from evofs.kernels.products import dot_products, multiply_tiles
from evofs.kernels.simd import (
    DOUBLES,
    add,
    add_square,
    at_most,
    borrow,
    broadcast_double,
    broadcast_tile,
    divide,
    lanes,
    load,
    load_doubles,
    load_tile,
    multiply,
    optimize_for_size,
    signed_maximum,
    store,
    subtract,
    total,
    where_equal,
)

#: Rows whose residuals are held at a time. With a power of two, the outputs would compete for cache sets.
CHUNK = 480
#: Bits in a nat.
LOG2_E = 1 / math.log(2)
#: While a row's scores are at most this long as a vector, no power overflows and no probability is subnormal.
_RANGE = 80.0
#: Where the lines of the scratch start: each row's sum of powers, the power and then the probability of its
#: own class, and its loss.
N_SCRATCH = 3
_SUM, _OWN, _LOSS = range(0, N_SCRATCH * CHUNK, CHUNK)


class Problem(NamedTuple):
    """One subset's training set, and scratch. The floats are all of one type."""

    table: Floats  # (n_lines, n_rows or more): columns, of which one holds ones
    terms: Ints  # The subset's lines of the table, and last that of the ones.
    n_rows: int
    labels: Floats  # Each row's output, or -1 for the first class.
    shares: Floats  # The weights, which add up to 1. Zeros fill the last tile.
    coefficients: Floats  # (n_outputs, len(terms) or more), in bits
    scores: Floats  # (n_outputs, CHUNK)
    residuals: Floats  # (n_outputs, CHUNK)
    scratch: Floats  # (N_SCRATCH, CHUNK)
    sums: Floats  # From ``empty_products``.


@step(forceinline=True)
def log_loss(problem: Problem, gradient: Floats, first: int) -> float:
    """The mean loss at the problem's coefficients. Its gradient is added to ``gradient[first:]``.

    Short passes over a chunk overlap their rows in time, where one long pass would wait on each result.
    """
    optimize_for_size()
    table, terms, n_rows = borrow(problem.table), borrow(problem.terms), problem.n_rows
    labels, shares, sums = borrow(problem.labels), borrow(problem.shares), borrow(problem.sums)
    coefficients, scores = borrow(problem.coefficients), borrow(problem.scores)
    residuals, scratch = borrow(problem.residuals), borrow(problem.scratch)
    layout, loss = (0, coefficients.shape[1], 1), 0.0
    for start in range(0, n_rows, CHUNK):
        length = min(CHUNK, n_rows - start)
        multiply_tiles(coefficients, layout, table, terms, start, length, scores)
        for row in range(0, length, 2 * lanes(scores)):
            _to_powers(scores, row, load_tile(labels, start + row), residuals, scratch)
        for row in range(0, length, 2 * lanes(scores)):
            _to_residuals(
                residuals, row, load_tile(labels, start + row), load_tile(shares, start + row), scratch
            )
        loss += _sum_losses(shares, start, length, scratch)
        dot_products(residuals, table, terms, start, length, sums)
        for i in range(0, coefficients.size, lanes(sums)):
            store(gradient, first + i, add(load(gradient, first + i), load(sums, i)))
    return loss / LOG2_E


@step(forceinline=True)
def _to_powers(scores: Floats, row: int, label: Any, powers: Floats, scratch: Floats) -> None:
    """Write 2 to the power of a tile's scores, which are its probabilities but for a factor in each row."""
    optimize_for_size()
    first, clipped = broadcast_tile(scores, 1.0), broadcast_tile(scores, 0.0)
    others, squares = _exponentiate(scores, row, powers)
    if at_most(squares, broadcast_tile(scores, _RANGE**2)) != (1 << 2 * lanes(scores)) - 1:
        first, clipped = _bring_into_range(scores, row, label)
        others, _ = _exponentiate(scores, row, powers)
    store(scratch, _SUM + row, add(first, others))
    store(scratch, _OWN + row, first)  # Until an output turns out to be the row's class.
    store(scratch, _LOSS + row, clipped)


@step(forceinline=True)
def _exponentiate(scores: Floats, row: int, powers: Floats) -> tuple[Any, Any]:
    """Write the powers of a tile, and return their sums and the sums of the squared scores."""
    optimize_for_size()
    sums = squares = broadcast_tile(scores, 0.0)
    for output in range(len(scores)):
        score = load_tile(scores, output * CHUNK + row)
        power = exp2(score)
        store(powers, output * CHUNK + row, power)
        sums, squares = add(sums, power), add_square(squares, score)
    return sums, squares


@step(forceinline=True)
def _bring_into_range(scores: Floats, row: int, label: Any) -> tuple[Any, Any]:
    """Measure a tile's scores from each row's best, and clip them.

    Returns the first class's power, and the part of the loss that clipping hides.
    """
    optimize_for_size()
    zero, floor = broadcast_tile(scores, 0.0), broadcast_tile(scores, -_RANGE)
    top = own = zero
    for output in range(len(scores)):
        score = load_tile(scores, output * CHUNK + row)
        top, own = signed_maximum(top, score), where_equal(label, broadcast_tile(scores, output), score, own)
    for output in range(len(scores)):
        at = output * CHUNK + row
        store(scores, at, signed_maximum(floor, subtract(load_tile(scores, at), top)))
    first = exp2(signed_maximum(floor, subtract(zero, top)))
    return first, signed_maximum(zero, subtract(floor, subtract(own, top)))


@step(forceinline=True)
def _to_residuals(powers: Floats, row: int, label: Any, share: Any, scratch: Floats) -> None:
    """Turn a tile's powers into weighted differences of probability and truth."""
    optimize_for_size()
    one, code = broadcast_tile(powers, 1.0), broadcast_tile(powers, 0.0)
    inverse, own = divide(one, load_tile(scratch, _SUM + row)), load_tile(scratch, _OWN + row)
    factor = multiply(share, inverse)
    for output in range(len(powers)):
        power = load_tile(powers, output * CHUNK + row)
        expected = multiply(power, factor)
        store(powers, output * CHUNK + row, where_equal(label, code, subtract(expected, share), expected))
        own, code = where_equal(label, code, power, own), add(code, one)
    store(scratch, _OWN + row, multiply(own, inverse))


@step(forceinline=True)
def _sum_losses(shares: Floats, start: int, length: int, scratch: Floats) -> float:
    """A chunk's weighted loss. It is summed in float64, since the solver compares losses that are close."""
    optimize_for_size()
    for row in range(0, length, 2 * lanes(shares)):
        loss = subtract(load_tile(scratch, _LOSS + row), log2(load_tile(scratch, _OWN + row)))
        store(scratch, _LOSS + row, multiply(loss, load_tile(shares, start + row)))
    losses = broadcast_double(0.0)
    for row in range(0, length, DOUBLES):
        losses = add(losses, load_doubles(scratch, _LOSS + row))
    return total(losses)
