"""Columns that cannot add anything: constants and copies."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.dataset import Dataset

_TILE_CELLS = 8192
_PROBE_ROWS = 12


def usable_columns(data: Dataset, preference: Floats | Ints | None = None) -> Bools:
    """Mark the candidates that vary in these rows and, among exact copies, only one.

    Being missing counts as a value. Of copies, the first with the lowest ``preference`` stays.
    """
    if not data.candidates.all():
        among = None if preference is None else preference[data.candidates]
        return data.among_candidates(lambda part: usable_columns(part, among))
    usable, doubtful = np.ones(data.n_columns, bool), np.arange(data.n_columns)
    if data.n_rows > _PROBE_ROWS and not sparse.issparse(data.compact):
        # A column that varies in a few rows, and is like no other there, needs no closer look.
        varies, digests = _summary(data.compact[np.arange(_PROBE_ROWS) * data.n_rows // _PROBE_ROWS])
        suspects = np.flatnonzero(~varies | pd.Index(digests).duplicated(keep=False))
        if not len(suspects):
            return usable
        if len(suspects) < data.n_columns / 4:  # Copying more would cost what it saves.
            data, doubtful = data.take(columns=suspects), suspects
    varies, digests = _summary(data.compact)
    order = (
        np.arange(len(doubtful)) if preference is None else np.argsort(preference[doubtful], kind="stable")
    )
    original = np.zeros(len(doubtful), bool)
    original[order[np.unique(digests[order], return_index=True)[1]]] = True
    usable[doubtful] = varies & original
    return usable


def originals(data: Dataset, preference: Ints) -> Ints:
    """For each column, the first of its exact copies with the highest ``preference``; -1 for a constant."""
    varies, digests = _summary(data.compact)
    order = np.lexsort((-preference, ~data.candidates))
    _, firsts, inverse = np.unique(digests[order], return_index=True, return_inverse=True)
    return np.where(varies, order[firsts][inverse][np.argsort(order)], -1)


def row_digests(values: Table) -> Ints:
    """A number for each row that only the rows equal to it share."""
    return _summary(sparse.csc_array(values.T) if sparse.issparse(values) else values.T)[1]


def _summary(values: Table) -> tuple[Bools, Ints]:
    """Whether each column varies, and a number that only its copies share."""
    weights = np.random.PCG64(0).random_raw(values.shape[0]) | np.uint64(1)
    return (_summarise_sparse if sparse.issparse(values) else _summarise)(values, weights)


def _summarise(values: Floats, weights: Ints) -> tuple[Bools, Ints]:
    n_rows, width = values.shape
    # Tiles that follow the layout and stay in the cache are several times faster than whole columns.
    by_column = values.strides[0] < values.strides[1]
    high = min(n_rows, _TILE_CELLS) if by_column else max(_TILE_CELLS // width, 1)
    wide = _TILE_CELLS // high
    digests = np.zeros(width, np.uint64)
    for top, left in product(range(0, n_rows, high), range(0, width, wide)):
        rows, columns = slice(top, top + high), slice(left, left + wide)
        digests[columns] += np.einsum("i,ij->j", weights[rows], _bits(values[rows, columns]))
    highest = np.fmax.reduce(values, axis=0)
    # The minimum of a column with a missing value is NaN, which equals nothing.
    return (highest != values.min(axis=0)) & ~np.isnan(highest), digests


def _summarise_sparse(values: sparse.csc_array, weights: Ints) -> tuple[Bools, Ints]:
    highest = values.nanmax(axis=0).toarray().ravel()
    varies = (highest != values.min(axis=0).toarray().ravel()) & ~np.isnan(highest)
    bits = sparse.csc_array((_bits(values.data), values.indices, values.indptr), shape=values.shape)
    return varies, bits.T @ weights


def _bits(values: Floats) -> Ints:
    """A well-spread integer for each value: the same for every NaN, and 0 for either zero."""
    return _mix(np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64))


def _mix(bits: Ints) -> Ints:
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(29))
