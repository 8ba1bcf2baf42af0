import numpy as np
import pytest

from evofs.data.dataset import Dataset
from evofs.data.linear_view import linear_view
from evofs.objectives.context import Context
from evofs.objectives.proxy.loss import Proxy
from evofs.validation.family import choose_family


def proxy(X, y, **settings):
    return Proxy(Context(Dataset.build(X, y), [], **settings))


def test_a_few_large_counts_do_not_hide_a_word_that_marks_a_class():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    word = y * rng.integers(1, 4, size=400)
    word[[1, 3]] = 300
    X = np.column_stack([word, 0.8 * y + rng.normal(size=400)])
    assert abs(np.corrcoef(X[:, 0], y)[0, 1]) < abs(np.corrcoef(X[:, 1], y)[0, 1])
    z = linear_view(Dataset.build(X, y)).standardized
    assert np.corrcoef(z[:, 0], y)[0, 1] > 2 * np.corrcoef(X[:, 0], y)[0, 1]
    np.testing.assert_allclose(z[:, 1], (X[:, 1] - X[:, 1].mean()) / X[:, 1].std())


@pytest.mark.parametrize(("noise", "better"), [(0.01, 0), (3, 1)])
def test_a_delicate_difference_is_believed_only_where_the_target_has_little_noise(noise, better):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 50))
    signal = X[:, 1].copy()
    X[:, 1] = X[:, 0] + 0.3 * signal
    X[:, 2:4] = signal[:, None] + 1.2 * X[:, 2:4]
    masks = np.arange(50) // 2 == np.array([[0], [1]])
    assert proxy(X, signal + noise * rng.normal(size=200)).linear(masks).argmin() == better


def test_a_subsets_value_does_not_depend_on_its_batch():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(70, 40)), np.arange(70) % 3
    masks = rng.random((21, 40)) < rng.uniform(0.1, 0.9, size=(21, 1))
    alone = [proxy(X, y)(mask[None])[0] for mask in masks]
    np.testing.assert_array_equal(proxy(X, y, n_jobs=2)(masks), alone)


def test_a_small_difference_between_nearly_equal_columns_is_not_shrunk_away():
    rng = np.random.default_rng(0)
    y = np.arange(150) % 2
    X = rng.normal(size=(150, 1)) + 0.05 * rng.normal(size=(150, 60))
    X[:, 0] += 0.25 * y
    X[:, 2:4] = 0.3 * y[:, None] + rng.normal(size=(150, 2))
    assert choose_family(Dataset.build(X, y), 0) == "linear"
    difference, singly = proxy(X, y, family="linear").quick(np.arange(60) // 2 == np.array([[0], [1]]))
    assert difference < 0.7 * singly
