"""Gradient-boosted trees on binned columns.

A tree is complete and numbered as a heap from 1. The odd child of a node is the one with the smaller
hessian sum. Only its histogram is summed, and its sibling's is the parent's less that one. A row's gradient
and hessian are integers in the two halves of an int64, so that one addition serves both, and is exact.

Nothing here uses fast math, under which one rounding could change a split from one compilation to the next.
Several outputs share each tree. It is grown for one of them, and gets leaf values for all.
"""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import WIDTH, add, load, look_up_lanes, store

#: The threshold of a node that is not split. No bin is above it.
NO_SPLIT = 255
_HALF_RANGE, _UNIT = 2.0**30, 2.0**-20
_LOW_HALF = 0xFFFFFFFF
#: Rows take turns among this many copies of a sum, so that an addition need not wait for the one before.
_COPIES = 4


@kernel
def fit_trees(
    bins: Ints,
    targets: Floats,
    weights: Floats,
    logistic: bool,
    n_batches: int,
    rate: float,
    penalty: float,
    scores: Floats,
    splits: Ints,
    leaves: Floats,
    gains: Floats,
) -> None:
    """Grow the trees in turn, each on the next of ``n_batches`` stretches of the training rows.

    Parameters
    ----------
    bins : uint8 (n_columns, n_rows)
        The training rows come first. The others are only predicted.
    targets : float32 (n_outputs, n_train)
        0 or 1 under the ``logistic`` loss, and numbers under the squared one.
    weights : float32 (n_train,)
    scores : float32 (n_outputs, n_rows)
        The starting margins, to which each tree's leaves are added.
    splits : int64 (n_trees, n_leaves, 3)
        Gets each inner node's column, threshold, and whether the odd child is the one not above it.
    leaves : float32 (n_trees, n_outputs, n_leaves)
    gains : (n_columns,)
        Each split's gain is added to its column's.
    """
    n_outputs, n_train = targets.shape
    n_leaves, longest = splits.shape[1], n_train // n_batches + 1
    starts, cells = _cells(bins, n_train)
    histograms = np.empty((n_leaves, starts[-1]), np.int64)
    candidates, totals = np.empty(starts[-1], np.float32), np.empty(2 * n_leaves, np.int64)
    gradients, hessians = np.empty(longest, np.float32), np.empty(longest, np.float32)
    packed, rows = np.empty(longest, np.int64), np.empty(longest, np.int64)
    nodes = np.empty(bins.shape[1], np.uint8)
    sums, last_gains = np.empty((_COPIES, 2 * n_leaves), np.int64), np.empty(n_outputs, np.float32)
    last_gains[:] = 1e30

    for tree in range(len(splits)):
        batch = tree % n_batches
        first, last = batch * n_train // n_batches, (batch + 1) * n_train // n_batches
        output = 0
        for k in range(n_outputs):
            output = k if last_gains[k] > last_gains[output] else output
        work = weights[first:last], logistic, gradients, hessians, packed
        scale, totals[1] = _derivatives(targets[output, first:last], scores[output, first:last], *work)

        nodes[:] = 1
        last_gains[output], level = 0, 1
        while level < n_leaves:
            _sum_level(level, nodes[first:last], cells[first:last], packed, rows, starts, totals, histograms)
            for node in range(level, 2 * level):
                cell, gain = _best_cell(histograms[node], totals[node], penalty * scale, candidates)
                column = _split(node, cell, histograms[node], starts, totals, splits[tree, node])
                gains[column] += gain / scale
                last_gains[output] += gain / scale
                _route(node, splits[tree, node], bins, nodes)
            level *= 2

        _leaf_values(totals, scale, rate, penalty, leaves[tree, output])
        for k in range(n_outputs):
            if k != output:
                scale, _ = _derivatives(targets[k, first:last], scores[k, first:last], *work)
                _sum_leaves(nodes[first:last], packed, sums)
                _leaf_values(sums[0], scale, rate, penalty, leaves[tree, k])
            _add_leaves(nodes, leaves[tree, k], scores[k])


