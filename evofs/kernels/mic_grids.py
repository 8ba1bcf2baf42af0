"""MIC's grids: the rows of equal count on one axis, and the places on the other where a bin may end.

Indices are unsigned where they are looked up often, which spares numba's test for negative ones.
"""

import numpy as np

from evofs.arrays import Ints
from evofs.kernels.jit import step
from evofs.kernels.simd import look_up

_ONE = np.uint64(1)


@step
def axis_of(order: Ints, levels: Ints, other_levels: Ints) -> tuple:
    """One axis of the complete points.

    Returns them in order, the edges of their tied runs, each point's run, and the run at each place.
    """
    lines = np.empty((4, len(order) + 1), np.uint32)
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


@step
def view_across(along: tuple, across: tuple) -> tuple:
    """Each place's run on the other axis, and for each tie its start, stop, lowest and highest such run."""
    points, edges = along[0], along[1]
    others, ties, n_ties = np.empty(len(points), np.uint32), np.empty((len(points) // 2, 4), np.uint32), 0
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


@step
def split_evenly(edges: Ints, run_at: Ints, parts: int, firsts: Ints) -> int:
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


@step
def count_points(others: Ints, ties: Ints, row_of: Ints, rows: int, most_clumps: int, scratch: Ints) -> Ints:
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
        n_clumps = split_evenly(edges[: n_clumps + 1], clump_at, most_clumps, firsts)
        for merged in range(n_clumps + 1):
            edges[merged] = look_up(edges, 0, firsts[merged])

    # Flat loops with no branches: clumps are too short for a loop each.
    width = np.uint64(1 + rows)
    counts = np.zeros((n_clumps + 1, 1 + rows), np.uint32)
    cells = counts.flat
    for i in range(n):
        marks[i] = 0
    for edge in range(n_clumps):
        marks[edges[edge]] = width
    start = _ONE
    for i in range(n):
        start += marks[i]
        cells[start + row_at[i]] += 1
    for cell in range(width, np.uint64(counts.size)):
        cells[cell] += look_up(counts, cell, -1 - rows)
    for edge in range(n_clumps + 1):
        counts[edge, 0] = look_up(edges, edge, 0)
    return counts
