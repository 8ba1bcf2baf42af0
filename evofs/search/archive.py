"""SPEA's archive (the paper's "outer set"), and the fitness that it gives."""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.strength import select_front, strength_fitness


class Members(NamedTuple):
    """Scored subsets, a row each. ``origins`` is the index of the operator that bred each one."""

    genomes: Ints
    sizes: Ints
    origins: Ints
    values: Floats

    def take(self, rows: Ints) -> "Members":
        return Members._make([field.take(rows, axis=0) for field in self])

    def join(self, other: "Members") -> "Members":
        return Members._make(map(np.concatenate, zip(self, other, strict=True)))


class StrengthArchive:
    """The archive of Zitzler and Thiele (1999): non-dominated subsets, clustered down to ``limit``."""

    members: Members

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def select(self, candidates: Members) -> None:
        """Choose the new ``members`` among ``candidates``."""
        self.members = candidates.take(representatives(candidates.values, self._limit).nonzero()[0])

    def fitness(self, population: Members) -> Floats:
        """The fitness of the members and then of the population. Lower is better.

        A member's is its strength: the number of individuals that it covers, over N + 1. An individual's
        is 1 plus the strengths of the members that cover it.
        """
        fitness = strength_fitness(self.members.values, population.values)
        fitness[len(self.members.values) :][np.isinf(population.values[:, 0])] = np.inf
        return fitness


class NichedArchive(StrengthArchive):
    """Also keeps the best ``per_niche`` subsets of each size niche by the first objective, dominated or not.

    Every size then goes on being searched. ``niches`` comes from ``size_niches``.
    """

    def __init__(self, limit: int, niches: Ints, per_niche: int) -> None:
        super().__init__(limit)
        self._niches, self._per_niche = niches, per_niche

    def select(self, candidates: Members) -> None:
        # Only failed subsets and oversized seeds lie past the last niche. Their values are infinite.
        ranks = rank_within(self._niches.take(candidates.sizes, mode="clip"), candidates.values[:, 0])
        ranks[representatives(candidates.values, self._limit)] = 0
        rows = ((ranks < self._per_niche) & (candidates.values[:, 0] < np.inf)).nonzero()[0]
        self.members, self._ranks = candidates.take(rows), ranks[rows]

    def fitness(self, population: Members) -> Floats:
        fitness = super().fitness(population)
        # Strength would favour a niche's worst member, which covers least. Ranks treat all sizes alike.
        fitness[: len(self._ranks)] = self._ranks / self._per_niche
        return fitness


def representatives(values: Floats, limit: int) -> Bools:
    """Mark the non-dominated rows of ``values`` (n, n_objectives), one for each distinct finite vector.

    More than ``limit`` are thinned by clustering. The best in each objective always stays.
    """
    keep, first = np.zeros(len(values), dtype=bool), values[:, 0]
    order = first.argsort(kind="stable")
    select_front(values, order[: np.count_nonzero(first < np.inf)], int(limit), keep)
    return keep


def size_niches(largest: int, exact_up_to: int, per_doubling: int) -> Ints:
    """The niche of each size from 0 to ``largest``: its own up to ``exact_up_to``, then log-spaced.

    A niche's best tends to be its largest size, so niches end at the doublings (40, 80, ...).
    """
    niches = np.arange(largest + 1)
    doublings = np.log2(niches[exact_up_to + 1 :] / exact_up_to)
    niches[exact_up_to + 1 :] = exact_up_to + np.ceil(per_doubling * doublings)
    return niches


def rank_within(groups: Ints, quality: Floats) -> Ints:
    """Each row's place in its group, from 0 for the lowest ``quality``. The earlier row wins a tie."""
    order = np.lexsort((quality, groups))
    ordered = groups[order]
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order)) - ordered.searchsorted(ordered)
    return ranks