@kernel
def apply_trees(bins: Ints, splits: Ints, leaves: Floats, scores: Floats) -> None:
    """Add the leaves that the rows of ``bins`` reach to ``scores``. The arrays are as in ``fit_trees``."""
    nodes = np.empty(bins.shape[1], np.uint8)
    for tree in range(len(splits)):
        nodes[:] = 1
        for node in range(1, splits.shape[1]):
            _route(node, splits[tree, node], bins, nodes)
        for k in range(len(scores)):
            _add_leaves(nodes, leaves[tree, k], scores[k])


@step
def _cells(bins: Ints, n_train: int) -> tuple[Ints, Ints]:
    """Where each column's bins start in a histogram, and the places that each training row adds to."""
    starts, cells = np.empty(len(bins) + 1, np.int64), np.empty((n_train, len(bins)), np.uint32)
    starts[0] = 0
    for column in range(len(bins)):
        start, highest = starts[column], 0
        for row in range(n_train):
            cells[row, column] = start + bins[column, row]
            highest = bins[column, row] if bins[column, row] > highest else highest
        starts[column + 1] = start + highest + 1
    return starts, cells


@step
def _derivatives(
    truth: Floats,
    margins: Floats,
    weights: Floats,
    logistic: bool,
    first: Floats,
    second: Floats,
    packed: Ints,
) -> tuple[float, int]:
    """Fill ``packed``. Returns the factor that made integers of the derivatives, and their sum."""
    _differentiate(truth, margins, weights, logistic, first, second)
    # In units of _UNIT, rounded up: a sum of integers is exact in any order, so it vectorises.
    size = len(truth)
    for i in range(len(truth)):
        size += int((abs(first[i]) + second[i]) * np.float32(1 / _UNIT))
    scale, total = np.float32(_HALF_RANGE / (size * _UNIT)), 0  # No sum can overflow its half.
    for i in range(len(truth)):
        packed[i] = (np.int64(np.int32(first[i] * scale)) << 32) + np.int32(second[i] * scale)
        total += packed[i]
    return float(scale), total


@step
def _differentiate(
    truth: Floats, margins: Floats, weights: Floats, logistic: bool, first: Floats, second: Floats
) -> None:
    one, limit = np.float32(1), np.float32(0.4)
    if not logistic:
        for i in range(len(truth)):
            first[i], second[i] = weights[i] * (margins[i] - truth[i]), weights[i]
        return
    for i in range(len(truth)):
        # exp(x) = exp(x / 32) ** 32, by a series that the compiler can vectorise.
        x = margins[i] * np.float32(-1 / 32)
        x = limit if x > limit else -limit if x < -limit else x
        power = one + x * (one + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * np.float32(1 / 24))))
        for _ in range(5):
            power *= power
        p = one / (one + power)
        first[i], second[i] = weights[i] * (p - truth[i]), weights[i] * p * (one - p)


