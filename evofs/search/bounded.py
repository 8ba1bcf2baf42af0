"""The masks whose size lies in a range and whose cost is within a budget, without a visit to any other."""

from collections.abc import Iterator

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.front.costs import rounded


def bounded_subsets(
    weights: Ints, min_size: int, max_size: int, costs: Floats, max_cost: float
) -> Iterator[tuple[int, ...]]:
    """The set bits of every such mask, lazily, depth first and the cheapest bits first."""
    order = np.argsort(costs / weights, kind="stable")
    weights, costs = weights[order], costs[order]
    completion = _completion_costs(weights, min_size, max_size, costs)

    def extensions(
        bits: tuple[int, ...], size: int, cost: float
    ) -> Iterator[tuple[tuple[int, ...], int, float]]:
        later = np.arange(bits[-1] + 1 if bits else 0, len(weights))
        sizes, totals = size + weights[later], cost + costs[later]
        least = totals + completion[later + 1, np.minimum(sizes, min_size)]
        viable = (sizes <= max_size) & np.isfinite(least) & (rounded(least) <= max_cost)
        for at in np.flatnonzero(viable):
            yield (*bits, int(later[at])), int(sizes[at]), float(totals[at])

    if min_size == 0:
        yield ()
    stack = [extensions((), 0, 0.0)]
    while stack:
        if (found := next(stack[-1], None)) is None:
            stack.pop()
            continue
        if found[1] >= min_size:
            yield tuple(order[list(found[0])].tolist())
        stack.append(extensions(*found))


def _completion_costs(weights: Ints, min_size: int, max_size: int, costs: Floats) -> Floats:
    """At [bit, size], the least that bits from there on cost to bring that size into the range."""
    sizes = np.arange(min_size + 1)
    table = np.tile(np.where(sizes < min_size, np.inf, 0), (len(weights) + 1, 1))
    for bit in range(len(weights) - 1, -1, -1):
        grown = sizes + weights[bit]
        taken = np.where(grown <= max_size, costs[bit] + table[bit + 1, np.minimum(grown, min_size)], np.inf)
        table[bit] = np.minimum(table[bit + 1], taken)
    return table
