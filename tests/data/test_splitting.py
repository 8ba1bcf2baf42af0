from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, TimeSeriesSplit

from evofs import InputError
from evofs.data.dataset import Dataset
from evofs.data.folds import inner_folds, make_folds
from evofs.data.scorable import scorable_folds
from evofs.data.splitting import plan_split
from experiments.honesty import tables


def hard(name):
    X = pd.read_csv(Path(__file__).parents[1] / "hard" / f"{name}.csv")
    return X, X.pop("y")


def plan(X, y, cvs=(5,), keep=(), **given):
    data = Dataset.build(X, y, **given)
    return plan_split(data, cvs, np.isin(data.names, keep))


def apart(values, folds):
    values = np.asarray(values)
    return not any(np.isin(values[test], values[train]).any() for train, test in folds)


def forward(time, folds):
    time = np.asarray(time)
    return len(folds) > 1 and all(time[train].max() < time[test].min() for train, test in folds)


@pytest.mark.parametrize("name", ["each_row_twice", "oversampled"])
@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray, sparse.csr_array])
def test_copies_stay_in_one_fold(name, form):
    X, y = hard(name)
    assert apart(X["x0"], make_folds(5, plan(form(X), y), 0))


def test_copies_are_found_in_a_tall_table_and_among_many_binary_columns():
    rng = np.random.default_rng(0)
    for X, n_copies in (rng.normal(size=(30_000, 12)), 900), (rng.integers(2, size=(200, 20)), 200):
        rows = np.append(np.arange(len(X)), np.arange(n_copies))
        groups = plan(X[rows], rng.integers(2, size=len(X))[rows]).groups
        np.testing.assert_array_equal(groups[len(X) :], groups[:n_copies])


def test_rows_that_are_equal_by_chance_are_left_alone():
    X = np.random.default_rng(0).integers(2, size=(400, 5))
    assert plan(X, X[:, 0] ^ X[:, 1]).groups is None


def test_independent_tables_keep_their_shuffled_folds():
    planned = [plan(*tables.independent_variety(np.random.default_rng(seed))) for seed in range(60)]
    assert sum(data.groups is not None or data.time is not None for data in planned) <= 2


@pytest.mark.parametrize("name", ["customer_id", "code"])
@pytest.mark.parametrize("as_numbers", [False, True])
def test_a_subject_becomes_the_groups_and_no_candidate_unless_it_is_kept(name, as_numbers):
    X, y = hard("repeat_customers")
    who = X.pop("customer_id")
    X[name] = who.str[1:].astype(int) if as_numbers else who
    data = plan(X, y)
    assert apart(who, make_folds(5, data, 0))
    assert list(data.reasons) == [name]
    assert name in data.split.sentence
    kept = plan(X, y, keep=[name])
    assert (kept.groups, kept.reasons) == (None, {})


def test_a_postcode_that_predicts_well_stays_a_feature():
    data = plan(*hard("many_postcodes"))
    assert (data.groups, data.reasons) == (None, {})


@pytest.mark.parametrize(
    "written",
    [
        lambda dates: dates,
        lambda dates: dates.dt.date,
        lambda dates: dates.dt.strftime("%Y-%m-%d"),
        lambda dates: dates.dt.strftime("%d/%m/%Y"),
        lambda dates: dates.astype("int64") // 10**6,
    ],
)
def test_series_go_forward_however_the_file_is_sorted(written):
    X, y = hard("random_walks")
    X = X.sample(frac=1, random_state=0)
    dates = pd.to_datetime(X["date"])
    data = plan(X.assign(date=written(dates)), y[X.index])
    assert forward(dates, make_folds(5, data, 0))
    assert list(data.reasons) == ["date"]


def test_series_without_a_date_go_down_the_table():
    X, y = hard("random_walks")
    assert forward(X.index, make_folds(5, plan(X.drop(columns="date").to_numpy(), y), 0))


def test_the_series_of_a_panel_are_told_apart():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(40, 60)).cumsum(axis=0).ravel()
    X = pd.DataFrame({"x": rng.normal(size=len(y)), "shop": np.tile(np.arange(60), 40).astype(str)})
    X["date"] = pd.date_range("2020-01-01", periods=40).repeat(60)
    assert forward(X["date"], make_folds(5, plan(X, y), 0))


