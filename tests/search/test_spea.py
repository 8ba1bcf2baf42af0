from dataclasses import replace

import numpy as np
import pytest

from evofs.errors import InputError
from evofs.search.algorithms import make_search, uses_prior
from evofs.search.archive import representatives, size_niches
from evofs.search.breeder import Breeder
from evofs.search.contest import Contest
from evofs.search.operators import MUTATIONS, OPERATORS
from evofs.search.packing import pack, unpack
from evofs.search.settings import SPEA, SPEA_CLASSIC, SpeaSettings
from evofs.search.space import Space
from tests.search import naive


def plain(n_bits, max_size=None, **options):
    return Space(np.ones(n_bits, dtype=int), max_size or n_bits, **options)


def breed(name, first, second, **options):
    n_bits = first.shape[1]
    return unpack(OPERATORS[name](pack(first), pack(second), Breeder(plain(n_bits, **options), 0)), n_bits)


@pytest.mark.parametrize("n_objectives", [2, 3])
def test_clustering_keeps_the_extremes(n_objectives):
    values = np.random.default_rng(0).dirichlet(np.ones(n_objectives), 200) * [1, 1e6, 1][:n_objectives]
    keep = representatives(values, 8)
    assert keep.sum() == 8
    assert keep[values.argmin(axis=0)].all()


def test_clustering_is_blind_to_the_objectives_units():
    values = np.random.default_rng(0).dirichlet(np.ones(3), 80)
    np.testing.assert_array_equal(representatives(values, 10), representatives(values * [1, 1024, 1], 10))


def test_niches_are_exact_and_then_end_at_the_doublings():
    niches = size_niches(100, 20, 4)
    assert np.flatnonzero(np.diff(niches)).tolist() == [*range(21), 23, 28, 33, 40, 47, 56, 67, 80, 95]


def test_the_contest_of_a_case_worked_on_paper():
    contest = Contest(3, period=5, penalty=0.15, floor=0.15)
    population = np.array([0, 1, 2])
    # The newest generation weighs 5, and the four before it 2 + 1 + 1/2 + 1/5 together.
    for winner in [0, 0, 0, 0, 1]:
        np.testing.assert_allclose(contest.shares, 1 / 3)
        contest.observe(np.array([winner, -1]), population)
    np.testing.assert_allclose(contest.shares, [1 / 3, 1 / 3 + 0.1, 1 / 3 - 0.1])


def test_success_is_relative_to_an_operators_offspring():
    contest = Contest(2, period=1, penalty=0.2, floor=0)
    contest.observe(np.array([0, 0, 1]), np.array([0] * 8 + [1] * 2))
    np.testing.assert_allclose(contest.shares, [0.4, 0.6])
    assert np.bincount(contest.allot(100, np.random.default_rng(0))).tolist() == [40, 60]


@pytest.mark.parametrize("winner", range(3))
def test_shares_move_to_a_crossover_made_to_win_and_respect_the_floor(winner):
    space = plain(100)
    search = make_search("spea-classic", space, 60, 3660, 0)
    rng = np.random.default_rng(0)

    def favour_the_winner(masks):
        origins = search._origins
        return rng.random((len(masks), 2)) - search.generation + 10 * (origins != winner)[:, None]

    history = naive.run_search(search, favour_the_winner, 3660).history
    shares = np.array([[row[f"share_{name}"] for name in SPEA_CLASSIC.operators] for row in history])
    np.testing.assert_allclose(shares[:6], 1 / 3)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert shares.min() == pytest.approx(0.05)
    assert shares[-1, winner] == pytest.approx(0.9)


def test_the_classic_set_up_is_the_papers():
    space = plain(384, prior=np.geomspace(1, 1e-6, 384), max_bred_size=10)
    result, asked = naive.run("spea-classic", space, lambda masks: masks @ np.eye(384, 2), 10_100, 100)
    assert [row["evaluations"] for row in result.history] == list(range(100, 10_101, 100))
    assert asked[:100, :192].mean() == pytest.approx(0.5, abs=0.02)
    assert asked[:100, 192:].mean() == pytest.approx(0.5, abs=0.02)
    rates = [row["mutation_rate"] for row in result.history]
    np.testing.assert_allclose(rates, [np.nan, *(1 / 240 + 0.11375 / 2.0 ** np.arange(100))])


def test_the_sparse_start_spreads_sizes_on_a_log_scale_by_the_prior():
    prior = np.where(np.arange(2000) < 200, 50.0, 1.0)
    masks = make_search("spea", plain(2000, prior=prior, max_bred_size=63), 120, 10_000, 0).ask()
    counts = np.histogram(masks.sum(axis=1), [1, 2, 4, 8, 16, 32, 64])[0]
    assert counts.sum() == 120
    assert counts.min() >= 15
    assert masks[:, :200].sum() > 0.75 * masks.sum()


