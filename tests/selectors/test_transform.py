"""Any frame in, the same columns out."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from evofs import EvolutionarySelector, InputError, PearsonSelector
from evofs.data.dataset import Dataset

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")

N = 40
Y = np.arange(N) % 2
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(N) * 7 % N, unit="D")
NUMBERS = pd.DataFrame({"a": np.sin(np.arange(N)), "b": np.arange(N) % 7, "c": np.cos(np.arange(N))})
KINDS = {
    "date": DAYS,
    "zoned": DAYS.tz_localize("UTC"),
    "duration": DAYS - DAYS[0],
    "nullable": pd.array([None, *range(N - 1)], "Int64"),
    "flag": pd.array([None, True, False, True] * 10, "boolean"),
    "arrow": pd.array(np.arange(N) / 3, "double[pyarrow]"),
    "category": pd.Categorical(list("uvwx") * 10),
    "large": 2**60 + np.arange(N) % 9,
}
LIBRARIES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.Table.from_pandas}


def keeping(X, *positions):
    """A fitted selector with these columns selected."""
    selector = PearsonSelector().fit(X, Y)
    selector.support_ = np.isin(np.arange(selector.n_features_in_), positions)
    return selector


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("kind", KINDS)
def test_values_and_types_are_unchanged(kind, library):
    X = LIBRARIES[library](NUMBERS.assign(odd=KINDS[kind], text=list("pq") * 20))
    for positions, names in ((0, 3), ["a", "odd"]), ((0, 1), ["a", "b"]):
        kept, expected = (
            keeping(X, *positions).transform(X),
            X[names] if library == "pandas" else X.select(names),
        )
        assert type(kept) is type(X)
        assert kept.equals(expected)
        assert library == "pandas" or kept.schema == expected.schema


@pytest.mark.parametrize("library", LIBRARIES)
def test_plain_numbers_give_an_array_unless_it_would_round(library):
    X = LIBRARIES[library](NUMBERS.assign(large=KINDS["large"], flag=Y > 0))
    kept = keeping(X, 1, 4).transform(X)
    np.testing.assert_array_equal(kept, np.column_stack([NUMBERS["b"], Y]).astype(float), strict=True)
    assert np.asarray(keeping(X, 0, 3).transform(X)["large"]).tolist() == KINDS["large"].tolist()


@pytest.mark.parametrize("library", LIBRARIES)
def test_columns_are_matched_by_name(library):
    selector, convert = keeping(NUMBERS, 0, 2), LIBRARIES[library]
    for X in NUMBERS[["c", "b", "a"]], NUMBERS[["c", "a"]], NUMBERS.assign(when=DAYS, who="x"):
        np.testing.assert_array_equal(
            selector.transform(convert(X)), NUMBERS[["a", "c"]].to_numpy(), strict=True
        )
    with pytest.raises(InputError, match="lacks selected columns: 'c'"):
        selector.transform(convert(NUMBERS[["a", "b"]]))


def test_labels_that_are_not_text_or_not_unique():
    X = NUMBERS.set_axis([30, 10, 20], axis=1)
    np.testing.assert_array_equal(keeping(X, 0).transform(X[[10, 20, 30]]), X[[30]])
    unnamed = pd.DataFrame(NUMBERS.to_numpy())
    with pytest.raises(ValueError, match="expecting 3 features"):
        keeping(unnamed, 0).transform(pd.DataFrame(unnamed.to_numpy()[:, 1:]))
    with pytest.raises(InputError, match="Two columns are named 'a'"):
        keeping(NUMBERS, 0).transform(NUMBERS[["a", "a", "b"]])


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output_keeps_the_types(library, output, kind):
    X = LIBRARIES[library](NUMBERS.assign(when=DAYS))
    kept = keeping(X, 1, 3).set_output(transform=output).transform(X)
    assert type(kept) is kind
    assert list(kept.columns) == ["b", "when"]
    assert [kept[name].to_numpy().dtype.kind for name in kept.columns] == ["i", "M"]


@pytest.mark.parametrize(
    "cells", [DAYS.date, DAYS.to_period("D"), pd.array(DAYS.date, "date32[pyarrow]"), DAYS.astype(object)]
)
def test_every_form_of_date_is_a_date(cells):
    column = pd.Series(cells, dtype=cells.dtype).mask(np.arange(N) == 5)
    data = Dataset.build(column.to_frame("day"), Y)
    assert not data.categorical.any()
    np.testing.assert_array_equal(
        data.compact[:, 0], np.where(column.isna(), np.nan, np.arange(N) * 7 % N * 86400)
    )


def test_a_date_that_stands_for_never():
    X = pd.DataFrame({"until": [datetime.date(9999, 12, 30), datetime.date(9999, 12, 31)] * 20})
    assert Dataset.build(X, Y).compact[:2, 0].tolist() == [0, 86400]


def test_a_pipeline_that_ends_in_lightgbm_takes_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.normal(size=200), "site": pd.Categorical(rng.choice(list("abcd"), 200))})
    y = X["site"].isin(["a", "c"])
    selector = EvolutionarySelector(validation=2, random_state=0)
    pipeline = make_pipeline(
        selector, LGBMClassifier(n_estimators=9, min_data_per_group=5, n_jobs=1, verbose=-1)
    ).fit(X, y)
    assert pickle.loads(pickle.dumps(pipeline)).score(X[["site"]], y) == 1


def test_a_clone_keeps_its_output_and_the_types():
    X = pd.DataFrame({"count": np.arange(30) % 7, "share": np.arange(30) % 4 / 4})
    selector = clone(PearsonSelector(0).set_output(transform="pandas"))
    pd.testing.assert_frame_equal(selector.fit(X, X.sum(axis=1) + 0.1).transform(X), X)
