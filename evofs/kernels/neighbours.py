"""Exact nearest neighbours for each subset of a batch, found mostly from approximate distances.

Distances are measured in int16 or, where that proves too coarse, in float32. They give each query a short
list of candidates. Where rounding could change which k of those are nearest, float64 decides.
"""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_empty
from evofs.kernels.candidates import (
    CandidateLists,
    find_hits,
    insert_hits,
    list_within,
    set_bounds,
    widen_bounds,
)
from evofs.kernels.distances import (
    SQUARE,
    Points,
    compute_distances,
    error_margin,
    gather_points,
    quantize,
    widen,
)
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import (
    INTS,
    WIDTH,
    bits_at,
    broadcast,
    look_up,
    optimize_for_size,
    store,
)

#: With fewer columns, int16 saves less time than the exact checks of its near ties take.
_MIN_QUANTIZED_COLUMNS = 12
#: How many subsets go straight to float32 after one for which int16 was too coarse.
_BACKOFF = 15


class Space(NamedTuple):
    """The columns that a batch uses, exactly and approximately."""

    table: Floats  # (n_columns, n_rows)
    used: Ints  # (n_used,): positions in the table
    scales: Floats  # (n_used,): the factor on a column's differences
    normalized: Floats  # (n_used, n_slots), from ``normalize_columns``
    ranges: Floats  # (n_used,): the factor on a normalized column's differences


class Search(NamedTuple):
    """Which rows look among which. The queries of tile ``t`` search the tiles from ``firsts[t]`` on.

    In a ``symmetric`` search, those tiles' rows also search tile ``t``. Every tile then holds queries, each
    distance serves twice, and all are held at once. Otherwise one tile's distances are held at a time.
    """

    slots: Ints  # (n_tiles * WIDTH,): the row in each slot, or -1
    firsts: Ints  # (n_query_tiles,)
    symmetric: bool
    places: Ints  # (n_query_tiles * WIDTH,): each query's position in the results


