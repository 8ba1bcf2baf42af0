"""The covariances of some columns on every training set, computed or looked up.

Both ways give the same bits, since each pair's sum runs through the rows in the same order.
"""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_empty, aligned_zeros
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import (
    DOUBLES,
    add_product,
    broadcast_double,
    load,
    look_up,
    multiply,
    optimize_for_size,
    prefetch,
    store,
    subtract_product,
)

#: Rows that are multiplied at a time, and columns that meet a panel's at a time.
_CHUNK, _BLOCK = 256, 4


class Training(NamedTuple):
    """Training set ``f`` multiplies the ``weights`` of ``segments[s]:segments[s + 1]`` by ``factors[f, s]``.

    The covariance of two columns is their weighted product less that of their ``centres``.
    """

    table: Floats  # (n_columns, n_rows)
    weights: Floats  # (n_rows,)
    segments: Ints  # (n_segments + 1,)
    factors: Floats  # (n_folds, n_segments)
    centres: Floats  # (n_columns, n_folds, n_centres)


@kernel
def covariance_table(training: Training, columns: Ints) -> Floats:
    """The covariances of ``columns``: upper triangles row by row, as (n_pairs, n_folds) made flat.

    A vector of zeros follows them.
    """
    optimize_for_size()
    size, n_folds = len(columns), len(training.factors)
    n_cells = size * (size + 1) // 2 * n_folds
    covariances = np.empty(n_cells + DOUBLES)
    store(covariances, n_cells, broadcast_double(0.0))
    rows = aligned_empty(max(_CHUNK, training.centres.shape[2]) * DOUBLES, np.float64).reshape((-1, DOUBLES))
    panel = aligned_zeros((n_folds, size + _BLOCK, DOUBLES), np.float64)
    for first in range(0, size, DOUBLES):
        stop = min(first + DOUBLES, size)
        _fill_panel(training, columns, first, rows, panel)
        for i in range(stop):
            for j in range(max(i, first), stop):
                for fold in range(n_folds):
                    covariances[np.uintp((_row_start(i, size) + j) * n_folds + fold)] = panel[
                        fold, i, np.uintp(j - first)
                    ]
    return covariances


@step
def unpack(covariances: Floats, n_columns: int, places: Ints, share: float, systems: Floats) -> None:
    """Copy the triangles of the ascending columns ``places`` to ``systems`` (n_folds, ., .).

    What lies off the diagonal is multiplied by ``share``.
    """
    optimize_for_size()
    size, n_folds = len(places), len(systems)
    # A large table is not in the processor's cache, so prefetch every cell before reading any.
    for i in range(size):
        start = _row_start(places[i], n_columns) * n_folds
        for j in range(i, size):
            prefetch(covariances, start + places[np.uintp(j)] * n_folds)
            prefetch(covariances, start + (places[np.uintp(j)] + 1) * n_folds - 1)
    for i in range(size):
        start = _row_start(places[i], n_columns) * n_folds
        for fold in range(n_folds):
            systems[fold, i, i] = look_up(covariances, start + fold, places[i] * n_folds)
            for j in range(np.uintp(i + 1), np.uintp(size)):
                systems[fold, i, j] = share * look_up(covariances, start + fold, places[j] * n_folds)


@step
def unpack_lanes(
    covariances: Floats, n_columns: int, n_folds: int, places: Ints, first: int, share: float, stack: Floats
) -> None:
    """As :func:`unpack`, to the lower triangle of ``stack`` (., ., DOUBLES), for the folds from ``first``."""
    optimize_for_size()
    stride = stack.shape[1] * DOUBLES
    for i in range(len(places)):
        start = _row_start(places[i], n_columns) * n_folds + first
        store(stack, i * (stride + DOUBLES), load(covariances, start + places[i] * n_folds))
        for j in range(i + 1, len(places)):
            cells = load(covariances, start + places[np.uintp(j)] * n_folds)
            store(stack, j * stride + i * DOUBLES, multiply(cells, broadcast_double(share)))


@step
def _row_start(i: int, size: int) -> int:
    """Where cell (i, 0) of a packed upper triangle would be."""
    return i * size - i * (i + 1) // 2


@step
def _fill_panel(training: Training, columns: Ints, first: int, rows: Floats, panel: Floats) -> None:
    """Fill ``panel`` (n_folds, ., DOUBLES) for the DOUBLES columns from ``first`` and all before."""
    optimize_for_size()
    table, weights, segments, factors, centres = training
    last, area = min(first + DOUBLES, len(columns)) - 1, panel.shape[1] * DOUBLES
    for fold in range(len(factors)):
        for centre in range(centres.shape[2]):
            for lane in range(DOUBLES):
                rows[centre, lane] = centres[np.uintp(columns[min(first + lane, last)]), fold, centre]
        for i in range(last + _BLOCK):
            sums, column = broadcast_double(0.0), np.uintp(columns[min(i, last)])
            for centre in range(centres.shape[2]):
                value = broadcast_double(centres[column, fold, centre])
                sums = subtract_product(sums, value, load(rows, centre * DOUBLES))
            store(panel, fold * area + i * DOUBLES, sums)
    for segment in range(len(segments) - 1):
        for start in range(segments[segment], segments[segment + 1], _CHUNK):
            length = min(_CHUNK, segments[segment + 1] - start)
            for lane in range(DOUBLES):
                column = np.uintp(columns[min(first + lane, last)])
                for row in range(length):
                    there = np.uintp(start + row)
                    rows[row, lane] = table[column, there] * weights[there]
            for i in range(0, last + 1, _BLOCK):
                p, q = np.uintp(columns[i]), np.uintp(columns[min(i + 1, last)])
                r, s = np.uintp(columns[min(i + 2, last)]), np.uintp(columns[min(i + 3, last)])
                a = b = c = d = broadcast_double(0.0)
                for row in range(length):
                    values, there = load(rows, row * DOUBLES), np.uintp(start + row)
                    a = add_product(a, values, broadcast_double(table[p, there]))
                    b = add_product(b, values, broadcast_double(table[q, there]))
                    c = add_product(c, values, broadcast_double(table[r, there]))
                    d = add_product(d, values, broadcast_double(table[s, there]))
                for fold in range(len(factors)):
                    share, at = broadcast_double(factors[fold, segment]), fold * area + i * DOUBLES
                    store(panel, at, add_product(load(panel, at), share, a))
                    store(panel, at + DOUBLES, add_product(load(panel, at + DOUBLES), share, b))
                    store(panel, at + 2 * DOUBLES, add_product(load(panel, at + 2 * DOUBLES), share, c))
                    store(panel, at + 3 * DOUBLES, add_product(load(panel, at + 3 * DOUBLES), share, d))
