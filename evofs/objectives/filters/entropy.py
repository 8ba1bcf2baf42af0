"""Representation entropy (Mitra, Murthy and Pal 2002): high when no column repeats the others."""

import numpy as np
from scipy.special import entr

from evofs.arrays import Ints
from evofs.objectives.context import Context, Objective
from evofs.objectives.filters.base import correlation_matrix, one_by_one


def entropy(context: Context) -> Objective:
    """Minus the entropy of the covariance's eigenvalues, scaled to sum to 1."""
    z = context.data.standardized
    matrix = correlation_matrix(z)

    def score(columns: Ints) -> float:
        if matrix is not None and len(columns) <= len(z):
            products = matrix[columns[:, None], columns]
        else:
            # Both products have the same non-zero eigenvalues, so the smaller will do.
            part = z.take(columns, axis=1)
            products = part.T @ part if len(columns) <= len(z) else part @ part.T
        spectrum = np.maximum(np.linalg.eigvalsh(products), 0)
        return -entr(spectrum / (spectrum.sum() or 1)).sum()

    return one_by_one(context, score)
