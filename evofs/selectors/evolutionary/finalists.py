"""Which of a search's subsets get a second, closer look."""

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats
from evofs.front.curve import ladder
from evofs.search.result import SearchResult
from evofs.selectors.encoding import Encoding
from evofs.selectors.evolutionary.prior import Prior


def finalists(result: SearchResult, objective: int, encoding: Encoding, prior: Prior | None) -> Bools:
    """At each size of the ladder, the best few genomes by one objective, and each ranking's first bits.

    The rankings' subsets were not fitted to the search's folds, and so often hold up better on others. Where
    subsets have a cost, the search's whole front joins them.
    """
    genomes, losses = result.scored(objective)
    sizes = genomes @ encoding.weights + encoding.n_kept
    steps = ladder(int(sizes.max()))
    best = [np.argsort(np.where(sizes <= step, losses, np.inf), kind="stable") for step in steps]
    chosen = [genomes[rows[: constants.FINALISTS]] for rows in best]
    if prior is not None:
        chosen.append(prior.prefixes(encoding, constants.MAX_BRED_SIZE_TREES))
    if encoding.costs is not None:
        chosen.append(result.masks)
    genomes = np.unique(np.vstack(chosen), axis=0)
    return genomes[encoding.space.holds(genomes)]


def prior_discount(genomes: Bools, prior: Prior, information: float) -> Floats:
    """A factor on each genome's loss, lower the more bits it has that rank high and matter alone.

    The loss times ``information`` is about minus a log likelihood, and this is the prior beside it. So on
    few rows a subset must do clearly better to displace those bits, and on many rows the factor is near 1.
    """
    rate = min(constants.PRIOR_STRENGTH / information, constants.MOST_PRIOR_DISCOUNT)
    return np.exp(-rate * (genomes @ (prior.evidence * prior.weights / prior.weights.max())))
