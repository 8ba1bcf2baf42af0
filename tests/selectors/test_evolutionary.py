import itertools
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import moocore
import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofs import EvofsWarning, EvolutionarySelector, InputError, SubsetProblem
from tests.planted import additive, chosen, noise
from tests.selectors.checks import expected_failures

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")


def quick(*args, **settings):
    return EvolutionarySelector(*args, **{"max_evaluations": 300, "random_state": 0} | settings)


class Spy(ClassifierMixin, BaseEstimator):
    """Logs the columns of every fit."""

    log = None

    def fit(self, X, y):
        Spy.log.append(tuple(X.columns))
        self.classes_, self.means_ = np.unique(y), [X.to_numpy()[y == c].mean(axis=0) for c in np.unique(y)]
        return self

    def predict(self, X):
        return self.classes_[np.argmin([((X.to_numpy() - m) ** 2).sum(axis=1) for m in self.means_], axis=0)]


@parametrize_with_checks(
    [EvolutionarySelector(max_evaluations=30, validation=2)], expected_failed_checks=expected_failures
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_five_planted_features_among_384_are_the_pick():
    useful = (7, 90, 200, 301, 383)
    X, y = additive(400, 384, useful)
    selector = EvolutionarySelector(random_state=0).fit(X, y)
    assert chosen(selector.support_) == set(useful)
    assert selector.get_feature_names_out().tolist() == [f"c{i}" for i in useful]
    assert selector.heldout_score_ > selector.baseline_score_ + 0.1
    assert selector.selection_frequency_[list(useful)].min() == 1
    assert selector.stability_ > 0.9


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_pair_that_is_useful_only_together_is_found(task):
    X, _ = additive(400, 200)
    y = X["c17"] * X["c150"] + 0.4 * X["c60"]
    selector = quick(validation=None, max_evaluations=1000).fit(X, y > 0 if task == "classification" else y)
    assert selector.task_ == task
    assert chosen(selector.front_.pick(max_features=3)) == {17, 60, 150}


def test_many_weak_effects_on_a_tall_table_fill_the_front():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 30))
    y = 0.06 * X[:, :15].sum(axis=1) + rng.normal(size=len(X)) > 0
    selector = quick(validation=None, pick=15).fit(X, y)
    assert len(chosen(selector.support_) & set(range(15))) >= 13


def test_several_numeric_targets_share_a_subset():
    X, _ = additive()
    selector = quick().fit(X, np.column_stack([X["c1"] + X["c2"], X["c9"]]))
    assert chosen(selector.front_.pick(max_features=3)) == {1, 2, 9}
    assert selector.heldout_score_ > 0.95


def test_the_front_of_twelve_features_is_the_exhaustive_one():
    X, y = additive(120, 12, (1, 4, 7))
    folds = list(StratifiedKFold(4).split(X, y))
    settings = {"objectives": ("wrapper", "size"), "estimator": LinearDiscriminantAnalysis(), "cv": folds}
    values = SubsetProblem(X, y, **settings).evaluate(list(itertools.product([0, 1], repeat=12))[1:])
    selector = EvolutionarySelector(validation=None, random_state=0, **settings).fit(X, y)
    assert selector.n_evaluations_ == 4095
    expected = values[moocore.is_nondominated(values)]
    np.testing.assert_allclose(selector.front_.values, expected[np.argsort(expected[:, 1])])


@pytest.mark.parametrize("algorithm", ["spea", "spea-classic", "nsga2", "spea2"])
def test_no_subset_is_scored_twice_empty_or_too_large(algorithm):
    X, y = additive(40, 300)
    Spy.log = []
    selector = quick(Spy(), objectives=("wrapper", "size"), algorithm=algorithm, max_features=5, cv=2)
    selector.set_params(validation=None, max_evaluations=60, population_size=20).fit(X, y)
    assert len(Spy.log) == 2 * len(set(Spy.log)) == 2 * selector.n_evaluations_ == 120
    assert {len(columns) for columns in Spy.log} <= {1, 2, 3, 4, 5}
    assert selector.front_.sizes.max() <= 5


