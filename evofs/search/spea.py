"""The strength Pareto evolutionary algorithm, with co-evolving operators and adaptive mutation."""

from collections.abc import Generator
from itertools import count

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.search.archive import Members, NichedArchive, StrengthArchive, size_niches
from evofs.search.base import Search
from evofs.search.breeder import Breeder
from evofs.search.contest import NO_OPERATOR, Contest
from evofs.search.operators import MUTATIONS, OPERATORS
from evofs.search.settings import SpeaSettings
from evofs.search.space import Space
from evofs.search.starts import STARTS


class Spea(Search):
    """SPEA (Zitzler and Thiele 1999), made self-adaptive as by Brester et al. (2014).

    There is one loop, ``_evolve``, and ``settings`` chooses its parts:

    ==========  =============================  =========================================
    Part        ``"spea-classic"``             ``"spea"``
    ==========  =============================  =========================================
    Start       coin-flip                      sparse
    Archive     ``StrengthArchive``            ``NichedArchive``
    Tournament  2                              4
    Operators   one_point, two_point, uniform  the same, and differing, add, drop, swap
    Mutation    flip                           neutral
    ==========  =============================  =========================================
    """

    def __init__(self, settings: SpeaSettings, space: Space, population_size: int, seed: int | None) -> None:
        self._start = STARTS[settings.start]
        super().__init__(Breeder(self._start.restrict(space), seed, settings.step), population_size)
        self.settings = settings
        self._archive = _make_archive(settings, self._breeder.max_bred_size)
        self._contest = Contest(len(settings.operators), settings.period, settings.penalty, settings.floor)
        self._operators = [OPERATORS[name] for name in settings.operators]
        self._mutate = MUTATIONS[settings.mutation]
        self._loop = self._evolve()
        self._values: Floats | None = None

    def _evolve(self) -> Generator[Ints, Floats, None]:
        """Yield each generation's genomes, and receive their values.

        In pseudocode::

            evaluate the first population
            archive = its non-dominated members, clustered if there are too many
            for t = 0, 1, ...
                assign strength fitness to the archive and the population
                share the offspring among the operators
                select parents from the archive and the population by tournaments
                recombine them, and mutate the offspring at the rate of generation t
                evaluate the offspring, which replace the population
                archive = the non-dominated members of both, clustered if there are too many
                move the shares towards the operators that bred the archive's members
        """
        breeder, archive, contest = self._breeder, self._archive, self._contest
        size = self._population_size

        genomes, sizes = self._start.population(breeder, size)
        population = yield from self._evaluate(genomes, sizes, np.full(len(genomes), NO_OPERATOR))
        archive.select(population)
        for generation in count():
            fitness = archive.fitness(population)
            origins = contest.allot(size, breeder.rng)
            parents = self._tournaments(
                np.concatenate([archive.members.genomes, population.genomes]), fitness
            )
            offspring = self._recombine(parents, origins)
            offspring = self._mutate(offspring, self.settings.rate_in(generation), breeder)
            population = yield from self._evaluate(*breeder.admit(offspring), origins)
            archive.select(population.join(archive.members))
            contest.observe(archive.members.origins, population.origins)

    def _evaluate(self, genomes: Ints, sizes: Ints, origins: Ints) -> Generator[Ints, Floats, Members]:
        self._origins = origins[: len(genomes)]
        while not len(genomes):  # The space is exhausted, so every further request gets no rows.
            yield genomes
        values = yield genomes
        # An oversized seed would have to be cut down at random to breed, so it makes a poor parent.
        values[sizes > self._breeder.max_bred_size] = np.inf
        return Members(genomes, sizes, self._origins, values)

    def _tournaments(self, genomes: Ints, fitness: Floats) -> Ints:
        """The genomes of the first and second parents, (2, population_size, n_words)."""
        shape = (self.settings.tournament_size, 2, self._population_size)
        drawn = (self._breeder.rng.random(shape) * len(fitness)).astype(np.int64).reshape(shape[0], -1)
        winners = drawn[fitness.take(drawn).argmin(axis=0), np.arange(drawn.shape[1])]
        return genomes.take(winners.reshape(shape[1:]), axis=0)

    def _recombine(self, parents: Ints, origins: Ints) -> Ints:
        """A child for each pair of parents, from the operator whose index is in the ascending ``origins``."""
        edges = origins.searchsorted(np.arange(len(self._operators) + 1)).tolist()
        return np.concatenate(
            [
                operator(parents[0, start:stop], parents[1, start:stop], self._breeder)
                for operator, start, stop in zip(self._operators, edges, edges[1:], strict=False)
                if stop > start
            ]
        )

    def _propose(self) -> Ints:
        self.generation += 1
        return next(self._loop) if self._values is None else self._loop.send(self._values)

    def _learn(self, values: Floats) -> None:
        self._values = values

    def adaptation(self) -> dict[str, float]:
        rate = self.settings.rate_in(self.generation - 1) if self.generation > 0 else np.nan
        shares = zip(self.settings.operators, self._contest.shares.tolist(), strict=True)
        return {"mutation_rate": rate} | {f"share_{name}": share for name, share in shares}


def _make_archive(settings: SpeaSettings, max_size: int) -> StrengthArchive:
    if not settings.per_size:
        return StrengthArchive(settings.archive_size)
    niches = size_niches(max_size, settings.exact_sizes, settings.niches_per_doubling)
    return NichedArchive(settings.archive_size, niches, settings.per_size)
