"""The maximal information coefficient (Reshef et al. 2011 and 2016) of ranked columns.

A grid has *rows* of equal count on one axis, and *bins* whose edges are optimised on the other. With
g(m) = m ln m, a bin costs g(its points) - Σ g(its points in each row), and a grid's mutual information
is the cost of one bin for all points, less that of its own bins, over n. Costs are 32-bit fixed-point
numbers, which add exactly and fill a vector register twice as densely as doubles.

Only the best grid matters, so a cheap bound rules most grids out before they are optimised.
Indices are unsigned where they are looked up often, which spares numba's test for negative ones.
"""

from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.jit import kernel
from evofs.kernels.minplus import LAYERS, look_up, relax

#: Values closer than this may differ by fixed-point rounding alone.
RESOLUTION = 1e-7
_ONE = np.uint64(1)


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
    """One axis of the complete points.

    Returns them in order, the edges of their tied runs, each point's run, and the run at each place.
    """
    lines = np.zeros((4, len(order) + 1), np.uint32)
    points, edges, run_of, run_at = lines[0], lines[1], lines[2], lines[3]
    n = n_runs = 0
    previous = -1
    for point in order:
        if levels[point] >= 0 and other_levels[point] >= 0:
            edges[n_runs] = n
            n_runs += levels[point] != previous
            previous = levels[point]
            points[n] = point
            run_of[point] = run_at[n] = n_runs - 1
            n += 1
    edges[n_runs] = n
    return points[:n], edges[: n_runs + 1], run_of, run_at


