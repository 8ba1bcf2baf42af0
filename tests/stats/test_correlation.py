import numpy as np
import pytest
from numpy.testing import assert_allclose

from evofs.data.columns import standardize
from evofs.stats.correlation import relevance
from tests.objectives.filters import naive


@pytest.mark.parametrize("n_targets", [0, 1, 3])
def test_relevance_is_eta_for_classes_and_r_for_numbers(n_targets):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 6))
    X[:, 4], X[:, 5] = X[:, 0], 7
    # Class 1 of 4 is absent, as it can be from a fold.
    target = 1e6 * (X[:, 1:2] - X[:, :n_targets] * 2) if n_targets else rng.choice([0, 2, 3], 50)
    found = relevance(standardize(X), target, 0 if n_targets else 4)
    assert_allclose(found[:5], [naive.relevance(column, target) for column in X.T[:5]])
    assert found[4] == found[0]
    assert found[5] == 0
