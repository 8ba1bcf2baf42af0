import numpy as np
import pytest
from sklearn.datasets import load_wine, make_circles
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofs import paper_classifiers
from evofs.models.one_rule import OneRuleClassifier
from evofs.models.rbf_network import RBFNetworkClassifier


@parametrize_with_checks([OneRuleClassifier(), RBFNetworkClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error")
def test_all_ten_learn_from_unscaled_columns_without_a_warning():
    X, y = load_wine(return_X_y=True)
    scores = {name: cross_val_score(model, X, y, cv=3).mean() for name, model in paper_classifiers(0).items()}
    assert len(scores) == 10
    assert scores.pop("one-r") > 0.65
    assert min(scores.values()) > 0.8, scores


def test_one_rule_on_the_weather_tables_temperatures():
    temperature = np.array([64, 65, 68, 69, 70, 71, 72, 72, 75, 75, 80, 81, 83, 85])
    play = np.array(list("ynyyynnyyynyyn"))
    model = OneRuleClassifier(min_bucket=3).fit(np.column_stack([np.ones(14), temperature])[:, ::-1], play)
    assert (model.feature_, model.thresholds_.tolist()) == (0, [77.5])
    assert model.outcomes_.tolist() == ["y", "n"]


def test_one_rule_takes_the_useful_column_and_not_the_row_number():
    y = np.arange(120) % 2
    model = OneRuleClassifier().fit(np.column_stack([np.arange(120), y]), y)
    assert model.predict([[0, 1], [1, 0]]).tolist() == [1, 0]


def test_the_network_separates_what_no_line_can():
    X, y = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    assert cross_val_score(RBFNetworkClassifier(random_state=0), X, y).mean() > 0.95
