"""The search's kernels against plain twins. The random ones' twins draw from the same stream."""

import math

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

from evofs.kernels import genomes as kernels
from evofs.kernels.strength import keep_medoids, strength_fitness
from evofs.search.archive import representatives
from evofs.search.packing import count_bits, pack, unpack


def splitmix(seed):
    while True:
        word = seed = (seed + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        yield ((word ^ word >> 31) >> 11) / 2**53


def state(seed):
    return np.array([seed], dtype=np.uint64)


def random_case(seed):
    rng = np.random.default_rng(seed)
    n_bits = [3, 64, 65, 150][seed % 4]
    masks = rng.random((40, n_bits)) < rng.random((40, 1)) ** 2
    prior = rng.random(n_bits) ** 6 + 1e-9
    largest = int(rng.integers(3, 2 * n_bits))
    return (
        rng,
        masks,
        (rng.integers(1, 4, n_bits), prior, np.cumsum(prior / prior.sum()), seed % 3 % 2, largest),
    )


def naive_move(mask, n_add, n_drop, rules, stream):
    weights, prior, cumulative, smallest, largest = rules
    old, new = np.flatnonzero(mask).tolist(), []
    for _ in range(min(max(n_add, smallest - len(old)), len(mask) - len(old))):
        for draws, chance in enumerate(stream):
            by_prior = draws < kernels.PRIOR_DRAWS
            bit = np.searchsorted(cumulative, chance, "right") if by_prior else int(chance * len(mask))
            if not mask[bit]:
                break
        mask[bit] = True
        new.append(bit)
    n_drop = min(n_drop, len(old), mask.sum() - smallest)
    while n_drop > 0 or mask @ weights > largest:
        pool = old or new
        one, other = int(next(stream) * len(pool)), int(next(stream) * len(pool))
        one_stays = next(stream) * (prior[pool[one]] + prior[pool[other]]) < prior[pool[one]]
        loser = other if one_stays else one
        mask[pool[loser]] = False
        pool[loser] = pool[-1]
        pool.pop()
        if pool is old:  # The kernel keeps both lists in one array, and fills the gap from its end.
            new[:] = new[-1:] + new[:-1]
        n_drop -= 1


@pytest.mark.parametrize("seed", range(12))
def test_move_equals_its_twin(seed):
    rng, masks, rules = random_case(seed)
    n_add, n_drop = rng.integers(0, 5, (2, len(masks)))
    genomes, stream = pack(masks), splitmix(seed)
    kernels.move(genomes, n_add, n_drop, rules, state(seed))
    for mask, adds, drops in zip(masks, n_add, n_drop, strict=True):
        if adds or drops:
            naive_move(mask, adds, drops, rules, stream)
    np.testing.assert_array_equal(genomes, pack(masks))


@pytest.mark.parametrize("seed", range(8))
def test_admit_equals_its_twin(seed):
    _, masks, rules = random_case(seed)
    masks = np.concatenate([masks, masks[:1].repeat(30, axis=0)])
    genomes, sizes = pack(masks), np.empty(len(masks), dtype=np.int64)
    kernels.admit(genomes, 12, np.zeros(256, dtype=np.uint64), rules, state(seed), sizes)

    stream, seen = splitmix(seed), set()
    for mask, genome, size in zip(masks, genomes, sizes, strict=True):
        for attempt in range(13):
            if attempt == 0:
                naive_move(mask, 0, 0, rules, stream)
                original = mask.copy()
            elif attempt <= kernels.NEAR_TRIES:
                naive_move(mask, 1, 1, rules, stream)
            else:
                naive_move(mask, *[(1, 0), (1, 1), (0, 1)][int(3 * next(stream))], rules, stream)
            if tuple(mask) not in seen:
                seen.add(tuple(mask))
                assert size == mask @ rules[0]
                np.testing.assert_array_equal(genome, pack(mask[None])[0])
                break
            if attempt <= kernels.NEAR_TRIES:
                mask[:] = original
        else:
            assert size == -1


def test_a_larger_table_remembers_what_was_seen():
    rules = (np.ones(8, dtype=np.int64), np.ones(8), np.arange(1, 9) / 8, 0, 8)
    small, large = np.zeros(64, dtype=np.uint64), np.zeros(256, dtype=np.uint64)
    genomes, sizes = np.arange(40, dtype=np.uint64)[:, None], np.empty(40, dtype=np.int64)
    kernels.admit(genomes[:25], 0, small, rules, state(0), sizes)
    kernels.rehash(small, large)
    kernels.admit(genomes, 0, large, rules, state(0), sizes)
    np.testing.assert_array_equal(sizes >= 0, np.arange(40) >= 25)


@pytest.mark.parametrize("seed", range(4))
def test_thin_equals_its_twin(seed):
    rng, masks, _ = random_case(seed)
    counts = rng.integers(0, 6, len(masks))
    genomes, stream = pack(masks), splitmix(seed)
    kernels.thin(genomes, counts, state(seed))
    for mask, count in zip(masks, counts, strict=True):
        bits = np.flatnonzero(mask).tolist()
        for _ in range(min(count, len(bits))):
            index = int(next(stream) * len(bits))
            mask[bits[index]] = False
            bits[index] = bits[-1]
            bits.pop()
    np.testing.assert_array_equal(genomes, pack(masks))


@pytest.mark.parametrize("rate", [0.004, 0.12, 0.9])
def test_flip_equals_its_twin_and_has_its_rate(rate):
    genomes = pack(np.zeros((500, 100), dtype=bool))
    kernels.flip(genomes, 100, rate, state(1))
    stream = splitmix(1)
    positions = np.cumsum([1 + int(math.log(1 - next(stream), 1 - rate)) for _ in range(50_000)]) - 1
    np.testing.assert_array_equal(np.flatnonzero(unpack(genomes, 100)), positions[positions < 50_000])
    assert abs(count_bits(genomes).sum() - 50_000 * rate) < 4 * math.sqrt(50_000 * rate * (1 - rate))


def test_strengths_and_fitness_of_a_case_worked_on_paper():
    archive = np.array([[1.0, 5], [3, 3], [5, 1]])
    population = np.array([[2.0, 6], [4, 6], [4, 4], [6, 6], [6, 2], [3, 3], [0, 9]])
    # (1, 5) covers members 0, 1 and 3; (3, 3) covers 1, 2, 3 and its equal, 5; (5, 1) covers 3 and 4.
    strengths = [3 / 8, 4 / 8, 2 / 8]
    fitness = [11 / 8, 15 / 8, 12 / 8, 17 / 8, 10 / 8, 12 / 8, 1]
    assert strength_fitness(archive, population).tolist() == strengths + fitness


@pytest.mark.parametrize("n_objectives", [2, 3, 5])
def test_strength_fitness_equals_its_twin(n_objectives):
    values = np.random.default_rng(0).integers(0, 5, (50, n_objectives)).astype(float)
    covers = (values[:10, None] <= values[10:]).all(axis=2)
    strengths = covers.sum(axis=1) / 41
    np.testing.assert_allclose(
        strength_fitness(values[:10], values[10:]), [*strengths, *(1 + strengths @ covers)]
    )


@pytest.mark.parametrize("seed", range(10))
def test_medoids_equal_those_of_scipys_average_linkage(seed):
    rng = np.random.default_rng(seed)
    points, n_clusters = rng.random((60, 2 + seed % 2)), int(rng.integers(1, 40))
    keep = np.zeros(60, dtype=bool)
    keep_medoids(points, n_clusters, keep)
    labels = fcluster(linkage(points, "average"), n_clusters, "maxclust")
    clusters = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    medoids = [rows[cdist(points[rows], points[rows]).sum(axis=1).argmin()] for rows in clusters]
    assert np.flatnonzero(keep).tolist() == sorted(medoids)


@pytest.mark.parametrize("n_objectives", [2, 3, 5])
@pytest.mark.parametrize("limit", [3, 100])
def test_the_archives_front_equals_its_twin(n_objectives, limit):
    rng = np.random.default_rng(n_objectives)
    values = (rng.dirichlet(np.ones(n_objectives), 90) * 12).round() + rng.integers(0, 2, (90, n_objectives))
    values[::11] = np.inf
    covers = (values[:, None] <= values).all(axis=2)
    is_earlier = np.arange(90)[:, None] < np.arange(90)
    expected = ~(covers & (~covers.T | is_earlier)).any(axis=0)
    front = values[expected]
    if len(front) > limit:
        chosen = np.isin(np.arange(len(front)), front.argmin(axis=0))
        keep_medoids((front - front.min(axis=0)) / np.ptp(front, axis=0), limit, chosen)
        expected[np.flatnonzero(expected)] = chosen
    np.testing.assert_array_equal(representatives(values, limit), expected)
    assert not representatives(np.full((3, n_objectives), np.inf), limit).any()
