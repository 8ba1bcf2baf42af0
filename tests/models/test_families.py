import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from evofs.data.dataset import Dataset
from evofs.models.families import default_model, model_table

FAMILIES = ["linear", "kernel", "trees"]


@pytest.mark.parametrize("shape", [(40, 90), (200, 12)])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_linear_model_is_ridge_with_leave_one_out(shape, weighted):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + 2 * rng.normal(size=(shape[0], 1))
    Y = X[:, :2] - X[:, 2:4] + rng.normal(size=(shape[0], 2))
    weights = rng.uniform(0.2, 3, len(X)) if weighted else np.ones(len(X))
    z = StandardScaler().fit_transform(X)
    twin = RidgeCV(np.logspace(-5, 0, 6) * len(X)).fit(z, Y, weights / weights.mean())
    fitted = default_model("linear", "regression").fit(X, Y, weights)
    np.testing.assert_allclose(fitted.predict(X), twin.predict(z), atol=1e-6)


def messy(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"plain": rng.normal(size=300), "skewed": np.exp(2 * rng.normal(size=300))})
    X["holed"] = np.where(rng.random(300) < 0.2, np.nan, rng.normal(size=300))
    X["code"] = np.where(rng.random(300) < 0.05, -999, rng.normal(size=300))
    X["town"] = pd.Categorical(rng.integers(40, size=300), range(40))
    return X, rng.integers(3, size=300)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_encoding_learns_nothing_from_the_test_rows(family):
    (X, y), (other_X, other_y), train = messy(0), messy(1), np.arange(200)
    other_X.iloc[:250], other_y[:200] = X.iloc[:250], y[:200]
    first, second = (
        model_table(family, Dataset.build(*table), train) for table in ((X, y), (other_X, other_y))
    )
    assert np.isfinite(first).all()
    np.testing.assert_allclose(first[:250], second[:250])


@pytest.mark.parametrize("family", FAMILIES)
def test_weights_decide_between_rows_that_disagree(family):
    x = np.random.default_rng(0).normal(size=(600, 1))
    sign = np.arange(600) % 2 * 2 - 1
    y = sign * x[:, 0]
    table = model_table(family, Dataset.build(x, y), np.arange(600))
    fitted = default_model(family, "regression").fit(table, y, np.where(sign > 0, 50, 1))
    assert np.corrcoef(fitted.predict(table), x[:, 0])[0, 1] > 0.95


def test_the_linear_model_finds_a_class_between_two_others():
    y = np.arange(300) % 3
    x = (y + 0.2 * np.random.default_rng(0).normal(size=300))[:, None]
    assert default_model("linear", "classification").fit(x[:150], y[:150]).score(x[150:], y[150:]) > 0.95
