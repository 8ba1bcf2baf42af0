"""The two ways to draw the first population."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evofs.arrays import Ints
from evofs.search.breeder import Breeder
from evofs.search.packing import pack
from evofs.search.space import Space


@dataclass(frozen=True)
class Start:
    """``sample(breeder, count)`` draws random genomes. ``uses_prior`` holds for the whole search."""

    sample: Callable[[Breeder, int], Ints]
    uses_prior: bool

    def restrict(self, space: Space) -> Space:
        """The space to breed in. Without the prior, all bits are alike and only ``max_size`` binds."""
        return space if self.uses_prior else replace(space, prior=None, max_bred_size=None)

    def population(self, breeder: Breeder, size: int) -> tuple[Ints, Ints]:
        """The first generation's genomes and sizes: all seeds, then at least half a population at random."""
        seeds, seed_sizes = breeder.seeds()
        genomes, sizes = breeder.admit(self.sample(breeder, max(size - len(seeds), size // 2)))
        return np.concatenate([seeds, genomes]), np.concatenate([seed_sizes, sizes])


def log_uniform_sizes(breeder: Breeder, count: int) -> Ints:
    """Genomes whose sizes are stratified on a log scale, with bits drawn by the prior."""
    space = breeder.space
    most_bits = max(breeder.max_bred_size / space.weights.mean(), 1.0)
    n_add = ((most_bits + 1) ** ((np.arange(count) + breeder.rng.random(count)) / count)).astype(np.int64)
    n_add[:1] = space.min_size
    return breeder.move(pack(np.zeros((count, space.n_bits), bool)), n_add, np.zeros_like(n_add))


STARTS = {
    "sparse": Start(log_uniform_sizes, uses_prior=True),
    "coin-flip": Start(Breeder.coin_flips, uses_prior=False),
}
