"""A search's random edits of genomes, and its record of those that it has already proposed."""

from itertools import islice

import numpy as np

from evofs.arrays import Ints
from evofs.kernels import genomes as kernels
from evofs.search.packing import pack, unpack
from evofs.search.space import Space

#: How often a repeated genome is changed before the next unseen one in the space's order replaces it.
TRIES = 60
#: The most edits that bring a genome up to the least size and within the budget.
REPAIRS = 100
#: The first length of the table of seen genomes: a power of two, and enough for the paper's budget.
_SLOTS = 1 << 15


class Breeder:
    """Draws, edits and repairs the genomes of one search, so that none is proposed twice.

    Bits are drawn by the space's prior, and sizes stay within its ``max_bred_size``. ``step`` is the mean
    number of further bits that an add, drop or swap changes, for each bit that the parent has.
    """

    def __init__(self, space: Space, seed: int | None, step: float = 0.0) -> None:
        self.space, self.step = space, step
        self.rng = np.random.default_rng(seed)
        self._state = self.rng.bit_generator.random_raw(1)
        self._full = pack(np.ones((1, space.n_bits), dtype=bool))
        self._seen = np.zeros(_SLOTS, dtype=np.uint64)
        self._n_seen = 0
        self._in_order = space.subsets()

        weights = np.array(space.weights, dtype=np.int64)
        prior = np.array(np.ones(space.n_bits) if space.prior is None else space.prior, float)
        limit = space.max_size if space.max_bred_size is None else space.max_bred_size
        self.max_bred_size = int(min(max(limit, weights.max(initial=0)), space.max_size, weights.sum()))
        fewest_bits = -(-space.min_size // int(weights.max(initial=1)))
        shared = (weights, prior, np.cumsum(prior / prior.sum()), fewest_bits)
        self._breeding_rules = (*shared, self.max_bred_size)
        self._space_rules = (*shared, int(space.max_size))

    def coin_flips(self, count: int) -> Ints:
        """Genomes whose bits are each set with probability one half."""
        return self.rng.bit_generator.random_raw((count, self._full.shape[1])) & self._full

    def move(self, genomes: Ints, n_add: Ints, n_drop: Ints) -> Ints:
        """Add bits by the prior and drop bits against it, in place; the counts are int64 (n,)."""
        kernels.move(genomes, n_add, n_drop, self._breeding_rules, self._state)
        return genomes

    def flip(self, genomes: Ints, rate: float) -> Ints:
        """Flip each bit with probability ``rate``, in place."""
        if rate > 0:
            kernels.flip(genomes, self.space.n_bits, float(rate), self._state)
        return genomes

    def thin(self, genomes: Ints, counts: Ints) -> Ints:
        """Clear ``counts`` evenly drawn bits of each genome, in place."""
        kernels.thin(genomes, counts, self._state)
        return genomes

    def seeds(self) -> tuple[Ints, Ints]:
        """The genomes and sizes of the space's seeds, without repeats and those outside the space."""
        space = self.space
        masks = np.zeros((0, space.n_bits), bool) if space.seeds is None else np.asarray(space.seeds, bool)
        return self._unseen(pack(masks[space.holds(masks)]))

    def admit(self, genomes: Ints) -> tuple[Ints, Ints]:
        """Repair ``genomes`` into new members of the space, row for row, and give their sizes.

        Fewer rows come back only when the space has run out.
        """
        if self.space.is_bounded:
            sizes = self._register_within_bounds(genomes)
        else:
            sizes = self._register(genomes, TRIES, self._breeding_rules)
        if sizes.min(initial=0) >= 0:
            return genomes, sizes
        stuck = np.flatnonzero(sizes < 0)
        spare, spare_sizes = self.next_in_order(len(stuck))
        genomes[stuck[: len(spare)]], sizes[stuck[: len(spare)]] = spare, spare_sizes
        return genomes[sizes >= 0], sizes[sizes >= 0]

    def next_in_order(self, count: int) -> tuple[Ints, Ints]:
        """The next ``count`` unseen genomes in the space's own order, or all that are left, with sizes."""
        genomes, sizes = self._full[:0], np.zeros(0, dtype=np.int64)
        while subsets := list(islice(self._in_order, count - len(genomes))):
            masks = np.zeros((len(subsets), self.space.n_bits), dtype=bool)
            rows = np.repeat(np.arange(len(subsets)), [len(bits) for bits in subsets])
            masks[rows, [bit for bits in subsets for bit in bits]] = True
            more, more_sizes = self._unseen(pack(masks))
            genomes, sizes = np.concatenate([genomes, more]), np.concatenate([sizes, more_sizes])
        return genomes, sizes

    def _register_within_bounds(self, genomes: Ints) -> Ints:
        """``_register``, whose edits know nothing of costs and may leave a group too few, with repairs."""
        space, sizes, rows = self.space, np.full(len(genomes), -1), np.arange(len(genomes))
        for _ in range(REPAIRS):
            part = genomes[rows]
            masks = unpack(part, space.n_bits)
            ready, dear = space.holds(masks), space.too_dear(masks)
            fresh = part[ready]
            found = self._register(fresh, TRIES, self._breeding_rules)
            sizes[rows[ready]] = np.where(space.holds(unpack(fresh, space.n_bits)), found, -1)
            at_least = masks @ space.weights <= space.min_size
            n_add, n_drop = ~ready & at_least, ~ready & (dear | ~at_least)
            self.move(part, n_add.astype(np.int64), n_drop.astype(np.int64))
            part[ready] = fresh
            genomes[rows] = part
            if not len(rows := rows[sizes[rows] < 0]):
                break
        return sizes

    def _unseen(self, genomes: Ints) -> tuple[Ints, Ints]:
        sizes = self._register(genomes, 0, self._space_rules)
        return genomes[sizes >= 0], sizes[sizes >= 0]

    def _register(self, genomes: Ints, tries: int, rules: kernels.Rules) -> Ints:
        self._n_seen += len(genomes)
        if 2 * self._n_seen > len(self._seen):
            larger = np.zeros(4 << self._n_seen.bit_length(), dtype=np.uint64)
            kernels.rehash(self._seen, larger)
            self._seen = larger
        sizes = np.empty(len(genomes), dtype=np.int64)
        kernels.admit(genomes, tries, self._seen, rules, self._state, sizes)
        return sizes
