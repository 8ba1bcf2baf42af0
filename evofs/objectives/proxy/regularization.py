"""How strongly the linear proxy is regularised on one table. ``docs/methods.md`` gives the formulas."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from evofs import constants
from evofs.arrays import Floats
from evofs.data.dataset import Dataset
from evofs.data.target_codes import target_scores
from evofs.objectives.context import Context
from evofs.objectives.proxy.marginal_likelihood import dense_fit, log_choices, sparse_deviance
from evofs.stats import rankings
from evofs.stats.correlation import class_centres

#: Keeps float32 systems solvable on collinear columns.
_LEAST_RIDGE = 0.001


@dataclass(frozen=True, eq=False)
class Regularization:
    """The settings of the proxy's parts. The two penalties have a value for each size from 0.

    ``shortfall_penalty`` weighs how much less a subset explains, under the ``heavy_ridge``, than the greedy
    subset of its size. ``size_penalty`` is a factor on the linear loss.
    """

    z: Floats  # The table as the linear model sees it.
    ridge: float
    shrinkage: float
    heavy_ridge: float
    shortfall_penalty: Floats
    size_penalty: Floats
    vote_weight: float


def overfitting_risk(data: Dataset) -> float:
    """What it takes to name one of the table's columns, over the information in the target's rows.

    It is about 0.15 for 50 rows of two classes among 2,000 columns, and 0.005 for 430 rows of seven
    classes among 400. A regression target counts as two bits.
    """
    bits = 2.0
    if data.n_classes:
        shares = np.unique(data.target, return_counts=True)[1] / data.n_rows
        bits = float(-shares @ np.log2(shares))
    return float(np.log(max(data.source.shape[1], 2)) / (data.n_rows * max(bits, 1e-3)))


def shrink_class_means(data: Dataset, risk: float) -> Floats:
    """Z-scores with each column's class means moved towards 0, the more the nearer they are to chance."""
    if not data.n_classes:
        return data.standardized
    centres, counts = class_centres(data.standardized, data.target, data.n_classes)
    signal = counts @ centres**2
    # Chance alone gives a signal of the number of classes less one. The cap falls with that number, or it
    # would hide the markers of single classes among many.
    chance, (slope, cap) = max(int(np.count_nonzero(counts)) - 1, 1), constants.MEAN_SHRINKAGE
    noise = chance * min(slope * risk, cap / np.sqrt(chance))
    return data.standardized - (centres * (noise / np.maximum(signal + noise, 1e-12)))[data.target]


def for_classes(data: Dataset, risk: float, context: Context) -> Regularization:
    # Spectra tell classes apart by small differences between nearly equal columns, which shrinking wipes out.
    scale = constants.LINEAR_FAMILY_SCALE if context.family == "linear" else 1
    slope, curve, most = constants.CLASS_RIDGE
    weight, most_risk = constants.SHORTFALL_BY_RISK
    return Regularization(
        z=shrink_class_means(data, scale * risk),
        ridge=_LEAST_RIDGE + scale * min(slope * risk + curve * risk**2, most),
        shrinkage=scale * constants.CLASS_SHRINKAGE,
        heavy_ridge=constants.HEAVY_RIDGE if data.groups is None else constants.HEAVY_RIDGE_GROUPED,
        shortfall_penalty=scale * (_by_size(data, risk) + weight * min(risk, most_risk)),
        size_penalty=np.ones(data.n_columns + 1),
        vote_weight=_vote_weight(risk),
    )


def for_regression(data: Dataset, risk: float, context: Context) -> Regularization:
    """``data`` is the context's table, or a sample of its rows.

    Where many columns each add a little (a dense model), a heavy ridge keeps chance correlations out. Where a
    few explain more than all together (a sparse one), it would hide them, so the ridge is light and every
    further column has a price.
    """
    target, n_rows, whole = target_scores(data), data.n_rows, context.whole or context.data
    correlations = rankings.Correlations.of(data.standardized)
    steps = max(min(constants.MAX_BRED_SIZE, n_rows // 3), 1)
    _, explained = rankings.forward(correlations, correlations.z.T @ target / n_rows, _LEAST_RIDGE, steps)
    unexplained = np.maximum(1 - np.cumsum(explained), 1e-9)
    by_chance = np.exp(np.minimum(constants.CHANCE_GAIN * risk * np.arange(1, len(unexplained) + 1), 20))
    noise = min(np.min(unexplained * by_chance), 0.9)

    dense = dense_fit(whole, context.seed)
    lead = dense.deviance - sparse_deviance(unexplained, n_rows, whole.n_columns) * dense.n_rows / n_rows
    sparsity = expit(lead / constants.SPARSE_LEAD - 1)
    scale = constants.REGRESSION_RIDGE * risk * noise / (1 - noise)
    if_dense, if_sparse = 2 * (scale * min(dense.noise_ratio, 1)) ** (2 / 3), scale / 2
    ridge = float(_LEAST_RIDGE + if_dense ** (1 - sparsity) * if_sparse**sparsity)
    sizes = np.minimum(np.arange(data.n_columns + 1), n_rows)
    choices = log_choices(whole.n_columns / context.group_size, sizes / context.group_size)
    # 1 for one target. Several unrelated ones average out a column's chance correlations.
    overlap = np.sum((target.T @ target / n_rows) ** 2)
    return Regularization(
        z=data.standardized,
        ridge=ridge,
        shrinkage=0.0,
        heavy_ridge=constants.HEAVY_RIDGE_FACTOR * ridge,
        shortfall_penalty=2 * noise * _by_size(data, risk),
        size_penalty=np.exp(sparsity * overlap * choices / n_rows),
        vote_weight=constants.REGRESSION_VOTE * _vote_weight(risk),
    )


def _by_size(data: Dataset, risk: float) -> Floats:
    sizes = np.minimum(np.arange(data.n_columns + 1), constants.MAX_BRED_SIZE)
    return (sizes / constants.SHORTFALL_SIZE) ** 1.5 * min(risk / constants.SHORTFALL_RISK, 1)


def _vote_weight(risk: float) -> float:
    return 1 / (1 + (risk / constants.VOTE_RISK) ** 2)
