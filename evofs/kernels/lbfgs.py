"""The steps of L-BFGS, with the constants of SciPy's ``L-BFGS-B``, which scikit-learn calls.

scikit-learn stops well short of the minimum, so only the same sequence of steps gives its predictions. The
direction is Algorithm 7.4 of Nocedal and Wright (2006), and the line search that of Moré and Thuente (1994).
Vectors are float64, but past moves and changes may be float32. Their length is a multiple of 2 × DOUBLES.
"""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats
from evofs.kernels.jit import step
from evofs.kernels.simd import (
    DOUBLES,
    add,
    add_product,
    broadcast_double,
    load,
    load_doubles,
    multiply,
    optimize_for_size,
    store,
    store_doubles,
    total,
)

#: How many of the latest moves shape the direction.
MEMORY = 10
#: The two Wolfe conditions, and the share of a step under which its bracket is too narrow to search.
_DECREASE, _CURVATURE, _NARROW = 1e-3, 0.9, 0.1
#: Without a bracket, the next step adds between these multiples of the last increase.
_LEAST_GROWTH, _MOST_GROWTH = 1.1, 4.0
#: A bracket must shrink to this share in two trials.
_SHRINK = 0.66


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
def dot(vectors: Floats, line: int, other: Floats) -> float:
    """``vectors[line] @ other``. A single vector is line 0."""
    start = line * len(other)
    even = odd = broadcast_double(0.0)
    for i in range(0, len(other), 2 * DOUBLES):
        even = add_product(even, load_doubles(vectors, start + i), load(other, i))
        odd = add_product(odd, load_doubles(vectors, start + i + DOUBLES), load(other, i + DOUBLES))
    return total(add(even, odd))


@step(forceinline=True)
def add_multiple(base: Floats, factor: float, vectors: Floats, line: int, out: Floats) -> None:
    """``out = base + factor * vectors[line]``."""
    for i in range(0, len(out), DOUBLES):
        store_doubles(
            out,
            i,
            add_product(load(base, i), broadcast_double(factor), load_doubles(vectors, line * len(out) + i)),
        )


@step
def find_direction(
    gradient: Floats, moves: Floats, changes: Floats, products: Floats, n_moves: int, direction: Floats
) -> None:
    """Write the direction of the next step.

    Line ``m % MEMORY`` of ``moves`` is move number ``m``, and that of ``changes`` is what it did to the
    gradient. ``products`` (3, MEMORY) holds move · change, a line for scratch, and change · change.
    """
    optimize_for_size()
    oldest, latest = max(n_moves - MEMORY, 0), (n_moves - 1) % MEMORY
    scale(gradient, -1.0, direction)
    if not n_moves:
        return
    product = dot(moves, latest, direction)
    for move in range(n_moves - 1, oldest - 1, -1):
        line = move % MEMORY
        products[1, line] = factor = product * (1 / products[0, line])
        product = _add_and_dot(direction, -factor, changes, line, moves, (move - 1) % MEMORY)
    scale(direction, products[0, latest] / products[2, latest], direction)
    product = dot(changes, oldest % MEMORY, direction)
    for move in range(oldest, n_moves):
        line = move % MEMORY
        factor = products[1, line] - product * (1 / products[0, line])
        product = _add_and_dot(direction, factor, moves, line, changes, (move + 1) % MEMORY)


@step(forceinline=True)
def _add_and_dot(out: Floats, factor: float, vectors: Floats, line: int, others: Floats, other: int) -> float:
    """``out += factor * vectors[line]``, and then ``out @ others[other]``, in one pass."""
    even = odd = broadcast_double(0.0)
    for i in range(0, len(out), 2 * DOUBLES):
        at, there = line * len(out) + i, other * len(out) + i
        low = add_product(load(out, i), broadcast_double(factor), load_doubles(vectors, at))
        high = add_product(
            load(out, i + DOUBLES), broadcast_double(factor), load_doubles(vectors, at + DOUBLES)
        )
        store(out, i, low)
        store(out, i + DOUBLES, high)
        even = add_product(even, low, load_doubles(others, there))
        odd = add_product(odd, high, load_doubles(others, there + DOUBLES))
    return total(add(even, odd))


@step(forceinline=True)
def scale(vector: Floats, factor: float, out: Floats) -> None:
    """``out = factor * vector``."""
    for i in range(0, len(out), DOUBLES):
        store(out, i, multiply(load(vector, i), broadcast_double(factor)))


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
