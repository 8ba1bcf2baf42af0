"""Approximate squared distances between rows, in float32 or int16, and bounds on their error.

Rows sit in *slots*, and ``WIDTH`` slots make a tile. Empty slots are at a distance of NaN.
"""

from typing import Any, NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import (
    ROUNDING,
    WIDTH,
    add,
    add_pair_products,
    add_product,
    add_square,
    broadcast,
    from_integers,
    load,
    look_up,
    minimum,
    multiply,
    optimize_for_size,
    pack_pairs,
    store,
    subtract,
)

SQUARE = WIDTH * WIDTH
#: Twice the largest relative error of one float32 operation.
_EPSILON = 2.0**-23
#: The longest vector whose square fits in int32, and the largest int16, each with room for rounding.
_LONGEST, _LARGEST = 45_000.0, 32_000.0
#: Added to half of each squared length, so that turning int32 into float32 leaves no distance negative.
_BIAS = 256.0


class Points(NamedTuple):
    """The rows in one subset's columns. All float32."""

    coordinates: Floats  # (n_tiles, width, WIDTH), flat; quantized, (n_tiles, n_pairs, WIDTH) of int16 pairs
    lengths: Floats  # (n_slots,): squared; once quantized, half of that
    tolerance: Floats  # (n_slots,): twice the most that rounding moves the root of a distance from this slot


@kernel
def normalize_columns(table: Floats, used: Ints, centres: Floats, ranges: Floats, slots: Ints) -> Floats:
    """``(table[used][:, slots] - centres) / ranges`` as float32 (n_used, n_slots); NaN in empty slots."""
    normalized = aligned_zeros((len(used), len(slots)), np.float32)
    shifted = np.empty(table.shape[1] + 1, np.float32)
    shifted[0] = np.nan
    for line in range(len(used)):
        column = np.uintp(used[line])
        centre, factor = centres[column], 1 / ranges[column]
        for row in range(table.shape[1]):
            shifted[row + 1] = (table[column, row] - centre) * factor
        for slot in range(len(slots)):
            normalized[line, slot] = look_up(shifted, 1, slots[slot])
    return normalized


@step
def gather_points(normalized: Floats, ranges: Floats, chosen: Ints, points: Points) -> None:
    """Fill ``points`` with the ``chosen`` normalized columns, weighted by their ``ranges`` and within ±1.

    Rounding the coordinates moves a distance d from the query q by at most 2ε(|q| + d), whatever the
    other rows hold.
    """
    coordinates, lengths, tolerance = points
    width, n_slots, largest = len(chosen), len(lengths), 1e-300
    for i in range(width):
        largest = max(largest, ranges[chosen[i]])
    for start in range(0, n_slots, WIDTH):
        store(lengths, start, broadcast(0.0))
    for i in range(width):
        line, factor = chosen[i] * n_slots, broadcast(ranges[chosen[i]] / largest)
        for start in range(0, n_slots, WIDTH):
            values = multiply(load(normalized, line + start), factor)
            store(coordinates, start * width + i * WIDTH, values)
            store(lengths, start, add_square(load(lengths, start), values))
    for slot in range(n_slots):
        # The constant covers squares too small for float32.
        tolerance[slot] = np.sqrt(lengths[slot]) * np.float32(5 * _EPSILON) + np.float32(1e-15)


@step
def quantize(width: int, points: Points) -> None:
    """Scale gathered points to the range of int16, and round them. Their distances then come out halved."""
    coordinates, lengths, tolerance = points
    scale, written = broadcast(min(_LONGEST / np.sqrt(_largest(lengths)), _LARGEST)), 0
    whole = broadcast(ROUNDING)
    for start in range(0, len(lengths), WIDTH):
        squares = errors = broadcast(0.0)
        for i in range(0, width, 2):
            at = start * width + i * WIDTH
            first = multiply(load(coordinates, at), scale)
            second = multiply(load(coordinates, at + WIDTH), scale) if i + 1 < width else broadcast(0.0)
            low, high = add(first, whole), add(second, whole)
            errors = add_square(errors, subtract(subtract(low, whole), first))
            errors = add_square(errors, subtract(subtract(high, whole), second))
            pairs = pack_pairs(low, high)
            squares = add_pair_products(squares, pairs, pairs)
            store(coordinates, written, pairs)
            written += WIDTH
        bias = add_product(broadcast(_BIAS), load(lengths, start), broadcast(0.0))  # NaN stays NaN.
        store(lengths, start, add_product(bias, from_integers(squares), broadcast(0.5)))
        store(tolerance, start, errors)
    # Both ends of a distance have moved. The margins cover the rounding in float32 before and after.
    worst = np.sqrt(_largest(tolerance)) + np.float32(0.05)
    for slot in range(len(tolerance)):
        tolerance[slot] = (np.sqrt(tolerance[slot]) + worst) * np.float32(1.01 * np.sqrt(2))


