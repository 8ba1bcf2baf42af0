"""Where a search starts: its shortlist of bits, and its space with the seeds."""

from dataclasses import replace

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Ints
from evofs.search.space import Space
from evofs.selectors.encoding import Encoding
from evofs.selectors.evolutionary.prior import Prior, first_bits, single_bits

#: With costs, this many of the most promising bits are also scored alone.
_SINGLES = 20
#: Each ranking gives a seed at this many budgets.
_SEED_BUDGETS = 12


def promising_bits(encoding: Encoding, prior: Prior) -> Ints:
    """The ascending bits that a search for predictive subsets considers."""
    bits = np.argsort(-prior.weights, kind="stable")[: max(constants.SHORTLIST, 2 * encoding.min_added)]
    # The best bits alone may make up no subset within the limits.
    return np.union1d(
        bits, np.array(next(encoding.space.subsets()) if encoding.space.is_bounded else [], int)
    )


def seeded_space(encoding: Encoding, prior: Prior | None, on_trees: bool, predictive: bool) -> Space:
    """The encoding's space, with the prior and its seeds if there is one."""
    space = encoding.space
    if prior is None:
        return space
    largest = constants.MAX_BRED_SIZE_TREES if on_trees else constants.MAX_BRED_SIZE
    if space.costs is not None:  # A large group may be cheap, so the limit counts groups and not columns.
        largest = min(int(largest * encoding.weights.mean()), constants.MAX_SEED_SIZE)
    largest += encoding.min_added
    seeds = prior.seeds(encoding, largest)
    if space.costs is not None:
        seeds = np.concatenate([_seeds_by_cost(space, prior, largest), seeds])
    return replace(
        space,
        prior=prior.weights,
        seeds=seeds[space.holds(seeds)],
        max_bred_size=largest if predictive else None,
    )


def with_bred_seeds(space: Space) -> Space:
    """The space without the seeds that are too large to be parents, and are the slowest to score."""
    if space.seeds is None or space.max_bred_size is None:
        return space
    return replace(space, seeds=space.seeds[space.seeds @ space.weights <= space.max_bred_size])


def _seeds_by_cost(space: Space, prior: Prior, largest: int) -> Bools:
    """The cheapest bit and the promising ones alone, then each ranking's first bits at several budgets."""
    assert space.costs is not None
    alone = np.append(space.costs.argmin(), np.argsort(-prior.weights, kind="stable")[:_SINGLES])
    seeds = [single_bits(alone, space.n_bits)]
    if space.costs.any() and space.max_cost > 0:
        limit = min(space.max_cost, space.costs.sum())
        amounts = np.geomspace(space.costs[space.costs > 0].min(), limit, _SEED_BUDGETS)
        keys = -prior.weights, -prior.weights / (space.costs + 1e-12), *prior.places
        seeds += [first_bits(key, space.costs, amounts * (1 + 1e-12)) for key in keys]
    masks = np.concatenate(seeds)
    return masks[masks @ space.weights <= largest]
