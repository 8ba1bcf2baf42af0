"""Orders of a search's bits, best first, by linear statistics or by boosted trees."""

from typing import Any

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.linear_view import linear_view
from evofs.data.target_codes import target_scores
from evofs.models.input_adapter import column_importances
from evofs.objectives.proxy.regularization import overfitting_risk, shrink_class_means
from evofs.objectives.proxy.trees import TreeProxy
from evofs.runtime.evaluator import RunContext
from evofs.runtime.fit_warnings import collect_warnings
from evofs.selectors.encoding import KEPT, Encoding
from evofs.stats import rankings
from evofs.stats.correlation import relevance, table_relevance

#: The linear rankings see at most this many cells: the columns that are best alone, then a sample of rows.
_MOST_CELLS, _FEWEST_COLUMNS, _MOST_COLUMNS = 12_000_000, 1000, 10_000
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
        self._ridge = 0.002 + constants.RANKING_RIDGE[part.task] * self._risk
        wide = len(self._bits) > _PAIR_COLUMNS
        self._steps = min(encoding.max_added, constants.MAX_BRED_SIZE if wide else constants.MAX_SEED_SIZE)
        self._with_all = rankings.correlations(self._z)
        self._sides = (self._z.T @ self._target / len(self._z)).astype(float)
        self._greedy = self._forward(self._ridge)

    def orders(self) -> list[Ints]:
        """By each column's own correlation, by mRMR, by recursive elimination and by forward selection."""
        ridges = self._ridge + constants.ELIMINATION_RIDGE, constants.HEAVY_ELIMINATION_RIDGE
        orders = [
            np.argsort(-self._alone, kind="stable"),
            rankings.least_redundant(self._with_all, self._alone, min(self._steps, constants.MAX_BRED_SIZE)),
            *(rankings.elimination(self._z, self._target, ridge) for ridge in ridges),
            self._greedy,
            *(self._forward(self._ridge + more) for more in constants.HEAVY_FORWARD_RIDGES),
        ]
        return [self._bits[order] for order in orders]

    def by_price(self, costs: Floats) -> Ints:
        """By relevance for each unit of cost."""
        return self._bits[np.argsort(-self._alone / (costs[self._columns] + 1e-12), kind="stable")]

    def pairs(self) -> Ints:
        """The few bits, if any, whose columns matter through a product of two."""
        z, target = self._z, self._target
        some = np.sort(np.argsort(-self._alone, kind="stable")[:_PAIR_COLUMNS])
        if not self._data.n_classes:  # Strong linear effects would drown a curve or a product.
            strong = z[:, self._greedy[: min(_STRONG_COLUMNS, len(z) // 10)]]
            target = target - strong @ np.linalg.lstsq(strong, target, rcond=1e-4)[0]
        return self._bits[some[rankings.interacting(z[:, some], target)]]

    def _forward(self, ridge: float) -> Ints:
        given = np.flatnonzero(self._bits == KEPT)[: constants.MAX_SEED_SIZE].tolist()
        return rankings.forward(self._with_all, self._sides, ridge, self._steps, given)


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


def tree_orders(
    proxy: TreeProxy, data: Dataset, encoding: Encoding, pairs: Ints, estimator: Any, run: RunContext
) -> list[Ints]:
    """By elimination, by forward selection and, if there is an estimator, by its importances."""
    by_gain = _elimination_by_gain(proxy, encoding, pairs)
    orders = [by_gain, _forward_selection(proxy, encoding, by_gain, run)]
    return orders if estimator is None else orders + _by_importance(estimator, data, encoding, run.seed)


def _elimination_by_gain(proxy: TreeProxy, encoding: Encoding, pairs: Ints) -> Ints:
    """Drop the bits whose splits gain least, fit again, and so on: first half at a time, then a fifth."""
    order, free = np.arange(len(encoding.weights)), encoding.bits >= 0
    left = len(order)
    while left > 1:
        gains = proxy.gains(encoding.decode(_genome(encoding, order[:left])[None])[0])
        by_bit = np.bincount(encoding.bits[free], gains[free]) / encoding.weights
        if (
            left > constants.FORWARD_CANDIDATES
        ):  # Among many columns, trees seldom chance upon both halves of a product.
            by_bit[pairs[pairs >= 0][: constants.FORWARD_CANDIDATES // 3]] = np.inf
        order[:left] = order[np.argsort(-by_bit[order[:left]], kind="stable")]
        left = int(left * (0.8 if left <= 2 * constants.FORWARD_CANDIDATES else 0.5))
    return order


def _forward_selection(proxy: TreeProxy, encoding: Encoding, order: Ints, run: RunContext) -> Ints:
    """``order`` with its first bits rearranged: each is the candidate that then lowers the proxy most."""
    order = order.copy()
    for step in range(min(constants.FORWARD_STEPS, encoding.max_added, len(order) - 1)):
        if run.is_over():
            break
        genomes = _genome(encoding, order[:step]) | _singles(
            encoding, order[step : constants.FORWARD_CANDIDATES]
        )
        best = step + proxy.best_by_halving(encoding.decode(genomes))
        order[step : best + 1] = np.roll(order[step : best + 1], 1)
    return order


def _by_importance(estimator: Any, data: Dataset, encoding: Encoding, seed: int) -> list[Ints]:
    """The order by a tree estimator's own importances, from one fit, if it has any."""
    try:
        with collect_warnings():
            importances = column_importances(estimator, data, seed)
    except Exception:  # If the estimator cannot be fitted, its held-out scoring says why.
        return []
    return [] if importances is None else [encoding.bits[np.argsort(-importances, kind="stable")]]


def _genome(encoding: Encoding, bits: Ints) -> Bools:
    return np.isin(np.arange(len(encoding.weights)), bits)


def _singles(encoding: Encoding, bits: Ints) -> Bools:
    return bits[:, None] == np.arange(len(encoding.weights))
