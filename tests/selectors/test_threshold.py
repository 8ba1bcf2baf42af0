"""What MIC-PCFS and the Pearson filter have in common."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofs import EvofsWarning, InputError, MICPCFSSelector, PearsonSelector
from tests.planted import additive, chosen
from tests.selectors.checks import expected_failures


@pytest.fixture(params=[MICPCFSSelector, PearsonSelector])
def kind(request):
    return request.param


@pytest.fixture
def data():
    X, _ = additive(400, 12, useful=())
    return X, 1.2 * X["c3"] + X["c7"]


@pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")
@parametrize_with_checks([MICPCFSSelector(), PearsonSelector()], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_front_holds_the_prefixes(kind, data):
    selector = kind().fit(*data)
    assert selector.selected_.tolist() == [3, 7]
    assert selector.front_.to_frame()["features"].tolist() == [["c3"], ["c3", "c7"]]
    assert chosen(selector.front_.pick()) == chosen(selector.get_support()) == {3, 7}
    assert chosen(selector.front_.pick(max_features=1)) == {3}


def test_kept_columns_come_first_and_count_against_the_limit(kind, data):
    selector = kind(keep=["c0", "c11"], max_features=3).fit(*data)
    assert selector.selected_.tolist() == [0, 11, 3]
    assert selector.front_.sizes.tolist() == [2, 3]


def test_several_targets_get_a_subset_each_within_one_limit(kind, data):
    X, y = data
    Y = np.column_stack([y, 1.3 * X["c5"] + X["c7"]])
    selector = kind().fit(X, Y)
    assert [kept.tolist() for kept in selector.selected_] == [[3, 7], [5, 7]]
    assert selector.relevance_.shape == (2, 12)
    assert chosen(selector.support_) == {3, 5, 7}
    assert chosen(kind(max_features=2).fit(X, Y).support_) == {3, 5}


def test_when_nothing_passes_the_user_is_told_and_a_pipeline_runs(kind, data):
    with pytest.warns(EvofsWarning, match="No column reaches the threshold of 0.99.*'c3'"):
        pipeline = make_pipeline(kind(0.99), LinearRegression()).fit(*data)
    assert pipeline[0].get_feature_names_out().tolist() == ["c3"]


def test_constants_and_copies_are_never_selected(kind, data):
    X, y = data
    X = X.assign(c0=1.0, c1=np.nan, c9=X["c3"])
    assert not chosen(kind(0).fit(X, y).support_) & {0, 1, 9}
    with pytest.raises(InputError, match="constant"):
        kind().fit(X[["c0", "c1"]], y)


def test_missing_cells_and_text(kind, data):
    X, y = data
    X = X.assign(c7=pd.cut(X["c7"], [-9, 0, 1, 9], labels=["low", "mid", "high"]).astype(object))
    X.loc[:9, ["c3", "c7"]] = np.nan
    assert set(kind(0.1, max_features=2).fit(X, y).get_feature_names_out()) == {"c3", "c7"}


def test_sparse_equals_dense(kind, data):
    X, y = data[0].clip(lower=0).to_numpy(), data[1]
    assert kind().fit(sparse.csr_array(X), y).relevance_ == pytest.approx(kind().fit(X, y).relevance_)


@pytest.mark.parametrize("threshold", [-0.1, 45, "high", None, np.nan])
def test_a_bad_threshold_is_named(kind, data, threshold):
    with pytest.raises(InputError, match="threshold must be"):
        kind(threshold).fit(*data)
