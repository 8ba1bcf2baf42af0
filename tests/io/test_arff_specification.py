"""The forms that WEKA's specification of ARFF allows."""

import pandas as pd
import pytest

from evofs import read_table
from evofs.errors import InputError

HEADER = "@relation r\n@attribute a numeric % in cm\n@attribute b {no, '5% \\'up\\''} % why\n@data % rows\n"
UP = "'5% \\'up\\''"


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        (tmp_path / "t.arff").write_text(text)
        return read_table(tmp_path / "t.arff", **options)

    return run


@pytest.mark.parametrize(
    "rows",
    [
        f"1.5\tno\n0\t {UP}\n",
        f"1.5,no % the first, and 'only\n0,{UP}%\n",
        f"1.5,no\n{{1 {UP}}}\n",
        f"{{0 1.5}} % sparse\n0, {UP}\n",
        f"1.5,no,\r0,{UP}, {{1}}\r",
    ],
)
def test_rows(read, rows):
    assert read(HEADER + rows).to_dict("list") == {"a": [1.5, 0], "b": ["no", "5% 'up'"]}


def test_weights_become_a_column(read):
    table = read(HEADER + "1.5,no, {5}\n{0 2}, {0.5}\n3,no\n")
    assert table.to_dict("list") == {"instance_weight": [5, 0.5, 1], "a": [1.5, 2, 3], "b": ["no"] * 3}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,No", "line 6, column 'b' has 'No', but the header declares only 'no'"),
        ("{1 No}", "line 6, column 'b' has 'No'"),
        ("2,'no", "Line 6 does not fit"),
        ("{0 1, 0 2}", "Line 6 does not fit"),
        ("{0 1, 1}", "Line 6 does not fit"),
    ],
)
def test_a_row_that_breaks_the_header(read, row, message):
    with pytest.raises(InputError, match=message):
        read(f"{HEADER}1,no\n{row}\n")


@pytest.mark.parametrize(
    ("pattern", "cell", "date"),
    [
        ("", "2001-04-03T12:12:12", "2001-04-03 12:12:12"),
        ("MM.dd.yyyy", "01.02.2024", "2024-01-02"),
        ("dd/MM/yy", "01/02/55", "1955-02-01"),
        ("yyyyMMdd", "20240102", "2024-01-02"),
        ("\"d MMM yyyy 'at' h:mm a\"", "'2 Jan 2024 at 3:05 PM'", "2024-01-02 15:05"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "2024-01-02T03:04:05.250+0100", "2024-01-02 02:04:05.25"),
    ],
)
def test_a_date_is_read_as_declared(read, pattern, cell, date):
    text = f"@relation r\n@attribute day date {pattern}\n@data\n{cell}\n?\n"
    assert read(text)["day"].tolist() == [pd.Timestamp(date), pd.NaT]
    with pytest.raises(InputError, match="line 6, column 'day' has 'soon'"):
        read(text + "soon\n")
