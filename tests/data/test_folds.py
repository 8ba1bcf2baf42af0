import numpy as np
import pytest

from evofs.data.dataset import Dataset
from evofs.data.folds import quick_folds

GROUPS = np.arange(1500) // 3


def dataset(n_rare_groups):
    return Dataset.build(np.random.default_rng(0).normal(size=(1500, 2)), n_rare_groups > GROUPS, GROUPS)


@pytest.mark.parametrize("n_rare_groups", [3, 250])
def test_quick_folds_keep_groups_apart_and_test_every_row_once(n_rare_groups):
    folds = quick_folds(3, dataset(n_rare_groups), 0)
    assert not any(np.isin(GROUPS[test], GROUPS[train]).any() for train, test in folds)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(1500))


@pytest.mark.parametrize("seed", range(4))
def test_quick_folds_share_out_a_class_of_few_groups(seed):
    data = dataset(3)
    assert [data.target[test].sum() for _, test in quick_folds(3, data, seed)] == [3, 3, 3]
