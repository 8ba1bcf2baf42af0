"""Awkward columns, constraints and groups."""

import os

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_info

from evofs import EvolutionarySelector, InputError
from evofs.data import limits
from evofs.data.dataset import Dataset
from evofs.data.patterns import column_costs
from evofs.data.screening import usable_columns
from tests.planted import additive, chosen
from tests.slow import Centroids, classic

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")


def quick(*args, **changes):
    return EvolutionarySelector(
        *args, **{"max_evaluations": 100, "validation": 2, "random_state": 0} | changes
    )


def names(selector, size):
    return set(selector.feature_names_in_[selector.front_.pick(max_features=size)])


@pytest.fixture
def sides(monkeypatch):
    """The labels of the training and test rows of every fit of ``Centroids``."""
    seen, fit, predict = [], Centroids.fit, Centroids.predict

    def logged_fit(self, X, y):
        self.rows_ = X.index
        return fit(self, X, y)

    def logged_predict(self, X):
        seen.append((self.rows_, X.index))
        return predict(self, X)

    monkeypatch.setattr(Centroids, "fit", logged_fit)
    monkeypatch.setattr(Centroids, "predict", logged_predict)
    return seen


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("folds", [5, LeaveOneGroupOut()])
def test_no_speaker_is_on_both_sides_inside_a_pipeline(sides, routing, folds):
    X, y = additive(80, 4, (1, 2))
    speakers = np.arange(80) % 4
    selector = classic(cv=folds, validation=folds, max_evaluations=2)
    pipeline = Pipeline([("select", selector), ("model", GaussianNB())])
    passed = {"params": {"groups": speakers}}
    if not routing:
        passed = {"groups": speakers, "params": {"select__groups": speakers}}
    with sklearn.config_context(enable_metadata_routing=routing):
        cross_validate(pipeline, X, y, cv=LeaveOneGroupOut(), error_score="raise", **passed)
    assert {len(set(speakers[train])) for train, _ in sides} == {1, 2}
    assert not any(set(speakers[train]) & set(speakers[test]) for train, test in sides)


def test_explicit_inner_splits_never_reach_an_outer_test_row(sides):
    X, y = additive(90, 4, (1, 2))
    inner = [(np.arange(90) % 2 == side, np.arange(90) % 2 != side) for side in (0, 1)]
    classic(cv=inner, validation=[(np.arange(60), np.arange(60, 90))], max_evaluations=2).fit(X, y)
    shapes = {(len(train), len(test), max(train) < 60, max(test) < 60) for train, test in sides}
    assert shapes == {(45, 45, False, False), (30, 30, True, True), (60, 30, True, False)}


@pytest.mark.parametrize(
    ("changes", "data", "message"),
    [
        ({"validation": KFold(2)}, {"groups": np.arange(40) % 4}, "validation puts rows of one group"),
        ({"cv": KFold(2)}, {"groups": np.arange(40) % 4}, "cv puts rows of one group"),
        ({"validation": [(range(30), range(20, 40))]}, {}, "also trains on"),
        ({"cv": iter([])}, {}, "make it a list"),
        ({}, {"groups": np.zeros(40)}, "single group"),
        ({}, {"y": np.zeros(40)}, "only one class"),
        ({"feature_groups": ["c1*", "c11,"]}, {}, "no column 'c11,'"),
        ({"feature_groups": ["c1*", ["c11", "c2"]]}, {}, "'c11' is in two"),
        ({"costs": {"c1": -1}}, {}, "0 or more"),
        ({}, {"y": np.column_stack([np.arange(40), np.ones(40)])}, "Target 2 of 2 has the same value"),
    ],
)
def test_leaks_and_contradictions_get_a_message(changes, data, message):
    X, y = additive(40)
    with pytest.raises(InputError, match=message):
        quick(**changes).fit(**{"X": X, "y": y} | data)


def test_a_tiny_class_and_few_groups_run_with_a_note():
    X, y = additive(60, 6, (1, 2))
    y[:2] = 2
    notes = " ".join(quick(validation=5).fit(X, y, groups=np.arange(60) % 3).notes_)
    assert "only 3 groups" in notes
    assert "Class 2 has only 2" in notes


