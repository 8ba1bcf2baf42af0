import numpy as np
import pytest
from scipy.stats import rankdata

from evofs.data.columns import average_ranks


@pytest.mark.parametrize("shape", [(50,), (1, 3), (40, 1), (30, 7)])
def test_average_ranks_are_scipys(shape):
    values = np.random.default_rng(0).choice([-np.inf, -0.0, 0, 1, 2.5, np.nan], shape)
    for table in values, np.asfortranarray(values), np.ones(shape):
        np.testing.assert_array_equal(average_ranks(table), rankdata(table, axis=0, nan_policy="omit"))