@step
def _sum_level(
    level: int,
    nodes: Ints,
    cells: Ints,
    packed: Ints,
    rows: Ints,
    starts: Ints,
    totals: Ints,
    histograms: Ints,
) -> None:
    """The histograms of one level's nodes, cumulative within each column."""
    count, width = 0, histograms.shape[1]
    for i in range(len(nodes)):
        rows[np.uint64(count)] = i
        count += nodes[i] & 1
    for node in range(level | 1, 2 * level, 2):
        for cell in range(width):
            histograms[node, cell] = 0
    n_columns = cells.shape[1]
    for i in range(count):
        row = np.uint64(rows[i])
        own, value = nodes[row], packed[row]
        for column in range(n_columns):
            histograms[own, cells[row, column]] += value
    for node in range(level | 1, 2 * level, 2):
        for column in range(n_columns):
            running = 0
            for cell in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                running += histograms[node, cell]
                histograms[node, cell] = running
        if node > 1:
            for cell in range(width):
                histograms[node - 1, cell] = histograms[node // 2, cell] - histograms[node, cell]


@step
def _best_cell(histogram: Ints, total: int, penalty: float, candidates: Floats) -> tuple[int, float]:
    """The last cell on the low side of the best split, and its gain; -1 if no split gains."""
    ridge = np.float32(penalty)
    all_first, all_second = np.float32(total >> 32), np.float32(total & _LOW_HALF)
    unsplit = all_first * all_first / (all_second + ridge)
    for cell in range(len(histogram)):
        first, second = np.float32(np.int32(histogram[cell] >> 32)), np.float32(np.int32(histogram[cell]))
        low, high, other = second + ridge, all_second - second + ridge, all_first - first
        candidates[cell] = (first * first * high + other * other * low) / (low * high)
    # Positive floats are ordered as their bits are, and a maximum of integers vectorises.
    bits, best = candidates.view(np.int32), np.int64(0)
    for cell in range(len(bits)):
        key = (np.int64(bits[cell]) << 32) - cell
        best = key if key > best else best
    cell = int(-best & _LOW_HALF)
    gain = candidates[cell] - unsplit
    return (cell, float(gain)) if gain > 1e-5 * unsplit else (-1, 0.0)


@step
def _split(node: int, cell: int, histogram: Ints, starts: Ints, totals: Ints, split: Ints) -> int:
    """Record the split after ``cell`` and the children's totals, and return its column."""
    column = 0
    while starts[column + 1] <= cell:
        column += 1
    low = totals[node] if cell < 0 else histogram[cell]
    high = totals[node] - low
    low_is_odd = (low & _LOW_HALF) < (high & _LOW_HALF)
    split[0], split[1], split[2] = column, NO_SPLIT if cell < 0 else cell - starts[column], low_is_odd
    totals[2 * node], totals[2 * node + 1] = (high, low) if low_is_odd else (low, high)
    return column


@step
def _route(node: int, split: Ints, bins: Ints, nodes: Ints) -> None:
    """Move the rows of ``node`` to its children."""
    column, threshold, own = bins[split[0]], np.uint8(split[1]), np.uint8(node)
    low = np.uint8(2 * node + split[2])
    for row in range(len(nodes)):
        child = np.uint8(low ^ (column[row] > threshold))  # In bytes, so that a vector holds many rows.
        nodes[row] = child if nodes[row] == own else nodes[row]


@step
def _sum_leaves(nodes: Ints, packed: Ints, sums: Ints) -> None:
    """Each node's sum over its rows, in ``sums[0]``."""
    sums[:] = 0
    whole = len(nodes) - len(nodes) % _COPIES
    for start in range(0, whole, _COPIES):
        for copy in range(_COPIES):
            at = np.uint64(start + copy)
            sums[copy, nodes[at]] += packed[at]
    for row in range(whole, len(nodes)):
        sums[0, nodes[row]] += packed[row]
    for copy in range(1, _COPIES):
        for node in range(sums.shape[1]):
            sums[0, node] += sums[copy, node]


@step
def _leaf_values(totals: Ints, scale: float, rate: float, penalty: float, values: Floats) -> None:
    """A Newton step for each leaf, from every node's packed sum."""
    for leaf in range(len(values)):
        total = totals[len(values) + leaf]
        values[leaf] = -rate * (total >> 32) / ((total & _LOW_HALF) + penalty * scale)


@step
def _add_leaves(nodes: Ints, values: Floats, scores: Floats) -> None:
    whole = len(nodes) - len(nodes) % WIDTH if len(values) == WIDTH else 0
    for row in range(0, whole, WIDTH):
        store(scores, row, add(load(scores, row), look_up_lanes(nodes, row, load(values, 0))))
    for row in range(whole, len(nodes)):
        scores[row] += values[nodes[row] - len(values)]