def test_a_date_that_merely_predicts_stays_a_feature():
    rng = np.random.default_rng(0)
    days = rng.integers(2000, size=500)
    X = pd.DataFrame(rng.normal(size=(500, 4))).add_prefix("x").assign(joined=pd.to_datetime(days, unit="D"))
    data = plan(X, days / 500 + rng.normal(size=500))
    assert (data.time, data.reasons) == (None, {})


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_a_rising_number_in_a_file_sorted_by_class_is_no_candidate(form):
    X, y = hard("rising_order_number")
    data = plan(form(X), y)
    assert (data.time, np.flatnonzero(~data.candidates).tolist()) == (None, [10])


def test_the_users_splitter_stands_and_a_number_follows_it():
    X, y = hard("random_walks")
    assert plan(X, y, [KFold(5, shuffle=True), 5]).time is None
    X, y, _ = tables.independent(np.random.default_rng(0), signal=True)
    for cv in TimeSeriesSplit(), list(TimeSeriesSplit().split(X)):
        assert forward(X.index, make_folds(5, plan(X, y, [5, cv]), 0))
    sites = X.index % 7
    assert apart(sites, make_folds(5, plan(X, y, [5, list(GroupKFold(4).split(X, y, sites))]), 0))


@pytest.mark.parametrize("lasting", [True, False])
def test_time_and_groups_both_hold(lasting):
    rng = np.random.default_rng(0)
    time = rng.integers(60, size=600)
    groups = rng.integers(20, size=600) if lasting else (time + rng.integers(3, size=600)) // 3
    folds = make_folds(5, plan(rng.normal(size=(600, 3)), rng.normal(size=600), groups=groups, time=time), 0)
    assert len(folds) == 5
    assert forward(time, folds)
    assert apart(groups, folds)
    assert min(len(train) for train, _ in folds) > 150


def test_a_splitter_gets_the_rows_in_the_order_of_the_given_time():
    rng = np.random.default_rng(0)
    time = rng.integers(30, size=200)
    data = plan(rng.normal(size=(200, 3)), rng.normal(size=200), time=time)
    assert forward(time, inner_folds(TimeSeriesSplit(), data, 0))
    with pytest.raises(InputError, match="later than"):
        inner_folds(KFold(), data, 0)


def test_folds_without_a_score_are_left_out_or_pooled():
    X, y = hard("positives_at_three_sites")
    data = Dataset.build(X, y, X["site"])
    left, note = scorable_folds(make_folds(GroupKFold(5), data, 0), data, "average_precision")
    assert all(y[test].any() for _, test in left)
    assert "left out" in note
    data = Dataset.build(X[:30], X["x0"][:30])
    pooled, _ = scorable_folds(make_folds(LeaveOneOut(), data, 0), data, "r2")
    assert sorted(np.concatenate([test for _, test in pooled])) == list(range(30))
    assert apart(range(30), pooled)


def test_resampling_follows_the_weights_and_keeps_copies_together():
    weights = np.tile([0, 1, 2, 5], 25)
    data = Dataset.build(np.arange(100.0)[:, None], np.arange(100) % 3, sample_weight=weights).resampled(0)
    assert (abs(np.bincount(data.rows, minlength=100) - 75 * weights / weights.sum()) < 1).all()
    assert apart(data.rows, make_folds(3, data, 0))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sample_weight": [1, -1, 1, 1]}, "negative"),
        ({"sample_weight": [1, None, 1, 1]}, "missing"),
        ({"sample_weight": [0, 0, 0, 0]}, "zero"),
        ({"time": [1, 2, np.nan, 3]}, "missing"),
        ({"time": ["May", "June", "July", "May"]}, "no clear order"),
        ({"time": "date"}, "a value for each row"),
        ({"y": np.array([(True, 1.5), (False, 2)] * 2, "?,f8")}, "survival"),
        ({"y": pd.DataFrame({"event": [0, 1, 1, 0], "time": [3, 4, 5, 6]})}, "survival"),
    ],
)
def test_bad_values_for_the_rows_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        Dataset.build(**{"X": np.eye(4), "y": [0, 1, 0, 1]} | given)