@kernel
def _view(along: tuple, across: tuple) -> tuple:
    """Each place's run on the other axis, and for each tie its start, stop, lowest and highest such run."""
    points, edges = along[0], along[1]
    others, ties, n_ties = np.zeros(len(points), np.uint32), np.zeros((len(points) // 2, 4), np.uint32), 0
    for run in range(len(edges) - 1):
        low, high = len(points), 0
        for i in range(edges[run], edges[run + 1]):
            others[i] = across[2][points[i]]
            low, high = min(low, others[i]), max(high, others[i])
        if edges[run + 1] - edges[run] > 1:
            ties[n_ties, 0], ties[n_ties, 1] = edges[run], edges[run + 1]
            ties[n_ties, 2], ties[n_ties, 3] = low, high
            n_ties += 1
    return others, ties[:n_ties]


@kernel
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


@kernel
def _search(
    x: tuple, y: tuple, classes: bool, m_log_m: Floats, bar: float, alpha: float, c: float, mice: bool
) -> float:
    """The best score over all numbers of rows in both orientations, or with ``y``'s classes as the rows."""
    n = len(x[0])
    cells = max(n**alpha, 4.0) if alpha <= 1 else max(min(alpha, n), 4.0)
    scale = 2.1e9 / m_log_m[n]
    g = np.zeros(n + 1, np.int32)
    for m in range(n + 1):
        g[m] = np.int32(m_log_m[m] * scale + 0.5)
    views = _view(x, y), _view(y, x)
    scratch = np.zeros((7, n + 1), np.uint32)
    row_of, firsts = scratch[5], scratch[6]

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
        if bins < 2:
            continue
        across = x if side else y
        if classes:
            for row in range(rows + 1):
                firsts[row] = row
        else:
            rows = _split(across[1], across[3], rows, firsts)
        for row in range(rows):
            for run in range(firsts[row], firsts[row + 1]):
                row_of[run] = row
        counts = _count(views[side][0], views[side][1], row_of, rows, most_clumps, scratch)
        if rows < 2 or len(counts) <= 2:
            continue
        best = max(best, _two_bins(counts, g) / (scale * n * np.log(2.0)))
        # Coarse bounds would be wasted on the grids that usually win: the flattest, or MICe's squarest.
        stride = 4
        if bar == 0 and (rows == 2 or (mice and best < 0.2)):
            stride = 1
        elif bar == 0 and rows == 3:
            stride = 2
        while stride and bins > 2 and not 0 < bar <= best:
            bound = _many_bins(counts, g, min(bins, len(counts) - 1), stride) / (scale * n)
            if stride == 1:
                best = max(best, bound)
            stride = stride // 2 if bound > max(best, bar - RESOLUTION) else 0
        if 0 < bar <= best or best > 1 - RESOLUTION:
            break
    return best


@kernel
def _split(edges: Ints, run_at: Ints, parts: int, firsts: Ints) -> int:
    """Share whole runs out among at most ``parts`` parts of about equal count.

    Returns how many parts there are. ``firsts`` gets each one's first run, and then the number of runs.
    """
    n_runs, n = np.uint64(len(edges) - 1), edges[-1]
    run, part = np.uint64(0), 0
    while run < n_runs:
        firsts[part] = run
        # The next part starts with the first run whose middle lies at or past this one's fair share.
        remaining = np.uint32(parts - part)
        twice = 2 * edges[run] + np.uint32(2 * (n - edges[run]) + remaining - 1) // remaining
        there = run_at[np.uint64(min(twice >> 1, n - 1))]
        run = max(np.uint64(there + (edges[there] + edges[there + _ONE] < twice)), run + _ONE)
        part += 1
    firsts[part] = n_runs
    return part


@kernel
def _count(others: Ints, ties: Ints, row_of: Ints, rows: int, most_clumps: int, scratch: Ints) -> Ints:
    """Points up to each edge where a bin may end, (n_clumps + 1, 1 + rows): all of them, then by row.

    No best grid cuts a clump, which is a stretch of points in one row, or a tie that spans rows.
    """
    n = len(others)
    row_at, marks, clump_at, edges, firsts = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for i in range(n):
        row_at[i] = marks[i] = look_up(row_of, 0, others[i])
    for tie in range(len(ties)):
        if row_of[ties[tie, 2]] != row_of[ties[tie, 3]]:
            for i in range(ties[tie, 0], ties[tie, 1]):
                marks[i] = rows + tie
    clump, previous = np.uint64(0), marks[0]
    for i in range(n):
        edges[clump + _ONE] = i
        clump += np.uint64(marks[i] != previous)
        clump_at[i], previous = clump, marks[i]
    n_clumps = np.int64(clump) + 1
    edges[0], edges[n_clumps] = 0, n
    if n_clumps > most_clumps:
        n_clumps = _split(edges[: n_clumps + 1], clump_at, most_clumps, firsts)
        for merged in range(n_clumps + 1):
            edges[merged] = look_up(edges, 0, firsts[merged])

    # Flat loops with no branches: clumps are too short for a loop each.
    width = np.uint64(1 + rows)
    cells = np.zeros((n_clumps + 1) * (1 + rows), np.uint32)
    for i in range(n):
        marks[i] = 0
    for edge in range(n_clumps):
        marks[edges[edge]] = width
    start = _ONE
    for i in range(n):
        start += marks[i]
        cells[start + row_at[i]] += 1
    for cell in range(width, np.uint64(len(cells))):
        cells[cell] += look_up(cells, cell, -1 - rows)
    counts = cells.reshape((n_clumps + 1, 1 + rows))
    for edge in range(n_clumps + 1):
        counts[edge, 0] = look_up(edges, edge, 0)
    return counts


@kernel(forceinline=True)
def _cost(counts: Ints, g: Ints, start: int, stop: int) -> Any:
    """The cost of one bin between two edges."""
    left, right = np.uint64(start), np.uint64(stop)
    cost = np.int64(g[counts[right, 0] - counts[left, 0]])
    for row in range(1, counts.shape[1]):
        cost -= look_up(g, 0, counts[right, row] - counts[left, row])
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
    # Minus the counts where each stretch ends, with a line of zeros to make the number of rows even.
    ends = np.zeros((rows + 2, n_stretches + 1), np.int32)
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
            cost = inside + look_up(g, total, ends[0, s])
            costs[s] = cost - look_up(g, one, ends[1, s]) - look_up(g, two, ends[2, s])
        for row in range(3, rows + 1, 2):
            one, two = counts[first, row], counts[first, row + 1] if row < rows else np.uint32(0)
            for s in range(stretch):
                costs[s] -= look_up(g, one, ends[row, s]) + look_up(g, two, ends[row + 1, s])

        carried = costs[0]
        for block in range(n_blocks):
            relax(least, block, table, costs, stretch)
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
