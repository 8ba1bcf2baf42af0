"""From rough distances to each query's short, sorted list of the rows that may be its neighbours.

The k-th smallest of a query's minima over disjoint sets of rows is at least its k-th distance, and seldom
much more. Only the few rows within that bound, widened by the worst case of rounding, are candidates.
"""

from typing import Any, NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.distances import SQUARE, widen
from evofs.kernels.integer_lanes import RUN, insert_sorted
from evofs.kernels.jit import keep_loops_plain, step
from evofs.kernels.lanes import (
    WIDTH,
    at_most,
    count_bits,
    load,
    load_column,
    lowest_bit,
    maximum,
    minimum,
    repeat,
    store,
)

#: Distances are too coarse when half the queries have a bound under this many times their slack.
_COARSE = 250


class Lists(NamedTuple):
    """Each query's smallest *keys*, ascending. A key is a distance with a slot in place of its last bits."""

    keys: Floats  # (n_queries * length,): infinite where there is none
    bits: Ints  # The same memory as int32.
    length: int  # A multiple of RUN.
    slot_bits: int  # The mask on a key's slot.


@step
def set_bounds(
    minima: Floats, low: int, span: int, margin: tuple, slack: Floats, smallest: Floats, bounds: Floats
) -> bool:
    """Set the bounds of ``span`` tiles of queries from ``low``, and say whether most are too coarse.

    ``smallest`` is room for (k, WIDTH) values.
    """
    keep_loops_plain()
    area, n_coarse, n_finite = len(minima) // (2 * span), 0, 0
    for tile in range(span):
        for start in range(0, len(smallest), WIDTH):
            store(smallest, start, repeat(np.inf))
        for square in range(tile * area, (tile + 1) * area, SQUARE):
            for i in range(WIDTH):
                value = load(minima, square + i * WIDTH)
                if span > 1:
                    value = minimum(value, load_column(minima, span * area + square + i))
                # An insertion sort without branches, for all the tile's queries at once.
                for start in range(0, len(smallest), WIDTH):
                    kept = load(smallest, start)
                    store(smallest, start, minimum(value, kept))
                    value = maximum(value, kept)
        for lane in range(WIDTH):
            slot = np.uintp((low + tile) * WIDTH + lane)
            bound = smallest[np.uintp(len(smallest) - WIDTH + lane)]
            bounds[slot] = widen(bound, slack[slot], margin)
            n_coarse += bound < _COARSE * _COARSE * slack[slot] * slack[slot]
            n_finite += bound < np.inf
    return 2 * n_coarse > n_finite


@step
def scan(distances: Floats, bounds: Floats, tile: int, mutual: bool, cells: Ints) -> int:
    """List the ``cells`` of a tile's distances to the last slots that are within a bound, and count them.

    In a mutual search, the bound of either end will do.
    """
    first, n_words, n_cells = len(bounds) - len(distances) // WIDTH, len(distances) // 64, 0
    limits = load(bounds, tile * WIDTH)
    for word in range(n_words):
        bits = 0
        for i in range(4):
            limit = maximum(limits, repeat(bounds[np.uintp(first + 4 * word + i)])) if mutual else limits
            bits |= at_most(load(distances, 64 * word + i * WIDTH), limit) << i * WIDTH
        # Hits are rare and unpredictable, so four are written whether or not there are as many.
        at, n_cells = n_cells, n_cells + count_bits(bits)
        while True:
            for i in range(4):
                cells[np.uintp(at + i)] = 64 * word + lowest_bit(bits)
                bits &= bits - 1
            at += 4
            if not bits:
                break
    return n_cells


@step
def enlist(distance_bits: Ints, cells: Ints, tile: int, first: int, mutual: bool, lists: Lists) -> None:
    """Put each cell of a tile's distances on the list of its query and, in a mutual search, of its row."""
    keep_loops_plain()
    _, keys, length, slot_bits = lists
    if mutual and length == RUN:  # The usual case is much faster without the loops and tests below.
        for hit in range(len(cells)):
            cell = np.uint32(cells[hit])
            key, slot, query = (
                distance_bits[cell] & ~slot_bits,
                first + cell // WIDTH,
                tile * WIDTH + cell % WIDTH,
            )
            insert_sorted(keys, query * RUN, 0, key | slot)
            insert_sorted(keys, slot * RUN, 0, key | query)
        return
    for hit in range(len(cells)):
        cell = np.uint32(cells[hit])
        key, slot, lane = distance_bits[cell] & ~slot_bits, first + cell // WIDTH, cell % WIDTH
        query, one, other = tile * WIDTH + lane if mutual else lane, np.int32(0), np.int32(0)
        for start in range(0, length, RUN):
            one = insert_sorted(keys, query * length + start, one, key | slot)
            if mutual:
                other = insert_sorted(keys, slot * length + start, other, key | query)


@step
def list_within(
    distances: Floats, limit: Any, firsts: Ints, low: int, query: int, slots: Ints, rows: Ints
) -> int:
    """Find and count all the ``rows`` within ``limit`` of a query, where its list is too short for them."""
    keep_loops_plain()
    own, held, count = low + query // WIDTH, 0, 0
    for tile in range(low, own + 1):
        first = firsts[tile] * WIDTH
        if tile == own:
            for slot in range(first, len(slots)):
                if distances[np.uintp(held + (slot - first) * WIDTH + query % WIDTH)] <= limit:
                    rows[count] = slots[slot]
                    count += 1
        elif first <= query:
            bits = at_most(load(distances, held + (query - first) * WIDTH), repeat(limit))
            while bits:
                rows[count] = slots[tile * WIDTH + lowest_bit(bits)]
                count, bits = count + 1, bits & bits - 1
        held += (len(slots) - first) * WIDTH
    return count
