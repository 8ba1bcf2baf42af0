"""The filter criteria's work on a batch of subsets.

Subset ``s`` is ``columns[starts[s]:starts[s + 1]]``, as :func:`list_columns` gives them.
"""

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.jit import kernel
from evofs.kernels.simd import (
    WIDTH,
    add,
    broadcast,
    load,
    store,
)

#: Rows whose running sums fit in the registers together.
TILE = 4 * WIDTH
#: How many of a subset's columns make a pass over a band of columns worth its overhead.
_BAND_LOADS = 48


def list_columns(masks: Bools) -> tuple[Ints, Ints]:
    """``starts`` (n_masks + 1,) and ``columns`` of the set bits, so that work follows a subset's size."""
    starts, columns = np.empty(len(masks) + 1, np.int64), np.empty(np.count_nonzero(masks) + 1, np.int64)
    _fill_columns(np.ascontiguousarray(masks, bool), starts, columns)
    return starts, columns[:-1]


@kernel
def _fill_columns(masks: Bools, starts: Ints, columns: Ints) -> None:
    """Every column is written and only a set bit moves on, which spares a branch. So one cell is spare."""
    starts[0] = count = 0
    for subset in range(len(masks)):
        for column in range(masks.shape[1]):
            columns[np.uintp(count)] = column
            count += masks[subset, column]
        starts[subset + 1] = count


@kernel
def tile_squares(vectors: Floats) -> Floats:
    """The squares of (n_rows, n_columns) as float32 (n_tiles, n_columns, TILE), padded with zeros."""
    n_rows, n_columns = vectors.shape
    tiles = aligned_zeros(((n_rows + TILE - 1) // TILE, n_columns, TILE), np.float32)
    for row in range(n_rows):
        for column in range(n_columns):
            tiles[row // TILE, column, row % TILE] = vectors[row, column] * vectors[row, column]
    return tiles


@kernel(fastmath={"reassoc"})
def sum_lengths(tiles: Floats, starts: Ints, columns: Ints) -> Floats:
    """For each subset, the sum of the rows' Euclidean lengths in its columns."""
    n_subsets, n_columns = len(starts) - 1, tiles.shape[1]
    # Dense subsets share most loads, so they take turns on bands of columns that stay in the nearest
    # cache. Each sum still runs through its columns in order, whatever the number of bands.
    n_bands = 1 + len(columns) // (_BAND_LOADS * max(n_subsets, 1))
    cuts, totals = np.empty((n_bands + 1, n_subsets), np.uintp), np.empty(n_subsets)
    for subset in range(n_subsets):
        low, totals[subset] = starts[subset], 0.0
        for band in range(n_bands + 1):
            high = starts[subset + 1]
            while low < high:
                middle = (low + high) // 2
                is_before = columns[middle] * n_bands < band * n_columns
                low, high = (middle + 1, high) if is_before else (low, middle)
            cuts[band, subset] = low
    squares = aligned_zeros((n_subsets, TILE), np.float32)
    for tile in range(len(tiles)):
        for band in range(n_bands):
            for subset in range(n_subsets):
                sums = subset * TILE
                a = b = c = d = broadcast(0.0)
                if band > 0:
                    a, b = load(squares, sums), load(squares, sums + WIDTH)
                    c, d = load(squares, sums + 2 * WIDTH), load(squares, sums + 3 * WIDTH)
                for position in range(cuts[band, subset], cuts[band + 1, subset]):
                    start = (tile * n_columns + columns[position]) * TILE
                    a = add(a, load(tiles, start))
                    b = add(b, load(tiles, start + WIDTH))
                    c = add(c, load(tiles, start + 2 * WIDTH))
                    d = add(d, load(tiles, start + 3 * WIDTH))
                store(squares, sums, a)
                store(squares, sums + WIDTH, b)
                store(squares, sums + 2 * WIDTH, c)
                store(squares, sums + 3 * WIDTH, d)
        for subset in range(n_subsets):
            total = 0.0
            for row in range(TILE):
                total += np.sqrt(squares[subset, row])
            totals[subset] += total
    return totals


@kernel
def sum_pairs(matrix: Floats, starts: Ints, columns: Ints) -> Floats:
    """For each subset, the sum of ``|matrix[i, j]|`` over its pairs of columns ``j < i``."""
    totals = np.empty(len(starts) - 1)
    for subset in range(len(totals)):
        totals[subset] = 0.0
        for i in range(starts[subset], starts[subset + 1]):
            total = 0.0
            for j in range(starts[subset], i):
                total += abs(matrix[columns[i], np.uintp(columns[np.uintp(j)])])
            totals[subset] += total
    return totals


@kernel
def count_conflicts(levels: Ints, n_levels: int, classes: Ints, starts: Ints, columns: Ints) -> Ints:
    """For each subset, the pairs of rows that agree in all its columns and differ in class.

    ``levels`` (n_columns, n_rows) holds values below ``n_levels``, and ``classes`` (n_rows,) is sorted.
    Each column splits the cells of rows that still agree. A cell of one class is dropped, so a large
    subset costs little more than its first few columns.
    """
    n_rows = len(classes)
    conflicts = np.empty(len(starts) - 1, np.int64)
    rows, cells = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    # By cell: its rows so far, the latest class, and how many of those rows are of earlier classes.
    capacity = (n_rows // 2 + 1) * n_levels
    seen, latest = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    earlier = np.empty(capacity, np.int64)
    for subset in range(len(conflicts)):
        for row in range(n_rows):
            rows[row], cells[row] = row, 0
        n_active, n_cells = n_rows, 1
        for position in range(starts[subset], starts[subset + 1]):
            column, pairs = np.uintp(columns[position]), 0
            for cell in range(n_cells * n_levels):
                seen[cell] = latest[cell] = earlier[cell] = 0
            # Arithmetic in place of branches, which would be unpredictable.
            for i in range(n_active):
                cells[i] = cells[i] * n_levels + levels[column, np.uintp(rows[i])]
                child, label = np.uintp(cells[i]), classes[np.uintp(rows[i])]
                count = max(earlier[child], seen[child] * (latest[child] != label))
                seen[child], latest[child], earlier[child] = seen[child] + 1, label, count
                pairs += count
            conflicts[subset] = pairs
            if pairs == 0:
                break
            # The cells that hold several classes get new numbers, in ``seen``.
            n_children, n_cells, kept = n_cells * n_levels, 0, 0
            for cell in range(n_children):
                seen[cell] = n_cells
                n_cells += earlier[cell] > 0
            for i in range(n_active):
                child = np.uintp(cells[i])
                rows[np.uintp(kept)], cells[np.uintp(kept)] = rows[i], seen[child]
                kept += earlier[child] > 0
            n_active = kept
    return conflicts
