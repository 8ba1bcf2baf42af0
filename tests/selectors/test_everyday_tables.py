"""Outliers, missing values, categories, rare classes and interactions, under the default settings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from evofs import EvolutionarySelector
from tests.planted import chosen

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")


def hard(name):
    table = pd.read_csv(Path(__file__).parents[1] / "hard" / f"{name}.csv")
    return table.drop(columns="y"), table["y"]


def fit(X, y, *estimator, **settings):
    return EvolutionarySelector(*estimator, random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize(
    ("name", "columns", "least"),
    [
        ("one_typo", ["x0", "x1"], 0.88),
        ("sentinel", ["x0", "x1"], 0.8),
        ("tick_or_blank", ["smoker"], 0.85),
        ("many_postcodes", ["postcode"], 0.85),
    ],
)
def test_the_true_columns_are_kept(name, columns, least):
    selector = fit(*hard(name))
    assert selector.get_feature_names_out().tolist() == columns
    assert selector.heldout_score_ > least


def test_a_mistyped_cell_is_named():
    X, y = hard("one_typo")
    assert f"99999 in data row {X['x0'].argmax() + 1}." in " ".join(fit(X, y, validation=None).notes_)


def test_the_quoted_score_is_that_of_the_columns_returned():
    X, y = hard("tick_or_blank")
    selector = fit(X, y, tree := DecisionTreeClassifier(max_depth=2))
    own = cross_val_score(tree, selector.transform(X), y, scoring="f1_macro").mean()
    assert "smoker" in selector.get_feature_names_out()
    assert selector.heldout_score_ == pytest.approx(own, abs=0.03)


def test_evenly_spread_ages_are_a_regression_target():
    selector = fit(*hard("even_ages"))
    assert selector.task_ == "regression"
    assert selector.heldout_score_ > 0.85


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_many_levels_win_only_when_they_are_useful(n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4))).add_prefix("x")
    X["ticket"] = rng.integers(n_rows // 2, size=n_rows).astype(str)
    y = X["x1"] + rng.normal(size=n_rows) > 0
    assert chosen(fit(X, y, validation=None).front_.pick(max_features=1)) == {1}


def test_a_heavy_tail_does_not_hide_a_column():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 40))
    y = X[:, 0] + 0.6 * X[:, 1] + 0.3 * rng.normal(size=300)
    X[:, 0] = np.exp(3 * X[:, 0])
    selector = fit(X, y)
    assert chosen(selector.front_.pick(max_features=2)) == {0, 1}
    assert selector.heldout_score_ > 0.8


def test_thresholds_choose_trees_and_straight_lines_do_not():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 12))
    steps = np.where(X[:, 2] > 0.5, X[:, 5] > 0, np.abs(X[:, 7]) < 0.4) + 0.2 * rng.normal(size=1500)
    selector = fit(X, steps, validation=3)
    assert (selector.family_, selector.model_) == ("trees", "boosted trees")
    assert chosen(selector.support_) == {2, 5, 7}
    assert fit(X, X.sum(axis=1) + rng.normal(size=1500), validation=None, pick=1).family_ != "trees"


def test_spectra_get_a_linear_model(data_dir):
    X = pd.read_csv(data_dir / "files" / "nir_coffee.csv")
    selector = fit(X, X.pop("Coffee Type"))
    assert selector.family_ == "linear"
    assert selector.heldout_score_ > 0.9


def test_the_curve_has_no_hole_and_many_equal_effects_are_kept():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 400))
    selector = fit(X, X[:, :150].sum(axis=1) + 3 * rng.normal(size=2000), validation=3)
    assert 150 <= selector.support_.sum() <= 200
    assert selector.support_[:150].mean() > 0.97
    sizes = np.append(selector.front_.curve.sizes, 400)
    assert np.max(sizes[5:] / sizes[4:-1]) < 1.4


def test_with_a_rare_class_the_size_follows_the_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 30))
    risk = 0.3 * X[:, :5].sum(axis=1) + rng.normal(size=5000)
    selector = fit(X, risk > np.quantile(risk, 0.96))
    assert selector.metric_ == "roc_auc"
    assert chosen(selector.support_) >= set(range(5))
    assert selector.support_.sum() <= 10
    assert not selector.notes_


def test_a_tree_estimator_is_fitted_for_its_importances_and_the_held_out_curve_alone(monkeypatch):
    fits, fit_once = [], HistGradientBoostingClassifier.fit
    monkeypatch.setattr(
        HistGradientBoostingClassifier,
        "fit",
        lambda self, X, y: fits.append(X.shape[1]) or fit_once(self, X, y),
    )
    X = np.random.default_rng(0).normal(size=(600, 15))
    selector = fit(
        X, (X[:, 3] > 0) & (X[:, 9] < 0.5), HistGradientBoostingClassifier(max_iter=10), validation=2
    )
    assert chosen(selector.support_) == {3, 9}
    assert len(fits) <= 3 + 2 * (len(selector.front_.curve.sizes) + 2)
