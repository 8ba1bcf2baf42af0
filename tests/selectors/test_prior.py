"""The prior that the tree proxy's finalists are weighed by."""

import numpy as np
import pytest

from evofs import EvolutionarySelector
from evofs.data.dataset import Dataset
from evofs.objectives.context import Context
from evofs.objectives.proxy.trees import TreeProxy
from evofs.selectors.evolutionary.finalists import prior_discount
from evofs.selectors.evolutionary.prior import Prior


def test_a_bit_is_discounted_by_its_rank_if_it_matters_alone():
    prior = Prior.of([np.arange(4)], np.zeros(0, int), evidence=np.array([1, 0, 1, 0.5]))
    shares = np.array([1, 0, 10 / 12, 0.5 * 10 / 13])
    np.testing.assert_allclose(prior_discount(np.eye(4, dtype=bool), prior, 1000), np.exp(-0.01 * shares))
    np.testing.assert_allclose(prior_discount(np.ones((1, 4), bool), prior, 2), np.exp(-0.1 * shares.sum()))


def test_information_grows_with_the_rows_and_falls_with_rare_classes_and_heavy_tails():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 3)), rng.normal(size=2000)

    def information(target):
        return TreeProxy(Context(Dataset.build(X[: len(target)], target), []), full=True).information

    assert information(y) == pytest.approx(1000, rel=0.1)
    assert information(y[:500]) == pytest.approx(250, rel=0.1)
    assert information(y > 0) == pytest.approx(2000 * np.log(2), rel=0.05)
    assert information(y > 1.7) < 450
    assert information(np.exp(2 * y)) < 50


def test_a_skewed_target_does_not_cost_the_tree_search_its_true_columns():
    found = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(600, 30))
        y = np.exp(0.5 * X[:, :6].sum(axis=1) + 0.5 * rng.normal(size=600))
        selector = EvolutionarySelector(objectives=("trees", "size"), validation=None, pick=6, random_state=0)
        found.append(selector.fit(X, y).support_[:6].sum())
    assert np.mean(found) > 5.4
