"""The proxy's second loss: that of a distance-weighted vote among neighbours."""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_empty, aligned_zeros
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import (
    WIDTH,
    add,
    add_product,
    broadcast,
    load,
    minimum,
    multiply,
    store,
    subtract,
)

#: Voters whose distances to a tile of queries are summed in registers together.
VOTERS_AT_ONCE = 4
_FAR = 1e30


class Vote(NamedTuple):
    """Voters, some also queries. Voter ``v`` adds ``amounts[v]`` to outputs from ``slots[v]`` on."""

    table: Floats  # (n_columns, n_voters), a multiple of VOTERS_AT_ONCE
    n_real: int  # Voters beyond this are padding.
    slots: Ints  # (n_voters,)
    amounts: Floats  # (n_voters, n_amounts)
    queries: Ints  # (n_queries,): positions among the voters
    barred: Ints  # (n_queries, 2): the range of voters that share the query's row or group
    truth: Floats  # (n_queries, n_outputs)
    average: Floats  # (n_outputs,): the prediction without any voter
    radius: float  # Where weights reach 0, on the way from the nearest to the mean squared distance.
    prior_weight: float  # The prior weight of ``average``; the nearest voter has weight 1.


@step
def _distances(points: Floats, norms: Floats, tile: Floats, size: int, squares: Floats) -> None:
    """Squared distances from each voter to a tile that holds -2 × its queries, and then their norms."""
    own = load(tile, size * WIDTH)
    for voter in range(0, len(norms), VOTERS_AT_ONCE):
        v = np.uintp(voter)
        a, b = add(own, broadcast(norms[v])), add(own, broadcast(norms[v + np.uintp(1)]))
        c, d = add(own, broadcast(norms[v + np.uintp(2)])), add(own, broadcast(norms[v + np.uintp(3)]))
        for i in range(size):
            queries = load(tile, i * WIDTH)
            a = add_product(a, queries, broadcast(points[i, v]))
            b = add_product(b, queries, broadcast(points[i, v + np.uintp(1)]))
            c = add_product(c, queries, broadcast(points[i, v + np.uintp(2)]))
            d = add_product(d, queries, broadcast(points[i, v + np.uintp(3)]))
        store(squares, voter * WIDTH, a)
        store(squares, (voter + 1) * WIDTH, b)
        store(squares, (voter + 2) * WIDTH, c)
        store(squares, (voter + 3) * WIDTH, d)


@kernel(fastmath={"reassoc", "contract", "nsz", "arcp"})
def vote_losses(vote: Vote, starts: Ints, columns: Ints, losses: Floats) -> None:
    """For each subset, the mean squared error of the queries' votes, summed over the outputs.

    A voter's weight falls from 1 at the query's nearest voter to 0 at the radius, as an eighth power.
    """
    table, queries, truth, slots, amounts = vote.table, vote.queries, vote.truth, vote.slots, vote.amounts
    n_voters, n_outputs = table.shape[1], truth.shape[1]
    norms, squares = aligned_empty(n_voters, np.float32), aligned_zeros((n_voters, WIDTH), np.float32)
    sums, limits = aligned_zeros((n_outputs + 1, WIDTH), np.float32), aligned_zeros((2, WIDTH), np.float32)
    for subset in range(len(losses)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        size = len(chosen)
        points = aligned_empty(size * n_voters, np.float32).reshape((size, n_voters))
        tile = aligned_zeros((size + 1, WIDTH), np.float32)
        norms[:] = 0
        for i in range(size):
            column = chosen[i]
            for voter in range(n_voters):
                points[i, voter] = table[column, voter]
                norms[voter] += table[column, voter] * table[column, voter]
        mean_norm, loss = np.float32(0), 0.0
        for voter in range(vote.n_real):
            mean_norm += norms[voter] / vote.n_real

        for low in range(0, len(queries), WIDTH):
            count = min(WIDTH, len(queries) - low)
            for lane in range(count):
                query = queries[low + lane]
                for i in range(size):
                    tile[i, lane] = -2 * points[i, query]
                # The margin keeps rounding from making a distance negative.
                tile[size, lane] = norms[query] * np.float32(1 + 1e-5) + np.float32(1e-3)
            _distances(points, norms, tile, size, squares)
            for lane in range(count):
                for voter in range(
                    np.uintp(vote.barred[low + lane, 0]), np.uintp(vote.barred[low + lane, 1])
                ):
                    squares[voter, lane] = _FAR

            nearest = broadcast(np.float32(_FAR))
            for voter in range(vote.n_real):
                nearest = minimum(nearest, load(squares, voter * WIDTH))
            store(limits, 0, nearest)
            for lane in range(WIDTH):
                mean = tile[size, lane] + mean_norm
                bandwidth = vote.radius * max(mean - limits[0, lane], 0.05 * mean + 1e-3)
                limits[0, lane] += bandwidth
                limits[1, lane] = 1 / bandwidth

            sums[:] = 0
            edge, scale, total = load(limits, 0), load(limits, WIDTH), broadcast(np.float32(0))
            for voter in range(vote.n_real):
                weight = multiply(subtract(edge, minimum(edge, load(squares, voter * WIDTH))), scale)
                for _ in range(3):
                    weight = multiply(weight, weight)
                total = add(total, weight)
                for amount in range(amounts.shape[1]):
                    place = (slots[voter] + amount) * WIDTH
                    store(
                        sums, place, add_product(load(sums, place), weight, broadcast(amounts[voter, amount]))
                    )
            store(sums, n_outputs * WIDTH, total)
            for lane in range(count):
                share = 1 / (sums[n_outputs, lane] + vote.prior_weight)
                for output in range(n_outputs):
                    guess = (sums[output, lane] + vote.prior_weight * vote.average[output]) * share
                    loss += (guess - truth[low + lane, output]) ** 2
        losses[subset] = loss / len(queries)
