"""The two losses of the proxy: a regularised linear model's, and a soft vote's among neighbours."""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import kernel
from evofs.kernels.lanes import WIDTH, add, add_product, load, minimum, multiply, repeat, store, subtract

#: Voters whose distances to a tile of queries are summed in registers together.
VOTERS_AT_ONCE = 4
_FAR = 1e30
_FAST = {"reassoc", "contract", "nsz", "arcp"}


class Linear(NamedTuple):
    """A table for discriminant analysis or, with no ``log_priors``, for ridge regression. All float32."""

    table: Floats  # (n_columns, n_rows): centred; for classes, the rows that are scored
    truth: Floats  # (n_classes, n_rows): 1 for the row's class
    residuals: Floats  # (n_columns, n): their products are the covariances
    covariance: Floats  # (n_columns, n_columns), or empty where that would be too large
    sides: Floats  # (n_outputs, n_columns): class means, or covariances with the targets
    log_priors: Floats  # (n_classes,)
    shrinkage: float  # The share of the covariance that gives way to the mean variance.
    ridges: Floats  # (n_columns + 1,): what is added to each variance, by the subset's size
    softness: float  # The covariance's factor; above 1 it flattens the probabilities.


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
    radius: (
        float  # Where weights reach 0, as a share of the way from the nearest to the mean squared distance.
    )
    doubt: float  # The weight of ``average``, beside 1 for the nearest voter.


@kernel(fastmath=_FAST)
def _solve(system: Floats, sides: Floats) -> None:
    """Overwrite each row of ``sides`` with its solution, by Cholesky on the lower triangle of ``system``."""
    size = len(system)
    for j in range(size):
        for i in range(j + 1):
            total = system[j, i]
            for m in range(i):
                total -= system[j, m] * system[i, m]
            # The diagonal holds inverses.
            system[j, i] = total * system[i, i] if i < j else 1 / np.sqrt(max(total, np.float32(1e-7)))
    for side in range(len(sides)):
        for j in range(size):
            total = sides[side, j]
            for m in range(j):
                total -= system[j, m] * sides[side, m]
            sides[side, j] = total * system[j, j]
        for j in range(size - 1, -1, -1):
            total = sides[side, j] * system[j, j]
            sides[side, j] = total
            for m in range(j):
                sides[side, m] -= total * system[j, m]


@kernel(fastmath=True)
def _brier(logits: Floats, truth: Floats) -> float:
    """The mean Brier score of a softmax in which exp(-x) is (1 - x/32)^32, as that vectorises."""
    n_classes, n_rows = logits.shape
    top, total = np.full(n_rows, -_FAR, np.float32), np.zeros(n_rows, np.float32)
    for c in range(n_classes):
        for row in range(n_rows):
            top[row] = max(top[row], logits[c, row])
    for c in range(n_classes):
        for row in range(n_rows):
            odds = max(np.float32(1) - (top[row] - logits[c, row]) * np.float32(1 / 32), np.float32(0.4))
            for _ in range(5):
                odds *= odds
            logits[c, row] = odds
            total[row] += odds
    for row in range(n_rows):
        total[row] = np.float32(1) / total[row]
    loss = np.float32(0)
    for c in range(n_classes):
        for row in range(n_rows):
            error = logits[c, row] * total[row] - truth[c, row]
            loss += error * error
    return float(loss / n_rows)


