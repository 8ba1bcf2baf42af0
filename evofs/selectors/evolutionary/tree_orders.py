"""Orders of a search's bits, best first, by boosted trees."""

from typing import Any

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Ints
from evofs.data.dataset import Dataset
from evofs.models.input_adapter import column_importances
from evofs.objectives.proxy.trees import TreeProxy
from evofs.runtime.evaluator import RunContext
from evofs.runtime.fit_warnings import collect_warnings
from evofs.selectors.encoding import Encoding
from evofs.selectors.evolutionary.prior import single_bits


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
        # Among many columns, trees seldom chance upon both halves of a product.
        if left > constants.FORWARD_CANDIDATES:
            by_bit[pairs[pairs >= 0][: constants.FORWARD_CANDIDATES // 3]] = np.inf
        order[:left] = order[np.argsort(-by_bit[order[:left]], kind="stable")]
        left = left // 2 if left > 2 * constants.FORWARD_CANDIDATES else int(left * constants.SURVIVING)
    return order


def _forward_selection(proxy: TreeProxy, encoding: Encoding, order: Ints, run: RunContext) -> Ints:
    """``order`` with its first bits rearranged: each is the candidate that then lowers the proxy most."""
    order = order.copy()
    for step in range(min(constants.FORWARD_STEPS, encoding.max_added, len(order) - 1)):
        if run.is_over():
            break
        candidates = single_bits(order[step : constants.FORWARD_CANDIDATES], len(order))
        genomes = _genome(encoding, order[:step]) | candidates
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
