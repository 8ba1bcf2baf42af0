"""Scorers and estimators that do not suit the target are refused before any search."""

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer_names
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from evofs import EvofsWarning, InputError, SubsetProblem, ValidatedSelector, compare
from tests.objectives.wrapping import table

X, TWO_TARGETS = table(0, n_columns=6, n_targets=2)
TWO_CLASSES = table(2, n_columns=6)[1]
ALL = np.ones(6, bool)


@pytest.mark.parametrize("labels", [["no", "yes"], ["yes", "no"]])
def test_the_brier_score_takes_text_labels(labels):
    settings = {"estimator": GaussianNB(), "scoring": "neg_brier_score"}
    problem = SubsetProblem(X, np.array(labels)[TWO_CLASSES], ["wrapper"], **settings)
    assert -problem.evaluate(ALL).item() == pytest.approx(
        cross_val_score(X=X, y=TWO_CLASSES, **settings).mean()
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "y",
    [np.array(["a", "b"])[TWO_CLASSES], np.array(["a", "b", "c"] * 40), TWO_TARGETS, TWO_TARGETS[:, 0] - 50],
    ids=["two classes", "three classes", "two targets", "negative numbers"],
)
def test_every_named_scorer_works_or_is_refused_at_once(y):
    n_working = 0
    for name in get_scorer_names():
        try:
            problem = SubsetProblem(X, y, ["wrapper"], scoring=name, cv=2)
        except InputError:
            continue
        assert np.isfinite(problem.evaluate(ALL)).all(), name
        n_working += 1
    assert n_working > 5


def test_an_estimator_for_one_target_is_refused_at_once():
    with pytest.raises(InputError, match=r"SVR takes one target, and there are 2.*MultiOutputRegressor"):
        SubsetProblem(X, TWO_TARGETS, estimator=make_pipeline(StandardScaler(), SVR()))
    with pytest.raises(InputError, match="MultiOutputClassifier"):
        SubsetProblem(X, TWO_TARGETS > 50, estimator=LogisticRegression())
    with pytest.raises(InputError, match="SVR takes one target"):
        compare(X, TWO_TARGETS, estimators=SVR())


def test_an_estimator_that_takes_several_targets_without_saying_so_is_used():
    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=2)
    assert np.isfinite(SubsetProblem(X, TWO_TARGETS, ["wrapper"], estimator=search).evaluate(ALL)).all()


def test_a_selector_for_one_target_is_named_as_the_cause():
    with pytest.raises(InputError, match="selector takes one target"):
        ValidatedSelector(SelectKBest(k=2)).fit(X, TWO_TARGETS)


def test_a_comparison_fits_the_named_svm_to_each_target_and_goes_on_without_a_plain_one():
    with pytest.warns(EvofsWarning, match="SVR failed.*takes one target"):
        result = compare(X, TWO_TARGETS, selectors="f-test", estimators=["rbf-svm", SVR()], cv=2)
    assert (result.scores[0, 0] > 0).all()
