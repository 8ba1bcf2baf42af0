"""Summaries and comments are skipped, and the rows that only look like them are kept, by both readers."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from evofs.errors import InputError
from evofs.io.reading import Layout
from evofs.io.splitting import split_text
from evofs.io.text_table import read_grid
from evofs.io.well_formed import read_well_formed

pytestmark = pytest.mark.filterwarnings("error")

N = 450
RANDOM = np.random.default_rng(0)
NUMBERS = pd.DataFrame(
    {"a": RANDOM.normal(5, 1, N).round(2), "b": RANDOM.integers(0, 99, N), "y": RANDOM.integers(0, 2, N)}
)
FIRSTS = {
    "labels": RANDOM.choice(["north", "south"], N),
    "names": [f"P{n}" for n in range(N)],
    "numbers": range(N),
    "colours": [f"#{n:06x}" for n in RANDOM.integers(1 << 24, size=N)],
    "ranks": [f"#{n}" for n in range(N)],
    "spaced ranks": [f"# {n}" for n in range(N)],
    "hashtags": RANDOM.choice(["#sun", "#sea", "sun", "sea"], N),
}


def text(first="labels", *added, at=N, numbers=NUMBERS):
    header, *rows = numbers.set_axis(FIRSTS[first]).to_csv(index_label="first").splitlines()
    return "\n".join([header, *rows[:at], *added, *rows[at:], ""]).encode()


def read(content):
    slow = read_grid(split_text(content, ","), Layout())[0]
    if fast := read_well_formed(content, ",", len(slow.frame.columns), Layout()):
        assert_frame_equal(fast.frame, slow.frame, check_exact=True)
        assert fast.notes == slow.notes
    return slow


def summary(caption, statistic, digits=2):
    return ",".join([caption, *(f"{value:.{digits}f}" for value in NUMBERS.agg(statistic))])


STATISTICS = {"Total sales": "sum", "Average": "mean", "Median": "median", "Min": "min", "Max": "max"}
STATISTICS |= {"Count": "count", "Std. dev.": "std"}
SUMMARIES = [
    *([summary(*pair)] for pair in STATISTICS.items()),
    [summary(*pair) for pair in STATISTICS.items()],
    [summary("Total", "sum", 0), summary("Mean", "mean", 1)],
    [summary("Mean", "mean"), summary("Total", "sum")],
    [summary("Total", "sum"), summary("", "mean")],
    [summary("", "sum"), summary("Mean", "mean")],
    [summary("", "sum"), summary("", "mean"), summary("", "std")],
]


@pytest.mark.parametrize("first", ["labels", "names", "numbers"])
@pytest.mark.parametrize("rows", SUMMARIES)
def test_summaries_are_skipped(first, rows):
    reading = read(text(first, *rows))
    assert_frame_equal(reading.frame, read(text(first)).frame)
    assert [note.endswith("sums up the other rows.") for note in reading.notes] == [True] * len(rows)


def test_summaries_of_formatted_numbers_are_checked():
    money = (NUMBERS * 1000).map("${:,.0f}".format)
    means = ",".join(f'"${1000 * mean:,.0f}"' for mean in NUMBERS.mean())
    assert len(read(text("names", f"Mean,{means}", numbers=money)).frame) == N
    assert len(read(text("names", "Mean,$1,$2,$3", numbers=money)).frame) == N + 1


@pytest.mark.parametrize("first", ["labels", "names"])
@pytest.mark.parametrize("name", ["Max", "Min", "Total Recall", "Somme", "Count", "average"])
def test_a_row_is_not_dropped_for_its_name(first, name):
    reading = read(text(first, row := f"{name},5.9,30,1"))
    assert reading.frame["first"].iloc[-1] == name
    assert reading.notes == [f"Kept line 452 as data. If {name!r} sums up the other rows, remove it."]
    totals = ",".join(map(str, NUMBERS.sum() + np.array([5.9, 30, 1])))
    assert_frame_equal(read(text(first, row, f"Total,{totals}")).frame, reading.frame)


def test_numbers_that_other_rows_have_too_prove_nothing():
    assert len(read(text("names", "Max,1,1,1", numbers=NUMBERS.round().astype(int) % 2)).frame) == N + 1


def test_totals_of_other_rows_are_skipped_and_said_not_to_match():
    reading = read(text("names", "Total,9000.5,70000,800", "Mean,5.5,44.4,0.3"))
    assert len(reading.frame) == N
    assert ["do not match" in note for note in reading.notes] == [True, True]


@pytest.mark.parametrize("at", [0, 201, N])
def test_a_caption_that_recurs_is_a_label(at):
    reading = read(text("labels", "Total,1.5,2,1", at=at) + b"Total,2.5,3,0\n")
    assert (len(reading.frame), reading.notes) == (N + 2, [])


def with_subtotals(caption, size, first="labels", numbers=NUMBERS, shown=lambda table: table, nested=False):
    """A subtotal after every ``size`` rows and, if ``nested``, a total after every three of those."""
    table, parts = numbers.set_axis(FIRSTS[first]), []
    for end in range(size, N + 1, size):
        parts += [block := table.iloc[end - size : end], block.sum().to_frame(caption.format(end)).T]
        if nested and end % (3 * size) == 0:
            parts.append(table.iloc[end - 3 * size : end].sum().to_frame("Total").T)
    return shown(pd.concat(parts)).to_csv(index_label="first", float_format="%.10g").encode()


@pytest.mark.parametrize("first", ["labels", "names", "numbers"])
@pytest.mark.parametrize("caption", ["Subtotal", "Total zone {}", "Zone {} Total", "Sub-total:"])
@pytest.mark.parametrize(("size", "nested"), [(2, False), (50, True), (225, False)])
def test_subtotals_are_skipped(first, caption, size, nested):
    content = with_subtotals(caption, size, first, nested=nested)
    for end in ("", summary("Grand Total", "sum")):
        reading = read(content + end.encode())
        assert_frame_equal(reading.frame, read(text(first)).frame)
        assert reading.notes[0].startswith(f"Skipped line {size + 2}, {2 * size + 3}")


@pytest.mark.parametrize("style", ["{:.1f}", "${:,.2f}"])
def test_subtotals_of_one_rounded_column_with_missing_values(style):
    numbers = (NUMBERS[["a"]] / 3).mask(NUMBERS["b"] < 9)
    shown = lambda table: table.map(style.format, na_action="ignore")  # noqa: E731
    reading = read(with_subtotals("{} Total", 30, numbers=numbers, shown=shown))
    assert_frame_equal(reading.frame, read(text(numbers=shown(numbers))).frame)


def test_a_real_row_among_subtotals_stays():
    content = with_subtotals("Subtotal", 50, "names").replace(b"P70,", b"Total Recall,")
    assert_frame_equal(read(content).frame, read(text("names").replace(b"P70,", b"Total Recall,")).frame)


@pytest.mark.parametrize("numbers", [NUMBERS, NUMBERS[["a"]].round(1) - 5, NUMBERS.round().astype(int) % 2])
def test_labels_that_sound_like_subtotals_stay(numbers):
    random = np.random.default_rng(0)
    for count in [1, 2, 3, 5, 12] * 8:
        rows = numbers.iloc[random.permutation(N)[:30]].assign(surgery="partial")
        rows.iloc[random.permutation(14)[:count], -1] = "total knee"
        assert len(read(rows.to_csv(index=False).encode()).frame) == 30


@pytest.mark.parametrize("at", [0, 5, 201, N - 1])
@pytest.mark.parametrize(
    ("first", "comment"),
    [
        ("labels", "# second batch,,,"),
        ("labels", "#north,5.1,30,1"),
        ("names", "# P7,5.1,30,1"),
        ("numbers", "#7,5.1,30,1"),
        ("colours", "# removed rows 3, 4, 5, and 6"),
    ],
)
def test_a_comment_as_wide_as_the_table_is_skipped(first, comment, at):
    reading = read(text(first, comment, at=at))
    assert_frame_equal(reading.frame, read(text(first)).frame)
    assert reading.notes == [f"Skipped line {at + 2}: # marks a comment."]


@pytest.mark.parametrize("first", ["colours", "ranks", "spaced ranks", "hashtags"])
def test_values_may_begin_with_the_mark(first):
    reading = read(text(first))
    assert (reading.frame["first"].tolist(), reading.notes) == (list(FIRSTS[first]), [])


@pytest.mark.parametrize("at", [0, 201, N])
@pytest.mark.parametrize("value", ["#ff0000", "#1", "#travel", "# of rooms", "#N/A", '"#north"'])
def test_one_value_may_begin_with_the_mark(value, at):
    reading = read(text("labels", f"{value},5.1,30,1", at=at))
    assert len(reading.frame) == N + 1
    assert len(reading.notes) == (value not in ("#N/A", '"#north"'))


@pytest.mark.parametrize("at", [201, N])
def test_a_short_row_among_colours_is_no_comment(at):
    content = text("colours", "#ff0000,5.1,30", at=at)
    assert read_well_formed(content, ",", 4, Layout()) is None
    with pytest.raises(InputError, match=f"Line {at + 2} has 3 cells"):
        read(content)


def test_many_comments_above_colours_change_nothing():
    reading = read(b"# a note\n" * 3 * N + text("colours"))
    assert (len(reading.frame), reading.notes) == (N, [])


def test_a_caption_without_numbers():
    assert [len(read(text("names", f"{name},,,")).frame) for name in ("Total", "Max")] == [N, N + 1]


def test_usual_cases_take_one_call():
    totals = summary("Total", "sum"), summary("Mean", "mean")
    for content in (text("colours"), text("labels", *totals), text("numbers", "#N/A,1,2,0", at=201)):
        assert read_well_formed(content, ",", 4, Layout())


def test_infinity_raises_no_warning():
    assert read(text("labels", "north,inf,3,1", at=1)).frame["a"][1] == np.inf