def test_constants_copies_and_huge_columns():
    X, y = additive(150, 8, (1, 2))
    X = X.assign(c1=X["c1"] * 1e14, flat=3.0, empty=np.nan, copy=X["c2"])
    selector = quick().fit(X, y)
    assert np.isfinite(selector.front_.curve.scores).all()
    assert not selector.front_.masks[:, 8:].any()
    assert names(selector, 2) == {"c1", "c2"}


@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(9000, 12), (12, 9000)])
def test_screening_agrees_with_pandas(form, shape):
    X = np.random.default_rng(0).integers(2, size=shape).astype(float)
    X[:, 3], X[:, 5], X[:, -1] = 1, X[:, 4], X[:, 4]
    X[-1, 5] += 1
    expected = ~pd.Series([column.tobytes() for column in X.T]).duplicated() & (np.ptp(X, axis=0) > 0)
    data = Dataset.build(form(X), np.arange(len(X)) % 2)
    np.testing.assert_array_equal(usable_columns(data), expected)


@pytest.mark.parametrize("estimator", [None, LinearDiscriminantAnalysis()])
def test_columns_near_a_billion_score_as_centred_ones(estimator):
    X, y = additive(150, 6, (1, 2))
    X = (X * 1024).round() / 1024  # So that the shift rounds nothing.
    centred, shifted = (quick(estimator).fit(table, y) for table in (X, X + 1e9))
    np.testing.assert_allclose(shifted.front_.values, centred.front_.values, rtol=1e-4)
    np.testing.assert_allclose(shifted.front_.curve.scores, centred.front_.curve.scores)


def test_a_nan_is_imputed_for_the_scores_only():
    X, y = additive(100, 4, (1, 2))
    X.loc[5, "c1"] = np.nan
    for estimator in None, make_pipeline(SimpleImputer(), GaussianNB()), LogisticRegression():
        selector = quick(estimator, cv=2).fit(X, y)
        assert names(selector, 2) == {"c1", "c2"}
    assert np.isnan(selector.transform(X)).sum() == 1


ENCODING = make_column_transformer(
    (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
)


@pytest.mark.parametrize("estimator", [None, make_pipeline(ENCODING, LogisticRegression())])
@pytest.mark.parametrize("kind", [str, "category"])
def test_a_text_column_is_one_feature(estimator, kind):
    X, _ = additive(90, 2, (1,))
    X["site"] = pd.Series(["north", "south", "west"] * 30, dtype=kind)
    selector = quick(estimator, cv=2).fit(X, X.index % 3 == 1)
    assert selector.get_feature_names_out().tolist() == ["site"]
    assert selector.heldout_score_ == 1


@pytest.mark.parametrize(
    "groups", [[["a_mean", "a_max"], "b_*"], {"a": "a_*", "b": [2, 3]}, "(.)_", ["a", "a", "b", "b", 1, 2]]
)
def test_every_form_of_feature_groups(groups):
    X, y = additive(100, 6, (0,))
    X.columns = ["a_mean", "a_max", "b_mean", "b_max", "age", "height"]
    selector = quick(feature_groups=groups, validation=None).fit(X, y)
    assert selector.n_evaluations_ == 2**4 - 1
    assert names(selector, 2) == {"a_mean", "a_max"}


def test_a_copy_in_an_oversized_group_does_not_hide_the_column():
    X, y = additive(100, 6, (0,))
    selector = quick(feature_groups=[["c0", "c1", "c2"]], max_features=2).fit(X.assign(alone=X["c0"]), y)
    assert names(selector, 1) == {"alone"}


def test_costs_prefer_a_cheap_stand_in():
    X, y = additive(200, 6, (0,))
    selector = quick(costs={"c0": 100}).fit(X.assign(c5=X["c0"] + 0.3 * X["c5"]), y)
    frame = selector.front_.to_frame()
    assert frame.loc[frame["cost"].idxmin(), "features"] == ["c5"]
    assert "c0" in frame.loc[frame["proxy"].idxmin(), "features"]
    assert column_costs({"c1": 5, "c*": 2}, np.array(["c0", "c1", "d"])).tolist() == [2, 5, 1]


@pytest.mark.parametrize("model", [None, GaussianNB()])
def test_free_columns_do_not_all_join(model):
    selector = quick(model, costs=[5, 5] + [0] * 28, pick=3).fit(*additive(200, 30, (0, 1)))
    assert {0, 1} <= chosen(selector.support_)
    assert selector.support_.sum() <= 3
    assert selector.front_.objectives[1:3] == ("cost", "size")


def test_a_numeric_target_is_found_among_text_columns_of_many_levels():
    rng = np.random.default_rng(0)
    codes = rng.integers(20, size=(200, 16))
    y = np.cos(codes[:, 0]) + np.cos(codes[:, 1]) + 0.2 * rng.normal(size=200)
    selector = quick(validation=None, pick=2).fit(pd.DataFrame(codes).map("level {}".format), y)
    assert chosen(selector.support_) == {0, 1}


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(4, 9), st.sampled_from(["spea", "spea-classic", "nsga2"]))
def test_every_subset_obeys_every_constraint(seed, limit, algorithm):
    rng = np.random.default_rng(seed)
    labels, costs, kept = rng.permutation(30) // 3 * rng.integers(2, size=30), rng.random(30), seed % 30
    labels = np.where(labels == 0, 100 + np.arange(30), labels)
    selector = quick(algorithm=algorithm, keep=[kept], feature_groups=labels, costs=costs, max_features=limit)
    front = selector.set_params(validation=None, pick="knee", population_size=20).fit(*additive(60)).front_
    assert front.masks[:, kept].all()
    assert front.sizes.max() <= limit
    assert len(np.unique(front.masks, axis=0)) == len(front)
    assert all(set(labels[mask]).isdisjoint(labels[~mask]) for mask in front.masks)
    np.testing.assert_allclose(front.values[:, 1], front.masks @ costs)


