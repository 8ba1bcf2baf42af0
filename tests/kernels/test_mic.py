import numpy as np
import pytest

from evofs import mic
from evofs.stats.mic_pairs import MICSettings, Ranks
from tests.kernels.naive_mic import naive_mic


def random_pair(rng, n):
    x = rng.normal(size=n)
    shape = [np.zeros(n), x, x**2, np.sin(5 * x), (np.floor(2 * x) * 2) % 5][rng.integers(5)]
    y = shape + rng.choice([0.05, 0.3, 1]) * rng.normal(size=n)
    return x.round(rng.choice([0, 1, 9])), y.round(rng.choice([0, 1, 9]))


@pytest.mark.parametrize("estimator", ["approx", "e"])
def test_equals_the_slow_twin(estimator):
    rng = np.random.default_rng(0)
    for _ in range(60):
        x, y = random_pair(rng, rng.integers(4, 160))
        settings = rng.choice([0.4, 0.6, 0.8, 12]), rng.choice([0.3, 1, 2.5, 15]), estimator
        assert mic(x, y, *settings) == pytest.approx(naive_mic(x, y, *settings), abs=1e-7)


def test_more_bins_than_a_vector_holds():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(2, 400))
    assert mic(x, y, 110, 3) == pytest.approx(naive_mic(x, y, 110, 3), abs=1e-7)


@pytest.mark.parametrize("levels", [3, 4, 5, 6])
def test_bounds_keep_a_best_grid_that_has_many_rows(levels):
    """A shuffled staircase is best seen with a row for each step, which is the grid that bounds may skip."""
    rng = np.random.default_rng(levels)
    for _ in range(3):
        x = rng.uniform(size=400)
        y = rng.permutation(levels)[(x * levels).astype(int)] + rng.uniform(size=400)
        y[:80] = rng.uniform(0, levels, size=80)
        assert mic(x, y) == pytest.approx(naive_mic(x, y), abs=1e-7)


@pytest.mark.parametrize("estimator", ["approx", "e"])
@pytest.mark.parametrize("n_classes", [2, 3, 7, 30])
def test_classes_are_the_rows(n_classes, estimator):
    rng = np.random.default_rng(n_classes)
    codes = rng.integers(n_classes, size=150)
    x = (rng.normal(size=n_classes)[codes] + 0.5 * rng.normal(size=150)).round(1)
    expected = naive_mic(x, codes, estimator=estimator, classes=True)
    assert mic(x, codes.astype(str), estimator=estimator) == pytest.approx(expected, abs=1e-7)


def test_a_threshold_is_reached_exactly_when_the_mic_reaches_it():
    rng = np.random.default_rng(2)
    values = np.column_stack([column for _ in range(100) for column in random_pair(rng, 200)])
    ranks, firsts = Ranks.of(values, np.zeros(200, bool)), np.arange(0, 200, 2)
    exact = MICSettings().score(ranks, firsts, firsts + 1)
    for bars in (exact, exact + 1e-6, exact / 2, exact + 0.2):
        found = MICSettings().score(ranks, firsts, firsts + 1, bars=bars)
        assert np.array_equal(found >= bars, exact >= bars)
        assert np.all(found <= exact)
