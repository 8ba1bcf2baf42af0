"""Files that are easy to misread or to refuse wrongly, with their right values."""

import struct
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import savemat

from evofs import read_table
from evofs.errors import EvofsWarning, InputError
from evofs.io.writers import write_table
from tests.io.test_tables import lines

pytestmark = pytest.mark.filterwarnings("ignore::evofs.errors.EvofsWarning")
HARD = Path(__file__).parents[1] / "hard"


@pytest.fixture
def column(tmp_path):
    def run(cells):
        (tmp_path / "t.csv").write_text(lines("a,x", *(f'"{cell}",0.5' for cell in cells)))
        return read_table(tmp_path / "t.csv")["a"]

    return run


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["11-Jan-24", "2-FEB-23"], ["2024-01-11", "2023-02-02"]),
        (["1/13/24", "2/1/24"], ["2024-01-13", "2024-02-01"]),
        (["13/01/24", "28/02/24"], ["2024-01-13", "2024-02-28"]),
        (["13.01.24", "01.02.24"], ["2024-01-13", "2024-02-01"]),
        (["1/13/45", "2/1/70", "3/1/05"], ["1945-01-13", "1970-02-01", "2005-03-01"]),
        (["1/13/2024 2:05 PM", "1/14/2024 12:00 AM"], ["2024-01-13 14:05", "2024-01-14"]),
        (["March 5, 2024", "05JAN2024"], ["2024-03-05", "2024-01-05"]),
        (["2024-01-13 9:05", "1/14/2024"], ["2024-01-13 09:05", "2024-01-14"]),
    ],
)
def test_dates(column, cells, dates):
    assert column(cells).tolist() == list(map(pd.Timestamp, dates))


def test_short_dates_say_their_century():
    with pytest.warns(EvofsWarning, match="two-digit years are read as 2023"):
        assert read_table(HARD / "short_dates.csv")["joined"][0] == pd.Timestamp(2023, 1, 6)


@pytest.mark.parametrize(
    "cells",
    [
        ["428", "250.83", "V45", "414", "E909", *map(str, range(500, 540))],
        ["0", "1", "2", "3+", "0", "1"],
        ["2", "4", "more"] * 3,
        ["1.2.10", "1.3.11"],
    ],
)
def test_codes_are_categories(column, cells):
    assert column(cells).tolist() == cells


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        *(([*"012" * 5, typo], f"line 17.*'{typo}'") for typo in ("l2", "1O", "x3", "two")),
        ([*(f"{n}.5" for n in range(30)), "<1", "<1"], "line 32.*'<1'"),
        (["$5", "$6", "€7"], "line 4.*'€7'"),
        (["1/2/24", "3/2/24"], "line 2.*day could be the month"),
        (["24/01/13", "24/02/28"], "line 2.*or the year"),
        ([*(f"2024-01-{day}" for day in range(10, 30)), "2024-02-31"], "line 22.*no date"),
    ],
)
def test_a_doubtful_cell_is_named_with_its_line(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


def test_percentages_beside_plain_numbers(column):
    with pytest.raises(InputError, match="line 3, column 'rate' has '21%', but also '20'"):
        read_table(HARD / "percent_and_plain.csv")
    assert column(["0", "21%"]).tolist() == [0, 0.21]


def test_codes_that_are_declared_as_text(data_dir):
    table = read_table(data_dir / "mixed" / "diabetes_readmission.parquet")
    assert {"428", "V45"} <= set(table["diag_2"])


def test_a_hash_that_means_number_of_stays_in_the_name(tmp_path):
    assert read_table(HARD / "hash_header.csv").columns[0] == "# of rooms"
    (tmp_path / "t.csv").write_text("# rooms,y\n3,1.5\n4,2.5\n")
    assert read_table(tmp_path / "t.csv").columns[0] == "# rooms"


def test_an_error_cell_is_missing():
    with pytest.warns(EvofsWarning, match="'heat', error cells.*#DIV/0!"):
        np.testing.assert_array_equal(read_table(HARD / "error_cell.csv")["heat"][:2], [np.nan, -0.97])


def test_a_row_of_units_is_skipped():
    with pytest.warns(EvofsWarning, match="Skipped line 2: units"):
        assert read_table(HARD / "units_row.csv").iloc[0].tolist() == [-0.97, -0.046, 0]


@pytest.mark.parametrize("as_parquet", [False, True])
def test_annotations_of_genes_are_no_samples(tmp_path, as_parquet):
    path = HARD / "gene_counts.txt"
    if as_parquet:
        pd.read_csv(path, sep="\t").to_parquet(path := tmp_path / "genes.parquet")
    with pytest.warns(EvofsWarning, match="Set aside 'Chr', 'Strand', 'Length'"):
        table = read_table(path, transpose=True, labels=HARD / "gene_labels.csv")
    assert len(table) == 30
    assert table.loc[1, ["sample", "G3", "y"]].tolist() == ["S01", 100, "yes"]


def matlab_element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def test_matlab_labels_of_class_categorical_do_not_vanish(tmp_path):
    savemat(path := tmp_path / "t.mat", {"ids": np.ones((6, 1), np.uint32)})
    reference = path.read_bytes()[128:]
    savemat(path, {"X": np.eye(4)})
    names = b"".join(matlab_element(1, name) for name in (b"Y", b"MCOS", b"categorical"))
    opaque = matlab_element(14, matlab_element(6, struct.pack("<II", 17, 0)) + names + reference)
    path.write_bytes(path.read_bytes() + opaque)
    with pytest.raises(InputError, match=r"categorical.*cellstr"):
        read_table(path)


def test_a_formula_in_an_arrow_column_is_guarded(tmp_path):
    write_table(pd.DataFrame({"a": pd.array(["=1+1"], pd.ArrowDtype(pa.string()))}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split() == ["a", "'=1+1"]


def test_dates_before_1900_survive_xlsx(tmp_path):
    table = pd.DataFrame({"day": pd.to_datetime(["1850-05-17", "1899-12-31", "1900-02-28", "2024-01-31"])})
    write_table(table, tmp_path / "t.xlsx")
    assert_frame_equal(read_table(tmp_path / "t.xlsx"), table, check_dtype=False)


def test_an_encrypted_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", "a,b\n1,2\n")
        archive.getinfo("t.csv").flag_bits |= 1
    with pytest.raises(InputError, match="encrypted"):
        read_table(tmp_path / "t.zip")
