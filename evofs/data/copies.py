"""Rows that are copies of each other, as opposed to rows that are equal by chance."""

import numpy as np
import pandas as pd

from evofs.arrays import Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.screening import row_digests

#: Rows are first compared in this many columns, and their probability is taken from at most this many.
_PROBE_COLUMNS, _MOST_COLUMNS = 8, 200
#: A row is unlikely to recur if chance gives it fewer equals than this.
_UNLIKELY = 0.05
#: Fewer copies than these shares of all rows, and of each class, cannot move a score.
_OF_ROWS, _OF_A_CLASS, _FEWEST = 0.01, 0.05, 3
#: A taller table is sampled. To look for copies, the sample has this many times the root of the rows.
_MOST_ROWS, _SAMPLE_FACTOR = 5000, 40
#: Copies are this many times what chance gives, and this share of all equal rows. Their targets differ as
#: many times less often than by chance.
_OVER_CHANCE, _OF_EQUALS = 5, 0.1
#: A continuous column has more values than this.
_FEW_VALUES = 20


def equal_rows(data: Dataset) -> Ints:
    """For each row, the position of the first one that equals it in every column.

    In a tall table, none is looked for unless a sample has some. It is large enough to show a share of 1%.
    """
    if data.n_rows > _MOST_ROWS:
        sample = data.take(data.sample_rows(int(_SAMPLE_FACTOR * np.sqrt(data.n_rows)), seed=0))
        if np.array_equal(_firsts(sample), np.arange(sample.n_rows)):
            return np.arange(data.n_rows)
    return _firsts(data)


def _firsts(data: Dataset) -> Ints:
    firsts = suspects = np.arange(data.n_rows)
    if not data.is_sparse and data.n_columns > _PROBE_COLUMNS:
        probe = row_digests(data.compact[:, data.spread_columns(_PROBE_COLUMNS)])
        suspects = np.flatnonzero(pd.Index(probe).duplicated(keep=False))
    if len(suspects):
        digests = row_digests(data.take(suspects).compact)
        _, first, inverse = np.unique(digests, return_index=True, return_inverse=True)
        firsts = firsts.copy()
        firsts[suspects] = suspects[first][inverse]
    return firsts


def are_copies(data: Dataset, firsts: Ints) -> bool:
    """Whether the ``equal_rows`` are many enough to matter, and more than chance explains."""
    repeats = firsts != np.arange(data.n_rows)
    if not _matter(data, repeats):
        return False
    rows = data.sample_rows(_MOST_ROWS, seed=0)
    expected, is_continuous = _expected_equals(data, rows, firsts)
    unlikely = expected < _UNLIKELY
    copies = rows[unlikely & repeats[rows]]
    if len(copies) < max(_FEWEST, _OVER_CHANCE * expected[unlikely].sum(), _OF_EQUALS * repeats[rows].sum()):
        return False
    # Discrete columns that depend on each other repeat more than expected, but then the targets differ.
    strangers = np.random.default_rng(0).integers(data.n_rows, size=len(copies))
    differing, by_chance = (
        np.mean(data.target[copies] != data.target[o]) for o in (firsts[copies], strangers)
    )
    return bool(is_continuous or differing <= by_chance / _OVER_CHANCE)


def _matter(data: Dataset, repeats: np.ndarray) -> bool:
    if repeats.sum() >= max(_FEWEST, _OF_ROWS * data.n_rows):
        return True
    if not data.n_classes:
        return False
    counts = np.bincount(data.target, repeats)
    return bool((counts >= np.maximum(_FEWEST, _OF_A_CLASS * np.bincount(data.target))).any())


def _expected_equals(data: Dataset, rows: Ints, firsts: Ints) -> tuple[Floats, bool]:
    """How many equals independent columns would give each of ``rows``, and whether a column is continuous."""
    log_chance, most_values = np.zeros(len(rows)), 0
    for values in data.cells(rows, data.spread_columns(_MOST_COLUMNS)).T:
        codes, levels = pd.factorize(values, use_na_sentinel=False)
        log_chance += np.log(np.bincount(codes) / len(rows))[codes]
        most_values = max(most_values, len(levels))
    n_distinct = len(np.unique(firsts[rows]))
    return data.n_rows * np.exp(log_chance), most_values > max(n_distinct / 2, _FEW_VALUES)
