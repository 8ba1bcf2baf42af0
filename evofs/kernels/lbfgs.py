"""The steps of L-BFGS, with the constants of SciPy's ``L-BFGS-B``, which scikit-learn calls.

scikit-learn stops well short of the minimum, so only the same sequence of steps gives its predictions. The
direction is Algorithm 7.4 of Nocedal and Wright (2006), and the line search that of Moré and Thuente (1994).
The vectors are all float32 or all float64.
"""

from typing import Any, NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.jit import step
from evofs.kernels.products import dot_products, empty_products, multiply_tiles
from evofs.kernels.simd import (
    DOUBLES,
    WIDTH,
    add_product,
    borrow,
    broadcast_as,
    broadcast_double,
    lanes,
    load,
    load_doubles,
    optimize_for_size,
    store,
    subtract,
    total,
)

#: Every vector's length is a multiple of this.
TILE = 2 * WIDTH
#: How many of the latest moves shape the direction.
MEMORY = 10
#: The gradient's line among a history's vectors, and their number in whole SIMD vectors.
_GRADIENT, _ROW = 2 * MEMORY, (2 * MEMORY // DOUBLES + 1) * DOUBLES
#: How many lines after a move its change is.
_CHANGES = np.uintp(MEMORY)
#: The two Wolfe conditions, and the share of a step under which its bracket is too narrow to search.
_DECREASE, _CURVATURE, _NARROW = 1e-3, 0.9, 0.1
#: Without a bracket, the next step adds between these multiples of the last increase.
_LEAST_GROWTH, _MOST_GROWTH = 1.1, 4.0
#: A bracket must shrink to this share in two trials.
_SHRINK = 0.66


class History(NamedTuple):
    """The latest moves, of which number ``m`` is in place ``m % MEMORY``, and scratch."""

    vectors: Floats  # The moves, then what each did to the gradient, and last the gradient.
    pair: Floats  # The latest change and the gradient.
    products: Floats  # float64: the vectors' dot products, but for those of two moves. A last row is scratch.
    weights: Floats  # One for each vector.
    lines: Ints  # The number of each vector.
    sums: Floats  # From ``empty_products``.


class Point(NamedTuple):
    """A place on the line that is searched."""

    step: float
    loss: float
    slope: float


class LineSearch(NamedTuple):
    """The best point so far and, once ``is_bracketed``, an ``other`` with the minimum between the two."""

    best: Point
    other: Point
    is_bracketed: bool
    low: float  # The range of the step that is being tried.
    high: float
    widths: tuple[float, float]  # Of the last two brackets.


@step(forceinline=True)
def dot(one: Floats, other: Floats) -> float:
    """``one @ other``."""
    sums = broadcast_as(one, 0.0)
    for i in range(0, len(one), lanes(one)):
        sums = add_product(sums, load(one, i), load(other, i))
    return total(sums)


@step(forceinline=True)
def add_multiple(base: Floats, factor: float, vector: Floats, out: Floats) -> None:
    """``out = base + factor * vector``."""
    for i in range(0, len(out), lanes(out)):
        store(out, i, add_product(load(base, i), broadcast_as(out, factor), load(vector, i)))


@step
def new_history(size: int, kind: Any) -> History:
    """An empty history for vectors of this size and type."""
    optimize_for_size()
    lines = np.empty(_GRADIENT + 1, np.int64)
    for line in range(len(lines)):
        lines[line] = line
    vectors, pair = aligned_zeros((len(lines), size), kind), aligned_zeros((2, size), kind)
    products, weights = aligned_zeros((len(lines) + 1, _ROW), np.float64), aligned_zeros((1, _ROW), kind)
    return History(vectors, pair, products, weights, lines, empty_products(2, _ROW, kind))


@step(forceinline=True)
def remember(history: History, number: int, places: tuple, gradients: tuple) -> None:
    """Add the move between two ``places``, and what it did to the gradient."""
    vectors, line, size = history.vectors, number % MEMORY, len(places[0])
    for i in range(0, size, lanes(vectors)):
        change = subtract(load(gradients[1], i), load(gradients[0], i))
        store(vectors, line * size + i, subtract(load(places[1], i), load(places[0], i)))
        store(vectors, (MEMORY + line) * size + i, change)
        store(history.pair, i, change)


@step(forceinline=True)
def find_direction(gradient: Floats, history: History, n_moves: int, direction: Floats) -> None:
    """Write the direction (1, size) of the next step.

    The recursion runs on dot products, so that no pass over a vector waits for another.
    """
    vectors, pair, products = borrow(history.vectors), borrow(history.pair), borrow(history.products)
    weights, lines, sums = borrow(history.weights), borrow(history.lines), borrow(history.sums)
    size, change = len(gradient), MEMORY + (n_moves - 1) % MEMORY
    for i in range(0, size, lanes(vectors)):
        store(vectors, _GRADIENT * size + i, load(gradient, i))
        store(pair, size + i, load(gradient, i))
    weights[0, _GRADIENT] = -1.0
    if n_moves:
        dot_products(pair, vectors, lines[:_GRADIENT], 0, size, sums)
        for line in range(_GRADIENT):
            products[line, np.uintp(change)] = sums[0, line]
        for i in range(0, _ROW, DOUBLES):
            store(products, change * _ROW + i, load_doubles(sums, i))
            store(products, _GRADIENT * _ROW + i, load_doubles(sums, _ROW + i))
        _weigh_vectors(products, n_moves, weights)
    multiply_tiles(weights, (0, 0, 1), vectors, lines, 0, size, direction)


@step(forceinline=True)
def _weigh_vectors(products: Floats, n_moves: int, weights: Floats) -> None:
    """Find the direction as ``weights`` of the history's vectors, by the two loops.

    The gradient's row of ``products`` follows the vector that the loops build, less its factor of -gamma.
    """
    oldest, latest = max(n_moves - MEMORY, 0), np.uintp((n_moves - 1) % MEMORY)
    gamma = products[latest, latest + _CHANGES] / products[latest + _CHANGES, latest + _CHANGES]
    weights[0, _GRADIENT] = -gamma
    for number in range(n_moves - 1, oldest - 1, -1):
        move = np.uintp(number % MEMORY)
        alpha = products[-1, move] = products[_GRADIENT, move] * (1 / products[move, move + _CHANGES])
        _add_row(products, -alpha, move + _CHANGES)
        weights[0, move + _CHANGES] = gamma * alpha
    for number in range(oldest, n_moves):
        move = np.uintp(number % MEMORY)
        beta = products[_GRADIENT, move + _CHANGES] * (1 / products[move, move + _CHANGES])
        factor = products[-1, move] * (1 / gamma) - beta
        _add_row(products, factor, move)
        weights[0, move] = -gamma * factor


@step(forceinline=True)
def _add_row(products: Floats, factor: float, line: int) -> None:
    for i in range(0, _ROW, DOUBLES):
        own, other = load(products, _GRADIENT * _ROW + i), load(products, np.int64(line) * _ROW + i)
        store(products, _GRADIENT * _ROW + i, add_product(own, broadcast_double(factor), other))


@step
def start_search(origin: Point, first_step: float) -> LineSearch:
    """The state before the first trial."""
    return LineSearch(origin, origin, False, 0.0, first_step * (1 + _MOST_GROWTH), (np.inf, np.inf))


@step
def is_accepted(search: LineSearch, origin: Point, trial: Point) -> bool:
    """Whether the trial meets the strong Wolfe conditions, or the search can get no further."""
    decreases = trial.loss <= origin.loss + trial.step * _DECREASE * origin.slope
    return (decreases and abs(trial.slope) <= -_CURVATURE * origin.slope) or _is_stuck(search, trial.step)


@step
def continue_search(search: LineSearch, origin: Point, trial: Point) -> tuple[LineSearch, float]:
    """The state after a trial that was not accepted, and the step to try next."""
    optimize_for_size()
    best, other, is_bracketed, low, high, widths = search
    # A loss that has fallen, but too little, is measured from the line that it should be under.
    tilt = _DECREASE * origin.slope
    tilt = tilt if origin.loss + trial.step * tilt < trial.loss <= best.loss else 0.0
    rises = _tilted(trial, tilt).loss > _tilted(best, tilt).loss
    turns = (trial.slope - tilt) * (best.slope - tilt) < 0
    following = _interpolate(search, _tilted(best, tilt), _tilted(other, tilt), _tilted(trial, tilt))
    if rises:
        other = trial
    else:
        best, other = trial, best if turns else other
    is_bracketed = is_bracketed or rises or turns
    if is_bracketed:
        low, high = min(best.step, other.step), max(best.step, other.step)
        following = (low + high) / 2 if high - low >= _SHRINK * widths[1] else following
        widths = high - low, widths[0]
    else:
        low = following + _LEAST_GROWTH * (following - best.step)
        high = following + _MOST_GROWTH * (following - best.step)
    search = LineSearch(best, other, is_bracketed, low, high, widths)
    return search, best.step if _is_stuck(search, following) else following


@step
def _is_stuck(search: LineSearch, at: float) -> bool:
    is_narrow = search.high - search.low <= _NARROW * search.high
    return search.is_bracketed and (is_narrow or not search.low < at < search.high)


@step
def _tilted(point: Point, tilt: float) -> Point:
    return Point(point.step, point.loss - point.step * tilt, point.slope - tilt)


@step
def _interpolate(search: LineSearch, best: Point, other: Point, trial: Point) -> float:
    """The next step, by the four cases of section 4 of the paper."""
    here, span = trial.step, trial.step - best.step
    if trial.loss > best.loss:
        cubic = _cubic_minimum(best, trial)
        quadratic = best.step + best.slope / ((best.loss - trial.loss) / span + best.slope) / 2 * span
        return cubic if abs(cubic - best.step) < abs(quadratic - best.step) else (cubic + quadratic) / 2
    cubic, secant = _cubic_minimum(trial, best), here - trial.slope / (trial.slope - best.slope) * span
    if trial.slope * best.slope < 0:
        return cubic if abs(cubic - here) > abs(secant - here) else secant
    limit = search.high if span > 0 else search.low
    if abs(trial.slope) >= abs(best.slope):
        return _cubic_minimum(trial, other) if search.is_bracketed else limit
    cubic = cubic if (cubic - here) * span > 0 else limit
    if search.is_bracketed:
        nearer = cubic if abs(cubic - here) < abs(secant - here) else secant
        limit = here + _SHRINK * (other.step - here)
        return min(nearer, limit) if span > 0 else max(nearer, limit)
    return min(max(cubic if abs(cubic - here) > abs(secant - here) else secant, search.low), search.high)


@step
def _cubic_minimum(one: Point, other: Point) -> float:
    """Where the cubic with these losses and slopes has its minimum; NaN if it has none."""
    span = other.step - one.step
    theta = 3 * (one.loss - other.loss) / span + one.slope + other.slope
    gamma = np.copysign(np.sqrt(theta * theta - one.slope * other.slope), span)
    return one.step + span * (gamma - one.slope + theta) / (2 * gamma - one.slope + other.slope)
