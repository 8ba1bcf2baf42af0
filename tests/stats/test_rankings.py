import numpy as np
import pytest
from sklearn.feature_selection import RFE
from sklearn.linear_model import Ridge

from evofs.data.columns import standardize
from evofs.stats import rankings


def table(n_rows, n_columns):
    rng = np.random.default_rng(1)
    z = standardize(rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1)))
    return z, standardize(z[:, :4] @ rng.normal(size=(4, 1)) + rng.normal(size=(n_rows, 1)))


@pytest.mark.parametrize("stored_columns", [0, 12])
def test_forward_selection_equals_refitting_at_every_step(stored_columns, monkeypatch):
    monkeypatch.setattr(rankings, "_GRAM_COLUMNS", stored_columns)
    z, target = table(50, 12)

    def explained(columns):
        sides = z[:, columns].T @ target / 50
        return (
            sides.T
            @ np.linalg.solve(z[:, columns].T @ z[:, columns] / 50 + 0.3 * np.eye(len(columns)), sides)
        ).item()

    expected = [9]
    while len(expected) < 7:
        expected.append(
            max(set(range(12)) - set(expected), key=lambda column: explained([*expected, column]))
        )
    order, _ = rankings.forward(rankings.Correlations.of(z), z.T @ target / 50, 0.3, 6, np.array([9]))
    assert order[:7].tolist() == expected
    assert sorted(order) == list(range(12))


def test_elimination_equals_scikit_learns_on_a_wide_table():
    z, target = table(20, 60)
    left = np.arange(60)
    while len(left) > 8:
        count = int(0.8 * len(left))
        step = RFE(Ridge(0.5 * 20), n_features_to_select=count, step=len(left) - count)
        left = left[step.fit(z[:, left], target).support_]
    assert set(rankings.elimination(z, target, 0.5)[: len(left)]) == set(left)


def test_only_columns_that_interact_are_reported():
    z = standardize(np.random.default_rng(0).normal(size=(500, 100)))
    assert set(rankings.interacting(z, standardize(z[:, [5]] * z[:, [50]] + z[:, [7]]))) == {5, 50}
    assert len(rankings.interacting(z, z[:, [7]] + z[:, [8]])) == 0
    assert len(rankings.interacting(z, np.zeros((len(z), 1)))) == 0


def test_forward_steps_add_up_to_what_the_ridge_regression_explains():
    rng = np.random.default_rng(0)
    z = standardize(rng.normal(size=(50, 12)) + rng.normal(size=(50, 1)))
    sides = z.T @ standardize(z[:, :3].sum(axis=1, keepdims=True) + rng.normal(size=(50, 1))) / 50
    order, explained = rankings.forward(rankings.Correlations.of(z), sides, 0.3, 5)
    best = order[:5]
    weights = np.linalg.solve(z[:, best].T @ z[:, best] / 50 + 0.3 * np.eye(5), sides[best])
    np.testing.assert_allclose(explained.sum(), np.sum(weights * sides[best]), rtol=1e-5)
