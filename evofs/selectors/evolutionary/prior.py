"""The informed start: which bits are promising, and which subsets to score first."""

from dataclasses import dataclass

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.front.curve import ladder
from evofs.objectives.proxy.denoising import denoised, overfitting_risk
from evofs.selectors.encoding import KEPT, Encoding
from evofs.stats import rankings
from evofs.stats.correlation import relevance, table_relevance, target_scores

#: The rankings see at most this many cells: the columns that are best alone, then a sample of rows.
_MOST_CELLS, _FEWEST_COLUMNS, _MOST_COLUMNS = 12_000_000, 1000, 10_000
_PAIR_COLUMNS, _STRONG_COLUMNS = 1500, 10
#: A place in a ranking is worth 1 / (place + this).
_FLATNESS = 10
#: The largest subsets that a search for predictive ones breeds. Seeds go on to ``max_features`` or a fifth
#: of the columns, but not beyond ``_LARGEST_SEED``; after them the curve has only all columns.
MAX_BRED_SIZE, _LARGEST_SEED = 80, 320


@dataclass(frozen=True, eq=False)
class Prior:
    """``places`` (n_rankings, n_bits) holds each bit's place in each ranking, from 0.

    ``pairs`` is such a row for the columns that interact, with infinity for all others.
    """

    places: Floats
    pairs: Floats

    @classmethod
    def learn(cls, data: Dataset, encoding: Encoding, costs: Floats | None, seed: int) -> "Prior":
        """Rank the bits of ``encoding``. ``data`` and ``costs`` have the columns ``encoding.columns``."""
        risk = overfitting_risk(data)
        columns = _screen(data, encoding)
        part = data.take(columns=columns)
        part = part.sample(max(_MOST_CELLS // part.values.shape[1], 100), seed)
        bits = encoding.bits[columns][part.owners]

        z, target = denoised(part, risk).astype(np.float32), target_scores(part).astype(np.float32)
        alone = relevance(part.standardized, part.target, part.n_classes)
        with_all, sides = rankings.correlations(z), (z.T @ target / len(z)).astype(float)
        given = np.flatnonzero(bits == KEPT)[:_LARGEST_SEED].tolist()
        ridge = 0.002 + (10 if part.n_classes else 2) * risk
        steps = min(encoding.max_added, _LARGEST_SEED if z.shape[1] <= _PAIR_COLUMNS else 80)
        greedy = rankings.forward(with_all, sides, ridge, steps, given)
        orders = [
            np.argsort(-alone, kind="stable"),
            rankings.least_redundant(with_all, alone, min(steps, 80)),
            rankings.elimination(z, target, ridge + 0.1),
            rankings.elimination(z, target, 5),
            greedy,
            rankings.forward(with_all, sides, 1 + 4 * ridge, steps, given),
            rankings.forward(with_all, sides, 10, steps, given),
        ]
        if costs is not None:
            orders.append(np.argsort(-alone / (costs[columns][part.owners] + 1e-12), kind="stable"))
        some = np.sort(orders[0][:_PAIR_COLUMNS])
        if not part.n_classes:  # Strong linear effects would drown a curve or a product.
            strong = z[:, greedy[: min(_STRONG_COLUMNS, len(z) // 10)]]
            target = target - strong @ np.linalg.lstsq(strong, target, rcond=1e-4)[0]
        pairs = _places(bits[some[rankings.interacting(z[:, some], target)]], encoding)
        places = np.array([_places(bits[order], encoding) for order in orders])
        return cls(np.minimum(places, len(pairs)), pairs)

    @property
    def weights(self) -> Floats:
        """How promising each bit is; positive."""
        return np.sum(1 / (self.places + _FLATNESS), axis=0) + 2 / (self.pairs + _FLATNESS)

    def only(self, bits: Ints) -> "Prior":
        return Prior(self.places[:, bits], self.pairs[bits])

    def seeds(self, encoding: Encoding) -> Bools:
        """The first bits of each ranking and of their blend, at every size of the ladder."""
        sizes = (
            ladder(min(encoding.max_added, int(encoding.weights.sum())) + encoding.n_kept) - encoding.n_kept
        )
        capped = encoding.max_added + encoding.n_kept < len(encoding.bit_of)
        largest = (
            _LARGEST_SEED if capped else np.clip(len(encoding.bit_of) // 5, MAX_BRED_SIZE, _LARGEST_SEED)
        )
        sizes = sizes[(sizes > 0) & (sizes <= largest)]
        blend, *others = (
            _prefixes(key, encoding.weights, sizes) for key in (-self.weights, *self.places[::-1])
        )
        paired = _prefixes(self.pairs, encoding.weights, np.arange(2, 21, 2)) & np.isfinite(self.pairs)
        # A pair that is useful only together must arrive whole, beside the columns that are useful alone.
        joined = (blend[:10, None] | paired[:2]).reshape(-1, len(self.pairs))
        return np.concatenate([blend, *others, paired, joined])


def _screen(data: Dataset, encoding: Encoding) -> Ints:
    count = int(np.clip(_MOST_CELLS // data.n_rows, _FEWEST_COLUMNS, _MOST_COLUMNS))
    if data.values.shape[1] <= count:
        return np.arange(data.n_columns)
    best = data.owners[np.argsort(-table_relevance(data), kind="stable")[:count]]
    return np.union1d(best, np.flatnonzero(encoding.bits == KEPT))


def _places(ordered_bits: Ints, encoding: Encoding) -> Floats:
    """Each bit's place by its first appearance; infinity if it has none."""
    bits, firsts = np.unique(ordered_bits[ordered_bits >= 0], return_index=True)
    places = np.full(len(encoding.weights), np.inf)
    places[bits[np.argsort(firsts)]] = np.arange(len(bits))
    return places


def _prefixes(key: Floats, weights: Ints, sizes: Ints) -> Bools:
    """For each size, the bits with the lowest keys that fit into it."""
    order = np.argsort(key, kind="stable")
    needed = np.empty(len(key), int)
    needed[order] = np.cumsum(weights[order])
    return needed <= sizes[:, None]
