"""Held-out scores when rows repeat, share a subject, run in time or carry weights."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    TimeSeriesSplit,
)
from sklearn.pipeline import make_pipeline

from evofs import (
    EvolutionarySelector,
    MICPCFSSelector,
    PearsonSelector,
    SFFSSelector,
    ValidatedSelector,
    compare,
)
from evofs.data.dataset import Dataset
from evofs.report.series import tradeoff
from evofs.stats.giveaways import giveaways
from evofs.validation.intervals import Precision
from experiments.honesty.tables import independent
from tests.data.test_splitting import hard

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")


def search(estimator=None, **settings):
    return EvolutionarySelector(estimator, **{"max_evaluations": 60, "random_state": 0} | settings)


def checked(selector=None, **settings):
    return ValidatedSelector(selector or PearsonSelector(), random_state=0, **settings)


def small(n_rows=120, classes=True):
    X, y, _ = independent(np.random.default_rng(0), True, n_rows, classes)
    return X[:n_rows], y[:n_rows]


@pytest.mark.parametrize(
    ("name", "most"),
    [("each_row_twice", 0.6), ("oversampled", 0.6), ("repeat_customers", 0.65), ("random_walks", 0.3)],
)
def test_unrelated_targets_score_near_chance(name, most):
    X, y = hard(name)
    selector = search().fit(X, y)
    assert max(selector.heldout_score_, selector.baseline_score_) < most
    assert "chance" in " ".join(selector.notes_)
    result = compare(X, y, selectors="f-test", estimators="knn", random_state=0)
    assert result.to_frame()["score"].max() < most
    assert result.split == selector.split_


def test_a_splitter_is_the_way_back_to_shuffled_folds():
    assert search(validation=KFold(3, shuffle=True)).fit(*hard("random_walks")).heldout_score_ > 0.8


def test_an_order_number_is_in_no_subset_and_no_baseline():
    X, y = hard("rising_order_number")
    everything = checked(SelectKBest(k="all"))
    for selector in search(), SFFSSelector(max_features=2), PearsonSelector(), MICPCFSSelector(), everything:
        assert "order_number" not in selector.fit(X, y).get_feature_names_out()
        assert selector.excluded_ == {"order_number": "an identifier"}
        assert selector.transform(X).shape == (len(X), selector.support_.sum())
    assert everything.baseline_score_ < 0.7
    assert not compare(X, y, selectors="random", estimators="lda", max_features=11).masks[..., -1].any()
    assert checked(PearsonSelector(keep=["order_number"])).fit(X, y).support_[-1]


def test_a_column_that_gives_the_target_away_is_named():
    assert giveaways(Dataset.build(*hard("leak_of_the_log"))) == ["billed"]
    X, y = small()
    assert giveaways(Dataset.build(X, np.digitize(X["x3"], [-0.5, 0.5]))) == ["x3"]
    status = np.where(y, "paid", np.where(X["x5"] > 0, "late", "lost"))
    assert giveaways(Dataset.build(X.assign(status=status), y)) == ["status"]
    assert giveaways(Dataset.build(X, y)) == []


def test_a_column_that_is_filled_in_for_one_class_alone_is_named():
    X, y = small()
    reason = pd.Series(np.where(X["x5"] > 0, "price", "moved")).where(y == 1)
    gaps = X.assign(reason=reason, refund=X["x4"].where(y == 0), late=X["x6"].where(X["x5"] > 0))
    assert giveaways(Dataset.build(gaps, y)) == ["reason", "refund"]


def test_folds_without_positives_do_not_count_as_zero():
    X, y = hard("positives_at_three_sites")
    sites = X.pop("site")
    assert search(scoring="average_precision").fit(X, y, sites).heldout_score_ > 0.99
    wrapped = search(LogisticRegression(), scoring="roc_auc", cv=LeaveOneGroupOut(), max_evaluations=10)
    assert wrapped.fit(X, y, sites).heldout_score_ > 0.99
    result = compare(X, y, sites, "f-test", "logit", scoring="average_precision", random_state=0)
    assert result.to_frame()["score"].min() > 0.99


def test_r2_runs_under_leave_one_out():
    selector = search(Ridge(), cv=LeaveOneOut(), validation=LeaveOneOut()).fit(*small(60, classes=False))
    assert 0.3 < selector.heldout_score_ < 0.8


def test_one_list_of_splits_serves_as_cv_and_as_validation():
    X, y = small(classes=False)
    for splits in list(TimeSeriesSplit(3).split(X)), list(KFold(2).split(X)), list(KFold(4).split(X)):
        assert search(cv=splits, validation=splits).fit(X, y).heldout_score_ > 0.3


def test_repeats_do_not_shrink_the_error():
    X, y = small()
    fits = [checked(validation=RepeatedStratifiedKFold(n_repeats=n)).fit(X, y) for n in (2, 8)]
    assert fits[1].heldout_se_ == pytest.approx(fits[0].heldout_se_, rel=0.3)
    low, high = fits[1].heldout_interval_
    assert low < fits[1].heldout_score_ < high
    assert high - low > 0.15


def test_perfect_folds_on_few_rows_leave_room_for_doubt():
    assert Precision(5, 0.25, 40).interval(np.ones(5), (0, 1))[1:] == pytest.approx((0.912, 1), abs=1e-3)


def test_the_plot_shows_the_headline_score_for_the_pick():
    selector = search().fit(*small(60))
    curve = tradeoff(selector.front_)
    assert curve.pick_score == selector.heldout_score_ != curve.points["score"][curve.pick]


def two_populations():
    """Most rows follow x0, and the heavy ones x1."""
    rng = np.random.default_rng(0)
    X, heavy = rng.normal(size=(400, 5)), np.arange(400) % 4 == 0
    return X, np.where(heavy, X[:, 1], X[:, 0]) + 0.1 * rng.normal(size=400), np.where(heavy, 100.0, 1)


@pytest.mark.parametrize(
    "selector",
    [
        search(max_features=1),
        search(Ridge(), max_features=1),
        search(objectives=("cfs", "size"), max_features=1),
        checked(SFFSSelector(max_features=1)),
        checked(PearsonSelector(max_features=1)),
        checked(MICPCFSSelector(max_features=1)),
        checked(SelectKBest(f_regression, k=1)),
    ],
)
def test_weights_decide_the_selection_and_the_score(selector):
    X, y, weights = two_populations()
    assert selector.fit(X, y).get_support(indices=True).tolist() == [0]
    assert selector.fit(X, y, sample_weight=weights).get_support(indices=True).tolist() == [1]
    assert selector.heldout_score_ > 0.85


def test_weights_reach_every_method_and_model_of_a_comparison():
    X, y, weights = two_populations()
    result = compare(
        X, y, None, ["f-test", "mrmr", "rfe"], ["ridge", "knn"], 3, sample_weight=weights, max_features=1
    )
    assert result.masks[1:, :, 1].all()
    assert result.scores[1:].min() > 0.8


@pytest.mark.parametrize("listed", [False, True])
def test_a_weight_of_zero_equals_leaving_the_row_out(listed):
    X, y = small(classes=False)
    weights = np.arange(len(y)) % 4
    present = weights > 0
    fold = np.arange(len(y)) % 3
    given, cut = (
        [(np.flatnonzero(f != k), np.flatnonzero(f == k)) for k in range(3)] if listed else 3
        for f in (fold, fold[present])
    )
    zero = search(validation=given).fit(X, np.where(present, y, np.nan), sample_weight=weights)
    absent = search(validation=cut).fit(X[present], y[present], sample_weight=weights[present])
    np.testing.assert_array_equal(zero.front_.curve.scores, absent.front_.curve.scores)


def test_weights_and_time_pass_through_a_pipeline():
    X, y, weights = two_populations()
    pipeline = make_pipeline(checked(PearsonSelector(max_features=1)), LinearRegression())
    pipeline.fit(X, y, validatedselector__sample_weight=weights)
    assert pipeline[0].support_[1]
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline[1].set_fit_request(sample_weight=True)
        pipeline.fit(X, y, sample_weight=weights, time=pd.date_range("2020-01-01", periods=len(y)))
    assert pipeline[0].support_[1]
    assert "later" in pipeline[0].split_


def test_work_that_was_stored_under_shuffled_folds_is_not_reused(tmp_path, monkeypatch):
    X, y = hard("each_row_twice")

    def scores(folder):
        fit = checked(SFFSSelector(max_features=2), checkpoint=folder and folder / "fit").fit(X, y)
        result = compare(
            X, y, None, "f-test", "knn", random_state=0, checkpoint=folder and folder / "compare"
        )
        return [fit.heldout_score_, *result.scores.ravel()]

    with monkeypatch.context() as patch:
        patch.setattr("evofs.data.splitting.are_copies", lambda *_: False)
        shuffled = scores(tmp_path)
    assert scores(tmp_path) == scores(None) != shuffled


def test_a_comparison_resumes_with_the_default_metric_that_it_was_started_with(tmp_path):
    X, _ = small()
    call = {"X": X, "y": X["x0"] + X["x1"] > 1.8, "selectors": "f-test", "estimators": "lda", "cv": 2}
    assert compare(**call).metric == "roc_auc"
    first = compare(**call, scoring="f1_macro", checkpoint=tmp_path)
    resumed = compare(**call, checkpoint=tmp_path)
    assert resumed.metric == "f1_macro"
    np.testing.assert_array_equal(resumed.seconds, first.seconds)
