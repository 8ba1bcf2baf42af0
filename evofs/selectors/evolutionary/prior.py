"""The informed start: which bits are promising, and which subsets to score first."""

from dataclasses import dataclass

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.front.curve import ladder
from evofs.selectors.encoding import Encoding


@dataclass(frozen=True, eq=False)
class Prior:
    """``places`` (n_rankings, n_bits) holds each bit's place in each ranking, from 0.

    ``pairs`` is such a row for the columns that interact, with infinity for all others. ``evidence`` is
    from 0 for a bit that alone tells nothing of the target, to 1 for one that clearly does.
    """

    places: Floats
    pairs: Floats
    evidence: Floats

    @classmethod
    def of(cls, orders: list[Ints], pairs: Ints, evidence: Floats) -> "Prior":
        """From orders of bits, best first, in which a bit may recur or be absent."""
        n_bits = len(evidence)
        places = np.minimum([_places(order, n_bits) for order in orders], n_bits)
        return cls(places, _places(pairs, n_bits), evidence)

    @property
    def weights(self) -> Floats:
        """How promising each bit is; positive."""
        offset = constants.RANK_OFFSET
        return np.sum(1 / (self.places + offset), axis=0) + 2 / (self.pairs + offset)

    def only(self, bits: Ints) -> "Prior":
        return Prior(self.places[:, bits], self.pairs[bits], self.evidence[bits])

    def prefixes(self, encoding: Encoding, largest: int) -> Bools:
        """The first bits of the rankings' blend and of each one, at the ladder's sizes up to ``largest``."""
        sizes = _sizes(encoding, largest)
        return np.concatenate(
            [first_bits(key, encoding.weights, sizes) for key in (-self.weights, *self.places[::-1])]
        )

    def seeds(self, encoding: Encoding, max_bred_size: int) -> Bools:
        """The blend's first bits at every size, those of each ranking at the bred sizes, and the pairs."""
        blend = first_bits(
            -self.weights, encoding.weights, _sizes(encoding, max(constants.MAX_SEED_SIZE, max_bred_size))
        )
        paired = first_bits(self.pairs, encoding.weights, np.arange(2, 21, 2)) & np.isfinite(self.pairs)
        # A pair that is useful only together must arrive whole, beside the columns that are useful alone.
        joined = (blend[:10, None] | paired[:2]).reshape(-1, len(self.pairs))
        return np.concatenate([blend, self.prefixes(encoding, max_bred_size), paired, joined])


def _sizes(encoding: Encoding, largest: int) -> Ints:
    """The ladder's sizes, as numbers of columns to add to the kept ones."""
    sizes = ladder(min(encoding.max_added, int(encoding.weights.sum())) + encoding.n_kept) - encoding.n_kept
    sizes = np.union1d(sizes, encoding.min_added)
    return sizes[(sizes >= max(encoding.min_added, 1)) & (sizes <= largest)]


def _places(ordered_bits: Ints, n_bits: int) -> Floats:
    """Each bit's place by its first appearance; infinity if it has none."""
    bits, firsts = np.unique(ordered_bits[ordered_bits >= 0], return_index=True)
    places = np.full(n_bits, np.inf)
    places[bits[np.argsort(firsts)]] = np.arange(len(bits))
    return places


def first_bits(key: Floats, weights: np.ndarray, sizes: np.ndarray) -> Bools:
    """For each size or budget, the bits with the lowest keys that fit into it."""
    order = np.argsort(key, kind="stable")
    needed = np.empty(len(key), weights.dtype)
    needed[order] = np.cumsum(weights[order])
    return needed <= sizes[:, None]


def single_bits(bits: Ints, n_bits: int) -> Bools:
    """A genome for each of these bits alone."""
    return bits[:, None] == np.arange(n_bits)
