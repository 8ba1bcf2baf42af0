import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes, load_wine
from sklearn.feature_selection import f_classif, r_regression

from evofs import PearsonSelector


def test_keeps_the_columns_whose_absolute_correlation_passes_strongest_first():
    X, y = load_diabetes(return_X_y=True)
    selector = PearsonSelector(0.39).fit(X, y)
    assert selector.relevance_ == pytest.approx(np.abs(r_regression(X, y)))
    assert selector.selected_.tolist() == [2, 8, 3, 7, 6]


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_of_one_keeps_perfect_correlations(seed):
    y, other = np.random.default_rng(seed).normal(size=(2, 30))
    assert set(PearsonSelector(1).fit(np.column_stack([2 * y + 1, other, -y]), y).selected_) == {0, 2}


def test_relevance_to_classes_is_the_correlation_ratio():
    X, y = load_wine(return_X_y=True)
    between = f_classif(X, y)[0] * 2
    assert PearsonSelector().fit(X, y).relevance_ == pytest.approx(np.sqrt(between / (between + len(y) - 3)))


def test_a_long_front_keeps_a_ladder_of_prefixes(monkeypatch):
    monkeypatch.setattr("evofs.selectors.threshold._FRONT_CELLS", 100)
    X = np.random.default_rng(0).normal(size=(30, 300))
    front = PearsonSelector(0).fit(X, X[:, 0]).front_
    assert len(front) < 60
    assert front.sizes[[0, -1]].tolist() == [1, 300]


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize(("keep", "dropped"), [(None, [3, 4, 30, 39]), ([30], [3, 4, 7, 39])])
def test_constants_and_copies_are_left_out_but_other_ties_stay(form, keep, dropped):
    X, y = np.random.default_rng(0).normal(size=(50, 40)), np.arange(50) % 3
    X[:, 3], X[:, 4] = 0.1, np.nan
    X[:, [30, 39]] = X[:, [7, 8]]
    X[:, 20] = -X[:, 9]
    assert np.flatnonzero(~PearsonSelector(0, keep=keep).fit(form(X), y).support_).tolist() == dropped
