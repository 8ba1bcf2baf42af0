"""Orders of a search's bits, best first, by linear statistics."""

from functools import cached_property

import numpy as np
from scipy.special import chdtri

from evofs import constants
from evofs.arrays import Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.linear_view import linear_view
from evofs.data.target_codes import target_scores
from evofs.objectives.proxy.regularization import overfitting_risk, shrink_class_means
from evofs.selectors.encoding import KEPT, Encoding
from evofs.stats import rankings
from evofs.stats.correlation import relevance, table_relevance

#: The linear rankings see at most this many cells: the columns that are best alone, then a sample of rows.
_MOST_CELLS, _FEWEST_COLUMNS, _MOST_COLUMNS = 12_000_000, 1000, 10_000
#: Products are tested among this many columns, once the effects of this many strong ones are taken out.
_PAIR_COLUMNS, _STRONG_COLUMNS = 1500, 10


class LinearRankings:
    """Rankings from the correlations of ``data``, which has the columns ``encoding.columns``."""

    def __init__(self, data: Dataset, encoding: Encoding, seed: int) -> None:
        self._risk, self._encoding = overfitting_risk(data), encoding
        self._columns = _screen(data, encoding)
        part = data.take(columns=self._columns)
        self._data = part = linear_view(
            part.sample(max(_MOST_CELLS // part.n_columns, 100), seed).resampled(seed)
        )
        self._bits = encoding.bits[self._columns]
        self._z, self._target = (
            a.astype(np.float32) for a in (shrink_class_means(part, self._risk), target_scores(part))
        )
        self._alone = relevance(part.standardized, part.target, part.n_classes)
        self._ridge = constants.LEAST_RANKING_RIDGE + constants.RANKING_RIDGE[part.task] * self._risk
        wide = len(self._bits) > _PAIR_COLUMNS
        self._steps = min(encoding.max_added, constants.MAX_BRED_SIZE if wide else constants.MAX_SEED_SIZE)

    def orders(self) -> list[Ints]:
        """By each column's own correlation, by mRMR, by recursive elimination and by forward selection."""
        ridges = self._ridge + constants.ELIMINATION_RIDGE, constants.HEAVY_ELIMINATION_RIDGE
        orders = [
            np.argsort(-self._alone, kind="stable"),
            rankings.least_redundant(
                self._correlations, self._alone, min(self._steps, constants.MAX_BRED_SIZE)
            ),
            *(rankings.elimination(self._z, self._target, ridge) for ridge in ridges),
            *(self._forward(self._ridge + more, self._steps) for more in constants.FORWARD_RIDGES),
        ]
        return [self._bits[order] for order in orders]

    def additive(self) -> Ints:
        """By forward selection under a moderate ridge. It finds weak effects that trees overlook."""
        steps = min(self._steps, constants.MAX_BRED_SIZE_TREES)
        return self._bits[self._forward(self._ridge + constants.FORWARD_RIDGES[1], steps)]

    def evidence(self) -> Floats:
        """For each bit, from 0 to 1: how far a column of it, taken alone, is from being related by chance."""
        n_bits, degrees = len(self._encoding.weights), max(self._data.n_classes - 1, 1)
        statistics = self._data.n_rows * self._alone**2 / chdtri(degrees, constants.FALSE_COLUMNS / n_bits)
        evidence, free = np.zeros(n_bits), self._bits >= 0
        np.maximum.at(evidence, self._bits[free], statistics[free].clip(max=1) ** 2)
        return evidence

    def by_price(self, costs: Floats) -> Ints:
        """By relevance for each unit of cost."""
        return self._bits[np.argsort(-self._alone / (costs[self._columns] + 1e-12), kind="stable")]

    def pairs(self) -> Ints:
        """The few bits, if any, whose columns matter through a product of two."""
        z, target = self._z, self._target
        some = np.sort(np.argsort(-self._alone, kind="stable")[:_PAIR_COLUMNS])
        if not self._data.n_classes:  # Strong linear effects would drown a curve or a product.
            count = min(_STRONG_COLUMNS, len(z) // 10)
            strong = z[:, self._forward(self._ridge, min(count, self._steps))[:count]]
            target = target - strong @ np.linalg.lstsq(strong, target, rcond=1e-4)[0]
        return self._bits[some[rankings.interacting(z[:, some], target)]]

    @cached_property
    def _correlations(self) -> rankings.Correlations:
        return rankings.Correlations.of(self._z)

    @cached_property
    def _sides(self) -> Floats:
        return self._z.T @ self._target / len(self._z)

    def _forward(self, ridge: float, steps: int) -> Ints:
        given = np.flatnonzero(self._bits == KEPT)[: constants.MAX_SEED_SIZE].tolist()
        return rankings.forward(self._correlations, self._sides, ridge, steps, given)[0]


def _screen(data: Dataset, encoding: Encoding) -> Ints:
    count = int(np.clip(_MOST_CELLS // data.n_rows, _FEWEST_COLUMNS, _MOST_COLUMNS))
    if data.n_columns <= count:
        return np.arange(data.n_columns)
    if data.is_sparse:
        strength = np.maximum.reduceat(table_relevance(data), data.starts[:-1])
    else:
        blocks = np.array_split(np.arange(data.n_columns), -(-data.n_columns // _FEWEST_COLUMNS))
        strength = np.concatenate(
            [table_relevance(linear_view(data.take(columns=block))) for block in blocks]
        )
    return np.union1d(np.argsort(-strength, kind="stable")[:count], np.flatnonzero(encoding.bits == KEPT))
