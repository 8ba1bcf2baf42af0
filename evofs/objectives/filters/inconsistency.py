"""Inconsistent pairs: rows of different classes that a subset cannot tell apart."""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.filters import count_conflicts
from evofs.objectives.context import Context, Objective
from evofs.objectives.filters.base import batched, require_classes

#: A column with at most this many values is discrete already.
MAX_DISCRETE = 10
#: Any other is cut into this many bins of about equal count.
N_BINS = 5


def inconsistency(context: Context) -> Objective:
    """The share of all pairs of rows that agree in every discretised column and differ in class."""
    require_classes(context, "inconsistency")
    data = context.data
    order = np.argsort(data.target, kind="stable")
    classes = data.target[order]
    levels = np.array([_discretise(column)[order] for column in data.standardized.T])
    n_levels = int(levels.max()) + 1
    n_pairs = data.n_rows * (data.n_rows - 1) / 2

    def score(starts: Ints, columns: Ints) -> Floats:
        return count_conflicts(levels, n_levels, classes, starts, columns) / n_pairs

    return batched(context, score, data.n_rows)


def _discretise(column: Floats) -> Ints:
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(counts) > MAX_DISCRETE:
        # Tied values go together, to the bin of their middle rank.
        codes = ((2 * np.cumsum(counts) - counts) * N_BINS // (2 * len(column)))[codes]
    return codes.astype(np.uint8)
