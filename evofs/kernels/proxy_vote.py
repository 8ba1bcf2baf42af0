"""The proxy's second loss: that of a distance-weighted vote among neighbours.

Coordinates are rounded to int16, of which a processor multiplies twice as many at a time as of float32.
"""

from typing import Any, NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_empty, aligned_zeros
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import (
    HAS_WIDE_REGISTERS,
    ROUNDING,
    WIDTH,
    add,
    add_pair_products,
    add_product,
    add_square,
    broadcast,
    from_integers,
    load,
    minimum,
    multiply,
    optimize_for_size,
    pack_pairs,
    signed_maximum,
    store,
    subtract,
    subtract_product,
)

#: A tile is two vectors of queries. Their distances to a few voters are summed in registers together.
_TILE, _VOTERS_AT_ONCE = 2 * WIDTH, 4 if HAS_WIDE_REGISTERS else 2
_FAR = 1e30
#: The length to which the longest row is scaled, so that its coordinates fit in int16.
_LONGEST = 32_000.0
#: Added to each squared distance between z-scores, so that rounding leaves none negative.
_MARGIN = 1e-3


class Vote(NamedTuple):
    """Voters, some also queries. Voter ``v`` adds ``amounts[v]`` to outputs from ``slots[v]`` on."""

    table: Floats  # (n_columns, n_voters), a multiple of WIDTH
    n_real: int  # Voters beyond this are padding.
    slots: Ints  # (n_voters,)
    amounts: Floats  # (n_voters, n_amounts)
    queries: Ints  # (n_queries,): ascending positions among the voters
    barred: Ints  # (n_queries, 2): the range of voters that share the query's row or group
    truth: Floats  # (n_queries, n_outputs)
    average: Floats  # (n_outputs,): the prediction without any voter
    radius: float  # Where weights reach 0, on the way from the nearest to the mean squared distance.
    prior_weight: float  # The prior weight of ``average``; the nearest voter has weight 1.


