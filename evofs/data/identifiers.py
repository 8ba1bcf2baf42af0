"""Columns that number or name the rows. In a sorted table they predict the target, and nothing new."""

import re

import numpy as np
import pandas as pd

from evofs.arrays import Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.id_names import ID, ID_IF_UNIQUE, IDENTIFIER, QUANTITY, ROW_NUMBERS

_FEWEST_ROWS, _PROBE_ROWS = 20, 12
#: An identifier has more distinct values than this share of the rows.
_DISTINCT = 0.9
#: A sorted table has at most this many blocks for each class, with at least this many rows in the mean.
_BLOCKS_A_CLASS, _ROWS_A_BLOCK = 3, 5


def identifier_columns(data: Dataset) -> dict[int, str]:
    """The positions of such columns, each with the reason."""
    if data.n_rows < _FEWEST_ROWS:
        return {}
    found = {}
    by_name = named(data, label_columns(data), ID, ID_IF_UNIQUE)
    for column in np.union1d(np.flatnonzero(data.categorical), by_name).tolist():
        values = data.column(column)
        known = values[~np.isnan(values)]
        if len(known) >= _FEWEST_ROWS and is_whole(known) and len(pd.unique(known)) > _DISTINCT * len(known):
            found[column] = IDENTIFIER
    if not data.is_sparse and is_sorted_by_class(data, np.arange(data.n_rows)):
        rising = (np.diff(data.compact[:_PROBE_ROWS], axis=0) > 0).all(axis=0)
        for column in np.flatnonzero(rising & ~data.categorical).tolist():
            is_date = not data.numeric[column]
            values = data.column(column)
            counts = _counts_up(values) and not QUANTITY.search(data.names[column])
            if counts or (is_date and (np.diff(values) > 0).all()):
                found.setdefault(column, ROW_NUMBERS)
    return found


def label_columns(data: Dataset) -> Ints:
    """The positions of the columns of text, and of those whose first rows hold whole numbers."""
    top = data.cells(np.arange(min(data.n_rows, _PROBE_ROWS)), np.arange(data.n_columns))
    return np.flatnonzero(data.categorical | (data.numeric & ~(top > np.floor(top)).any(axis=0)))


def named(data: Dataset, columns: Ints, *patterns: re.Pattern[str]) -> Ints:
    """Those of ``columns`` whose whole name matches one of the patterns."""
    names = data.names[columns].tolist() if isinstance(data.source, pd.DataFrame) else []
    found = {i for pattern in patterns for i, match in enumerate(map(pattern.fullmatch, names)) if match}
    return columns[sorted(found)]


def is_whole(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def is_sorted_by_class(data: Dataset, order: Ints) -> bool:
    """Whether in this order each class comes in one block, or in a few, as when sorted files are joined."""
    n_blocks = 1 + np.count_nonzero(np.diff(data.target[order], axis=0)) if data.n_classes else np.inf
    return bool(n_blocks <= min(_BLOCKS_A_CLASS * data.n_classes, len(order) / _ROWS_A_BLOCK))


def _counts_up(values: Floats) -> bool:
    """Whole numbers that rise in every row, and lie too close for a sorted measurement to have no ties."""
    steps = np.diff(values)
    dense = np.ptp(steps) == 0 or np.median(steps) < len(values) / 10
    return bool((steps > 0).all() and is_whole(values) and dense)
