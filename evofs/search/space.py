"""The subsets that a search may visit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import comb

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.front.costs import total_cost
from evofs.search.bounded import bounded_subsets


@dataclass(frozen=True, eq=False)
class Space:
    """Masks of ``n_bits`` bits whose size, ``mask @ weights``, and cost are within limits.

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
    required_size : int, default=0
        No mask is smaller.
    costs : float (n_bits,), default=None
        What each bit costs.
    max_cost : float, default=inf
        No mask costs more.
    """

    weights: Ints
    max_size: int
    prior: Floats | None = None
    seeds: Bools | None = None
    allow_empty: bool = False
    max_bred_size: int | None = None
    required_size: int = 0
    costs: Floats | None = None
    max_cost: float = np.inf

    @property
    def n_bits(self) -> int:
        return len(self.weights)

    @property
    def min_size(self) -> int:
        return max(self.required_size, 0 if self.allow_empty else 1)

    @property
    def is_bounded(self) -> bool:
        """Whether a least size or a budget rules out masks that ``max_size`` allows."""
        return self.min_size > 1 or bool(np.isfinite(self.max_cost))

    def too_dear(self, masks: Bools) -> Bools:
        if self.costs is None:
            return np.zeros(len(masks), bool)
        return total_cost(masks, self.costs) > self.max_cost

    def holds(self, masks: Bools) -> Bools:
        """Which of the masks belong to the space."""
        sizes = np.einsum("ij,j->i", masks, self.weights)
        return (sizes >= self.min_size) & (sizes <= self.max_size) & ~self.too_dear(masks)

    def has_at_most(self, n_subsets: int) -> bool:
        """Whether the space holds no more than ``n_subsets`` masks."""
        if self.is_bounded:
            return next(islice(self.subsets(), int(n_subsets), None), None) is None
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
        """The set bits of every mask, lazily. Unless ``is_bounded``, the fewest bits come first."""
        if not self.is_bounded:
            return self._fewest_first()
        costs = np.zeros(self.n_bits) if self.costs is None else self.costs
        return bounded_subsets(self.weights, self.min_size, self.max_size, costs, self.max_cost)

    def _fewest_first(self) -> Iterator[tuple[int, ...]]:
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
