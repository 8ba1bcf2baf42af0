"""What every search is: ``ask`` for masks, then ``tell`` their values."""

from abc import ABC, abstractmethod

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.search.breeder import Breeder
from evofs.search.packing import unpack


class Search(ABC):
    """A search of one space. It is a pure function of its seed and of the values that it is told."""

    def __init__(self, breeder: Breeder, population_size: int) -> None:
        self.space = breeder.space
        #: The generation that the masks last asked for belong to; the start is 0.
        self.generation = -1
        self._breeder = breeder
        self._population_size = population_size

    def ask(self) -> Bools:
        """Masks to score, bool (n, n_bits), none asked for before. No rows mean that none is left."""
        return unpack(self._propose(), self.space.n_bits)

    def tell(self, values: Floats) -> None:
        """Take the values of the masks last asked for, float (n, n_objectives), all minimised.

        A row with NaN or an infinity is a failed subset.
        """
        values = np.array(values, dtype=np.float64, order="C")
        if not np.isfinite(values).all():
            values[~np.isfinite(values).all(axis=1)] = np.inf
        self._learn(values)

    def adaptation(self) -> dict[str, float]:
        """The self-adapted settings that bred the masks last asked for."""
        return {}

    @abstractmethod
    def _propose(self) -> Ints:
        """Advance ``generation``, and return genomes that the breeder has admitted."""

    @abstractmethod
    def _learn(self, values: Floats) -> None:
        """Take the proposals' values, in which a failed row is all +inf."""


class Enumeration(Search):
    """Every subset of the space: the seeds, then the rest in the space's own order."""

    def _propose(self) -> Ints:
        self.generation += 1
        if self.generation == 0 and len(seeds := self._breeder.seeds()[0]):
            return seeds
        return self._breeder.next_in_order(self._population_size)[0]

    def _learn(self, values: Floats) -> None:
        """The order does not depend on the values."""
