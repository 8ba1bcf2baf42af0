"""The maximal information coefficient (Reshef et al. 2011 and 2016) of ranked columns.

A grid has *rows* of equal count on one axis, and *bins* whose edges are optimised on the other. With
g(m) = m ln m, a bin costs g(its points) - Σ g(its points in each row), and a grid's mutual information
is the cost of one bin for all points, less that of its own bins, over n. Costs are 32-bit fixed-point
numbers, which add exactly and fill a vector register twice as densely as doubles.

Only the best grid matters, so a cheap bound rules most grids out before they are optimised.
Indices are unsigned where they are looked up often, which spares numba's test for negative ones.
"""

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.jit import kernel
from evofs.kernels.minplus import LAYERS, relax

#: Values closer than this may differ by fixed-point rounding alone.
RESOLUTION = 1e-7


@kernel
def score_pairs(
    order: Ints, levels: Ints, classes: Bools, pairs: Ints, bars: Floats, alpha: float, c: float, mice: bool
) -> Floats:
    """The MIC of each of ``pairs`` (n_pairs, 2) of columns.

    Parameters
    ----------
    order, levels : int32 (n_columns, n_points)
        Each column's points in ascending order, and each point's rank among the distinct values,
        which is -1 if it is missing.
    classes : (n_columns,)
        Whether a column's values have no order.
    bars : (n_pairs,)
        0 asks for the MIC. Any other bar asks for less: a lower bound that reaches it if the MIC does.
    """
    m_log_m = np.empty(order.shape[1] + 1)
    for m in range(len(m_log_m)):
        m_log_m[m] = m * np.log(max(m, 1))
    scores = np.empty(len(pairs))
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        if classes[a]:
            a, b = b, a
        x, y = _ties(order[a], levels[a], levels[b]), _ties(order[b], levels[b], levels[a])
        if len(x[1]) <= 2 or len(y[1]) <= 2:
            score = 0.0
        elif classes[a]:
            score = _between_classes(x, y, m_log_m)
        else:
            score = _search(x, y, classes[b], m_log_m, bars[i], alpha, c, mice)
        scores[i] = 1.0 if score > 1 - RESOLUTION else score
    return scores


@kernel
def _ties(order: Ints, levels: Ints, other_levels: Ints) -> tuple:
    """One axis of the complete points: them in order, the edges of their tied runs, and each one's run."""
    points, runs = np.empty(len(order), np.uint32), np.empty(len(order), np.uint32)
    edges = np.empty(len(order) + 1, np.uint32)
    n = n_runs = 0
    previous = -1
    for point in order:
        if levels[point] >= 0 and other_levels[point] >= 0:
            edges[n_runs] = n
            n_runs += levels[point] != previous
            previous = levels[point]
            points[n], runs[point] = point, n_runs - 1
            n += 1
    edges[n_runs] = n
    return points[:n], edges[: n_runs + 1], runs


@kernel
def _view(along: tuple, across: tuple) -> Ints:
    """Four lines: each point's run along and across, then each run's lowest and highest run across."""
    points, _, runs = along
    view = np.empty((4, len(points)), np.uint32)
    for i in range(len(points)):
        run, other = runs[points[i]], across[2][points[i]]
        opens = i == 0 or run != view[0, i - 1]
        view[0, i], view[1, i] = run, other
        view[2, run] = other if opens else min(other, view[2, run])
        view[3, run] = other if opens else max(other, view[3, run])
    return view


@kernel
def _between_classes(x: tuple, y: tuple, m_log_m: Floats) -> float:
    """Neither axis can be optimised, so the one grid is the contingency table."""
    points, edges, _ = x
    n = len(points)
    information = m_log_m[n]
    cells = np.empty(len(y[1]) - 1, np.uint32)
    for row in range(len(cells)):
        information -= m_log_m[y[1][row + 1] - y[1][row]]
        cells[row] = 0
    for run in range(len(edges) - 1):
        information -= m_log_m[edges[run + 1] - edges[run]]
        for i in range(edges[run], edges[run + 1]):
            cells[y[2][points[i]]] += 1
        for i in range(edges[run], edges[run + 1]):
            information += m_log_m[cells[y[2][points[i]]]]
            cells[y[2][points[i]]] = 0
    return max(information, 0.0) / (n * np.log(min(len(edges) - 1, len(cells))))


