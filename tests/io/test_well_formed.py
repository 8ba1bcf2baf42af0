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


@pytest.mark.parametrize("position", [1, 20, 200, 445, 451])
@pytest.mark.parametrize("row", ["", ",,", "# a comment", "# one, two"])
def test_blank_lines_and_comments_take_one_call(row, position):
    text = with_row(row, position)
    assert is_read_in_one_call(text)
    assert is_read_in_one_call(text.replace("\n", "\r\n"))


@pytest.mark.parametrize("position", [5, 20, 200, 451])
@pytest.mark.parametrize("row", ["x,n,y", " ", "#a,1,b", "1,2,a\r3,4,b", "# a\r3,4,b", "NA,NA,NA"])
def test_an_odd_row_is_read_alike(row, position):
    is_read_in_one_call(with_row(row, position))


def test_a_short_row_is_left_to_the_general_reader():
    assert not is_read_in_one_call(with_row("1,2"))


@pytest.mark.parametrize("caption", ["", "Total"])
@pytest.mark.parametrize("below", ["", "\nSource: a survey\n", ",,\n" * 50])
def test_totals_and_footnotes_take_one_call(caption, below):
    text = CSV + f"{TABLE['x'].sum()},{TABLE['n'].sum()},{caption}\n{below}"
    assert is_read_in_one_call(text)
    reading = read_well_formed(text.encode(), ",", 3, Layout())
    assert_frame_equal(reading.frame, TABLE, check_exact=True)
    assert reading.notes[-1].startswith("Skipped line 452")


def test_a_bad_cell_below_a_comment_is_named_by_its_line():
    rows = (
        TABLE.assign(y=[f"{n}%" if n != 300 else "1..5" for n in range(450)]).to_csv(index=False).split("\n")
    )
    text = "\n".join([*rows[:100], "# a pause", "", *rows[100:]])
    assert read_well_formed(text.encode(), ",", 3, Layout()).problems["y"].startswith("In line 304,")


def test_leading_zeros_in_text_do_not_hide_those_among_numbers():
    text = TABLE.assign(y="2024-01-05 03:00").to_csv(index=False)
    assert is_read_in_one_call(text)
    rows = text.split("\n")
    assert not is_read_in_one_call("\n".join([*rows[:200], "0.5,007,2024-01-05 13:00", *rows[200:]]))


def test_a_repeated_header_of_numbers_is_no_row():
    text = with_row("400,402,label").replace("x,n,y", "400,402,label")
    assert not is_read_in_one_call(text)
    assert len(read_grid(split_text(text.encode(), ","), Layout())[0].frame) == 450
    assert is_read_in_one_call(CSV.replace("x,n,y", "400,402,label"))
