"""The log loss of a linear model on one training set, and its gradient, in float32 or float64.

The first class's score is 0, so there is one *output* for each later class. Both products run along the
lanes, one over rows and one over columns, so the table is held in both orders.
"""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats
from evofs.kernels.jit import step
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
    optimize_for_size,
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
    sums: Floats  # (n_outputs, width)


@step
def log_loss(problem: Problem, gradient: Floats, first: int) -> float:
    """The mean loss at the problem's coefficients. Its gradient is added to ``gradient[first:]``."""
    optimize_for_size()
    by_column, by_row, _, shares, coefficients, residuals, sums = problem
    (_, n_terms, tile), n_rows, loss = by_column.shape, len(shares), 0.0
    for start in range(0, n_rows, CHUNK):
        length = min(CHUNK, n_rows - start)
        for row in range(0, length, tile):
            _multiply(coefficients, by_column, (start + row) * n_terms, n_terms, residuals, row)
        loss += _to_residuals(problem, start, length)
        for part in range(len(by_row)):
            _multiply(residuals, by_row, (part * n_rows + start) * tile, length, sums, part * tile)
        _add_to(gradient, first, sums)
    return loss


@step
def _add_to(gradient: Floats, first: int, sums: Floats) -> None:
    """``gradient[first:] += sums.flat``."""
    cells = sums.reshape(-1)
    for i in range(len(cells)):
        gradient[np.uintp(first + i)] += cells[i]


@step
def _multiply(factors: Floats, tiles: Floats, start: int, count: int, out: Floats, place: int) -> None:
    """Write ``factors[:, :count]`` times the tiles from ``tiles.flat[start]`` on to ``out[:, place:]``."""
    half, last, stride = lanes(tiles), len(out) - 1, out.shape[1]
    for line in range(0, len(out), 3):
        one, two, three = np.uintp(line), np.uintp(min(line + 1, last)), np.uintp(min(line + 2, last))
        a = b = c = d = e = f = broadcast_as(tiles, 0.0)
        for i in range(count):
            low, high = load(tiles, start + 2 * i * half), load(tiles, start + (2 * i + 1) * half)
            x = broadcast_as(tiles, factors[one, np.uintp(i)])
            y = broadcast_as(tiles, factors[two, np.uintp(i)])
            z = broadcast_as(tiles, factors[three, np.uintp(i)])
            a, b = add_product(a, x, low), add_product(b, x, high)
            c, d = add_product(c, y, low), add_product(d, y, high)
            e, f = add_product(e, z, low), add_product(f, z, high)
        for row, low, high in (one, a, b), (two, c, d), (three, e, f):
            store(out, np.intp(row) * stride + place, low)
            store(out, np.intp(row) * stride + place + half, high)


@step
def _to_residuals(problem: Problem, start: int, length: int) -> float:
    """Turn a chunk's scores into weighted differences of probability and truth, and return its loss."""
    indicators, shares, scores = problem.indicators, problem.shares, problem.residuals
    zero, floor, loss = broadcast_as(scores, 0.0), broadcast_as(scores, _FLOOR), 0.0
    for row in range(0, length, lanes(scores)):
        top = own = zero
        for output in range(len(scores)):
            score = load(scores, output * CHUNK + row)
            top = signed_maximum(score, top)
            own = add_product(own, score, load(indicators, output * len(shares) + start + row))
        powers = exp(signed_maximum(subtract(zero, top), floor))
        for output in range(len(scores)):
            power = exp(signed_maximum(subtract(load(scores, output * CHUNK + row), top), floor))
            store(scores, output * CHUNK + row, power)
            powers = add(powers, power)
        share = load(shares, start + row)
        loss += total(multiply(share, add(log(powers), subtract(top, own))))
        factor = divide(share, powers)
        for output in range(len(scores)):
            at, truth = output * CHUNK + row, load(indicators, output * len(shares) + start + row)
            store(scores, at, subtract_product(multiply(load(scores, at), factor), share, truth))
    return loss