@pytest.mark.parametrize("estimator", [None, LinearDiscriminantAnalysis(), DecisionTreeClassifier()])
def test_one_seed_gives_one_result_for_any_n_jobs(estimator):
    X, y = additive(100)
    before = np.random.get_state()[1].copy(), random.getstate()  # noqa: NPY002
    first, second = (quick(estimator, n_jobs=n, max_evaluations=30, validation=2).fit(X, y) for n in (1, 2))
    np.testing.assert_array_equal(first.front_.masks, second.front_.masks)
    np.testing.assert_array_equal(first.front_.curve.scores, second.front_.curve.scores)
    np.testing.assert_array_equal(np.random.get_state()[1], before[0])  # noqa: NPY002
    assert random.getstate() == before[1]


def test_two_fits_in_two_threads_agree():
    X, y = additive()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: quick(n_jobs=2).fit(X, y), range(2))
    np.testing.assert_array_equal(first.front_.values, second.front_.values)


@pytest.mark.parametrize(
    "objectives",
    [("intra_class", "inter_class"), ("cfs", "size"), ("laplacian", "entropy", "class_correlation", "size")],
)
def test_filter_fronts_get_a_heldout_score(objectives):
    X, y = additive(150, 15, (3, 11))
    selector = quick(objectives=objectives, validation=3).fit(X, y)
    assert selector.front_.objectives == objectives
    assert moocore.is_nondominated(selector.front_.values).all()
    assert selector.heldout_score_ > 0.8


def test_a_users_objective_sees_only_the_rows_of_its_search():
    X, y = additive(100, 8, (1, 2))
    X["c0"] = 1  # The search drops this column, which must not shift the others.
    seen = set()

    def distance_from_c5(X, y, mask):
        seen.add(len(X))
        return float(not (mask[5] and X.columns[5] == "c5"))

    selector = quick(objectives=(distance_from_c5, "size"), validation=2).fit(X, y)
    assert seen == {100, 50}
    assert chosen(selector.front_.pick(max_features=1)) == {5}
    assert "distance_from_c5" in selector.front_.to_frame()


def test_history_records_the_adaptation():
    history = quick(validation=None, max_evaluations=1500).fit(*additive()).history_
    assert history["hypervolume"].is_monotonic_increasing
    assert history["evaluations"].iloc[-1] == 1500
    np.testing.assert_allclose(history.filter(like="share_").sum(axis=1), 1)
    assert history["mutation_rate"].dropna().is_monotonic_decreasing


def test_noise_is_called_noise():
    scores = []
    for seed in range(8):
        X = np.random.default_rng(seed).normal(size=(200, 100))
        with pytest.warns(EvofsWarning, match="not clearly better than chance"):
            scores.append(quick(scoring="accuracy", validation=4).fit(X, np.arange(200) % 2).heldout_score_)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("estimator", [None, LinearDiscriminantAnalysis()])
def test_no_step_of_a_folds_selection_sees_its_test_rows(estimator):
    """The prior, the proxy and the search all shape the subsets, which must not move with the test rows."""
    X, y = additive(160, 60, useful=range(12))
    train, test = np.arange(120), np.arange(120, 160)
    other_X, other_y = X.copy(), np.array(y)
    other_X.iloc[test] = 50 * np.random.default_rng(1).normal(size=(40, 60))
    other_y[test] = other_y[test][::-1]
    first, second = (
        quick(estimator, validation=[(train, test)], pick=8).fit(*table)
        for table in ((X, y), (other_X, other_y))
    )
    np.testing.assert_array_equal(first.selection_frequency_, second.selection_frequency_)
    assert not np.array_equal(first.support_, second.support_)


def test_two_columns_of_noise_never_give_the_empty_subset():
    selector = quick().fit(*noise(n_columns=2))
    assert selector.n_evaluations_ == 3
    assert selector.support_.any()


def test_all_columns_are_kept_when_each_matters():
    X = np.random.default_rng(0).normal(size=(900, 200))
    X[:, 0] = 1
    selector = quick(validation=3).fit(X, X.sum(axis=1))
    assert chosen(~selector.support_) == {0}
    assert selector.heldout_score_ == pytest.approx(selector.baseline_score_)
    with pytest.warns(EvofsWarning, match="No subset of at most 9 holds up"):
        assert selector.set_params(max_features=9).fit(X[:, :30], X[:, :30].sum(axis=1)).support_.sum() == 9


