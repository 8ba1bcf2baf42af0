import moocore
import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from evofs import EvolutionarySelector, ParetoFront
from evofs.selectors.evolutionary.refinement import refined
from tests.planted import additive, chosen


class Folds:
    def __init__(self, scores):
        self.known = scores

    def scores(self, masks):
        return self.known


@pytest.mark.parametrize(("noise", "winner"), [(0.001, 0), (0.1, 1)])
def test_the_model_overrules_the_proxy_only_where_its_folds_agree(noise, winner):
    scores = np.array([[0.83], [0.80]]) + noise * np.array([[1, -1, 1, -1], [-1, 1, -1, 1]])
    values = np.column_stack([-scores.mean(axis=1), [1, 1], [0.4, 0.3]])
    front = refined(ParetoFront(np.eye(2), values, ("wrapper", "size", "proxy")), Folds(scores))
    assert front.masks.tolist() == [[column == winner for column in range(2)]]


def test_the_front_goes_on_past_the_luckiest_inner_score():
    X, y = additive(120, 60, useful=range(30))
    front = (
        EvolutionarySelector(LinearDiscriminantAnalysis(), validation=None, random_state=0).fit(X, y).front_
    )
    assert front.objectives == ("wrapper", "size", "proxy")
    assert moocore.is_nondominated(front.values).all()
    assert np.all(np.diff(front.sizes) > 0)
    assert np.all(np.diff(front.merit) > 0)
    assert np.any(np.diff(front.values[:, 0]) > 0)


def test_a_model_gets_the_columns_that_it_can_use():
    rng = np.random.default_rng(0)
    y, shared = rng.integers(2, size=1500), 3 * rng.normal(size=1500)
    X = rng.normal(size=(1500, 20))
    # Only a model of correlations can use the first pair.
    X[:, 0], X[:, 1] = shared + y + 0.2 * X[:, 0], shared + 0.2 * X[:, 1]
    X[:, 2:4] += y[:, None]

    def pair(model):
        return chosen(EvolutionarySelector(model, validation=None, pick=2, random_state=0).fit(X, y).support_)

    assert pair(LinearDiscriminantAnalysis()) == {0, 1}
    assert pair(GaussianNB()) == {2, 3}


def test_the_classic_search_is_ranked_by_the_model_alone():
    selector = EvolutionarySelector(GaussianNB(), algorithm="spea-classic", validation=None, random_state=0)
    front = selector.fit(*additive()).front_
    assert front.objectives == ("wrapper", "size")
    np.testing.assert_array_equal(front.merit, -front.values[:, 0])
