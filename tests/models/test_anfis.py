import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofs import ANFISRegressor, InputError


def mackey_glass():
    """Jang's task: x(t + 6) from x(t - 18), x(t - 12), x(t - 6) and x(t)."""
    x = np.zeros(12_000)
    x[170] = 1.2
    for t in range(170, len(x) - 1):
        x[t + 1] = x[t] + 0.1 * (0.2 * x[t - 170] / (1 + x[t - 170] ** 10) - 0.1 * x[t])
    x, times = x[170::10], np.arange(118, 1118)
    return np.column_stack([x[times - lag] for lag in (18, 12, 6, 0)]), x[times + 6]


def correlated(seed, n_rows):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n_rows, 3))
    X = factors @ rng.normal(size=(3, 17)) + 0.1 * rng.normal(size=(n_rows, 17))
    return X, factors[:, 0] + np.tanh(factors[:, 1]) + 0.5 * rng.normal(size=n_rows)


def rmse(model, X, y, n_training):
    model.fit(X[:n_training], y[:n_training])
    return np.sqrt(np.mean((model.predict(X[n_training:]) - y[n_training:]) ** 2))


@parametrize_with_checks([ANFISRegressor(max_epochs=3)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_beats_linear_regression_on_mackey_glass_and_gains_by_learning():
    X, y = mackey_glass()
    learned = rmse(ANFISRegressor(), X, y, 500)
    assert learned < 0.1 * rmse(LinearRegression(), X, y, 500)
    assert learned < 0.7 * rmse(ANFISRegressor(max_epochs=0), X, y, 500)


def test_beats_linear_regression_on_a_noisy_problem():
    X, y = make_friedman1(1000, noise=1.0, random_state=0)
    assert rmse(ANFISRegressor(), X, y, 500) < 0.75 * rmse(LinearRegression(), X, y, 500)


@pytest.mark.parametrize("seed", range(6))
def test_is_stable_on_200_rows_of_17_correlated_inputs(seed):
    X, y = correlated(seed, 1200)
    assert rmse(ANFISRegressor(), X, y, 200) < 1.08 * rmse(RidgeCV(), X, y, 200)


def test_stays_bounded_far_outside_the_training_range():
    X, y = correlated(0, 200)
    model = ANFISRegressor().fit(X, y)
    for scale in (10, 1e6, 1e300):
        assert np.abs(model.predict(X * scale) - y.mean()).max() < 2 * np.ptp(y)


def test_units_and_constant_columns_change_nothing():
    X, y = make_friedman1(200, n_features=5, noise=0.5, random_state=0)
    X[:, 4] = 0.1
    model, units = ANFISRegressor(max_epochs=5), np.array([1e-9, 1, 1e9, 3, 7])
    expected = model.fit(X, y).predict(X)
    assert model.fit(X * units, 1e6 * y + 5).predict(X * units) == pytest.approx(1e6 * expected + 5, rel=1e-5)
    assert model.fit(X, np.full(200, 3.0)).predict(X) == pytest.approx(3)


def test_a_tall_table_takes_memory_in_proportion_to_itself():
    X, y = make_friedman1(60_000, random_state=0)
    tracemalloc.start()
    model = ANFISRegressor(max_epochs=10).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * X.nbytes
    assert model.score(X, y) > 0.85


def test_a_wide_table_gets_one_rule():
    X = np.random.default_rng(0).normal(size=(40, 5000))
    assert ANFISRegressor().fit(X, X[:, 0]).n_rules_ == 1


def test_the_printed_rules_are_the_model():
    X = pd.DataFrame(np.random.default_rng(0).uniform(100, 300, (200, 2)), columns=["pitch", "rate"])
    model = ANFISRegressor().fit(X, np.sin(X["pitch"] / 30) + X["rate"] / 100)
    values = X.to_numpy()
    strengths = np.exp(-0.5 * ((values[:, None] - model.centres_) / model.widths_) ** 2).prod(axis=2)
    outputs = values @ model.coef_.T + model.intercept_
    assert model.predict(X) == pytest.approx(np.average(outputs, weights=strengths, axis=1))
    text = model.rules("bright")
    assert text.count("THEN bright = ") == model.n_rules_ > 1
    assert f"IF   pitch is near {model.centres_[0, 0]:.4g} ± {model.widths_[0, 0]:.4g}" in text
    assert f"{abs(model.coef_[0, 1]):.4g} * rate" in text


@pytest.mark.parametrize(
    "setting",
    [{"radius": 0}, {"alpha": "big"}, {"max_rules": 1.5}, {"max_epochs": -1}, {"learning_rate": "auto"}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ANFISRegressor(**setting).fit(*correlated(0, 30))
