"""Co-evolution: operators compete for shares of the offspring."""

import numpy as np

from evofs.arrays import Ints

#: The origin of a member of the first population.
NO_OPERATOR = -1


class Contest:
    """The share of the offspring that each operator breeds, equal at first.

    Every ``period`` generations the operators meet in pairs, and the less successful pays the other
    ``penalty``, but never falls below ``floor``. Both are fractions of an equal share.
    """

    def __init__(self, n_operators: int, period: int, penalty: float, floor: float) -> None:
        self.shares = np.full(n_operators, 1 / n_operators)
        self._period = period
        self._penalty = penalty / n_operators
        self._floor = floor / n_operators
        self._quality = np.zeros(n_operators)
        self._generations = 0

    def allot(self, n_offspring: int, rng: np.random.Generator) -> Ints:
        """The operator of each offspring, in ascending order. Shares are rounded up or down at random."""
        return self.shares[:-1].cumsum().searchsorted((np.arange(n_offspring) + rng.random()) / n_offspring)

    def observe(self, archive_origins: Ints, population_origins: Ints) -> None:
        """Credit the operators for one generation. An origin is an operator's index, or ``NO_OPERATOR``.

        An operator's success is b = (its share of the archive) / (its share of the population). Its quality
        is the sum of (T - k) / (k + 1) * b over the last T = ``period`` generations, where k is their age.
        """
        in_archive = np.bincount(archive_origins - NO_OPERATOR, minlength=len(self.shares) + 1)[1:]
        in_population = np.bincount(population_origins - NO_OPERATOR, minlength=len(self.shares) + 1)[1:]
        scale = len(population_origins) / max(len(archive_origins), 1)
        success = scale * in_archive / np.maximum(in_population, 1)

        self._generations += 1
        age = self._period - self._generations
        self._quality += (self._period - age) / (age + 1) * success
        if age == 0:
            self._redistribute()

    def _redistribute(self) -> None:
        loses_to = self._quality[:, None] < self._quality
        n_losses = loses_to.sum(axis=1)
        paid = np.minimum(self._penalty * n_losses, np.maximum(self.shares - self._floor, 0))
        self.shares = self.shares - paid + (paid / np.maximum(n_losses, 1)) @ loses_to
        self._quality[:] = 0
        self._generations = 0
