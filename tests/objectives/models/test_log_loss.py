"""The log loss and its gradient, against NumPy and SciPy."""

import numba
import numpy as np
import pytest
from scipy.special import log_softmax

from evofs.kernels.log_loss import CHUNK, LOG2_E, N_SCRATCH, Problem, log_loss
from evofs.kernels.simd import WIDTH

compiled = numba.njit(lambda problem, gradient: log_loss(problem, gradient, 0))


def problem_of(X, y, shares, coefficients):
    (n_outputs, n_terms), kind, padding = coefficients.shape, X.dtype, -len(y) % (2 * WIDTH)
    rows = (np.pad(values, (0, padding)).astype(kind) for values in (y - 1, shares))
    in_bits = np.pad(coefficients * LOG2_E, [(0, 0), (0, WIDTH - n_terms)]).astype(kind)
    shapes = (n_outputs, CHUNK), (n_outputs, CHUNK), (N_SCRATCH, CHUNK), (n_outputs, WIDTH * WIDTH // 2)
    scratch = (np.full(shape, np.nan, kind) for shape in shapes)
    return Problem(np.pad(X, [(0, 0), (0, padding)]), np.arange(n_terms), len(y), *rows, in_bits, *scratch)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("n_classes", [2, 3, 4, 5, 6, 7, 8, 15])
@pytest.mark.parametrize("outlier", [1, 20, 1000])
def test_the_loss_and_its_gradient(kind, n_classes, outlier):
    """Outliers take the scores of some tiles to the edge of the powers' range, and far beyond it."""
    random, n_rows, n_terms = np.random.default_rng(0), CHUNK + 37, 4 + n_classes % 2
    X = (random.normal(size=(n_terms, n_rows)) * np.where(np.arange(n_rows) % 50, 1, outlier)).astype(kind)
    y, shares = random.integers(n_classes, size=n_rows), random.dirichlet(np.ones(n_rows))
    coefficients = random.normal(size=(n_classes - 1, n_terms))
    logs = log_softmax(np.vstack([np.zeros(n_rows), coefficients @ X]), axis=0)
    expected = (np.exp(logs) - np.eye(n_classes)[y].T)[1:] * shares @ X.T

    gradient, tolerance = np.zeros((n_classes - 1, WIDTH), kind), 20 * float(np.finfo(kind).eps)
    loss = compiled(problem_of(X, y, shares, coefficients), gradient)
    assert loss == pytest.approx(-shares @ logs[y, np.arange(n_rows)], rel=tolerance)
    np.testing.assert_allclose(gradient[:, :n_terms], expected, rtol=0, atol=tolerance * np.abs(X).mean())
    assert not gradient[:, n_terms:].any()