def test_effort_reaches_sizes_whose_best_is_dominated():
    def peak_at_three(masks):
        return np.column_stack(
            [np.abs(masks.sum(axis=1) - 3) - masks[:, :50].mean(axis=1), masks.sum(axis=1)]
        )

    def late_sizes(settings):
        return naive.run(settings, plain(300, max_bred_size=40), peak_at_three, 6000, 100)[1][3000:].sum(
            axis=1
        )

    assert np.histogram(late_sizes(SPEA), [*range(3, 22), 24, 29, 34, 41])[0].min() >= 30
    assert late_sizes(replace(SPEA, per_size=0)).max() < 20


@pytest.mark.parametrize("algorithm", ["spea", "nsga2"])
def test_planted_bits_are_found_with_a_pair_that_counts_only_together(algorithm):
    def planted(masks):
        gain = masks[:, [3, 17, 30]].sum(axis=1) + 2 * (masks[:, 8] & masks[:, 44])
        return np.column_stack([-gain, masks.sum(axis=1)])

    result, _ = naive.run(algorithm, plain(60, 20), planted, 2000, 50)
    assert np.flatnonzero(result.masks[-1]).tolist() == [3, 8, 17, 30, 44]


@pytest.mark.parametrize(("name", "n_cuts"), [("one_point", {1}), ("two_point", {0, 2})])
def test_point_crossovers_cut_everywhere_between_bits(name, n_cuts):
    first = np.ones((3000, 130), dtype=bool)
    children = breed(name, first, ~first)
    assert children[:, 0].all()
    assert set(np.diff(children).sum(axis=1)) == n_cuts
    assert np.diff(children).any(axis=0).all()


@pytest.mark.parametrize("name", ["one_point", "two_point", "uniform", "differing"])
def test_crossovers_keep_what_the_parents_share(name):
    first, second = np.random.default_rng(0).random((2, 200, 100)) < 0.3
    children = breed(name, first, second)
    np.testing.assert_array_equal(children[first == second], first[first == second])
    assert 0.05 < (children != first)[first != second].mean() < 0.6


@pytest.mark.parametrize(("name", "gained", "lost"), [("add", 1, 0), ("drop", 0, 1), ("swap", 1, 1)])
def test_moves_follow_the_prior(name, gained, lost):
    first = np.tile(np.arange(100) % 5 == 0, (1000, 1))
    children = breed(name, first, first, prior=np.where(np.arange(100) < 50, 9.0, 1.0))
    added, dropped = children & ~first, first & ~children
    assert set(added.sum(axis=1)) == {gained}
    assert set(dropped.sum(axis=1)) == {lost}
    assert added[:, :50].sum() / 1000 == pytest.approx(0.9 * gained, abs=0.04)
    assert dropped[:, :50].sum() / 1000 == pytest.approx(0.3 * lost, abs=0.04)


def test_the_differing_crossover_and_the_neutral_mutation_keep_the_size():
    rng = np.random.default_rng(0)
    first, second = rng.random((2, 300, 100)) < rng.uniform(0.1, 1, (2, 300, 1))
    mutants = unpack(MUTATIONS["neutral"](pack(first), 0.1, Breeder(plain(100), 0)), 100)
    np.testing.assert_array_equal(mutants.sum(axis=1), first.sum(axis=1))
    np.testing.assert_array_equal(breed("differing", first, second).sum(axis=1), first.sum(axis=1))
    assert (first & ~mutants).sum() / first.sum() == pytest.approx(0.1, abs=0.02)


def test_a_variant_runs_with_its_own_settings():
    variant = replace(SPEA_CLASSIC, operators=("uniform",), mutation_rate=0.01)
    space = plain(30)
    last = naive.run(variant, space, naive.rugged(space.weights), 200)[0].history[-1]
    assert list(last)[:3] == ["generation", "evaluations", "hypervolume"]
    assert list(last.items())[3:] == [("mutation_rate", 0.01), ("share_uniform", 1.0)]
    assert [uses_prior(one) for one in (variant, "spea-classic", "spea", "nsga2")] == [
        False,
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"operators": ("three_point",)}, "no operator 'three_point'"),
        ({"operators": "uniform"}, "distinct names"),
        ({"operators": ()}, "distinct names"),
        ({"start": "dense"}, "no start"),
        ({"mutation": "gauss"}, "no mutation"),
        ({"mutation_rate": 2}, "from 0 to 1"),
        ({"period": 0}, "at least 1"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        SpeaSettings(**options)
