"""How well a numeric target is explained by a few columns, and by all of them together.

A deviance here is -2 × the log of a marginal likelihood, with 0 for a model that explains nothing. It pays
for the chance fit that a choice among columns brings, so the two models can be compared without any folds.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from evofs.arrays import Floats
from evofs.data.dataset import Dataset
from evofs.data.linear_view import linear_view
from evofs.data.target_codes import target_scores

_MOST_ROWS, _MOST_COLUMNS = 600, 10_000
_NOISE_RATIOS = np.logspace(-4, 1, 26)
#: What a chosen column's weight adds to the deviance.
_A_WEIGHT = 4


class DenseFit(NamedTuple):
    """A ridge regression on all columns, judged on ``n_rows`` rows."""

    noise_ratio: float  # The variance of the noise over that of the signal.
    deviance: float
    n_rows: int


def dense_fit(data: Dataset, seed: int) -> DenseFit:
    """Weigh every strength of ridge by its marginal likelihood, which one eigendecomposition gives."""
    part = data.take(columns=np.arange(0, data.n_columns, -(-data.n_columns // _MOST_COLUMNS)))
    part = linear_view(part.resampled(seed).sample(_MOST_ROWS, seed))
    target, (n_rows, width) = target_scores(part), part.values.shape
    z = part.standardized / np.sqrt(width)
    if width < n_rows:
        variances, axes = np.linalg.eigh(z.T @ z)
        signal = np.sum((axes.T @ (z.T @ target)) ** 2, axis=1)
    else:
        variances, axes = np.linalg.eigh(z @ z.T)
        signal = variances * np.sum((axes.T @ target) ** 2, axis=1)
    ridged = variances + _NOISE_RATIOS[:, None]
    left = np.maximum(1 - np.sum(signal / ridged, axis=1) / n_rows, 1e-12)
    deviances = (n_rows - 1) * np.log(left) + np.log(ridged / _NOISE_RATIOS[:, None]).sum(axis=1)
    return DenseFit(float(softmax(-deviances / 2) @ _NOISE_RATIOS), float(deviances.min()), n_rows)


def sparse_deviance(left: Floats, n_rows: int, n_columns: int) -> float:
    """The least deviance among subsets of 1, 2, … columns that leave these shares of the variance.

    This is the extended BIC of Chen and Chen (2008), with a fixed charge for each weight.
    """
    sizes = np.arange(1, len(left) + 1)
    return float(np.min(n_rows * np.log(left) + 2 * log_choices(n_columns, sizes) + _A_WEIGHT * sizes))


def log_choices(n_columns: float, sizes: np.ndarray) -> Floats:
    """The logarithm of the number of subsets of each size. It stays at its peak beyond half the columns."""
    some = np.minimum(sizes, n_columns / 2)
    return gammaln(n_columns + 1) - gammaln(some + 1) - gammaln(n_columns - some + 1)
