"""What a search found."""

from dataclasses import dataclass
from functools import cached_property

import moocore
import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.search.archive import rank_within
from evofs.search.history import History
from evofs.search.packing import count_bits, unpack
from evofs.search.space import Space


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The record of everything that a search scored, and what follows from it.

    ``genomes`` (packed) and ``scores`` have a row for each evaluation, in order. ``generations`` has an
    entry for each generation, with the number of evaluations at its end.
    """

    space: Space
    genomes: Ints
    scores: Floats
    generations: list[dict[str, float]]

    @property
    def n_evaluations(self) -> int:
        return len(self.scores)

    @cached_property
    def masks(self) -> Bools:
        """The non-dominated masks, smallest first. Among equal values, the smallest, then the earliest."""
        return unpack(self.genomes[self._front], self.space.n_bits)

    @cached_property
    def values(self) -> Floats:
        """The values of ``masks``, (n_subsets, n_objectives). No rows if every subset failed."""
        return self.scores[self._front]

    def scored(self, objective: int) -> tuple[Bools, Floats]:
        """Every mask that did not fail, and its value in one objective."""
        rows = self._succeeded
        return unpack(self.genomes[rows], self.space.n_bits), self.scores[rows, objective]

    def best(self, per_size: int) -> tuple[Bools, Floats]:
        """Masks and values of the ``per_size`` best of each size by the first objective, dominated or not.

        Every size's best comes first, from the smallest size up, then every size's second best, and so on.
        """
        rows = self._succeeded
        if len(rows):
            ranks = rank_within(self._sizes[rows], self.scores[rows, 0])
            rows, ranks = rows[ranks < per_size], ranks[ranks < per_size]
            rows = rows[np.lexsort((self._sizes[rows], ranks))]
        return unpack(self.genomes[rows], self.space.n_bits), self.scores[rows]

    @cached_property
    def history(self) -> History:
        return History(self.generations, self.scores)

    @cached_property
    def _succeeded(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.scores).all(axis=1))

    @cached_property
    def _sizes(self) -> Ints:
        sizes = count_bits(self.genomes)
        for bit in np.flatnonzero(self.space.weights > 1).tolist():
            is_set = (self.genomes[:, bit // 64] >> (bit % 64)) & 1
            sizes += (int(self.space.weights[bit]) - 1) * is_set.astype(np.int64)
        return sizes

    @cached_property
    def _front(self) -> Ints:
        rows = self._succeeded
        if not len(rows):
            return rows
        rows = rows[moocore.is_nondominated(self.scores[rows], keep_weakly=True)]
        rows = rows[np.lexsort((self.scores[rows, 0], self._sizes[rows]))]
        return rows[np.sort(np.unique(self.scores[rows], axis=0, return_index=True)[1])]
