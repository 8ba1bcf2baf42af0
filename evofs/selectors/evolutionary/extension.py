"""Subsets beyond a front's largest, which carry the held-out curve on to all columns."""

import numpy as np

from evofs.data.dataset import Dataset
from evofs.front.costs import total_cost
from evofs.front.curve import ladder
from evofs.front.pareto import ParetoFront
from evofs.models.families import is_large_and_sparse
from evofs.selectors.encoding import Encoding
from evofs.selectors.evolutionary.prior import Prior, first_bits

#: Of a large sparse table, each further size would take about as long to score as a whole search.
_MOST_SPARSE_COLUMNS = 320


def extension_of(front: ParetoFront, encoding: Encoding, prior: Prior, data: Dataset) -> ParetoFront | None:
    """The front's best subset with ever more bits by the prior, at each larger size of the ladder.

    With costs, they are those dearer than all of the front and within the budget. Only their size and cost
    are known; their other values are NaN.
    """
    inside = np.isin(
        np.arange(len(encoding.weights)), encoding.bit_of[front.masks[front.index_at(len(encoding.bit_of))]]
    )
    steps = ladder(encoding.n_kept + encoding.max_added)
    largest = _MOST_SPARSE_COLUMNS if is_large_and_sparse(data) else np.inf
    steps = steps[(steps < len(encoding.columns)) & (steps <= largest)] - encoding.n_kept
    genomes = first_bits(np.where(inside, -np.inf, -prior.weights), encoding.weights, steps)
    masks = encoding.decode(genomes[encoding.space.holds(genomes)])
    masks = masks[np.unique(masks.sum(axis=1), return_index=True)[1]]
    known = {"size": masks.sum(axis=1)}
    beyond = known["size"] > front.sizes.max()
    if encoding.costs is not None:
        known["cost"] = total_cost(masks, encoding.costs)
        beyond &= known["cost"] > front.measure(by_cost=True).max()
    if not beyond.any():
        return None
    values = np.column_stack([known.get(name, np.full(len(masks), np.nan)) for name in front.objectives])
    return ParetoFront(
        encoding.widen(masks[beyond]),
        values[beyond],
        front.objectives,
        front.feature_names,
        known["size"][beyond],
        costs=front.costs,
    )
