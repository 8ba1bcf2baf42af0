import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evofs import EvofsWarning, InputError, MICPCFSSelector, mic
from tests.kernels.naive_mic import naive_predominant
from tests.planted import noise


def correlated(seed=0):
    """Forty noisy views of five factors, and three targets that share some of the factors."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(150, 5))
    X = np.tile(factors, 8) + rng.uniform(0.1, 1.5, size=40) * rng.normal(size=(150, 40))
    return X, factors @ np.array([[1, 1, 1, 0, 0], [1, 0, 1, 1, 0], [2, 1, 0, 0, 1]]).T


def test_reproduces_the_reference():
    reference = json.loads((Path(__file__).parents[1] / "reference" / "mic_pcfs.json").read_text())
    selector = MICPCFSSelector(reference["threshold"]).fit(reference["X"], reference["y"])
    assert selector.selected_.tolist() == reference["selected"]
    assert selector.relevance_ == pytest.approx(reference["relevance"], abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_shared_work_gives_each_target_the_published_subset(seed):
    X, Y = correlated(seed)
    selector = MICPCFSSelector(0.2, n_jobs=2).fit(X, Y)
    assert [kept.tolist() for kept in selector.selected_] == [naive_predominant(X, y, 0.2, mic) for y in Y.T]


def test_a_target_gets_the_same_automatic_threshold_alone_or_among_others():
    X, Y = correlated()
    assert MICPCFSSelector().fit(X, Y).threshold_[1] == MICPCFSSelector().fit(X, Y[:, 1]).threshold_


def test_finds_a_curved_relation_and_drops_its_echo():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, size=(300, 20))
    X[:, 9] = X[:, 4] + 0.1 * rng.normal(size=300)
    assert set(MICPCFSSelector().fit(X, X[:, 4] ** 2 + X[:, 7] ** 2).selected_) == {4, 7}


def test_settings_reach_the_measure():
    X, Y = correlated()
    selector = MICPCFSSelector(0.1, alpha=0.7, c=4, mic_estimator="e").fit(X, Y[:, 0])
    assert np.array_equal(selector.relevance_, mic(X, Y[:, 0], 0.7, 4, "e"))


def test_classes_have_no_order():
    X, Y = correlated()
    codes = np.digitize(Y[:, 0], [-1, 0, 1])
    first, second = (MICPCFSSelector().fit(X, y) for y in (codes, np.array([2, 0, 3, 1])[codes]))
    assert np.array_equal(first.selected_, second.selected_)
    assert np.array_equal(first.relevance_, mic(X, codes.astype(str)))


@pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")
def test_noise_seldom_passes_the_automatic_threshold():
    fits = [MICPCFSSelector().fit(*noise(100, 30, seed)) for seed in range(30)]
    assert sum(not fit.notes_ for fit in fits) <= 5


def test_a_column_of_names_is_not_relevant():
    X, y = noise(40, 2)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(name=[f"row {i}" for i in range(40)])
    with pytest.warns(EvofsWarning, match="No column reaches"):
        assert MICPCFSSelector(0.6).fit(frame, y).relevance_[2] < 0.2


def test_a_nearly_empty_column_neither_wins_nor_raises_the_threshold():
    X, Y = correlated()
    expected = MICPCFSSelector().fit(X[:, :10], Y[:, 0]).selected_
    X[4:, 10] = np.nan
    X[:4, 10] = Y[:4, 0]
    assert MICPCFSSelector().fit(X[:, :11], Y[:, 0]).selected_.tolist() == expected.tolist()


def test_too_many_rows_are_refused():
    with pytest.raises(InputError, match="250,000 rows"):
        MICPCFSSelector().fit(np.zeros((250_002, 1)), np.arange(250_002) % 2)


def test_a_categorical_column_beside_sparse_ones_is_as_relevant_as_beside_dense_ones():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"count": rng.poisson(0.3, 200) * 1.0, "colour": rng.choice(list("abcd"), 200)})
    y = X["colour"].isin(["a", "c"])
    dense, sparse = (MICPCFSSelector().fit(t, y) for t in (X, X.astype({"count": pd.SparseDtype(float, 0)})))
    np.testing.assert_array_equal(sparse.relevance_, dense.relevance_)
    assert sparse.selected_.tolist() == [1]
