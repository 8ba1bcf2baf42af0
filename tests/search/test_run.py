"""What holds for every algorithm."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from evofs.errors import InputError
from evofs.search.algorithms import ALGORITHMS, make_search
from evofs.search.base import Enumeration
from evofs.search.run import run_search
from evofs.search.space import Space
from tests.search import naive

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)
ONES = np.ones(40, dtype=int)


def random_space(rng, n_bits):
    weights = rng.integers(1, rng.choice([2, 5]), n_bits)
    max_size = int(rng.integers(weights.max(), weights.sum() + 3))
    seeds = rng.random((int(rng.integers(0, 30)), n_bits)) < rng.random()
    return Space(
        weights,
        max_size,
        prior=rng.random(n_bits) ** 8 + 1e-12,
        seeds=np.concatenate([seeds, seeds[:3]]),
        allow_empty=bool(rng.integers(2)),
        max_bred_size=int(rng.integers(1, max_size + 1)),
    )


@every_algorithm
@pytest.mark.parametrize("case", range(18))
def test_invariants(algorithm, case):
    rng = np.random.default_rng(case)
    space = random_space(rng, [1, 5, 8, 9, 64, 130][case % 6])
    quality, failure_rate = naive.rugged(space.weights, case), [0, 0.3, 0.9][case // 6]

    def evaluate(masks):
        values = quality(masks)
        if case % 4 == 1:
            values = np.column_stack([values, masks[:, ::2].sum(axis=1)])
        values[values[:, 0] % 10 < 10 * failure_rate, case % 2] = rng.choice([np.nan, np.inf, -np.inf])
        return values

    result, asked = naive.run(algorithm, space, evaluate, 203, int(rng.choice([4, 11, 30])), case)
    sizes = asked @ space.weights
    expected = min(203, len(naive.all_masks(space))) if space.n_bits < 10 else 203
    assert result.n_evaluations == len(asked) == len(naive.rows(asked)) == expected
    assert space.min_size <= sizes.min() <= sizes.max() <= space.max_size

    seeds = [tuple(seed) for seed in space.seeds if space.min_size <= seed @ space.weights <= space.max_size]
    seeds = list(dict.fromkeys(seeds))
    assert [tuple(mask) for mask in asked[: len(seeds)]] == seeds

    assert naive.rows(result.values) == naive.front(evaluate(asked))
    assert len(naive.rows(result.values)) == len(result.masks)
    np.testing.assert_array_equal(evaluate(result.masks), result.values)

    volumes = [row["hypervolume"] for row in result.history]
    assert np.diff([0, *volumes, 1]).min() >= -1e-12
    assert result.history[-1]["evaluations"] == expected


@pytest.mark.parametrize("case", range(20))
def test_a_space_is_enumerated_exactly_when_the_budget_covers_it(case):
    space = random_space(np.random.default_rng(case), 1 + case % 10)
    masks = naive.all_masks(space)
    assert not isinstance(make_search("spea", space, 20, len(masks) - 1, 0), Enumeration)
    assert isinstance(make_search("spea", space, 20, len(masks), 0), Enumeration)
    assert naive.rows(naive.run("spea", space, naive.rugged(space.weights), len(masks))[1]) == naive.rows(
        masks
    )


def test_a_space_without_bits_holds_the_empty_mask():
    space = Space(ONES[:0], 0, allow_empty=True)
    assert naive.run("spea", space, lambda masks: np.ones((len(masks), 2)), 10)[0].masks.shape == (1, 0)


@pytest.mark.parametrize(("algorithm", "budget"), [("spea", 4095), ("spea", 1000), ("spea-classic", 2000)])
@pytest.mark.parametrize("seed", range(3))
def test_the_front_on_12_bits_is_the_exhaustive_one(algorithm, budget, seed):
    space = Space(ONES[:12], 12)
    evaluate = naive.rugged(space.weights, seed)
    result, _ = naive.run(algorithm, space, evaluate, budget, 50, seed)
    assert naive.rows(result.values) == naive.front(evaluate(naive.all_masks(space)))


@every_algorithm
def test_asking_past_the_budget_ends_when_the_space_runs_out(algorithm):
    space = Space(ONES[:7], 7, max_bred_size=2)
    search = make_search(algorithm, space, 10, 50, 0)
    assert run_search(search, naive.rugged(space.weights), 1000).n_evaluations == 127
    assert search.ask().shape == (0, 7)


def test_no_repeat_in_a_long_search():
    space = Space(ONES[:16], 16)
    _, asked = naive.run("spea", space, naive.rugged(space.weights), 40_000, 500)
    assert len(np.unique(asked @ 2 ** np.arange(16))) == 40_000


@pytest.mark.parametrize("algorithm", ["spea", "spea-classic"])
def test_fifty_thousand_bits(algorithm):
    space = Space(np.ones(50_000, dtype=int), 5)
    _, asked = naive.run(algorithm, space, lambda masks: masks[:, :2] * -1.0, 200)
    assert set(asked.sum(axis=1)) <= {1, 2, 3, 4, 5}
    assert len(asked) == 200


@pytest.mark.parametrize("algorithm", ["spea", "nsga2"])
def test_only_seeds_lie_beyond_the_largest_bred_size(algorithm):
    space = Space(ONES, 40, seeds=np.ones((1, 40), dtype=bool), max_bred_size=8)
    result, asked = naive.run(algorithm, space, lambda masks: masks.sum(axis=1)[:, None] * [-1, 1], 300)
    assert asked[1:].sum(axis=1).max() == 8
    assert result.masks[-1].all()


@every_algorithm
def test_one_seed_gives_one_search_in_any_thread_and_leaves_global_states(algorithm):
    def asked(seed):
        return naive.run(algorithm, Space(ONES, 15), naive.rugged(ONES), 300, seed=seed)[1]

    def global_states():
        return random.getstate(), repr(np.random.get_state())  # noqa: NPY002

    before, alone = global_states(), asked(0)
    with ThreadPoolExecutor(2) as pool:
        same, other, again = pool.map(asked, [0, 1, 0])
    np.testing.assert_array_equal(same, alone)
    np.testing.assert_array_equal(again, alone)
    assert (other != alone).any()
    assert global_states() == before


@every_algorithm
def test_when_every_subset_fails_the_front_is_empty(algorithm):
    result, _ = naive.run(algorithm, Space(ONES, 10), lambda masks: np.full((len(masks), 2), np.nan), 100)
    assert result.n_evaluations == 100
    assert result.masks.shape == result.best(3)[0].shape == (0, 40)
    assert {row["hypervolume"] for row in result.history} == {0}


def test_a_stop_between_generations_gives_the_shorter_run():
    search = make_search("spea", Space(ONES, 10), 20, 500, 0)
    result = run_search(search, naive.rugged(ONES), 500, lambda n_evaluations: n_evaluations < 60)
    assert (result.n_evaluations, len(result.history)) == (60, 3)
    np.testing.assert_array_equal(
        result.masks, naive.run("spea", Space(ONES, 10), naive.rugged(ONES), 60)[0].masks
    )


def test_best_gives_each_size_its_leaders():
    weights = np.arange(70) % 3 + 1
    evaluate = naive.rugged(weights)
    result, asked = naive.run("spea", Space(weights, 12), evaluate, 500)
    masks, values = result.best(2)
    np.testing.assert_array_equal(evaluate(masks), values)
    assert values[:, 1].tolist() == 2 * list(range(1, 13))
    scored = evaluate(asked)
    for size in range(1, 13):
        assert values[values[:, 1] == size, 0].tolist() == sorted(scored[scored[:, 1] == size, 0])[:2]


def test_the_smallest_mask_stands_for_equal_values():
    space = Space(ONES[:4], 4, seeds=np.ones((1, 4), dtype=bool))
    result, _ = naive.run("spea", space, lambda masks: -1.0 * masks[:, :2], 100)
    assert result.masks.tolist() == [[True, True, False, False]]


def test_hypervolume_of_a_case_worked_on_paper():
    batches = iter([[[0, 4], [4, 2]], [[2, 0], [9, 9]]])
    result, _ = naive.run("spea", Space(ONES, 10), lambda masks: next(batches), 4, population_size=2)
    # Both objectives span 0..4 on the fronts, so the reference is (4.4, 4.4).
    areas = [4 * 0.4 + 0.4 * 2.4, 2 * 0.4 + 2.4 * 4.4]
    np.testing.assert_allclose([row["hypervolume"] for row in result.history], np.divide(areas, 4.4**2))


def test_hypervolume_grows_with_many_objectives():
    gains = np.random.default_rng(0).normal(size=(40, 7))
    result, _ = naive.run("spea", Space(ONES, 20), lambda masks: masks @ gains, 400)
    volumes = [row["hypervolume"] for row in result.history]
    assert volumes == sorted(volumes)
    assert 0 < volumes[0] < volumes[-1] < 1


@pytest.mark.parametrize("algorithm", ["nsga-2", None, object])
def test_an_unknown_algorithm_is_refused_even_for_a_tiny_space(algorithm):
    with pytest.raises(InputError, match="'spea-classic'"):
        make_search(algorithm, Space(ONES[:2], 2), 20, 100, 0)
