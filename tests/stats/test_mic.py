import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from evofs import InputError, mic

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "mic.json").read_text())


@pytest.fixture
def table():
    X = np.random.default_rng(0).normal(size=(120, 5))
    X[:, 1] += 3 * X[:, 0] ** 2
    return X


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["name"])
def test_values_are_those_of_minepy(case):
    for row in case["mic"]:
        value = mic(case["x"], case["y"], row["alpha"], row["c"], row["estimator"])
        assert value == pytest.approx(row["value"], abs=1e-6)


def test_every_shape_holds_the_values_of_its_pairs(table):
    pairs = np.array([[mic(a, b) for b in table.T] for a in table.T])
    assert type(mic(table[:, 0], table[:, 1])) is float
    assert np.array_equal(mic(table), pairs)
    assert np.array_equal(mic(table, n_jobs=2), pairs)
    assert np.array_equal(mic(table, table[:, 3]), pairs[:, 3])
    assert np.array_equal(mic(table[:, 3], table), pairs[3])
    assert np.array_equal(mic(table[:, :3], table[:, 1:]), pairs[:3, 1:])
    assert mic(table, table[:, :1]).shape == (5, 1)


def test_batches_and_blocks_change_nothing(table, monkeypatch):
    whole = mic(table)
    monkeypatch.setattr("evofs.stats.mic_pairs._BATCH_STEPS", 1)
    monkeypatch.setitem(mic.__globals__, "_BLOCK_CELLS", 250)
    assert np.array_equal(mic(table, n_jobs=2), whole)
    assert np.array_equal(mic(pd.DataFrame(table), table), whole)


def test_containers_and_dtypes_do_not_matter(table):
    whole = (table * 3).astype(int)
    expected = mic(whole.astype(float))
    frame = pd.DataFrame(whole)
    for given in (whole, whole.tolist(), whole.astype(object), frame, frame.astype("Int64")):
        assert np.array_equal(mic(given), expected)
    assert np.array_equal(mic(sparse.csr_matrix(whole)), expected)
    assert mic(whole[:, 0] + 2**60, whole[:, 1]) == expected[0, 1]
    assert mic(pd.to_datetime(whole[:, 0], unit="D"), frame[1]) == expected[0, 1]


def test_incomplete_pairs_are_dropped(table):
    x, y = table[:, 0].copy(), table[:, 1].copy()
    x[:10] = y[-15:] = np.nan
    expected = mic(x[10:-15], y[10:-15])
    assert mic(x, y) == expected
    assert mic(np.ma.array(table[:, 0], mask=np.isnan(x)), pd.array(y, dtype="Float64")) == expected
    labels = ["a" if value > 1 else "b" for value in table[:, 1]]
    assert mic(table[:, 0], [np.nan, None, *labels[2:]]) == mic(table[2:, 0], labels[2:])


def test_constant_and_empty_columns_score_zero(table):
    table[:, 2], table[:, 3], table[1:, 4] = 7, np.nan, np.nan
    assert not mic(table)[2:].any()
    assert mic(table[:, 0], ["same"] * 120) == 0


def test_renaming_classes_changes_nothing(table):
    codes = np.digitize(table[:, 1], [0, 1, 2, 5])
    expected = mic(table, np.array(list("abcde"))[codes])
    assert expected[0] > 0.4 > expected[2]
    assert np.array_equal(mic(table, np.array(list("daecb"))[codes]), expected)
    assert np.array_equal(mic(pd.Categorical(codes), table), expected)


def test_two_sets_of_classes_give_normalised_mutual_information():
    rng = np.random.default_rng(0)
    a = rng.integers(3, size=200)
    b = a + rng.integers(3, size=200)
    assert mic(a.astype(str), b.astype(str)) == pytest.approx(mutual_info_score(a, b) / np.log(3))


def test_30_000_rows_take_little_memory_keep_their_precision_and_show_progress(capsys):
    x = np.random.default_rng(0).uniform(size=30_000)
    steps = (x * 40).astype(int) % 4 == 0
    mic(x[:9], x[:9])
    tracemalloc.start()
    value = mic(x, steps, verbose=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == pytest.approx(entropy(np.bincount(steps), base=2), abs=1e-7)
    assert peak < 50e6
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3], [1, 2]), "3 rows but y has 2"),
        (([1, 2, 3],), "single vector"),
        (([], []), "at least 2 rows"),
        ((np.ones((2, 2, 2)),), "vector or a table"),
        (([1j, 2], [1, 2]), "Complex"),
        (([1, 2], [1, 2], 2), "alpha"),
        (([1, 2], [1, 2], 0.6, 0), "c must"),
        (([1, 2], [1, 2], 0.6, 15, "mic_e"), "'approx', 'e'"),
        (([1, 2], [1, 2], 0.6, 15, "e", 0), "n_jobs"),
        ((np.zeros(250_001), np.zeros(250_001)), "250,000 rows"),
        ((np.zeros(30_000), np.zeros(30_000), 1), "Lower alpha"),
        ((np.zeros((2, 10_001)),), "100,000,000"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        mic(*arguments)
