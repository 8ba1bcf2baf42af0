"""What a search found."""

from dataclasses import dataclass
from functools import cached_property

import moocore
import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.search.archive import rank_within
from evofs.search.packing import count_bits, unpack
from evofs.search.space import Space

#: The hypervolume's reference point, on objectives scaled to 0..1. Beyond 1, so that extremes count.
REFERENCE = 1.1

#: Exact hypervolume takes time exponential in the objectives, so with more of them it is estimated.
MAX_EXACT_OBJECTIVES = 4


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
    def history(self) -> list[dict[str, float]]:
        """``generations``, each with the hypervolume of everything scored up to its end.

        Objectives are scaled by the range of the values that were ever on the front, so the figure lies
        in 0..1 and never falls. It shows one run's progress, and does not compare runs.
        """
        ends = self._succeeded.searchsorted([entry["evaluations"] for entry in self.generations])
        fronts, front = [], self.scores[:0]
        for batch in np.split(self.scores[self._succeeded], ends)[:-1]:
            front = np.concatenate([front, batch])
            front = front[moocore.is_nondominated(front)] if len(front) else front
            fronts.append(front)
        return [
            {"generation": entry["generation"], "evaluations": entry["evaluations"], "hypervolume": volume}
            | entry
            for entry, volume in zip(self.generations, _hypervolumes(fronts), strict=True)
        ]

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


def _hypervolumes(fronts: list[Floats]) -> list[float]:
    if not any(map(len, fronts)):
        return [0.0] * len(fronts)
    everything = np.concatenate(fronts)
    low, span = everything.min(axis=0), np.ptp(everything, axis=0)
    scale = REFERENCE * np.where(span > 0, span, 1.0)
    return [_hypervolume((front - low) / scale) if len(front) else 0.0 for front in fronts]


def _hypervolume(points: Floats) -> float:
    reference = np.ones(points.shape[1])
    if points.shape[1] <= MAX_EXACT_OBJECTIVES:
        return float(moocore.hypervolume(points, ref=reference))
    return float(moocore.hv_approx(points, ref=reference, nsamples=1024, method="DZ2019-HW"))
