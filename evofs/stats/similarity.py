"""How closely each column of a table resembles each of some selected ones."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from evofs.arrays import Floats, Ints, Table
from evofs.data.columns import average_ranks, dense, standardize
from evofs.data.dataset import Dataset
from evofs.data.target_codes import TargetCoder, target_scores

#: The sample has about this many cells, within these numbers of rows. A sparse column needs more rows.
_CELLS, _FEWEST_ROWS, _MOST_ROWS, _SPARSE_ROWS = 2_000_000, 500, 3000, 10_000
#: A sample of more cells, which is that of a very wide table, is not ranked.
_RANKED_CELLS = 1.1 * _CELLS
#: Columns are compared in blocks, of which each gives a selected column about this many pairs at most.
_BLOCK_COLUMNS, _PAIRS = 2000, 50
#: Partial correlations are trusted from this many rows for each selected column.
_ROWS_PER_COLUMN = 5
_RIDGE = 1e-3
_PAIR = np.dtype([("selected", int), ("other", int), ("alone", float), ("alike", float)])


@dataclass(frozen=True, eq=False)
class Similarity:
    """Squared correlations: of ranks, unless the table is sparse or very wide.

    Attributes
    ----------
    pairs
        A record for each ``selected`` column and an ``other`` one like it, the most alike first. ``alone``
        is their squared correlation, and ``alike`` the larger of that and their squared partial correlation
        given the remaining selected columns.
    relevance : (n_columns,)
        Each column's squared correlation with the target.
    adds : bool (n_columns,)
        Whether it follows what the selected columns leave of the target, more than any would by chance.
    """

    pairs: np.ndarray
    relevance: Floats
    adds: np.ndarray

    @classmethod
    def of(cls, data: Dataset, selected: Ints, lowest: float, seed: int) -> "Similarity":
        """On a sample of the rows, with the pairs that are at least ``lowest`` alike."""
        wanted = int(np.clip(_CELLS // data.n_columns, _FEWEST_ROWS, _MOST_ROWS))
        data = data.sample(_SPARSE_ROWS if data.is_sparse else wanted, seed).resampled(seed)
        n_rows = data.n_rows
        if not data.is_sparse and n_rows * data.n_columns <= _RANKED_CELLS:
            data = replace(data, compact=average_ranks(_coded(data)), levels={})
        own, targets = standardize(dense(_scaled(data, selected))), target_scores(data)
        partial = n_rows >= _ROWS_PER_COLUMN * len(selected)
        precision = np.linalg.inv(own.T @ own / n_rows + (_RIDGE if partial else 1) * np.eye(len(selected)))
        residuals = standardize(targets - own @ (precision @ (own.T @ targets) / n_rows))
        sides, n_targets = np.hstack([own, targets, residuals]) / n_rows, targets.shape[1]
        pairs, relevance, gains = [], [], []
        for start in range(0, data.n_columns, _BLOCK_COLUMNS):
            columns = np.arange(start, min(start + _BLOCK_COLUMNS, data.n_columns))
            products = (_scaled(data, columns).T @ sides).T
            with_own, with_targets, with_residuals = np.split(products, [len(selected), -n_targets])
            slopes = precision @ with_own
            unexplained = np.maximum(1 - np.sum(with_own * slopes, axis=0), _RIDGE)
            shared, alone = slopes**2 / np.diag(precision)[:, None], with_own**2
            alike = np.maximum(alone, partial * shared / (shared + unexplained))
            alike[(columns == selected[:, None]) | ~data.candidates[columns]] = 0
            at = np.nonzero((alike >= lowest) & (_is_leading(alike, alone) | np.isin(columns, selected)))
            pairs.append(np.rec.fromarrays([selected[at[0]], columns[at[1]], alone[at], alike[at]], _PAIR))
            relevance.append(np.sum(with_targets**2, axis=0))
            gains.append(np.max(with_residuals**2, axis=0) / unexplained)
        # The largest of m chi-squared values is about 2 ln m, and seldom 5 more.
        chance = (2 * np.log(data.n_columns * n_targets) + 5) / n_rows
        ordered = np.concatenate(pairs)
        ordered = ordered[np.lexsort((-ordered["alone"], -ordered["alike"]))]
        return cls(ordered, np.concatenate(relevance), np.concatenate(gains) > chance)


def _is_leading(alike: Floats, alone: Floats) -> np.ndarray:
    """Each line's most alike, and each column's nearest. In a spectrum, all pairs would be too many."""
    count = min(_PAIRS, alike.shape[1])
    return (alike >= np.partition(alike, -count, axis=1)[:, [-count]]) | (alone == alone.max(axis=0))


def _scaled(data: Dataset, columns: Ints) -> Table:
    """These columns with a variance of 1. Sparse ones are not centred, as the other side of a product is."""
    part = data.take(columns=columns)
    if part.is_sparse:
        table = sparse.csc_array(part.compact, copy=True)
        table.data = np.nan_to_num(table.data)
        variance = table.power(2).mean(axis=0) - table.mean(axis=0) ** 2
        return table @ sparse.diags_array(np.where(variance > 1e-12, variance, np.inf) ** -0.5)
    return standardize(_coded(part))


def _coded(data: Dataset) -> Floats:
    """A dense table with target codes for its categorical columns."""
    if not data.categorical.any():
        return data.compact
    table, code = np.array(data.compact), TargetCoder(data, np.arange(data.n_rows))
    for column in np.flatnonzero(data.categorical):
        table[:, column] = code(table[:, column])
    return table
