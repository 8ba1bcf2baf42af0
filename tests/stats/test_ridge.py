import numpy as np
import pytest

from evofs.stats.ridge import solve_ridge


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_upper_triangle_gives_numpys_solution(kind):
    X, sides = np.split(np.random.default_rng(0).normal(size=(20, 32)).astype(kind), [30], axis=1)
    expected = np.linalg.solve(X @ X.T + 2 * np.eye(20), sides)
    np.testing.assert_allclose(
        solve_ridge(np.triu(X @ X.T), sides, 2), expected, atol=50 * np.finfo(kind).eps
    )


def test_a_matrix_that_is_not_positive_definite_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        solve_ridge(-np.eye(3), np.ones(3), 0.5)
