"""The operators that compete for offspring, and the two mutations.

An operator takes the genomes of first and second parents, uint64 (n, n_words), and returns one child for
each pair. It may overwrite the parents. Size limits and repeats are dealt with afterwards.
"""

from collections.abc import Callable

import numpy as np

from evofs.arrays import Ints
from evofs.search.breeder import Breeder
from evofs.search.packing import count_bits

LOW_BITS = np.array([2**count - 1 for count in range(65)], dtype=np.uint64)


def _before_cut(genomes: Ints, breeder: Breeder) -> Ints:
    """For each genome, the bits to the left of a random cut between two bits."""
    cuts = 1 + (breeder.rng.random((len(genomes), 1)) * (breeder.space.n_bits - 1)).astype(np.int64)
    return LOW_BITS.take(cuts - np.arange(0, 64 * genomes.shape[1], 64), mode="clip")


def _steps(genomes: Ints, breeder: Breeder) -> Ints:
    """How many bits a move changes: one, and now and then more in a large subset."""
    return 1 + breeder.rng.poisson(breeder.step * count_bits(genomes))


def one_point(first: Ints, second: Ints, breeder: Breeder) -> Ints:
    """The first parent up to a cut, then the second."""
    return second ^ ((first ^ second) & _before_cut(first, breeder))


def two_point(first: Ints, second: Ints, breeder: Breeder) -> Ints:
    """The second parent between two cuts, and the first outside them."""
    return first ^ ((first ^ second) & (_before_cut(first, breeder) ^ _before_cut(first, breeder)))


def uniform(first: Ints, second: Ints, breeder: Breeder) -> Ints:
    """Each bit from either parent."""
    return first ^ ((first ^ second) & breeder.coin_flips(len(first)))


def differing(first: Ints, second: Ints, breeder: Breeder) -> Ints:
    """The first parent, with a few bits that only it has traded for as many that only the second has."""
    own, other = first & ~second, second & ~first
    n_own, n_other = count_bits(own), count_bits(other)
    traded = np.minimum(breeder.rng.geometric(0.5, len(first)), np.minimum(n_own, n_other))
    return (first & second) | breeder.thin(own, traded) | breeder.thin(other, n_other - traded)


def add(first: Ints, second: Ints, breeder: Breeder) -> Ints:
    """The first parent with more bits. At the size limit, they push old ones out."""
    return breeder.move(first, _steps(first, breeder), np.zeros(len(first), dtype=np.int64))


def drop(first: Ints, second: Ints, breeder: Breeder) -> Ints:
    """The first parent with fewer bits."""
    return breeder.move(first, np.zeros(len(first), dtype=np.int64), _steps(first, breeder))


def swap(first: Ints, second: Ints, breeder: Breeder) -> Ints:
    """The first parent with some bits replaced by new ones."""
    steps = _steps(first, breeder)
    return breeder.move(first, steps, steps)


OPERATORS: dict[str, Callable[[Ints, Ints, Breeder], Ints]] = {
    "one_point": one_point,
    "two_point": two_point,
    "uniform": uniform,
    "differing": differing,
    "add": add,
    "drop": drop,
    "swap": swap,
}


def flip_mutation(genomes: Ints, rate: float, breeder: Breeder) -> Ints:
    """Flip each bit with probability ``rate``, which pulls sizes towards half the bits."""
    return breeder.flip(genomes, rate)


def neutral_mutation(genomes: Ints, rate: float, breeder: Breeder) -> Ints:
    """Replace each set bit by an unset one with probability ``rate``, which keeps their number."""
    counts = count_bits(genomes)
    swaps = np.minimum(breeder.rng.binomial(counts, rate), breeder.space.n_bits - counts)
    return breeder.move(genomes, swaps, swaps)


MUTATIONS: dict[str, Callable[[Ints, float, Breeder], Ints]] = {
    "flip": flip_mutation,
    "neutral": neutral_mutation,
}
