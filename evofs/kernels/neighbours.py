"""Exact nearest neighbours for each subset of a batch, found mostly in float32.

Rows sit in *slots*, and ``WIDTH`` slots make a tile. For each subset:

1. Squared distances between tiles are computed in float32. On the way, each query keeps its smallest
   distance within each of several disjoint sets of rows.
2. The k-th smallest of those minima is at least the k-th distance, and seldom much more. Only the few
   rows within that bound, widened by the worst case of rounding, are candidates.
3. Where rounding could change which k candidates are nearest, float64 decides.

Empty slots hold NaN, which is never a minimum or a candidate.
"""

from functools import partial
from typing import TypeAlias

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import kernel
from evofs.kernels.lanes import (
    WIDTH,
    add_square,
    at_most,
    count_bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    repeat,
    store,
    subtract,
)

#: The table (n_columns, n_rows) and, for each column, a central value, the largest deviation from it,
#: and the factor on its differences.
Space: TypeAlias = tuple[Floats, Floats, Floats, Floats]

_SQUARE = WIDTH * WIDTH
_LOW_HALF = 2**32 - 1
#: Twice the largest relative error of one float32 operation.
_EPSILON = 2.0**-23
#: The share by which a distance is widened to absorb the rounding of coordinates; see ``_place``.
_SHARE = 2.0**-16
#: For the steps that only kernels call, which then compile faster.
_inner = partial(kernel, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@kernel
def find_neighbours(
    space: Space,
    slots: Ints,
    firsts: Ints,
    mutual: bool,
    places: Ints,
    starts: Ints,
    columns: Ints,
    nearest: Ints,
    squares: Floats,
) -> None:
    """Find the k nearest rows of each query, for the subsets ``columns[starts[s]:starts[s + 1]]``.

    Parameters
    ----------
    slots : (n_tiles * WIDTH,)
        The row in each slot, or -1.
    firsts : (n_query_tiles,)
        The queries of tile ``t`` search the tiles from ``firsts[t]`` on.
    mutual
        Whether those tiles' rows also search tile ``t``. Every tile then holds queries, each distance
        serves twice, and all are held at once. Otherwise one tile's distances are held at a time.
    places : (n_query_tiles * WIDTH,)
        Each query's position in the results.
    nearest : (n_subsets, n_places, k)
        Receives the rows, in no particular order. Of rows at one distance, the earlier is taken.
    squares : (n_subsets, n_places, k) or (n_subsets, n_places, 0)
        Receives their squared distances, if there is room.
    """
    k, n_tiles = nearest.shape[2], len(slots) // WIDTH
    span = n_tiles if mutual else 1
    step = span * WIDTH
    depth = (k + 7) // 8  # With twice as many sets as neighbours, the bound is close.
    widest = n_held = 0
    for subset in range(len(nearest)):
        widest = max(widest, starts[subset + 1] - starts[subset])
    for tile in range(len(firsts)):
        n_held = n_held + n_tiles - firsts[tile] if mutual else n_tiles
    points = np.empty(len(slots) * widest, np.float32)
    distances = np.empty(n_held * _SQUARE, np.float32)
    minima = np.empty(2 * span * depth * _SQUARE, np.float32)
    slack, bounds = np.empty(len(slots), np.float32), np.empty(len(slots), np.float32)
    smallest = np.empty(k * WIDTH, np.float32)
    hits, counts = np.empty(len(slots) + 1, np.int64), np.empty(step, np.int64)
    # A query's candidate i is at i * step + query, so only the front is usually touched.
    candidates = np.empty(len(slots) * step, np.int64)
    rough, finalists = np.empty((depth + 1) * WIDTH, np.float32), np.empty(len(slots), np.int64)
    originals = np.empty((len(slots) + 1) * widest, np.float64)
    winners, exact = np.empty(k + 1, np.int64), np.empty(k + 1, np.float64)

    for subset in range(len(nearest)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        width, is_copied = len(chosen), False
        stretch = np.float32((1 + 4 * _SHARE) * (1 + _EPSILON) ** (2.0 * width + 16))
        _place(space, slots, chosen, points, slack)
        for low in range(0, len(firsts), span):
            _measure(points, width, firsts, low, span, n_tiles, depth, mutual, distances, minima)
            _bound(minima, low, span, depth, stretch, slack, smallest, bounds)
            _collect(distances, bounds, firsts, low, span, mutual, hits, candidates, counts)
            for query in range(step):
                slot, count, sure = low * WIDTH + query, counts[query], 0
                if slots[slot] < 0:
                    continue
                if count < len(rough):
                    store(rough, count - count % WIDTH, repeat(np.inf))
                    for i in range(count):
                        rough[i] = distances[np.uintp(candidates[np.uintp(i * step + query)] >> 32)]
                    # A candidate is surely in when at most k, itself included, can be as near.
                    for i in range(count):
                        limit = repeat(rough[i] * stretch + slack[np.uintp(slot)])
                        rivals = count_bits(at_most(load(rough, 0), limit))
                        for start in range(WIDTH, count, WIDTH):
                            rivals += count_bits(at_most(load(rough, start), limit))
                        finalists[np.uintp(sure)] = candidates[np.uintp(i * step + query)] & _LOW_HALF
                        sure += rivals <= k
                if sure == k and squares.shape[2] == 0:
                    for i in range(k):
                        nearest[subset, np.uintp(places[slot]), i] = slots[np.uintp(finalists[i])]
                    continue
                if sure < k:
                    for i in range(count):
                        finalists[i] = candidates[i * step + query] & _LOW_HALF
                if not is_copied:
                    _copy(space, slots, chosen, originals)
                    is_copied = True
                _rank(originals, width, slots, slot, finalists, count if sure < k else k, winners, exact)
                for i in range(k):
                    nearest[subset, places[slot], i] = winners[i]
                for i in range(squares.shape[2]):
                    squares[subset, places[slot], i] = exact[i]


@_inner
def _place(space: Space, slots: Ints, chosen: Ints, points: Floats, slack: Floats) -> None:
    """Fill ``points`` (n_tiles, width, WIDTH) with coordinates within ±1, and each slot's ``slack``.

    Rounding the coordinates moves a distance d from the query q by at most ε(|q| + d), whatever the
    other rows hold. Squared, that is within ``_SHARE`` of d² plus a slack of (ε|q|)² / ``_SHARE``.
    """
    table, centres, reach, scales = space
    width, largest = len(chosen), 1e-150
    for column in chosen:
        largest = max(largest, reach[column] * scales[column])
    for i in range(width):
        column = np.uintp(chosen[i])
        centre, scale = centres[column], scales[column] / largest
        for tile in range(len(slots) // WIDTH):
            for lane in range(WIDTH):
                row = slots[np.uintp(tile * WIDTH + lane)]
                value = (table[column, np.uintp(row)] - centre) * scale if row >= 0 else np.nan
                points[np.uintp((tile * width + i) * WIDTH + lane)] = value
    for tile in range(len(slots) // WIDTH):
        length = repeat(0.0)
        for i in range(width):
            length = add_square(length, load(points, (tile * width + i) * WIDTH))
        store(slack, tile * WIDTH, length)
    for slot in range(len(slots)):
        # The constant covers squares too small for float32.
        slack[slot] = slack[slot] * (4 * _EPSILON**2 / _SHARE) + 1e-30


@_inner
def _measure(
    points: Floats,
    width: int,
    firsts: Ints,
    low: int,
    span: int,
    n_tiles: int,
    depth: int,
    mutual: bool,
    distances: Floats,
    minima: Floats,
) -> None:
    """Fill ``distances`` for ``span`` query tiles from ``low``: WIDTH queries against one slot at a time.

    ``minima`` is (2, span, depth, WIDTH, WIDTH). Its first half ends in (set, query). Its second half,
    for the rows that search in return, ends in (query, set).
    """
    for start in range(0, len(minima), WIDTH):
        store(minima, start, repeat(np.inf))
    # This is WIDTH, hidden from LLVM, which would unroll the loop on columns and run out of registers.
    stride = len(minima) // (2 * span * depth * WIDTH)
    held = 0
    for tile in range(low, low + span):
        queries = tile * width * WIDTH
        for other in range(firsts[tile], n_tiles):
            forward = ((tile - low) * depth + other % depth) * _SQUARE
            backward = ((span + other) * depth + tile % depth) * _SQUARE
            for lane in range(0, WIDTH, 4):
                rows = other * width * WIDTH + lane
                a = b = c = d = repeat(0.0)
                offset = 0
                while offset < width * WIDTH:
                    values, at = load(points, queries + offset), rows + offset
                    offset += stride
                    a = add_square(a, subtract(values, repeat(points[np.uintp(at)])))
                    b = add_square(b, subtract(values, repeat(points[np.uintp(at + 1)])))
                    c = add_square(c, subtract(values, repeat(points[np.uintp(at + 2)])))
                    d = add_square(d, subtract(values, repeat(points[np.uintp(at + 3)])))
                store(distances, held + lane * WIDTH, a)
                store(distances, held + (lane + 1) * WIDTH, b)
                store(distances, held + (lane + 2) * WIDTH, c)
                store(distances, held + (lane + 3) * WIDTH, d)
            for offset in range(0, _SQUARE, WIDTH):
                found = load(distances, held + offset)
                store(minima, forward + offset, minimum(found, load(minima, forward + offset)))
                if mutual:
                    store(minima, backward + offset, minimum(found, load(minima, backward + offset)))
            held += _SQUARE


@_inner
def _bound(
    minima: Floats,
    low: int,
    span: int,
    depth: int,
    stretch: float,
    slack: Floats,
    smallest: Floats,
    bounds: Floats,
) -> None:
    """Set each query's bound: the k-th smallest of its minima, widened for rounding."""
    for tile in range(span):
        for start in range(0, len(smallest), WIDTH):
            store(smallest, start, repeat(np.inf))
        for half in range(2 if span > 1 else 1):
            origin = (half * span + tile) * depth * _SQUARE
            for square in range(origin, origin + depth * _SQUARE, _SQUARE):
                for i in range(WIDTH * half):
                    for j in range(i):
                        above, below = np.uintp(square + j * WIDTH + i), np.uintp(square + i * WIDTH + j)
                        minima[above], minima[below] = minima[below], minima[above]
                for offset in range(0, _SQUARE, WIDTH):
                    # An insertion sort without branches, for all the tile's queries at once.
                    value = load(minima, square + offset)
                    for start in range(0, len(smallest), WIDTH):
                        kept = load(smallest, start)
                        store(smallest, start, minimum(value, kept))
                        value = maximum(value, kept)
        for lane in range(WIDTH):
            slot = (low + tile) * WIDTH + lane
            bounds[slot] = smallest[len(smallest) - WIDTH + lane] * stretch + slack[slot]


@_inner
def _collect(
    distances: Floats,
    bounds: Floats,
    firsts: Ints,
    low: int,
    span: int,
    mutual: bool,
    hits: Ints,
    candidates: Ints,
    counts: Ints,
) -> None:
    """List each query's candidates, as ``position in distances << 32 | slot``."""
    step, held = span * WIDTH, 0
    for query in range(step):
        counts[query] = 0
    for tile in range(low, low + span):
        first, limits, n_hits = firsts[tile] * WIDTH, load(bounds, tile * WIDTH), 0
        # Hits are rare and unpredictable, so they are noted without a branch and unpacked later.
        for slot in range(first, len(bounds)):
            found = load(distances, held + (slot - first) * WIDTH)
            bits = at_most(found, limits)
            if mutual:
                bits |= at_most(found, repeat(bounds[np.uintp(slot)])) << WIDTH
            hits[np.uintp(n_hits)] = slot << 32 | bits
            n_hits += bits != 0
        hit = 0
        while hit < n_hits:
            entry = hits[np.uintp(hit)]
            slot, bit = entry >> 32, lowest_bit(entry)
            entry &= entry - 1
            hits[np.uintp(hit)] = entry
            hit += entry & _LOW_HALF == 0
            lane = bit & (WIDTH - 1)
            own = tile * WIDTH + lane
            other = slot if bit < WIDTH else own
            query = own + slot - other - low * WIDTH
            position = held + (slot - first) * WIDTH + lane
            candidates[np.uintp(counts[np.uintp(query)] * step + query)] = position << 32 | other
            counts[np.uintp(query)] += 1
        held += (len(bounds) - first) * WIDTH


@_inner
def _copy(space: Space, slots: Ints, chosen: Ints, originals: Floats) -> None:
    """Fill ``originals`` (n_slots + 1, width) with each slot's unrounded values, and then the scales."""
    (table, _, _, scales), width = space, len(chosen)
    for i in range(width):
        column = np.uintp(chosen[i])
        for slot in range(len(slots)):
            originals[np.uintp(slot * width + i)] = table[column, np.uintp(max(slots[slot], 0))]
        originals[len(slots) * width + i] = scales[column]


@_inner(fastmath={"reassoc"})
def _rank(
    originals: Floats,
    width: int,
    slots: Ints,
    query: int,
    finalists: Ints,
    count: int,
    rows: Ints,
    squares: Floats,
) -> None:
    """Put the k nearest finalists, in order, at the front of ``rows`` and ``squares`` (k + 1,)."""
    for i in range(count):
        square = 0.0
        for column in range(width):
            gap = (
                originals[np.uintp(query * width + column)]
                - originals[np.uintp(finalists[i] * width + column)]
            )
            square += (gap * originals[np.uintp(len(slots) * width + column)]) ** 2
        row, j = slots[finalists[i]], min(i, len(rows) - 1)
        while j > 0 and (square < squares[j - 1] or (square == squares[j - 1] and row < rows[j - 1])):
            squares[j], rows[j] = squares[j - 1], rows[j - 1]
            j -= 1
        squares[j], rows[j] = square, row