def test_failing_subsets_never_win_and_total_failure_shows_the_cause():
    X, y = additive(100, 8, (1, 2))

    def picky(model, X, y):
        if "c1" in X:
            raise RuntimeError("c1 is not allowed")
        return np.nan if "c0" in X else model.score(X, y)

    selector = quick(LogisticRegression(), scoring=picky, validation=None, cv=2, max_evaluations=60).fit(X, y)
    assert not selector.front_.masks[:, :2].any()
    with pytest.raises(InputError, match="c1 is not allowed"):
        selector.set_params(keep=["c1"]).fit(X, y)


def test_it_works_in_a_grid_search():
    X, y = additive(150)
    pipeline = make_pipeline(quick(validation=None), LogisticRegression())
    search = GridSearchCV(pipeline, {"evolutionaryselector__pick": [1, 3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"evolutionaryselector__pick": 3}


def test_transform_keeps_names():
    X, y = additive()
    selector = quick(validation=None, pick=3).set_output(transform="pandas").fit(X, y)
    assert selector.transform(X).columns.tolist() == ["c3", "c11", "c20"]
    assert np.isnan(selector.heldout_score_)


def test_a_pickle_transforms_alike_in_a_new_process():
    X, y = additive()
    selector = quick(validation=2).fit(X, y)
    code = "import pickle, sys; s, X = pickle.load(sys.stdin.buffer);"
    code += "pickle.dump(s.transform(X), sys.stdout.buffer)"
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps((selector, X)), capture_output=True, check=True
    )
    np.testing.assert_array_equal(pickle.loads(done.stdout), selector.transform(X))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objectives": ("proxy",)}, "2 or more"),
        ({"objectives": ("proxi", "size")}, "no objective 'proxi'"),
        ({"objectives": ("proxy", "cost")}, "needs costs"),
        ({"algorithm": "ga"}, "no algorithm 'ga'"),
        ({"pick": "worst"}, "pick must be"),
        ({"max_features": 0}, "max_features must be"),
        ({"scoring": "f1_macr"}, "f1_macro"),
        ({"validation": 1}, "validation must be"),
        ({"estimator": LogisticRegression}, "estimator must be"),
        ({"keep": ["c333"]}, "nearest"),
        ({"keep": ["c1", "c2"], "max_features": 1}, "more than max_features"),
        ({"max_time": -1}, "max_time must be"),
    ],
)
def test_bad_settings_get_a_message(settings, message):
    with pytest.raises(InputError, match=message):
        quick(**settings).fit(*additive(50))


def test_labels_that_are_not_text_are_matched_too():
    X, y = additive(60, 5, (1, 2))
    X.columns = range(1, 6)
    selector = quick(validation=None).fit(X, y)
    assert selector.transform(X).shape[0] == 60
    np.testing.assert_array_equal(selector.transform(X.iloc[:, ::-1]), selector.transform(X))
    with pytest.raises(InputError, match="label or a position"):
        selector.set_params(keep=[3]).fit(X, y)


@pytest.mark.parametrize("scoring", ["f1", "average_precision"])
def test_a_score_of_one_class_takes_the_rarer_and_says_so(scoring):
    X, _ = additive(150, 5, (1,))
    selector = quick(scoring=scoring, validation=3).fit(X, np.where(X["c1"] > 0.5, "ill", "well"))
    assert selector.metric_ == f"{scoring} of 'ill'"
    assert selector.heldout_score_ > 0.85
    with pytest.raises(InputError, match="is for classes"):
        selector.fit(X, X["c1"])


@pytest.mark.parametrize("seed", range(3))
def test_a_faint_curve_is_found_beside_strong_linear_effects(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1.7, 1.7, size=(300, 200))
    y = X[:, :3].sum(axis=1) + 0.5 * X[:, 150] ** 2 + 0.3 * rng.normal(size=300)
    selector = EvolutionarySelector(validation=None, pick=4, random_state=0).fit(X, y)
    assert chosen(selector.support_) == {0, 1, 2, 150}
