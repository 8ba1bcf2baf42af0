"""The subsets that a search may visit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from evofs.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Space:
    """Masks of ``n_bits`` bits whose size, ``mask @ weights``, is within a limit.

    Parameters
    ----------
    weights : int (n_bits,)
        The columns that each bit stands for: at least 1, at most ``max_size``.
    max_size : int
        No mask is larger.
    prior : positive float (n_bits,), default=None
        Bits are drawn in proportion to it, or uniformly if it is None.
    seeds : bool (n_seeds, n_bits), default=None
        Masks to score before any other, best first. Repeats and those outside the space are dropped.
    allow_empty : bool, default=False
        Whether the mask of size 0 belongs to the space.
    max_bred_size : int, default=None
        The largest size of a random or bred mask; None is ``max_size``. Seeds may be larger.
    """

    weights: Ints
    max_size: int
    prior: Floats | None = None
    seeds: Bools | None = None
    allow_empty: bool = False
    max_bred_size: int | None = None

    @property
    def n_bits(self) -> int:
        return len(self.weights)

    @property
    def min_size(self) -> int:
        return 0 if self.allow_empty else 1

    def has_at_most(self, n_subsets: int) -> bool:
        """Whether the space holds no more than ``n_subsets`` masks."""
        allowed = int(n_subsets) + self.min_size
        ways = Counter({0: 1})  # How many masks there are of each size, over the weights met so far.
        for weight, n_bits in Counter(self.weights.tolist()).items():
            total = ways.total()
            for size, count in list(ways.items()):
                for chosen in range(1, min(n_bits, (self.max_size - size) // weight) + 1):
                    more = count * comb(n_bits, chosen)
                    ways[size + chosen * weight] += more
                    total += more
                    if total > allowed:
                        return False
        return ways.total() <= allowed

    def subsets(self) -> Iterator[tuple[int, ...]]:
        """The set bits of every mask, lazily, those with the fewest bits first."""
        order = np.argsort(self.weights, kind="stable").tolist()
        weights = self.weights[order].tolist()
        if self.allow_empty:
            yield ()
        queue: list[tuple[tuple[int, ...], int, int]] = [((), 0, 0)]
        for bits, size, start in queue:
            for index in range(start, self.n_bits):
                if size + weights[index] > self.max_size:
                    break
                longer = (*bits, order[index])
                queue.append((longer, size + weights[index], index + 1))
                yield longer
