import numpy as np
import pytest

from evofs import EvolutionarySelector
from evofs.data.dataset import Dataset
from evofs.objectives.context import Context
from evofs.objectives.proxy import regularization
from evofs.objectives.proxy.regularization import overfitting_risk


def for_regression(X, y, **settings):
    data = Dataset.build(X, y)
    return regularization.for_regression(data, overfitting_risk(data), Context(data, [], **settings))


def test_a_few_strong_columns_get_a_price_and_many_weak_ones_a_heavy_ridge():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(300, 100)), rng.normal(size=300)
    few, many = (
        for_regression(X, X[:, :4].sum(axis=1) / 2 + noise),
        for_regression(X, X.sum(axis=1) / 10 + noise),
    )
    assert few.size_penalty[10] > 1.1
    assert many.size_penalty[10] == pytest.approx(1, abs=0.01)
    assert many.ridge > 3 * few.ridge


def test_the_price_counts_a_group_once_and_is_shared_by_unrelated_targets():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 120))
    Y = X[:, :4] + 0.3 * rng.normal(size=(200, 4))
    assert for_regression(X, Y[:, 0]).size_penalty[1] == pytest.approx(120 ** (1 / 200))
    assert for_regression(X, Y[:, 0], group_size=12).size_penalty[12] == pytest.approx(10 ** (1 / 200))
    assert np.log(for_regression(X, Y).size_penalty[1]) == pytest.approx(np.log(120) / 200 / 4, rel=0.1)


def test_a_front_for_a_few_columns_among_thousands_does_not_fill_up_with_chance_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 2000))
    y = X[:, :5].sum(axis=1) + 0.7 * rng.normal(size=150)
    selector = EvolutionarySelector(max_features=40, validation=None, random_state=0).fit(X, y)
    largest = selector.front_.pick(max_features=40)
    assert largest[:5].all()
    assert largest.sum() <= 20


def test_a_product_of_two_columns_is_worth_its_price():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 60))
    y = X[:, 0] + X[:, 1] + X[:, 2] * X[:, 3] + 0.3 * rng.normal(size=400)
    assert for_regression(X, y).size_penalty[4] > 1.02
    selector = EvolutionarySelector(validation=None, pick=4, random_state=0).fit(X, y)
    assert np.flatnonzero(selector.support_).tolist() == [0, 1, 2, 3]
