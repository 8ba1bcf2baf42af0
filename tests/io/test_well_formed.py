"""The one call to Arrow for tall files gives what the reader of any file gives."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from evofs.io.reading import Layout
from evofs.io.splitting import split_text
from evofs.io.text_table import read_grid
from evofs.io.well_formed import read_well_formed

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"x": RANDOM.normal(size=450), "n": RANDOM.integers(-9, 99, 450), "y": RANDOM.choice(["a", "b, c"], 450)}
)
CSV = TABLE.to_csv(index=False)
CELLS = ["7", "2.5", "2.0", "1e3", "+3", " 4 ", "", "NA", "None", "007", '"007"', "0x1F", "inf", "nan(1)"]
CELLS += ["12..5", "#DIV/0!", "true", str(2**53 + 1), str(2**64), '"1,234"', '"a\nb"', "-0", "1_000"]


def is_read_in_one_call(text, delimiter=","):
    """And, if it is, alike."""
    fast = read_well_formed(text.encode(), delimiter, 3, Layout())
    if fast is not None:
        slow = read_grid(split_text(text.encode(), delimiter), Layout())[0]
        assert_frame_equal(fast.frame, slow.frame, check_exact=True)
        assert_frame_equal(fast.original([0, 2]), slow.original([0, 2]))
        assert (fast.problems, fast.remarks, fast.notes) == (slow.problems, slow.remarks, slow.notes)
    return fast is not None


def with_row(row, position=200):
    rows = CSV.splitlines()
    return "\n".join([*rows[:position], row, *rows[position:], ""])


def test_usual_files_take_one_call():
    for text in (CSV, CSV[:-1], CSV.replace("\n", "\r\n"), "Title\n\n" + CSV, CSV.split("\n", 1)[1]):
        assert is_read_in_one_call(text)
    assert is_read_in_one_call(with_row("NA,3,a"))
    assert is_read_in_one_call(TABLE.to_csv(index=False, sep=";", decimal=","), ";")


@pytest.mark.parametrize("cell", CELLS)
def test_an_odd_cell_is_read_alike(cell):
    for row in (f"{cell},1,a", f"0.5,{cell},a", f"0.5,1,{cell}"):
        is_read_in_one_call(with_row(row))


@pytest.mark.parametrize("position", [20, 200, 451])
@pytest.mark.parametrize("row", ["", ",,", "x,n,y", "# a comment", "1,2"])
def test_an_irregular_row_is_left_to_the_general_reader(row, position):
    assert not is_read_in_one_call(with_row(row, position))


def test_so_are_totals():
    assert not is_read_in_one_call(CSV + f"{TABLE['x'].sum()},{TABLE['n'].sum()},\n")