@kernel
def find_neighbours(
    space: Space, search: Search, starts: Ints, columns: Ints, nearest: Ints, squares: Floats
) -> None:
    """Find the k nearest rows of each query, for the subsets ``columns[starts[s]:starts[s + 1]]``.

    Parameters
    ----------
    columns
        Positions among the columns in use.
    nearest : (n_subsets, n_places, k)
        Receives the rows, in no particular order. Of rows at one distance, the earlier is taken.
    squares : (n_subsets, n_places, k) or (n_subsets, n_places, 0)
        Receives their squared distances, if there is room. Both results then ascend.
    """
    optimize_for_size()
    firsts, symmetric, k, n_slots = search.firsts, search.symmetric, nearest.shape[2], len(search.slots)
    span = n_slots // WIDTH if symmetric else 1
    depth = (k + 7) // 8  # With twice as many sets as neighbours, the bound is close.
    # A list holds at least two more than k, to resolve a near tie.
    length = ((k + 1) // INTS + 1) * INTS
    widest = n_stored = backoff = slot_bits = 0
    for subset in range(len(nearest)):
        widest = max(widest, starts[subset + 1] - starts[subset])
    for tile in range(len(firsts)):
        n_stored = n_stored + n_slots - firsts[tile] * WIDTH if symmetric else n_slots
    while slot_bits < n_slots:
        slot_bits += slot_bits + 1
    points = Points(
        aligned_empty(n_slots * widest, np.float32),
        aligned_empty(n_slots, np.float32),
        aligned_empty(n_slots, np.float32),
    )
    distances = aligned_empty(n_stored * WIDTH, np.float32)
    minima = aligned_empty(2 * span * depth * SQUARE, np.float32)
    bounds, keys = aligned_empty(n_slots, np.float32), aligned_empty(span * WIDTH * length, np.float32)
    lists = CandidateLists(keys, length, slot_bits)
    hits = np.empty(n_slots // 2, np.int64)
    rows, exact = np.empty(n_slots, np.int64), np.empty(n_slots)

    for subset in range(len(nearest)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        width, low, is_gathered = len(chosen), np.int64(0), False
        is_quantized, backoff = width >= _MIN_QUANTIZED_COLUMNS and backoff <= 0, backoff - 1
        while low < len(firsts):
            if not is_gathered:
                gather_points(space.normalized, space.ranges, chosen, points)
                if is_quantized:
                    quantize(width, points)
            held = compute_distances(points, width, is_quantized, firsts, low, span, distances, minima)
            margin = error_margin(width, is_quantized, 0.0)
            set_bounds(minima, low, span, k, bounds)
            begin, end = low * WIDTH, (low + span) * WIDTH
            is_coarse = widen_bounds(bounds[begin:end], points.tolerance[begin:end], margin)
            is_gathered = not (is_quantized and is_coarse)
            if not is_gathered:
                is_quantized, backoff = is_gathered, _BACKOFF
                continue
            for start in range(0, len(keys), WIDTH):
                store(keys, start, broadcast(np.inf))
            # Backwards, because the latest distances are still in the cache.
            for tile in range(low + span - 1, low - 1, -1):
                first = firsts[tile] * WIDTH
                held -= (n_slots - first) * WIDTH
                origin = held - first * WIDTH
                count = find_hits(distances, origin, first, bounds, tile, symmetric, hits)
                insert_hits(distances, origin, hits, count, tile - low, symmetric, lists)
            margin = error_margin(width, is_quantized, (slot_bits + 1) * 2.0**-23)
            results, scratch = (nearest[subset], squares[subset]), (rows, exact)
            _select_nearest(
                space, search, chosen, low, distances, points.tolerance, margin, lists, scratch, results
            )
            low += span


@step
def _select_nearest(
    space: Space,
    search: Search,
    chosen: Ints,
    low: int,
    distances: Floats,
    tolerance: Floats,
    margin: tuple,
    lists: CandidateLists,
    scratch: tuple,
    results: tuple,
) -> None:
    """Take the neighbours of the queries from tile ``low`` on from their lists, checking near ties."""
    optimize_for_size()
    (keys, length, slot_bits), (rows, exact), (nearest, squares) = lists, scratch, results
    slots, k, needs_squares = search.slots, nearest.shape[1], squares.shape[1] > 0
    for query in range(len(keys) // length):
        slot, start = np.uintp(low * WIDTH + query), query * length
        if slots[slot] < 0:
            continue
        at, runner_up = np.uintp(search.places[slot]), keys[np.uintp(start + k)]
        limit = widen(keys[np.uintp(start + k - 1)], tolerance[slot], margin)
        for i in range(k):
            nearest[at, i] = look_up(slots, 0, bits_at(keys, start + i) & slot_bits)
        if runner_up > limit and not needs_squares:
            continue
        n_certain = count = 0
        if keys[start + length - 1] > limit:
            while not needs_squares and widen(keys[start + n_certain], tolerance[slot], margin) < runner_up:
                n_certain += 1
            while keys[start + n_certain + count] <= limit:
                rows[count] = slots[bits_at(keys, start + n_certain + count) & slot_bits]
                count += 1
        else:
            count = list_within(distances, limit, search.firsts, low, query, slots, rows)
        _rank(space, chosen, slots[slot], rows[:count], k - n_certain, exact)
        for i in range(k - n_certain):
            nearest[at, n_certain + i] = rows[i]
        for i in range(squares.shape[1]):
            squares[at, i] = exact[i]


@step
def _rank(space: Space, chosen: Ints, query: int, rows: Ints, k: int, squares: Floats) -> None:
    """Put the k nearest of ``rows`` first, in order, and their squared distances in ``squares``."""
    optimize_for_size()
    table, used, scales, count = space.table, space.used, space.scales, len(rows)
    for i in range(0, count, 2):
        one, other = np.uintp(rows[i]), np.uintp(rows[min(i + 1, count - 1)])
        first = second = 0.0
        for j in range(len(chosen)):
            line = np.uintp(chosen[j])
            column = np.uintp(used[line])
            own, scale = table[column, np.uintp(query)], scales[line]
            x, y = (own - table[column, one]) * scale, (own - table[column, other]) * scale
            first, second = first + x * x, second + y * y
        squares[i], squares[i + 1] = first, second
    for i in range(count):
        row, square, j = rows[i], squares[i], min(i, k)
        while j > 0 and (square < squares[j - 1] or (square == squares[j - 1] and row < rows[j - 1])):
            squares[j], rows[j] = squares[j - 1], rows[j - 1]
            j -= 1
        squares[j], rows[j] = square, row
