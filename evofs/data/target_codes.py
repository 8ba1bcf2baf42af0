"""Categorical columns as one number each: the smoothed mean target of the row's level."""

import numpy as np

from evofs import constants
from evofs.arrays import Floats, Ints
from evofs.data.columns import standardize
from evofs.data.dataset import Dataset

_CROSS_FITS = 5


def target_scores(data: Dataset) -> Floats:
    """The target as centred columns. A z-score's squared covariances with them sum to its η² or r²."""
    if not data.n_classes:
        return standardize(data.target) / np.sqrt(data.target.shape[1])
    members = data.target[:, None] == np.unique(data.target)
    shares = members.mean(axis=0)
    return (members - shares) / np.sqrt(shares)


class TargetCoder:
    """Codes columns of level numbers by the targets of the rows ``train`` of ``data`` alone.

    A level's mean is shrunk towards the overall one by as much as the levels' spread may be chance, so a
    column gains nothing from having many levels. If it has many, a training row's code comes from the other
    rows and groups, and so is as noisy as that of a new row.
    """

    def __init__(self, data: Dataset, train: Ints) -> None:
        part = data.take(train, np.zeros(0, int))
        self._train, self._targets = train, target_scores(part)
        if data.n_classes and self._targets.shape[1] == 2:
            self._targets = self._targets[:, 1:]
        self._weights = np.ones(len(train)) if part.weights is None else part.weights / part.weights.mean()
        self._targets = self._targets - np.average(self._targets, axis=0, weights=self._weights)
        units = (
            np.arange(len(train)) if part.groups is None else np.unique(part.groups, return_inverse=True)[1]
        )
        self._parts = np.random.default_rng(0).permutation(units.max() + 1)[units] % _CROSS_FITS

    def __call__(self, column: Floats) -> Floats:
        """The code of each of the rows of ``data``. Being missing is a level, and a new level gets 0."""
        levels = np.where(np.isnan(column), 0, column + 1).astype(np.int64)
        own, n_levels, weights = levels[self._train], int(levels.max()) + 1, self._weights
        counts = np.bincount(own, weights, n_levels)
        target = self._along_main_axis(own, counts)
        sums = np.bincount(own, weights * target, n_levels)
        smoothing = _smoothing(sums, counts, float(np.mean(weights * target**2)))
        codes = (sums / (counts + smoothing))[levels]
        if np.count_nonzero(counts) > constants.FEW_LEVELS:
            cells = own * _CROSS_FITS + self._parts
            own_sums, own_counts = (
                np.bincount(cells, values)[cells] for values in (weights * target, weights)
            )
            codes[self._train] = (sums[own] - own_sums) / (counts[own] - own_counts + smoothing)
        return codes

    def _along_main_axis(self, levels: Ints, counts: np.ndarray) -> Floats:
        """Of several classes or targets, the combination in which the levels differ most."""
        if self._targets.shape[1] == 1:
            return self._targets[:, 0]
        sums = np.array(
            [np.bincount(levels, self._weights * target, len(counts)) for target in self._targets.T]
        )
        return self._targets @ np.linalg.eigh((sums / (counts + 1)) @ sums.T)[1][:, -1]


def _smoothing(sums: np.ndarray, counts: np.ndarray, variance: float) -> float:
    """The variance within levels over that between them, by the method of moments, from 0.1 to 100."""
    seen, total = counts > 0, counts.sum()
    explained = np.sum(sums[seen] ** 2 / counts[seen])
    within = (total * variance - explained) / max(total - seen.sum(), 1)
    between = (explained - (seen.sum() - 1) * within) / max(total - counts @ counts / total, 1e-9)
    return float(np.clip(within / max(between, 1e-12), 0.1, 100))
