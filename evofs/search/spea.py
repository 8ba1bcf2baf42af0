"""The strength Pareto evolutionary algorithm, with co-evolving operators and adaptive mutation."""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.strength import strength_fitness
from evofs.search.archive import rank_within, representatives, size_niches
from evofs.search.base import Search
from evofs.search.breeder import Breeder
from evofs.search.contest import Contest
from evofs.search.operators import MUTATIONS, OPERATORS
from evofs.search.settings import SpeaSettings
from evofs.search.space import Space


class Members(NamedTuple):
    """Scored subsets, a row each. ``makers`` holds the index of the operator, or -1 for the start."""

    genomes: Ints
    sizes: Ints
    makers: Ints
    values: Floats

    def take(self, rows: Ints) -> "Members":
        return Members._make(field.take(rows, axis=0) for field in self)

    def join(self, other: "Members") -> "Members":
        return Members._make(np.concatenate(pair) for pair in zip(self, other, strict=True))


class Spea(Search):
    """SPEA (Zitzler and Thiele 1999), made self-adaptive as by Brester et al. (2014).

    Each generation, ``_learn`` does steps 1 to 3 and ``_propose`` the rest:

    1. Copy the non-dominated members to the archive, drop covered ones, and cluster if it is too large.
    2. Give each member of the archive and of the population its fitness.
    3. Credit the operators that made the archive's members.
    4. Choose parents from both by tournaments.
    5. Let each operator breed its share of the offspring, and mutate them. They replace the population.
    """

    archive: Members

    def __init__(self, settings: SpeaSettings, space: Space, population_size: int, seed: int | None) -> None:
        super().__init__(Breeder(space, seed, settings.start == "sparse", settings.step), population_size)
        self.settings = settings
        self.contest = Contest(len(settings.operators), settings.period, settings.penalty, settings.floor)
        self._niches = size_niches(self._breeder.reach, settings.exact_sizes, settings.niches_per_doubling)
        self._rate = np.nan

    def adaptation(self) -> dict[str, float]:
        shares = zip(self.settings.operators, self.contest.shares.tolist(), strict=True)
        return {"mutation_rate": self._rate} | {f"share_{name}": share for name, share in shares}

    def _learn(self, values: Floats) -> None:
        genomes, sizes, makers = self._offspring
        # Seeds beyond the reach would have to be cut down at random, so they make poor parents.
        values[sizes > self._breeder.reach] = np.inf
        population = Members(genomes, sizes, makers, values)

        self.archive, ranks = self._select(population.join(self.archive) if self.generation else population)
        self._fitness = self._assign_fitness(population, ranks)
        self._mating_pool = np.concatenate([self.archive.genomes, population.genomes])
        if self.generation:
            self.contest.observe(self.archive.makers, population.makers)

    def _propose(self) -> Ints:
        if self.generation < 0:
            genomes, sizes = self._breeder.start(self._population_size)
            makers: Ints = np.full(len(genomes), -1)
        else:
            makers = self.contest.allot(self._population_size, self._breeder.rng)
            children = self._recombine(self._tournaments(), makers)
            self._rate = self.settings.rate_in(self.generation)
            children = MUTATIONS[self.settings.mutation](children, self._rate, self._breeder)
            genomes, sizes = self._breeder.admit(children)
        self.generation += 1
        self._offspring = genomes, sizes, makers[: len(genomes)]
        return genomes

    def _select(self, candidates: Members) -> tuple[Members, Ints | None]:
        """The next archive and, where sizes have niches, each member's place in its niche."""
        scored = np.isfinite(candidates.values[:, 0])
        if not scored.all():
            candidates = candidates.take(scored.nonzero()[0])
        keep = representatives(candidates.values, self.settings.archive_size)
        if not self.settings.per_size:
            return candidates.take(keep.nonzero()[0]), None
        ranks = rank_within(self._niches[candidates.sizes], candidates.values[:, 0])
        ranks[keep] = 0
        rows = (ranks < self.settings.per_size).nonzero()[0]
        return candidates.take(rows), ranks[rows]

    def _assign_fitness(self, population: Members, ranks: Ints | None) -> Floats:
        fitness = strength_fitness(self.archive.values, population.values)
        fitness[len(self.archive.values) :][np.isinf(population.values[:, 0])] = np.inf
        if ranks is not None:
            # Strength would favour a niche's worst member, which covers least. Ranks treat all sizes alike.
            fitness[: len(ranks)] = ranks / self.settings.per_size
        return fitness

    def _tournaments(self) -> Ints:
        """The genomes of the first and second parents, (2, population_size, n_words)."""
        shape = (self.settings.tournament_size, 2, self._population_size)
        winners, *rivals = (self._breeder.rng.random(shape) * len(self._fitness)).astype(np.int64)
        for rival in rivals:
            winners = np.where(self._fitness[rival] < self._fitness[winners], rival, winners)
        return self._mating_pool.take(winners, axis=0)

    def _recombine(self, parents: Ints, makers: Ints) -> Ints:
        edges = makers.searchsorted(np.arange(len(self.settings.operators) + 1)).tolist()
        return np.concatenate(
            [
                OPERATORS[name](parents[0, start:stop], parents[1, start:stop], self._breeder)
                for name, start, stop in zip(self.settings.operators, edges, edges[1:], strict=False)
                if stop > start
            ]
        )
