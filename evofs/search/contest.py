"""Co-evolution: operators compete for shares of the offspring."""

import numpy as np

from evofs.arrays import Ints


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

    def observe(self, archive_makers: Ints, population_makers: Ints) -> None:
        """Credit the operators for one generation. A maker is an operator's index, or -1 for the start."""
        in_archive = np.bincount(archive_makers + 1, minlength=len(self.shares) + 1)[1:]
        in_population = np.bincount(population_makers + 1, minlength=len(self.shares) + 1)[1:]
        scale = len(population_makers) / max(len(archive_makers), 1)
        success = scale * in_archive / np.maximum(in_population, 1)

        self._generations += 1
        age = self._period - self._generations
        self._quality += (self._period - age) / (age + 1) * success
        if age == 0:
            self._settle()

    def _settle(self) -> None:
        loses_to = self._quality[:, None] < self._quality
        n_losses = loses_to.sum(axis=1)
        paid = np.minimum(self._penalty * n_losses, np.maximum(self.shares - self._floor, 0))
        self.shares = self.shares - paid + (paid / np.maximum(n_losses, 1)) @ loses_to
        self._quality[:] = 0
        self._generations = 0
