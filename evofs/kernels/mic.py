"""The maximal information coefficient (Reshef et al. 2011 and 2016) of ranked columns.

A grid has *rows* of equal count on one axis, and *bins* whose edges are optimised on the other. With
g(m) = m ln m, a bin costs g(its points) - Σ g(its points in each row), and a grid's mutual information
is the cost of one bin for all points, less that of its own bins, over n. Costs are 32-bit fixed-point
numbers, which add exactly and fill a vector register twice as densely as doubles.

Only the best grid matters, so a cheap bound rules most grids out before they are optimised.
"""

from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.jit import kernel, step
from evofs.kernels.mic_bins import many_bins, two_bins
from evofs.kernels.mic_grids import axis_of, count_points, split_evenly, view_across
from evofs.kernels.simd import optimize_for_size

#: Values closer than this may differ by fixed-point rounding alone.
RESOLUTION = 1e-7
#: The largest cost in fixed point, just below 2**31.
_LARGEST_COST = 2.1e9


@kernel
def score_pairs(
    order: Ints,
    levels: Ints,
    classes: Bools,
    pairs: Ints,
    thresholds: Floats,
    alpha: float,
    c: float,
    mice: bool,
) -> Floats:
    """The MIC of each of ``pairs`` (n_pairs, 2) of columns.

    Parameters
    ----------
    order, levels : int32 (n_columns, n_points)
        Each column's points in ascending order, and each point's rank among the distinct values,
        which is -1 if it is missing.
    classes : (n_columns,)
        Whether a column's values have no order.
    thresholds : (n_pairs,)
        0 asks for the MIC. Any other value asks only for a lower bound, which reaches it if the MIC does.
    """
    optimize_for_size()
    m_log_m = np.empty(order.shape[1] + 1)
    for m in range(len(m_log_m)):
        m_log_m[m] = m * np.log(max(m, 1))
    scores = np.empty(len(pairs))
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        if classes[a]:
            a, b = b, a
        x, y = axis_of(order[a], levels[a], levels[b]), axis_of(order[b], levels[b], levels[a])
        if len(x[1]) <= 2 or len(y[1]) <= 2:
            score = 0.0
        elif classes[a]:
            score = _between_classes(x, y, m_log_m)
        else:
            score = _search(x, y, classes[b], m_log_m, thresholds[i], alpha, c, mice)
        scores[i] = 1.0 if score > 1 - RESOLUTION else score
    return scores


@step
def _between_classes(x: tuple, y: tuple, m_log_m: Floats) -> float:
    """Neither axis can be optimised, so the one grid is the contingency table."""
    points, edges = x[0], x[1]
    n = len(points)
    information = m_log_m[n]
    cells = np.zeros(len(y[1]) - 1, np.uint32)
    for row in range(len(cells)):
        information -= m_log_m[y[1][row + 1] - y[1][row]]
    for run in range(len(edges) - 1):
        information -= m_log_m[edges[run + 1] - edges[run]]
        for i in range(edges[run], edges[run + 1]):
            cells[y[2][points[i]]] += 1
        for i in range(edges[run], edges[run + 1]):
            information += m_log_m[cells[y[2][points[i]]]]
            cells[y[2][points[i]]] = 0
    return max(information, 0.0) / (n * np.log(min(len(edges) - 1, len(cells))))


@step
def _search(
    x: tuple, y: tuple, classes: bool, m_log_m: Floats, threshold: float, alpha: float, c: float, mice: bool
) -> float:
    """The best score over all numbers of rows in both orientations, or with ``y``'s classes as the rows."""
    n = len(x[0])
    cells = max(n**alpha, 4.0) if alpha <= 1 else max(min(alpha, n), 4.0)
    scale = _LARGEST_COST / m_log_m[n]
    g = np.empty(n + 1, np.int32)
    for m in range(n + 1):
        g[m] = np.int32(m_log_m[m] * scale + 0.5)
    views = view_across(x, y), view_across(y, x)
    scratch = np.empty((7, n + 1), np.uint32)
    row_of, firsts = scratch[5], scratch[6]

    best = 0.0
    for grid in range(1 if classes else 2 * (np.int64(cells / 2) - 1)):
        side = grid % 2
        rows = len(y[1]) - 1 if classes else 2 + grid // 2
        bins: Any = max(np.int64(cells / rows), 2)
        if mice:
            # A square grid counts only where x is the axis of equal rows.
            bins = min(bins, rows)
        most_clumps = max(np.int64(min(c * bins, n)), 1)
        if mice and side == 0 and not classes:
            bins = min(bins, rows - 1)
        if bins < 2:
            continue
        across = x if side else y
        if classes:
            for row in range(rows + 1):
                firsts[row] = row
        else:
            rows = split_evenly(across[1], across[3], rows, firsts)
        for row in range(rows):
            for run in range(firsts[row], firsts[row + 1]):
                row_of[run] = row
        counts = count_points(views[side][0], views[side][1], row_of, rows, most_clumps, scratch)
        if rows < 2 or len(counts) <= 2:
            continue
        best = max(best, two_bins(counts, g) / (scale * n * np.log(2.0)))
        # Coarse bounds would be wasted on the grids that usually win: the flattest, or MICe's squarest.
        stride = 4
        if threshold == 0 and (rows == 2 or (mice and best < 0.2)):
            stride = 1
        elif threshold == 0 and rows == 3:
            stride = 2
        while stride and bins > 2 and not 0 < threshold <= best:
            bound = many_bins(counts, g, min(bins, len(counts) - 1), stride) / (scale * n)
            if stride == 1:
                best = max(best, bound)
            stride = stride // 2 if bound > max(best, threshold - RESOLUTION) else 0
        if 0 < threshold <= best or best > 1 - RESOLUTION:
            break
    return best