@kernel
def _search(
    x: tuple, y: tuple, classes: bool, m_log_m: Floats, bar: float, alpha: float, c: float, mice: bool
) -> float:
    """The best score over all numbers of rows in both orientations, or with ``y``'s classes as the rows."""
    n = len(x[0])
    cells = max(n**alpha, 4.0) if alpha <= 1 else max(min(alpha, n), 4.0)
    scale = 2.1e9 / m_log_m[n]
    g = np.empty(n + 1, np.int32)
    for m in range(n + 1):
        g[m] = np.int32(m_log_m[m] * scale + 0.5)
    views, edges = (_view(x, y), _view(y, x)), (x[1], y[1])
    row_of, scratch = np.empty(n, np.uint32), np.empty((3, n + 1), np.uint32)
    if classes:
        for run in range(len(y[1]) - 1):
            row_of[run] = run

    best = 0.0
    for grid in range(1 if classes else 2 * (int(cells / 2) - 1)):
        side = grid % 2
        rows = len(y[1]) - 1 if classes else 2 + grid // 2
        bins = max(int(cells / rows), 2)
        if mice:
            # A square grid counts only where x is the axis of equal rows.
            bins = min(bins, rows)
        most_clumps = max(int(min(c * bins, n)), 1)
        if mice and side == 0 and not classes:
            bins = min(bins, rows - 1)
        across = edges[1 - side]
        if bins < 2:
            continue
        if not classes:
            rows = _split(across, len(across) - 1, rows, row_of)
        counts = _count(views[side], edges[side], row_of, rows, most_clumps, scratch)
        if rows < 2 or len(counts) <= 2:
            continue
        best = max(best, _two_bins(counts, g) / (scale * n * np.log(2.0)))
        stride = 1 if rows == 2 and bar == 0 else 2 if rows <= 3 and bar == 0 else 4
        while stride and bins > 2 and not 0 < bar <= best:
            bound = _many_bins(counts, g, min(bins, len(counts) - 1), stride) / (scale * n)
            if stride == 1:
                best = max(best, bound)
            stride = stride // 2 if bound > max(best, bar - RESOLUTION) else 0
        if 0 < bar <= best or best > 1 - RESOLUTION:
            break
    return best


@kernel
def _split(edges: Ints, n_runs: int, parts: int, part_of: Ints) -> int:
    """Share whole runs out among at most ``parts`` parts of about equal count. Return how many there are."""
    n = np.int64(edges[n_runs])
    part = opened = 0
    part_of[0] = 0
    for run in range(1, n_runs):
        start = np.int64(edges[run])
        # The run opens a part if its middle lies at or past the open part's fair share.
        if (start + np.int64(edges[run + 1]) - 2 * opened) * (parts - part) >= 2 * (n - opened):
            part += 1
            opened = start
        part_of[run] = part
    return part + 1


@kernel
def _count(view: Ints, edges: Ints, row_of: Ints, rows: int, most_clumps: int, scratch: Ints) -> Ints:
    """Points up to each edge where a bin may end, (n_clumps + 1, 1 + rows): all of them, then by row.

    No best grid cuts a clump, which is a stretch of points in one row, or a tied run that spans rows.
    """
    clump_of, clump_edges, merged = scratch[0], scratch[1], scratch[2]
    n_clumps, previous = 0, -1
    for run in range(len(edges) - 1):
        low, high = np.int64(row_of[view[2, run]]), np.int64(row_of[view[3, run]])
        clump_edges[np.uint64(n_clumps)] = edges[run]
        n_clumps += (low != previous) | (low != high)
        previous = low if low == high else -1
        clump_of[run] = n_clumps - 1
    clump_edges[n_clumps] = edges[-1]
    if n_clumps > most_clumps:
        n_clumps = _split(clump_edges, n_clumps, most_clumps, merged)
    else:
        for clump in range(n_clumps):
            merged[clump] = clump

    counts = np.zeros((n_clumps + 1, 1 + rows), np.uint32)
    cells = counts[1:, 1:]
    for i in range(view.shape[1]):
        cells[merged[clump_of[view[0, i]]], row_of[view[1, i]]] += 1
    for clump in range(n_clumps):
        total = 0
        for row in range(rows):
            counts[clump + 1, row + 1] += counts[clump, row + 1]
            total += counts[clump + 1, row + 1]
        counts[clump + 1, 0] = total
    return counts


