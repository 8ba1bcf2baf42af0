import numpy as np
import pytest

from evofs.data.dataset import Dataset
from evofs.models.boosting import Boosting
from evofs.objectives.context import Context
from evofs.objectives.proxy.trees import TreeProxy


@pytest.fixture(scope="module")
def context():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 8))
    return Context(Dataset.build(X, X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=1500) / 2 > 0), [])


def masks_of(*subsets):
    return np.array([np.isin(np.arange(8), subset) for subset in subsets])


RIVALS = masks_of([0], [3], [0, 1, 2], [0, 4, 5])


def test_a_clearly_worse_subset_gets_one_fold_and_stays_behind_its_rival(context, monkeypatch):
    proxy, fit, fits = TreeProxy(context), Boosting.fit, []
    proxy.race_against(RIVALS)
    monkeypatch.setattr(Boosting, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    worse, rival = proxy(masks_of([0, 5, 6, 7], [0, 1, 2]))
    assert len(fits) == 1
    assert worse > rival
    assert worse == pytest.approx(TreeProxy(context)(masks_of([0, 5, 6, 7]))[0], abs=0.1)


def test_racing_leaves_the_best_value_of_each_size_as_it_is(context):
    masks = (np.arange(1, 256)[:, None] >> np.arange(8)) % 2 == 1
    proxy, sizes = TreeProxy(context), masks.sum(axis=1)
    proxy.race_against(RIVALS)
    raced, exact = proxy(masks), TreeProxy(context)(masks)
    assert np.mean(raced != exact) > 0.5
    for size in range(1, 9):
        assert raced[sizes <= size].min() == exact[sizes <= size].min()


def test_a_raced_value_depends_on_neither_its_batch_nor_what_was_scored_before(context):
    masks = np.random.default_rng(0).random((20, 8)) < 0.5
    together, apart = TreeProxy(context), TreeProxy(context)
    apart(masks)
    for proxy in together, apart:
        proxy.race_against(RIVALS)
    assert together(masks).tolist() == [apart(mask[None])[0] for mask in masks]