@step
def _largest(values: Floats) -> Any:
    """The largest of some values that are not negative, and not NaN either."""
    largest = np.float32(1e-30)
    for i in range(len(values)):
        largest = values[i] if values[i] > largest else largest
    return largest


@step
def error_margin(width: int, is_quantized: bool, relative_error: float) -> tuple[Any, Any]:
    """The factor and the term of :func:`widen`, for distances with a further ``relative_error``."""
    stretch = np.exp(_EPSILON * (2 * width + 32) + 2 * relative_error)
    return np.float32(stretch), np.float32(stretch * (4 * _BIAS if is_quantized else 1e-30))


@step
def widen(distance: Any, tolerance: Any, margin: tuple) -> Any:
    """The distance beyond which a row is surely farther than one that was measured at ``distance``."""
    root = np.sqrt(distance) + tolerance
    return root * root * margin[0] + margin[1]


@step
def compute_distances(
    points: Points,
    width: int,
    is_quantized: bool,
    firsts: Ints,
    low: int,
    span: int,
    distances: Floats,
    minima: Floats,
) -> int:
    """Fill ``distances`` for ``span`` query tiles from ``low``: WIDTH queries against one slot at a time.

    Tile ``t`` meets the tiles from ``firsts[t]`` on. Each query's smallest distance within each of several
    disjoint sets of rows goes to ``minima`` (2, span, depth, WIDTH, WIDTH). Its first half ends in
    (set, query). With several query tiles, the rows search in return, and the second half ends in
    (query, set). Returns how many distances there are.
    """
    optimize_for_size()
    coordinates, lengths, _ = points
    for start in range(0, len(minima), WIDTH):
        store(minima, start, broadcast(np.inf))
    area = len(minima) // (2 * span)
    depth = area // SQUARE
    extent = ((width + 1) // 2 if is_quantized else width) * WIDTH
    held = 0
    for tile in range(low, low + span):
        queries, turn = tile * extent, 0
        backward = span * area + tile % depth * SQUARE
        for other in range(firsts[tile], len(lengths) // WIDTH):
            for lane in range(0, WIDTH, 4):
                rows, offset = other * extent + lane, 0
                a = b = c = d = broadcast(0.0)
                if np.isnan(lengths[np.uintp(other * WIDTH + lane)]):  # Only empty slots follow an empty one.
                    a = b = c = d = broadcast(np.nan)
                elif is_quantized:
                    while offset < extent:
                        values, at = load(coordinates, queries + offset), rows + offset
                        offset += WIDTH
                        a = add_pair_products(a, values, broadcast(coordinates[np.uintp(at)]))
                        b = add_pair_products(b, values, broadcast(coordinates[np.uintp(at + 1)]))
                        c = add_pair_products(c, values, broadcast(coordinates[np.uintp(at + 2)]))
                        d = add_pair_products(d, values, broadcast(coordinates[np.uintp(at + 3)]))
                    own, at = load(lengths, tile * WIDTH), other * WIDTH + lane
                    a = subtract(add(own, broadcast(lengths[np.uintp(at)])), from_integers(a))
                    b = subtract(add(own, broadcast(lengths[np.uintp(at + 1)])), from_integers(b))
                    c = subtract(add(own, broadcast(lengths[np.uintp(at + 2)])), from_integers(c))
                    d = subtract(add(own, broadcast(lengths[np.uintp(at + 3)])), from_integers(d))
                else:
                    while offset < extent:
                        values, at = load(coordinates, queries + offset), rows + offset
                        offset += WIDTH
                        a = add_square(a, subtract(values, broadcast(coordinates[np.uintp(at)])))
                        b = add_square(b, subtract(values, broadcast(coordinates[np.uintp(at + 1)])))
                        c = add_square(c, subtract(values, broadcast(coordinates[np.uintp(at + 2)])))
                        d = add_square(d, subtract(values, broadcast(coordinates[np.uintp(at + 3)])))
                store(distances, held, a)
                store(distances, held + WIDTH, b)
                store(distances, held + 2 * WIDTH, c)
                store(distances, held + 3 * WIDTH, d)
                held += 4 * WIDTH
                at = (tile - low) * area + turn
                store(minima, at, minimum(minimum(minimum(a, b), minimum(c, d)), load(minima, at)))
                turn = turn + WIDTH if turn + WIDTH < area else 0
                if span > 1:
                    at = backward + other * area + lane * WIDTH
                    store(minima, at, minimum(a, load(minima, at)))
                    store(minima, at + WIDTH, minimum(b, load(minima, at + WIDTH)))
                    store(minima, at + 2 * WIDTH, minimum(c, load(minima, at + 2 * WIDTH)))
                    store(minima, at + 3 * WIDTH, minimum(d, load(minima, at + 3 * WIDTH)))
    return held
