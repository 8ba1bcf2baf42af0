"""The best bins of one of MIC's grids, by dynamic programming.

``counts`` is what :func:`~evofs.kernels.mic_grids.count_points` gives, and ``g[m]`` is m ln m in fixed point.
"""

from typing import Any

import numpy as np

from evofs.arrays import Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.jit import step
from evofs.kernels.simd import INTS, broadcast_int, load, look_up, min_plus, store

#: How many numbers of bins are optimised at once: three vectors of them.
LAYERS = 3 * INTS


@step(forceinline=True)
def _relax(out: Ints, block: int, table: Ints, costs: Ints, count: int) -> None:
    """``out[block] = (table[block, :count] + costs[:count, None]).min(axis=0)``, in int32."""
    a = b = c = broadcast_int(2**31 - 1)
    for node in range(count):
        at, cost = (block * table.shape[1] + node) * LAYERS, broadcast_int(costs[node])
        a = min_plus(a, load(table, at), cost)
        b = min_plus(b, load(table, at + INTS), cost)
        c = min_plus(c, load(table, at + 2 * INTS), cost)
    store(out, block * LAYERS, a)
    store(out, block * LAYERS + INTS, b)
    store(out, block * LAYERS + 2 * INTS, c)


@step(forceinline=True)
def _cost(counts: Ints, g: Ints, start: int, stop: int) -> Any:
    """The cost of one bin between two edges."""
    left, right = np.uint64(start), np.uint64(stop)
    cost = np.int64(g[counts[right, 0] - counts[left, 0]])
    for row in range(1, counts.shape[1]):
        cost -= look_up(g, 0, counts[right, row] - counts[left, row])
    return cost


@step
def two_bins(counts: Ints, g: Ints) -> int:
    """The most cost that a single cut saves."""
    last = len(counts) - 1
    least = whole = _cost(counts, g, 0, last)
    for cut in range(1, last):
        least = min(least, _cost(counts, g, 0, cut) + _cost(counts, g, cut, last))
    return whole - least


@step
def many_bins(counts: Ints, g: Ints, bins: int, stride: int) -> float:
    """The most that 3 to ``bins`` bins save, each saving over the logarithm of its grid's shorter side.

    A ``stride`` above 1 gives an upper bound, in 1 / stride² of the time: edges are taken in stretches,
    and a cut anywhere in a stretch brings all the stretch's cuts for free. More cuts never cost more.
    """
    last, rows = len(counts) - 1, counts.shape[1] - 1
    n_stretches = (last - 2) // stride + 2
    n_blocks = (bins - 2) // LAYERS + 1
    # Minus the counts where each stretch ends, with a row of zeros to make the number of rows even.
    ends = np.zeros((rows + 2, n_stretches + 1), np.int32)
    # At [block, stretch, layer], the least cost so far with at most block * LAYERS + layer + 1 bins.
    table = aligned_zeros((n_blocks, n_stretches + 1, LAYERS), np.int32)
    costs, least = np.empty(n_stretches, np.int32), np.empty((n_blocks, LAYERS), np.int32)
    for stretch in range(1, n_stretches + 1):
        first = last if stretch == n_stretches else 1 + (stretch - 1) * stride
        end = max(min(first + stride, last) - 1, first)
        inside = 0
        for edge in range(first, end):
            inside += _cost(counts, g, edge, edge + 1)

        total, one, two = counts[first, 0], counts[first, 1], counts[first, 2]
        for s in range(stretch):
            cost = inside + look_up(g, total, ends[0, s])
            costs[s] = cost - look_up(g, one, ends[1, s]) - look_up(g, two, ends[2, s])
        for row in range(3, rows + 1, 2):
            one, two = counts[first, row], counts[first, row + 1] if row < rows else np.uint32(0)
            for s in range(stretch):
                costs[s] -= look_up(g, one, ends[row, s]) + look_up(g, two, ends[row + 1, s])

        carried = costs[0]
        for block in range(n_blocks):
            _relax(least, block, table, costs, stretch)
            table[block, stretch, 0], carried = carried, least[block, LAYERS - 1]
            for layer in range(1, LAYERS):
                table[block, stretch, layer] = least[block, layer - 1]
        for row in range(rows + 1):
            ends[row, stretch] = -np.int64(counts[end, row])

    whole, best = _cost(counts, g, 0, last), 0.0
    for size in range(3, bins + 1):
        saving = whole - least[(size - 2) // LAYERS, (size - 2) % LAYERS]
        best = max(best, saving / np.log(min(size, rows)))
    return best
