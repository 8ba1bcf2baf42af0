import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.datasets import load_diabetes, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofs import InputError, SFFSSelector
from evofs.cli.main import main
from tests.planted import additive, chosen, noise
from tests.selectors.checks import expected_failures


@parametrize_with_checks([SFFSSelector(max_features=2)], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", [LinearDiscriminantAnalysis(), DecisionTreeClassifier(random_state=0)])
def test_the_front_holds_each_size_with_scikit_learns_scores(model):
    X, y = load_wine(return_X_y=True)
    selector = SFFSSelector(model, max_features=3, scoring="accuracy", cv=3).fit(X, y)
    front = selector.front_
    expected = [cross_val_score(model, X[:, mask], y, cv=3).mean() for mask in front.masks]
    assert front.sizes.tolist() == [1, 2, 3]
    np.testing.assert_allclose(-front.values[:, 0], expected)
    assert selector.support_.tolist() == front.masks[np.argmax(expected)].tolist()
    assert selector.search_score_ == pytest.approx(max(expected))


def test_the_default_model_takes_gaps_text_and_sparse_tables():
    X, y = additive()
    assert chosen(SFFSSelector(max_features=3).fit(sparse.csr_array(X), y).support_) == {3, 11, 20}
    X["c3"] = np.select([X["c3"] < -0.5, X["c3"] > 0.5], ["low", "high"], "middle")
    X.iloc[::15, 11] = np.nan
    assert chosen(SFFSSelector(max_features=3).fit(X, y).support_) == {3, 11, 20}


def test_regression_and_threads():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    one, two = (SFFSSelector(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    assert one.task_ == "regression"
    assert one.front_.to_frame()["features"][1] == ["bmi", "s5"]
    np.testing.assert_array_equal(one.front_.values, two.front_.values)


def test_kept_and_grouped_columns():
    X, y = additive()
    front = SFFSSelector(max_features=5, keep=["c0"], feature_groups=[["c3", "c4"]]).fit(X, y).front_
    assert front.masks[:, 0].all()
    assert front.masks[:, 3].tolist() == front.masks[:, 4].tolist()
    assert chosen(front.masks[0]) == {0}
    assert chosen(front.pick()) == {0, 3, 4, 11, 20}


def test_by_default_it_ends_at_twenty_and_takes_no_constant_or_copy():
    X, y = noise(60, 30)
    X[:, 0], X[:, 2] = 1, X[:, 1]
    assert SFFSSelector().fit(X, y).front_.sizes.tolist() == list(range(1, 21))
    assert chosen(~SFFSSelector(max_features=None).fit(X, y).front_.masks[-1]) == {0, 2}


def test_mistakes_are_named():
    X, y = noise(40, 4)
    with pytest.raises(InputError, match="both sides"):
        SFFSSelector(cv=list(KFold(2).split(X))).fit(X, y, groups=np.arange(40) % 4)
    with pytest.raises(InputError, match="max_features"):
        SFFSSelector(max_features=0).fit(X, y)
    with pytest.raises(InputError, match=r"Every subset failed.*division by zero"):
        SFFSSelector(scoring=lambda model, X, y: 1 / 0).fit(X, y)


def test_the_command_line_gives_it_a_held_out_score():
    arguments = "select --example wine --method sffs --max-features 5 --keep ash --jobs 1 --json"
    found = json.loads(CliRunner().invoke(main, arguments.split(), catch_exceptions=False).stdout)
    assert "ash" in found["selected"]
    assert len(found["selected"]) <= 5
    assert found["heldout_score"] > 0.85
