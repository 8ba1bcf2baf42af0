"""Correlation-based merit (Hall 2000): columns that follow the target, and not each other."""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.filters import sum_pairs
from evofs.objectives.context import Context, Objective
from evofs.objectives.filters.base import batched, correlation_matrix, one_by_one
from evofs.stats.correlation import relevance

#: On a wide table, correlations are computed for this many columns at a time.
_BLOCK = 256


def cfs(context: Context) -> Objective:
    """Minus the merit ``k · mean r_cf / sqrt(k + k (k - 1) · mean r_ff)`` of k columns."""
    data = context.data
    z = data.standardized
    relevances = relevance(z, data.target, data.n_classes)
    matrix = correlation_matrix(z)

    def from_matrix(starts: Ints, columns: Ints) -> Floats:
        totals = np.add.reduceat(relevances[columns], starts[:-1])
        return -totals / np.sqrt(np.diff(starts) + 2 * sum_pairs(matrix, starts, columns))

    def from_rows(columns: Ints) -> float:
        part, pairs = z.take(columns, axis=1), 0.0
        for start in range(0, len(columns), _BLOCK):
            context.check_stop()
            products = part[:, start : start + _BLOCK].T @ part[:, start:]
            pairs += np.abs(np.triu(products, 1)).sum() / len(z)
        return -relevances[columns].sum() / np.sqrt(len(columns) + 2 * pairs)

    return one_by_one(context, from_rows) if matrix is None else batched(context, from_matrix, len(matrix))
