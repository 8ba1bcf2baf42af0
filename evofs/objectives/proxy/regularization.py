"""How much the proxy holds a search back from luck on one table.

The constants come from ``experiments.quality``.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from evofs.arrays import Floats
from evofs.data.dataset import Dataset
from evofs.data.target_codes import target_scores
from evofs.objectives.context import Context
from evofs.objectives.proxy.denoising import shrunk
from evofs.objectives.proxy.marginal_likelihood import dense_fit, log_choices, sparse_deviance
from evofs.stats import rankings

#: Keeps float32 systems solvable on collinear columns.
_LEAST_RIDGE = 0.001
GREEDY_STEPS = 80


@dataclass(frozen=True, eq=False)
class Regularization:
    """The settings of the proxy's parts. ``price`` goes by size from 0, and ``caution`` by encoded size."""

    z: Floats  # (n_rows, n_encoded): the table as the linear model sees it
    ridge: float
    shrinkage: float
    heavy_ridge: float
    caution: Floats  # The weight of falling short of a greedy subset under the heavy ridge.
    price: Floats  # A factor on the linear loss.
    vote_weight: float


def for_classes(data: Dataset, risk: float) -> Regularization:
    z = data.standardized
    share = _bluntness(z, target_scores(data))
    return Regularization(
        z=shrunk(z, data, share * risk),
        ridge=_LEAST_RIDGE + share * min(2.5 * risk + 150 * risk**2, 5),
        shrinkage=share * 0.2,
        # New groups differ from known ones in more than noise.
        heavy_ridge=4.0 if data.groups is None else 10.0,
        caution=share * (_caution(z, risk) + 8 * min(risk, 0.3)),
        price=np.ones(data.n_columns + 1),
        vote_weight=_vote_weight(risk),
    )


def for_numbers(data: Dataset, risk: float, context: Context) -> Regularization:
    """``data`` is the context's table, or a sample of its rows.

    Where many columns each add a little, a heavy ridge keeps lucky ones out. Where a few explain more than
    all together, it would hide them, so the ridge is light and every further column has a price.
    """
    z, target, n_rows = data.standardized, target_scores(data), data.n_rows
    whole = context.whole or context.data
    steps = max(min(GREEDY_STEPS, n_rows // 3), 1)
    left = np.maximum(1 - _explained(z, target, [_LEAST_RIDGE], steps)[0], 1e-9)
    # Among independent columns, the luckiest explains 4 × risk of the rest. Real ones offer less luck.
    luck = np.exp(np.minimum(0.7 * 4 * risk * np.arange(1, len(left) + 1), 20))
    noise = min(np.min(left * luck), 0.9)

    dense = dense_fit(whole, context.seed)
    lead = dense.deviance - sparse_deviance(left, n_rows, whole.n_columns) * dense.n_rows / n_rows
    few = expit(lead / 10 - 1)
    scale = 35 * risk * noise / (1 - noise)
    for_many, for_few = 2 * (scale * min(dense.noise_ratio, 1)) ** (2 / 3), scale / 2
    ridge = float(_LEAST_RIDGE + for_many ** (1 - few) * for_few**few)
    sizes = np.minimum(np.arange(data.n_columns + 1), n_rows)
    choices = log_choices(whole.n_columns / context.group_size, sizes / context.group_size)
    # 1 for one target. Several unrelated ones average out a column's luck.
    overlap = np.sum((target.T @ target / n_rows) ** 2)
    return Regularization(
        z=z,
        ridge=ridge,
        shrinkage=0.0,
        heavy_ridge=10 * ridge,
        caution=2 * noise * _caution(z, risk),
        price=np.exp(few * overlap * choices / n_rows),
        vote_weight=0.4 * _vote_weight(risk),
    )


def _bluntness(z: Floats, target: Floats) -> float:
    """The share of the usual regularisation that a table of classes can bear, from 0.1 to 1.

    Spectra tell classes apart by small differences between nearly equal columns, which any shrinking wipes
    out. It shows when ten columns explain far more under a light ridge than under an ordinary one.
    """
    light, ordinary = _explained(z, target, [0.02, 0.3], steps=10)[:, -1]
    return float(np.interp(light / max(ordinary, 1e-9), (1.45, 1.75), (1, 0.1)))


def _explained(z: Floats, target: Floats, ridges: list[float], steps: int) -> Floats:
    """The variance that forward selection has explained after each step: (n_ridges, n_steps)."""
    z = z.astype(np.float32)
    with_all, sides = rankings.correlations(z), z.T @ target / len(z)
    return np.cumsum([rankings.forward_steps(with_all, sides, ridge, steps)[1] for ridge in ridges], axis=1)


def _caution(z: Floats, risk: float) -> Floats:
    sizes = np.arange(z.shape[1] + 1)
    return 2 * (np.minimum(sizes, GREEDY_STEPS) / 40) ** 1.5 * min(risk / 0.002, 1)


def _vote_weight(risk: float) -> float:
    return 1 / (1 + (risk / 0.03) ** 2)
