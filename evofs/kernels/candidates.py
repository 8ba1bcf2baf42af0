"""From approximate distances to each query's short, sorted list of the rows that may be its neighbours.

The k-th smallest of a query's minima over disjoint sets of rows is at least its k-th distance, and seldom
much more. Only the few rows within that bound, widened by the worst case of rounding, are candidates.
"""

from typing import Any, NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.distances import SQUARE, widen
from evofs.kernels.jit import step
from evofs.kernels.simd import (
    INTS,
    LANE_OF_BIT,
    WIDTH,
    at_most,
    bits_at,
    broadcast,
    either_at_most,
    insert_sorted,
    load,
    lowest_bit,
    maximum,
    minimum,
    minimum_with_transpose,
    optimize_for_size,
    store,
)

#: Distances are too coarse when half the queries have a bound under this many times their rounding tolerance.
_COARSE = 250


class CandidateLists(NamedTuple):
    """Each query's smallest *keys*, ascending. A key is a distance with a slot in place of its last bits."""

    keys: Floats  # (n_queries * length,): infinite where there is none
    length: int  # A multiple of INTS.
    slot_bits: int  # The mask on a key's slot.


@step
def set_bounds(minima: Floats, low: int, span: int, k: int, bounds: Floats) -> None:
    """Set the ``bounds`` of ``span`` tiles of queries from ``low`` to the k-th smallest of their minima.

    ``minima`` is as ``compute_distances`` leaves it, and is overwritten.
    """
    optimize_for_size()
    area = len(minima) // (2 * span)
    if span > 1:
        for square in range(0, span * area, SQUARE):
            minimum_with_transpose(minima, square, span * area + square)
    for tile in range(span):
        start, stop, least = tile * area, (tile + 1) * area, broadcast(0.0)
        # A selection sort without branches, for all the tile's queries at once.
        for _ in range(k):
            least = load(minima, start)
            at = start = start + WIDTH
            while at < stop:
                value = load(minima, at)
                store(minima, at, maximum(least, value))
                least, at = minimum(least, value), at + WIDTH
        store(bounds, (low + tile) * WIDTH, least)


@step
def widen_bounds(bounds: Floats, tolerance: Floats, margin: tuple) -> bool:
    """Widen the ``bounds`` in place, and say whether most are too coarse."""
    n_coarse = n_finite = 0
    for slot in range(len(bounds)):
        bound = bounds[slot]
        n_coarse += bound < _COARSE * _COARSE * tolerance[slot] * tolerance[slot]
        n_finite += bound < np.inf
        bounds[slot] = widen(bound, tolerance[slot], margin)
    return 2 * n_coarse > n_finite


@step
def find_hits(
    distances: Floats, origin: int, first: int, bounds: Floats, tile: int, symmetric: bool, hits: Ints
) -> int:
    """List the ``hits`` among a tile's distances to the slots from ``first`` on, and count the entries.

    A distance is at ``origin + cell``, where its *cell* is slot × WIDTH + lane. It is a hit if it is within
    the query's bound or, in a symmetric search, that of either end. An entry has a bit for each cell of two
    slots and, above those bits, the first cell.
    """
    limits, count = load(bounds, tile * WIDTH), 0
    for pair in range(first // 2, len(bounds) // 2):
        cell, one, other = 2 * WIDTH * pair, limits, limits
        if symmetric:
            one = maximum(limits, broadcast(bounds[np.uintp(2 * pair)]))
            other = maximum(limits, broadcast(bounds[np.uintp(2 * pair + 1)]))
        at = origin + cell
        bits = either_at_most(load(distances, at), one, load(distances, at + WIDTH), other)
        # Hits are unpredictable, so an entry is written whether or not it stays.
        hits[np.uintp(count)] = cell << 32 | bits
        count += bits != 0
    return count


@step
def insert_hits(
    distances: Floats, origin: int, hits: Ints, count: int, tile: int, symmetric: bool, lists: CandidateLists
) -> None:
    """Put each hit on its query's list in this ``tile``, and in a symmetric search on its row's too."""
    keys, length, slot_bits = lists
    while count:
        # A round takes one hit of each entry, as a loop over an entry's hits would be unpredictable.
        n_entries, count = count, 0
        for entry in range(n_entries):
            word = hits[entry]
            hits[np.uintp(count)] = rest = word & word - 1
            count += np.uint32(rest) != 0
            cell = (word >> 32) + LANE_OF_BIT[np.uintp(lowest_bit(word))]
            slot, query = cell // WIDTH, tile * WIDTH + cell % WIDTH
            key = bits_at(distances, origin + cell) & ~slot_bits
            # The usual case is much faster without the loop and tests below.
            if symmetric and length == INTS:
                insert_sorted(keys, query * INTS, 0, key | slot)
                insert_sorted(keys, slot * INTS, 0, key | query)
                continue
            one, other = np.int32(0), np.int32(0)
            for start in range(0, length, INTS):
                one = insert_sorted(keys, query * length + start, one, key | slot)
                if symmetric:
                    other = insert_sorted(keys, slot * length + start, other, key | query)


@step
def list_within(
    distances: Floats, limit: Any, firsts: Ints, low: int, query: int, slots: Ints, rows: Ints
) -> int:
    """Find and count all the ``rows`` within ``limit`` of a query, where its list is too short for them."""
    optimize_for_size()
    own, held, count = low + query // WIDTH, 0, 0
    for tile in range(low, own + 1):
        first = firsts[tile] * WIDTH
        if tile == own:
            for slot in range(first, len(slots)):
                if distances[np.uintp(held + (slot - first) * WIDTH + query % WIDTH)] <= limit:
                    rows[count] = slots[slot]
                    count += 1
        elif first <= query:
            bits = at_most(load(distances, held + (query - first) * WIDTH), broadcast(limit))
            while bits:
                rows[count] = slots[tile * WIDTH + lowest_bit(bits)]
                count, bits = count + 1, bits & bits - 1
        held += (len(slots) - first) * WIDTH
    return count
