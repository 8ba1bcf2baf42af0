"""The table as trees see it: a byte for each cell."""

import numpy as np

from evofs import constants
from evofs.arrays import Floats, Ints
from evofs.data.columns import dense
from evofs.data.dataset import Dataset
from evofs.data.target_codes import TargetCoder

#: Bin edges come from at most this many rows.
_EDGE_ROWS = 5000


def bin_columns(data: Dataset, train: Ints) -> Ints:
    """The bins (n_columns, n_rows) of all rows, by quantiles of the rows ``train`` alone.

    Bin 0 holds the missing values. A categorical column is binned by its target codes.
    """
    bins = np.empty((data.n_columns, data.n_rows), np.uint8)
    code = TargetCoder(data, train) if data.categorical.any() else None
    for position in range(data.n_columns):
        column = dense(data.compact[:, position : position + 1])[:, 0]
        if code is not None and data.categorical[position]:
            column = code(column)
        column = np.ascontiguousarray(column)
        present = ~np.isnan(column)
        edges = _edges(column[train][present[train]], constants.TREE_BINS - 1)
        # Comparing with every edge is several times as fast as a binary search.
        bins[position] = present + (column > edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return bins


def _edges(values: Floats, n_bins: int) -> Floats:
    """Cuts midway between distinct values. A common value takes one bin, and leaves the rest to others."""
    distinct, counts = np.unique(values[:: 1 + len(values) // _EDGE_ROWS], return_counts=True)
    before = np.arange(len(distinct) - 1)
    if len(distinct) > n_bins:
        shares = np.cumsum(np.minimum(counts, counts.sum() / n_bins))
        before = np.unique(shares.searchsorted(np.arange(1, n_bins) * shares[-1] / n_bins))
        before = before[before < len(distinct) - 1]
    return distinct[before] / 2 + distinct[before + 1] / 2