@kernel(inline="always")
def _cost(counts: Ints, g: Ints, start: int, stop: int) -> int:
    """The cost of one bin between two edges."""
    left, right = np.uint64(start), np.uint64(stop)
    cost = np.int64(g[counts[right, 0] - counts[left, 0]])
    for row in range(1, counts.shape[1]):
        cost -= g[counts[right, row] - counts[left, row]]
    return cost


@kernel
def _two_bins(counts: Ints, g: Ints) -> int:
    """The most cost that a single cut saves."""
    last = len(counts) - 1
    least = whole = _cost(counts, g, 0, last)
    for cut in range(1, last):
        least = min(least, _cost(counts, g, 0, cut) + _cost(counts, g, cut, last))
    return whole - least


@kernel
def _many_bins(counts: Ints, g: Ints, bins: int, stride: int) -> float:
    """The most that 3 to ``bins`` bins save, each saving over the logarithm of its grid's shorter side.

    A ``stride`` above 1 gives an upper bound, in 1 / stride² of the time: edges are taken in stretches,
    and a cut anywhere in a stretch brings all the stretch's cuts for free. More cuts never cost more.
    """
    last, rows = len(counts) - 1, counts.shape[1] - 1
    n_stretches = (last - 2) // stride + 2
    n_blocks = (bins - 2) // LAYERS + 1
    # The counts where each stretch ends, with a line of zeros to make the number of rows even.
    ends = np.zeros((rows + 2, n_stretches + 1), np.uint32)
    # At [block, stretch, layer], the least cost so far with at most block * LAYERS + layer + 1 bins.
    table = np.zeros((n_blocks, n_stretches + 1, LAYERS), np.int32)
    costs, least = np.empty(n_stretches, np.int32), np.empty((n_blocks, LAYERS), np.int32)
    for stretch in range(1, n_stretches + 1):
        first = last if stretch == n_stretches else 1 + (stretch - 1) * stride
        end = max(min(first + stride, last) - 1, first)
        inside = 0
        for edge in range(first, end):
            inside += _cost(counts, g, edge, edge + 1)

        total, one, two = counts[first, 0], counts[first, 1], counts[first, 2]
        for s in range(stretch):
            costs[s] = inside + g[total - ends[0, s]] - g[one - ends[1, s]] - g[two - ends[2, s]]
        for row in range(3, rows + 1, 2):
            one, two = counts[first, row], counts[first, row + 1] if row < rows else np.uint32(0)
            for s in range(stretch):
                costs[s] -= g[one - ends[row, s]] + g[two - ends[row + 1, s]]

        carried = costs[0]
        for block in range(n_blocks):
            relax(least, block, table, costs, stretch)
            table[block, stretch, 0], carried = carried, least[block, LAYERS - 1]
            for layer in range(1, LAYERS):
                table[block, stretch, layer] = least[block, layer - 1]
        for row in range(rows + 1):
            ends[row, stretch] = counts[end, row]

    whole, best = _cost(counts, g, 0, last), 0.0
    for size in range(3, bins + 1):
        saving = whole - least[(size - 2) // LAYERS, (size - 2) % LAYERS]
        best = max(best, saving / np.log(min(size, rows)))
    return best