@kernel(fastmath={"reassoc", "contract", "nsz", "arcp"})
def vote_losses(vote: Vote, starts: Ints, columns: Ints, losses: Floats) -> None:
    """For each subset, the mean squared error of the queries' votes, summed over the outputs.

    A voter's weight falls from 1 at the query's nearest voter to 0 at the radius, as an eighth power.
    """
    queries, truth, barred = vote.queries, vote.truth, vote.barred
    n_voters, n_outputs = vote.table.shape[1], truth.shape[1]
    norms, squares = aligned_empty(n_voters, np.float32), aligned_zeros((n_voters, _TILE), np.float32)
    sums, limits = aligned_zeros((n_outputs + 1, _TILE), np.float32), aligned_zeros((2, _TILE), np.float32)
    for subset in range(len(losses)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        n_pairs = (len(chosen) + 1) // 2
        points = aligned_empty(n_pairs * n_voters, np.float32).reshape((n_pairs, n_voters))
        tile = aligned_zeros((n_pairs + 1, _TILE), np.float32)
        unit = _quantize(vote.table, chosen, points, norms)
        mean_norm, loss = np.float32(0), 0.0
        for voter in range(vote.n_real):
            mean_norm += norms[voter] / vote.n_real

        for low in range(0, len(queries), _TILE):
            count = min(_TILE, len(queries) - low)
            for lane in range(count):
                query = np.uintp(queries[low + lane])
                for pair in range(n_pairs):
                    tile[pair, lane] = points[pair, query]
                tile[n_pairs, lane] = norms[query] * np.float32(1 + 1e-5) + np.float32(_MARGIN)
                limits[0, lane], limits[1, lane] = barred[low + lane, 0] - 0.5, barred[low + lane, 1] - 0.5
            _distances(points, norms, tile, unit, squares)
            _bar(barred[low, 0], barred[low + count - 1, 1], limits, squares)

            left = right = broadcast(np.float32(_FAR))
            for at in range(0, vote.n_real * _TILE, _TILE):
                left, right = minimum(left, load(squares, at)), minimum(right, load(squares, at + WIDTH))
            store(limits, 0, left)
            store(limits, WIDTH, right)
            for lane in range(_TILE):
                mean = tile[n_pairs, lane] + mean_norm
                bandwidth = vote.radius * max(mean - limits[0, lane], 0.05 * mean + _MARGIN)
                limits[0, lane] += bandwidth
                limits[1, lane] = 1 / bandwidth

            _tally(vote.slots, vote.amounts, squares, limits, sums)
            for lane in range(count):
                share = 1 / (sums[n_outputs, lane] + vote.prior_weight)
                for output in range(n_outputs):
                    guess = (sums[output, lane] + vote.prior_weight * vote.average[output]) * share
                    loss += (guess - truth[low + lane, output]) ** 2
        losses[subset] = loss / len(queries)


@step
def _quantize(table: Floats, chosen: Ints, points: Floats, norms: Floats) -> Any:
    """Fill ``points`` with pairs of int16, and ``norms`` with squared lengths. Returns the squared unit."""
    optimize_for_size()
    n_voters, longest = len(norms), np.float32(1e-12)
    for start in range(0, n_voters, WIDTH):
        squares = broadcast(0.0)
        for i in range(len(chosen)):
            squares = add_square(squares, load(table, chosen[i] * n_voters + start))
        store(norms, start, squares)
    for voter in range(n_voters):
        longest = max(longest, norms[voter])
    scale, unit = broadcast(_LONGEST / np.sqrt(longest)), np.float32(longest / _LONGEST**2)
    whole = broadcast(ROUNDING)
    for start in range(0, n_voters, WIDTH):
        squares = broadcast(0.0)
        for i in range(0, len(chosen), 2):
            low, high = add_product(whole, scale, load(table, chosen[i] * n_voters + start)), whole
            if i + 1 < len(chosen):
                high = add_product(whole, scale, load(table, chosen[i + 1] * n_voters + start))
            pairs = pack_pairs(low, high)
            squares = add_pair_products(squares, pairs, pairs)
            store(points, i // 2 * n_voters + start, pairs)
        store(norms, start, multiply(from_integers(squares), broadcast(unit)))
    return unit


@step
def _distances(points: Floats, norms: Floats, tile: Floats, unit: Any, squares: Floats) -> None:
    """Squared distances from each voter to the queries of ``tile``, whose last line holds their norms."""
    optimize_for_size()
    n_pairs, twice = len(points), broadcast(2 * unit)
    own = load(tile, n_pairs * _TILE), load(tile, n_pairs * _TILE + WIDTH)
    for voter in range(0, len(norms), _VOTERS_AT_ONCE):
        v = np.uintp(voter)
        a = b = c = d = broadcast(0.0), broadcast(0.0)
        for pair in range(n_pairs):
            queries = load(tile, pair * _TILE), load(tile, pair * _TILE + WIDTH)
            a = _add_products(a, queries, points[pair, v])
            b = _add_products(b, queries, points[pair, v + np.uintp(1)])
            if HAS_WIDE_REGISTERS:
                c = _add_products(c, queries, points[pair, v + np.uintp(2)])
                d = _add_products(d, queries, points[pair, v + np.uintp(3)])
        _put(squares, voter, own, norms[v], twice, a)
        _put(squares, voter + 1, own, norms[v + np.uintp(1)], twice, b)
        if HAS_WIDE_REGISTERS:
            _put(squares, voter + 2, own, norms[v + np.uintp(2)], twice, c)
            _put(squares, voter + 3, own, norms[v + np.uintp(3)], twice, d)


@step(forceinline=True)
def _add_products(sums: tuple, queries: tuple, pair: Any) -> tuple:
    pairs = broadcast(pair)
    return add_pair_products(sums[0], queries[0], pairs), add_pair_products(sums[1], queries[1], pairs)


@step(forceinline=True)
def _put(squares: Floats, voter: int, own: tuple, norm: Any, twice: Any, products: tuple) -> None:
    left = subtract_product(add(own[0], broadcast(norm)), twice, from_integers(products[0]))
    right = subtract_product(add(own[1], broadcast(norm)), twice, from_integers(products[1]))
    store(squares, voter * _TILE, left)
    store(squares, voter * _TILE + WIDTH, right)


@step
def _bar(first: int, last: int, limits: Floats, squares: Floats) -> None:
    """Move the voters from ``first`` to ``last`` far from each query between whose ``limits`` they lie."""
    optimize_for_size()
    for half in range(0, _TILE, WIDTH):
        low, high = load(limits, half), load(limits, _TILE + half)
        for voter in range(first, last):
            place, at = broadcast(np.float32(voter)), voter * _TILE + half
            inside = multiply(subtract(place, low), subtract(high, place))
            store(squares, at, signed_maximum(load(squares, at), multiply(inside, broadcast(_FAR))))


@step
def _tally(slots: Ints, amounts: Floats, squares: Floats, limits: Floats, sums: Floats) -> None:
    """Sum the weighted votes for each output, and in the last line of ``sums`` the weights."""
    optimize_for_size()
    for at in range(0, sums.size, WIDTH):
        store(sums, at, broadcast(0.0))
    edges, scales = (load(limits, 0), load(limits, WIDTH)), (load(limits, _TILE), load(limits, _TILE + WIDTH))
    lefts = rights = broadcast(0.0)
    for voter in range(len(slots)):
        left = _weight(load(squares, voter * _TILE), edges[0], scales[0])
        right = _weight(load(squares, voter * _TILE + WIDTH), edges[1], scales[1])
        lefts, rights = add(lefts, left), add(rights, right)
        for amount in range(amounts.shape[1]):
            at, factor = (slots[voter] + amount) * _TILE, broadcast(amounts[voter, amount])
            store(sums, at, add_product(load(sums, at), left, factor))
            store(sums, at + WIDTH, add_product(load(sums, at + WIDTH), right, factor))
    store(sums, sums.size - _TILE, lefts)
    store(sums, sums.size - WIDTH, rights)


@step(forceinline=True)
def _weight(square: Any, edge: Any, scale: Any) -> Any:
    weight = multiply(subtract(edge, minimum(edge, square)), scale)
    weight = multiply(weight, weight)
    weight = multiply(weight, weight)
    return multiply(weight, weight)