def test_a_sparse_table_that_could_not_be_dense(monkeypatch):
    rng = np.random.default_rng(0)
    counts = rng.poisson(1, (400, 2))
    X = sparse.hstack([counts, sparse.random_array((400, 60_000), density=1e-4, rng=rng)], format="csr")
    monkeypatch.setattr(limits, "MAX_CELLS", 15_000_000)
    selector = quick(validation=None, pick=2).fit(X, counts.sum(axis=1) > 2)
    assert chosen(selector.support_) == {0, 1}
    assert sparse.issparse(selector.transform(X))


@pytest.mark.parametrize("shape", [(limits.MAX_ROWS + 1, 1), (2, limits.MAX_COLUMNS + 1), (10**5, 10**5)])
def test_a_table_past_a_limit_is_refused(shape):
    with pytest.raises(InputError, match="limit"):
        quick().fit(np.broadcast_to(0.0, shape), [0, 1])


def test_a_lambda_scorer_and_a_forest_get_one_thread_a_process():
    here = os.getpid()
    selector = classic(
        RandomForestClassifier(3, n_jobs=-1),
        scoring=lambda model, X, y: (
            (os.getpid() != here) * model.n_jobs * max(pool["num_threads"] for pool in threadpool_info())
        ),
        validation=None,
        max_evaluations=4,
        n_jobs=2,
    )
    assert set(selector.fit(*additive(40)).front_.values[:, 0]) == {-1}


@pytest.mark.parametrize(("name", "lowest"), [("emodb/emodb_emo_large", 0.5), ("tables/pcmac", 0.8)])
def test_real_wide_tables(data_dir, name, lowest):
    X = pd.read_parquet(data_dir / f"{name}.parquet").drop(columns=["file", "speaker"], errors="ignore")
    y = X.pop("emotion" if "emotion" in X else "target")
    table = sparse.csr_array(X.to_numpy(float)) if "pcmac" in name else X
    selector = quick(max_features=40).fit(table, y)
    assert selector.heldout_score_ > lowest
    used = X.loc[:, selector.front_.masks.any(axis=0)]
    assert (used.nunique() > 1).all()
    assert not used.T.duplicated().any()
