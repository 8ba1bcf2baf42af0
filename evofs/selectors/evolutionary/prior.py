"""The informed start: which bits are promising, and which subsets to score first."""

from dataclasses import dataclass

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.front.curve import ladder
from evofs.selectors.encoding import Encoding
from evofs.selectors.evolutionary.orders import LARGEST_SEED

#: A place in a ranking is worth 1 / (place + this).
_FLATNESS = 10
#: The largest subsets that a search for predictive ones breeds. Larger ones come from the rankings.
MAX_BRED_SIZE = 80


@dataclass(frozen=True, eq=False)
class Prior:
    """``places`` (n_rankings, n_bits) holds each bit's place in each ranking, from 0.

    ``pairs`` is such a row for the columns that interact, with infinity for all others.
    """

    places: Floats
    pairs: Floats

    @classmethod
    def of(cls, orders: list[Ints], pairs: Ints, n_bits: int) -> "Prior":
        """From orders of bits, best first, in which a bit may recur or be absent."""
        return cls(np.minimum([_places(order, n_bits) for order in orders], n_bits), _places(pairs, n_bits))

    @property
    def weights(self) -> Floats:
        """How promising each bit is; positive."""
        return np.sum(1 / (self.places + _FLATNESS), axis=0) + 2 / (self.pairs + _FLATNESS)

    def only(self, bits: Ints) -> "Prior":
        return Prior(self.places[:, bits], self.pairs[bits])

    def seeds(self, encoding: Encoding) -> Bools:
        """The first bits of each ranking and of their blend, at every size of the ladder."""
        weights = encoding.weights
        sizes = ladder(min(encoding.max_added, int(weights.sum())) + encoding.n_kept) - encoding.n_kept
        sizes = sizes[(sizes > 0) & (sizes <= LARGEST_SEED)]
        blend = prefixes(-self.weights, weights, sizes)
        others = [prefixes(places, weights, sizes[sizes <= MAX_BRED_SIZE]) for places in self.places[::-1]]
        paired = prefixes(self.pairs, weights, np.arange(2, 21, 2)) & np.isfinite(self.pairs)
        # A pair that is useful only together must arrive whole, beside the columns that are useful alone.
        joined = (blend[:10, None] | paired[:2]).reshape(-1, len(self.pairs))
        return np.concatenate([blend, *others, paired, joined])


def _places(ordered_bits: Ints, n_bits: int) -> Floats:
    """Each bit's place by its first appearance; infinity if it has none."""
    bits, firsts = np.unique(ordered_bits[ordered_bits >= 0], return_index=True)
    places = np.full(n_bits, np.inf)
    places[bits[np.argsort(firsts)]] = np.arange(len(bits))
    return places


def prefixes(key: Floats, weights: Ints, sizes: Ints) -> Bools:
    """For each size, the bits with the lowest keys that fit into it."""
    order = np.argsort(key, kind="stable")
    needed = np.empty(len(key), int)
    needed[order] = np.cumsum(weights[order])
    return needed <= sizes[:, None]