@kernel(fastmath=_FAST)
def linear_losses(model: Linear, starts: Ints, columns: Ints, losses: Floats) -> None:
    """The Brier score, or penalised squared error, of each subset ``columns[starts[s]:starts[s + 1]]``."""
    table, sides, residuals, covariance = model.table, model.sides, model.residuals, model.covariance
    n_outputs, n_rows = len(sides), table.shape[1]
    logits = np.empty((n_outputs, n_rows), np.float32)
    for subset in range(len(losses)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        size = len(chosen)
        system, weights = np.empty((size, size), np.float32), np.empty((n_outputs, size), np.float32)
        trace = 0.0
        for i in range(size):
            first = chosen[i]
            for j in range(i + 1):
                second, value = chosen[j], np.float32(0)
                if len(covariance):
                    value = covariance[first, second]
                else:
                    for row in range(residuals.shape[1]):
                        value += residuals[first, row] * residuals[second, row]
                system[i, j] = value * (1 - model.shrinkage) * model.softness
            trace += float(value)
            for output in range(n_outputs):
                weights[output, i] = sides[output, first]
        for i in range(size):
            system[i, i] += (model.shrinkage * trace / size + model.ridges[size]) * model.softness
        _solve(system, weights)

        loss = 1.0
        for output in range(n_outputs):
            explained = np.float32(0)
            for i in range(size):
                explained += weights[output, i] * sides[output, chosen[i]]
            loss -= float(explained)
            for row in range(n_rows):
                logits[output, row] = model.log_priors[output] - np.float32(0.5) * explained
        if n_rows:
            _add_products(weights, table, chosen, logits)
            loss = _brier(logits, model.truth)
        losses[subset] = loss


@kernel
def _add_products(weights: Floats, table: Floats, chosen: Ints, logits: Floats) -> None:
    """``logits += weights @ table[chosen]``, two outputs and two tiles of rows at a time."""
    n_outputs, n_rows = logits.shape
    whole = n_rows - n_rows % (2 * WIDTH)
    for row in range(0, whole, 2 * WIDTH):
        for first in range(0, n_outputs, 2):
            second = min(first + 1, n_outputs - 1)
            top, bottom = first * n_rows + row, second * n_rows + row
            a, b = load(logits, top), load(logits, top + WIDTH)
            c, d = load(logits, bottom), load(logits, bottom + WIDTH)
            for i in range(len(chosen)):
                left, right = (
                    load(table, chosen[i] * n_rows + row),
                    load(table, chosen[i] * n_rows + row + WIDTH),
                )
                upper, lower = repeat(weights[first, i]), repeat(weights[second, i])
                a, b = add_product(a, upper, left), add_product(b, upper, right)
                c, d = add_product(c, lower, left), add_product(d, lower, right)
            store(logits, top, a)
            store(logits, top + WIDTH, b)
            store(logits, bottom, c)
            store(logits, bottom + WIDTH, d)
    for output in range(n_outputs):
        for i in range(len(chosen)):
            for row in range(np.uintp(whole), np.uintp(n_rows)):
                logits[output, row] += weights[output, i] * table[chosen[i], row]


@kernel
def _distances(points: Floats, norms: Floats, tile: Floats, size: int, squares: Floats) -> None:
    """Squared distances from each voter to a tile that holds -2 × its queries, and then their norms."""
    own = load(tile, size * WIDTH)
    for voter in range(0, len(norms), VOTERS_AT_ONCE):
        v = np.uintp(voter)
        a, b = add(own, repeat(norms[v])), add(own, repeat(norms[v + np.uintp(1)]))
        c, d = add(own, repeat(norms[v + np.uintp(2)])), add(own, repeat(norms[v + np.uintp(3)]))
        for i in range(size):
            queries = load(tile, i * WIDTH)
            a = add_product(a, queries, repeat(points[i, v]))
            b = add_product(b, queries, repeat(points[i, v + np.uintp(1)]))
            c = add_product(c, queries, repeat(points[i, v + np.uintp(2)]))
            d = add_product(d, queries, repeat(points[i, v + np.uintp(3)]))
        store(squares, voter * WIDTH, a)
        store(squares, (voter + 1) * WIDTH, b)
        store(squares, (voter + 2) * WIDTH, c)
        store(squares, (voter + 3) * WIDTH, d)


@kernel(fastmath=_FAST)
def vote_losses(vote: Vote, starts: Ints, columns: Ints, losses: Floats) -> None:
    """For each subset, the mean squared error of the queries' votes, summed over the outputs.

    A voter's weight falls from 1 at the query's nearest voter to 0 at the radius, as an eighth power.
    """
    table, queries, truth, slots, amounts = vote.table, vote.queries, vote.truth, vote.slots, vote.amounts
    n_voters, n_outputs = table.shape[1], truth.shape[1]
    norms, squares = np.empty(n_voters, np.float32), np.empty((n_voters, WIDTH), np.float32)
    sums, limits = np.empty((n_outputs + 1, WIDTH), np.float32), np.empty((2, WIDTH), np.float32)
    for subset in range(len(losses)):
        chosen = columns[starts[subset] : starts[subset + 1]]
        size = len(chosen)
        points, tile = np.empty((size, n_voters), np.float32), np.zeros((size + 1, WIDTH), np.float32)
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

            nearest = repeat(np.float32(_FAR))
            for voter in range(vote.n_real):
                nearest = minimum(nearest, load(squares, voter * WIDTH))
            store(limits, 0, nearest)
            for lane in range(WIDTH):
                mean = tile[size, lane] + mean_norm
                reach = vote.radius * max(mean - limits[0, lane], 0.05 * mean + 1e-3)
                limits[0, lane] += reach
                limits[1, lane] = 1 / reach

            sums[:] = 0
            edge, scale, total = load(limits, 0), load(limits, WIDTH), repeat(np.float32(0))
            for voter in range(vote.n_real):
                weight = multiply(subtract(edge, minimum(edge, load(squares, voter * WIDTH))), scale)
                for _ in range(3):
                    weight = multiply(weight, weight)
                total = add(total, weight)
                for amount in range(amounts.shape[1]):
                    place = (slots[voter] + amount) * WIDTH
                    store(sums, place, add_product(load(sums, place), weight, repeat(amounts[voter, amount])))
            store(sums, n_outputs * WIDTH, total)
            for lane in range(count):
                share = 1 / (sums[n_outputs, lane] + vote.doubt)
                for output in range(n_outputs):
                    guess = (sums[output, lane] + vote.doubt * vote.average[output]) * share
                    loss += (guess - truth[low + lane, output]) ** 2
        losses[subset] = loss / len(queries)
