"""Whatever is written is read back, bit for bit."""

import csv

import arff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook
from pandas.testing import assert_frame_equal
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from evofs import read_table
from evofs.io.writers import write_table

pytestmark = pytest.mark.filterwarnings("ignore::evofs.errors.EvofsWarning")

WORDS = st.text("abÄ語=+#%$;,|'\"\\ []", max_size=6).map(lambda text: "w" + " ".join(text.split()))
FLOATS = st.floats(
    allow_infinity=False, allow_nan=False, allow_subnormal=False, min_value=-1e300, max_value=1e300
)
CELLS = (FLOATS, st.none() | FLOATS, st.integers(-(10**14), 10**14), WORDS)


@st.composite
def tables(draw):
    """A column of fractions, which shows the decimal mark and the header, then columns of any kind."""
    rows = draw(st.integers(2, 8))
    table = {"first": np.arange(rows) + 0.5}
    for name in draw(st.lists(WORDS, min_size=1, max_size=5, unique=True)):
        cells = draw(st.lists(draw(st.sampled_from(CELLS)), min_size=rows, max_size=rows))
        table[name] = [np.nan if cell is None else cell for cell in cells]
    return pd.DataFrame(table)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trips")


def assert_same(found, table):
    assert_frame_equal(found, table, check_dtype=False, check_exact=True)


@given(
    table=tables(),
    dialect=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", ",,"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n"]),
    missing=st.sampled_from(["", "NA", "?"]),
)
def test_delimited_text(folder, table, dialect, quoting, end, missing):
    style = {"sep": dialect[0], "decimal": dialect[1], "lineterminator": end, "na_rep": missing}
    table.to_csv(folder / "t.csv", index=False, quoting=quoting, **style)
    assert_same(read_table(folder / "t.csv"), table)


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.csv.zip", "t.parquet", "t.xlsx"])
@given(table=tables())
def test_what_evofs_writes(folder, name, table):
    write_table(table, folder / name)
    assert_same(read_table(folder / name), table)


def test_no_cell_of_written_text_is_a_formula(folder):
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0", "-log10(p)"]
    others = ["-1.5e-05", "+ve", "-", "+/-", "@name"]
    table = pd.DataFrame({"=A1": formulas, "-logP": others, "x": np.arange(5) - 2.5})
    write_table(table.astype({"=A1": "category"}), folder / "t.csv")
    guarded = {"'=A1": [f"'{cell}" for cell in formulas], "-logP": others, "x": table["x"].tolist()}
    assert pd.read_csv(folder / "t.csv").to_dict("list") == guarded
    assert_same(read_table(folder / "t.csv", text=["-logP"]), table)


@given(table=tables())
def test_arff(folder, table):
    table.columns = [f"name {i}" for i in range(table.shape[1])]
    kinds = [(name, "STRING" if dtype.kind == "O" else "NUMERIC") for name, dtype in table.dtypes.items()]
    content = {"relation": "r", "attributes": kinds, "data": table.astype(object).to_numpy().tolist()}
    (folder / "t.arff").write_text(arff.dumps(content), encoding="utf-8")
    assert_same(read_table(folder / "t.arff"), table)


@given(seed=st.integers(0, 1000), rows=st.integers(2, 9), width=st.integers(2, 9), from_zero=st.booleans())
def test_matrices(folder, seed, rows, width, from_zero):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, width)).round(6) * (random.random((rows, width)) < 0.4)
    X[-1, [0, -1]] = 1
    y = random.integers(-1, 2, rows)
    dump_svmlight_file(X, y, str(folder / "rows"), zero_based=from_zero)
    np.testing.assert_array_equal(read_table(folder / "rows"), np.c_[y, X])
    savemat(folder / "t.mat", {"X": X, "Y": y[:, None]})
    np.testing.assert_array_equal(read_table(folder / "t.mat"), np.c_[X, y])


def test_a_sheet_gets_a_long_whole_number_as_text_even_beside_a_blank(tmp_path):
    write_table(pd.DataFrame({"id": [1234567890123456, np.nan, 7]}), tmp_path / "t.xlsx")
    assert [cell.value for cell in load_workbook(tmp_path / "t.xlsx").active["A"]] == [
        "id",
        "1234567890123456",
        None,
        7,
    ]
