from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import ThreadpoolController

from evofs import CollectiveClassifier, InputError


class Always(ClassifierMixin, BaseEstimator):
    """Answers ``left`` below 0 and ``right`` above, whatever it was trained on."""

    fits: ClassVar = []

    def __init__(self, left=0, right=0):
        self.left, self.right = left, right

    def fit(self, X, y):
        Always.fits.append(X[:, 0])
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.where(X[:, 0] < 0, self.left, self.right)


#: Class 0 lies to the left and class 2 to the right; class 1 is far from both samples.
X = np.concatenate([np.linspace(-2, -1, 30), np.linspace(1, 2, 30), np.linspace(9, 10, 10)])[:, None]
Y = np.repeat([0, 2, 1], [30, 30, 10])
SAMPLES = np.array([[-1.5], [1.5]])
#: On the left two members outvote the right one. On the right all disagree, and the last is right.
MEMBERS = [Always(0, 0), Always(1, 1), Always(1, 2)]
QUICK = [GaussianNB(), DecisionTreeClassifier(), KNeighborsClassifier(1)]


@parametrize_with_checks([CollectiveClassifier(QUICK, scheme, cv=2) for scheme in ("local", "hybrid")])
def test_estimator_checks(estimator, check):
    check(estimator)


@parametrize_with_checks([CollectiveClassifier(scheme="vote")])
def test_estimator_checks_with_the_default_members(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("scheme", "expected"), [("local", [0, 2]), ("vote", [1, 1]), ("hybrid", [1, 2])])
def test_the_three_schemes_differ(scheme, expected):
    # With this seed, a tied vote goes to the second member.
    assert CollectiveClassifier(MEMBERS, scheme, 1).fit(X, Y).predict(SAMPLES).tolist() == expected
    shared = CollectiveClassifier(MEMBERS, "local", 1).fit(X, Y)
    assert shared.with_scheme(scheme).predict(SAMPLES).tolist() == expected
    assert shared.scheme == "local"


def test_the_seed_breaks_a_tied_vote_and_the_hybrid_needs_none():
    def answers(scheme):
        models = (CollectiveClassifier(MEMBERS, scheme, seed).fit(X, Y) for seed in range(12))
        return {model.predict(SAMPLES)[1] for model in models}

    assert answers("vote") == {0, 1, 2}
    assert answers("hybrid") == {2}


def test_the_hybrid_chooses_among_the_tied_classes():
    members = [Always(0, 0), Always(0, 0), Always(1, 1), Always(1, 1), Always(2, 2)]
    assert CollectiveClassifier(members, random_state=0).fit(X, Y).predict(SAMPLES)[1] in (0, 1)


def test_a_member_that_memorises_does_not_win():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1400, 30))
    labels = points[:, 0] > 0
    members = [KNeighborsClassifier(1), LinearDiscriminantAnalysis()]
    model = CollectiveClassifier(members, "local", 0).fit(points[:400], labels[:400])
    assert model.score(points[400:], labels[400:]) > 0.9 > model.estimators_[0].score(points, labels)


@pytest.mark.parametrize(
    ("scheme", "labels", "fits"),
    [("vote", Y, 3), ("hybrid", Y % 2, 3), ("hybrid", Y, 18), ("local", Y % 2, 18)],
)
def test_out_of_fold_fits_happen_only_when_needed(scheme, labels, fits):
    Always.fits.clear()
    CollectiveClassifier(MEMBERS, scheme).fit(X, labels)
    assert len(Always.fits) == fits


def test_groups_stay_together_in_the_folds_that_judge():
    groups = np.arange(70) % 7
    Always.fits.clear()
    CollectiveClassifier(MEMBERS).fit(groups[:, None], Y, groups=groups)
    assert {count for seen in Always.fits for count in np.unique(seen, return_counts=True)[1]} == {10}


def test_members_get_a_dataframe_with_text():
    frame = pd.DataFrame({"side": np.where(Y == 0, "left", "right"), "place": X[:, 0]})
    encoder = make_column_transformer((OneHotEncoder(), ["side"]), remainder="passthrough")
    members = {name: make_pipeline(encoder, m) for name, m in enumerate([LogisticRegression(), QUICK[1]])}
    assert CollectiveClassifier(members, "local", 0).fit(frame, Y).score(frame, Y) == 1


def test_mistakes_are_named():
    with pytest.raises(InputError, match="no scheme 'best'"):
        CollectiveClassifier(scheme="best").fit(X, Y)
    with pytest.raises(InputError, match="list of classifiers"):
        CollectiveClassifier([Ridge()]).fit(X, Y)
    with pytest.raises(InputError, match="Fit with that scheme"):
        CollectiveClassifier(MEMBERS, "vote").fit(X, Y).with_scheme("local")


@pytest.mark.filterwarnings("error")
def test_scheme_3_on_all_of_emodb(data_dir):
    frame = pd.read_parquet(data_dir / "emodb" / "emodb_is09.parquet").drop(columns=["file", "speaker"])
    labels = frame.pop("emotion").to_numpy()
    folds = StratifiedKFold(6, shuffle=True, random_state=0)
    predicted = cross_val_predict(CollectiveClassifier(random_state=0), frame, labels, cv=folds)
    assert f1_score(labels, predicted, average="macro") >= 0.80


@pytest.mark.parametrize(("copies", "threads"), [(1, 1), (20, 2)])
def test_members_get_blas_threads_only_on_a_large_table(copies, threads):
    seen, blas = set(), ThreadpoolController().select(user_api="blas")

    class Counting(GaussianNB):
        def fit(self, X, y):
            seen.update(library["num_threads"] for library in blas.info())
            return super().fit(X, y)

    with blas.limit(limits=2):
        CollectiveClassifier([Counting(), Counting()], "local").fit(
            np.tile(X, (copies, 1)), np.tile(Y, copies)
        )
    assert seen == {threads}
