import numpy as np
import pytest

from evofs.data.dataset import Dataset
from evofs.data.screening import usable_columns


@pytest.mark.parametrize("others", [0, 60])
def test_constants_and_copies_are_told_from_columns_that_differ_in_one_row(others):
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 6 + others))
    X[:, :2], X[:, 3:6] = 7, X[:, 2:3]
    X[-1, [1, 5]] = 0
    data = Dataset.build(X, np.arange(100) % 2)
    assert np.flatnonzero(~usable_columns(data)).tolist() == [0, 3, 4]
    assert np.flatnonzero(~usable_columns(data, -np.arange(6 + others))).tolist() == [0, 2, 3]
