import numpy as np
import pytest
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

from evofs.models import kernel_ridge


def table(n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 4))
    return X, X[:, 0] * X[:, 1] + X[:, 2]


def test_it_is_kernel_ridge_regression():
    X, y = table(120)
    z = StandardScaler().fit(X[:90]).transform(X) / 2
    kernel = rbf_kernel(z, gamma=1) + kernel_ridge.LINEAR_WEIGHT * z @ z.T
    twin = KernelRidge(alpha=kernel_ridge.PENALTY, kernel="precomputed").fit(
        kernel[:90, :90], y[:90] - y[:90].mean()
    )
    expected = twin.predict(kernel[90:, :90]) + y[:90].mean()
    np.testing.assert_allclose(
        kernel_ridge.KernelRidgeRegressor().fit(X[:90], y[:90]).predict(X[90:]), expected, atol=1e-3
    )


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("explicit_columns", [0, 100])
def test_a_tall_table_goes_through_landmarks(form, explicit_columns, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_EXACT_ROWS", 300)
    monkeypatch.setattr(kernel_ridge, "DENSE_CELLS", 0)
    monkeypatch.setattr(kernel_ridge, "_EXPLICIT_COLUMNS", explicit_columns)
    X, y = table(6000)
    X[5, 3] = np.nan
    assert (
        kernel_ridge.KernelRidgeRegressor().fit(form(X[:5000]), y[:5000]).score(form(X[5000:]), y[5000:])
        > 0.95
    )


def test_a_rare_class_is_predicted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 5))
    y = X[:, 0] + 0.7 * rng.normal(size=3000) > 2.3
    predicted = kernel_ridge.KernelRidgeClassifier().fit(X[:1500], y[:1500]).predict(X[1500:])
    assert predicted[y[1500:]].mean() > 0.2
    assert predicted.mean() < 0.1
