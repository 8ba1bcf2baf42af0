"""Subsets beyond a front's largest, which carry the held-out curve on to all columns."""

import numpy as np

from evofs.front.curve import ladder
from evofs.front.pareto import ParetoFront
from evofs.selectors.encoding import Encoding
from evofs.selectors.evolutionary.prior import Prior, first_bits


def extension_of(front: ParetoFront, encoding: Encoding, prior: Prior) -> ParetoFront | None:
    """The front's best subset with ever more bits by the prior, at each larger size of the ladder.

    Only their size and cost are known; their other values are NaN.
    """
    inside = np.isin(
        np.arange(len(encoding.weights)), encoding.bit_of[front.masks[front.index_at(len(encoding.bit_of))]]
    )
    steps = ladder(encoding.n_kept + encoding.max_added)
    steps = steps[steps < len(encoding.columns)] - encoding.n_kept
    masks = encoding.decode(first_bits(np.where(inside, -np.inf, -prior.weights), encoding.weights, steps))
    sizes, firsts = np.unique(masks.sum(axis=1), return_index=True)
    if not len(masks := masks[firsts[sizes > front.sizes.max()]]):
        return None
    known = {"size": masks.sum(axis=1), "cost": None if encoding.costs is None else masks @ encoding.costs}
    values = np.column_stack([known.get(name, np.full(len(masks), np.nan)) for name in front.objectives])
    return ParetoFront(encoding.widen(masks), values, front.objectives, front.feature_names, known["size"])
