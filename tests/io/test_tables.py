"""A clean table, saved in the ways that people save one."""

import bz2
import csv
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from evofs import read_table
from evofs.data import limits
from evofs.errors import EvofsWarning, InputError
from evofs.io import numerals, plain_numbers, splitting, text_table

pytestmark = pytest.mark.filterwarnings("ignore::evofs.errors.EvofsWarning")

CLEAN = pd.DataFrame(
    {
        "pitch": [1.5, -2.25, np.nan, 1234.5, 0.125, 7.0, 8.5, 3.75],
        "count": [3, 14, 15, 9200, 6, 5, 35, 8],
        "town": ["Köln", "New York", "Köln", "Oslo", "Oslo", "Köln", "Oslo", "New York"],
        "class": ["tree", "car"] * 4,
    }
)
CSV = CLEAN.to_csv(index=False)
HEADER, *ROWS = CSV.splitlines()
GERMAN = CLEAN.to_csv(index=False, sep=";", decimal=",")


def lines(*rows):
    return "\n".join(rows) + "\n"


@pytest.fixture
def read(tmp_path):
    def run(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return run


SAVED = {
    "clean": CSV,
    "semicolons and decimal commas": GERMAN,
    "points between thousands": GERMAN.replace("1234,5", "1.234,5").replace("9200", "9.200"),
    "spaces between thousands": GERMAN.replace("1234,5", "1\u202f234,5").replace("9200", "9\xa0200"),
    "commas between thousands": CSV.replace("1234.5", '"1,234.5"').replace("9200", '"9,200"'),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "bars": CLEAN.to_csv(index=False, sep="|"),
    "spaces": CLEAN.to_csv(index=False, sep=" ", na_rep="NA"),
    "all quoted": CLEAN.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "byte order mark": "\ufeff" + CSV,
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "empty rows": lines("", HEADER, *ROWS[:3], "", ",,,", *ROWS[3:], ",,,"),
    "a title": lines("Trees and cars, 2024", "", CSV),
    "a title from a spreadsheet": lines("Trees and cars,,,", "Year:,2024,,", CSV),
    "Excel's delimiter line": "sep=;\n" + GERMAN,
    "comments": lines('# a 5" disk', HEADER, *ROWS[:3], "# halfway", *ROWS[3:]),
    "a quote in a comment": lines('# inches,"', HEADER, *ROWS[:3], '# halfway,"', *ROWS[3:]),
    "aligned with spaces": CLEAN.to_csv(index=False, sep="|", na_rep="NA")
    .replace("|", "   ")
    .replace("New York", '"New York"')
    .replace("\n", " \n  "),
    "NumPy's header, with spaces": "# " + CLEAN.to_csv(index=False, sep=" ", na_rep="NA"),
    "NumPy's header, quoted, with spaces": "# "
    + CLEAN.to_csv(index=False, sep=" ", na_rep="NA", quoting=csv.QUOTE_NONNUMERIC),
    "NumPy's header": "# " + CSV,
    "NumPy's header, quoted": "# " + CLEAN.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC),
    "a row of units": lines(HEADER, "Hz,n,,", *ROWS),
    "no units": lines(HEADER, "-,-,-,-", *ROWS),
    "a minus after the number": CSV.replace("-2.25", "2.25-"),
    "full-width digits": CSV.replace("8.5", "８．５"),
    "one unit": lines(HEADER, "[Hz],,,", *ROWS),
    "a survey's questions": lines(HEADER, "How high?,How many?,Where?,What is it?", "{a},{b},{c},{d}", *ROWS),
    "an error cell": CSV.replace("\n,15", "\n#DIV/0!,15"),
    "a footnote": CSV + "Source: our own count\n",
    "padding": CSV.replace(",", " , ").replace("\n", " \n"),
    "padding before quotes": CLEAN.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).replace(",", ", "),
    "one padded label": CSV.replace("tree", "tree ", 1),
    "a delimiter after each line": CSV.replace("\n", ",\n"),
    "a delimiter after each row": lines(HEADER, *(row + "," for row in ROWS)),
    "a margin": lines(*("," + row for row in [HEADER, *ROWS])),
    "NA": CLEAN.to_csv(index=False, na_rep="NA"),
    "question marks": CLEAN.to_csv(index=False, na_rep=" ?"),
    "a true minus": CSV.replace("-", "−"),
    "decomposed accents": CSV.replace("ö", "o\u0308"),
    "joined files": lines(HEADER, *ROWS[:4], "\ufeff" + HEADER, *ROWS[4:]),
    "totals": CSV + "1252.625,9286,Total,\n",
    "totals and means": CSV + "1252.625,9286,Sum,\n178.9,1160.75,Average,\n",
    "totals without a caption": CSV + "1253.125,9286,,\n",
    "totals and means without captions": CSV + "1253.125,9286,,\n179.0,1161,,\n",
    "means and totals without captions": CSV + "179.0,1161,,\n1253.125,9286,,\n",
    "a comment from a spreadsheet": lines(HEADER, *ROWS[:3], "# second batch,,,", "#third,,,", *ROWS[3:]),
    "a comment with commas": lines(HEADER, *ROWS[:3], "# removed rows 3, 4, 5, and 6", *ROWS[3:]),
    "a row commented out": lines(HEADER, *ROWS[:3], "#9.5,1,Oslo,car", *ROWS[3:]),
    "joined files from NumPy": lines("# " + HEADER, *ROWS[:4], "# " + HEADER, *ROWS[4:]),
}


@pytest.mark.parametrize("way", SAVED)
def test_it_gives_the_clean_table(read, way):
    assert_frame_equal(read(SAVED[way]), CLEAN)


@pytest.mark.parametrize("length", [64, 100])
def test_blocks_of_text_may_end_anywhere(read, monkeypatch, length):
    monkeypatch.setattr(splitting, "_BLOCK_BYTES", length)
    content = CLEAN.replace("New York", "New\nYork").to_csv(index=False).replace("\n", "\r\n")
    assert_frame_equal(read(content), CLEAN)
    with pytest.raises(InputError, match="line 7, column 'pitch'"):
        read(content.replace("0.125", "12..5"))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_as_an_editor_does(read, end):
    above = ["Title", "", "a,b,c", '1.5,"two', "", '# lines",u', "", "# a comment", "2.5,x,v", "3.5,x,v"]
    assert read(end.join(above))["b"].tolist() == ["two # lines", "x", "x"]
    with pytest.raises(InputError, match="line 11, column 'a'"):
        read(end.join([*above, "4..5,x,u"]))
    with pytest.raises(InputError, match="Line 11 has 4 cells"):
        read(end.join([*above, "4,5,x,u"]))


def test_a_quoted_name_is_no_comment(read):
    assert read(lines('"# of rooms",y', "1,2.5", "3,4.5")).columns.tolist() == ["# of rooms", "y"]


@pytest.mark.parametrize("mark", [".", ","])
def test_the_fast_conversion_agrees_with_the_one_for_each_cell(read, monkeypatch, mark):
    cells = ["1", "-20", "+3", "0", "007", "0.5", "2.0", "1e3", "", "NA", "-", " 4 ", "inf", str(2**53 + 1)]
    columns = np.random.default_rng(0).choice(cells, (3, 200)).repeat(40, axis=0)
    content = pd.DataFrame(columns).add_prefix("c").to_csv(index=False, sep=";").replace(".", mark)
    fast = read(content, decimal=mark)
    nothing = plain_numbers.Numbers(np.zeros(columns.shape), *np.zeros((2, 200), bool))
    monkeypatch.setattr(text_table, "parse_numbers", lambda rows, mark: nothing)
    assert_frame_equal(fast, read(content, decimal=mark), check_exact=True)


@pytest.mark.parametrize(("delimiter", "mark"), [",.", ";,"])
def test_floats_are_exactly_rounded(read, delimiter, mark):
    hard = [
        "2.2250738585072011e-308",
        "9007199254740993.0000001",
        "0.500000000000000166533453693773481",
        "5e-324",
    ]
    cells = hard + [f"{value:.25e}" for value in np.random.default_rng(0).normal(size=200)]
    table = read(lines(f"a{delimiter}y", *(f"{cell.replace('.', mark)}{delimiter}u" for cell in cells)))
    assert table["a"].tolist() == list(map(float, cells))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "+2", " -3"], "i"),
        (["1", "2.0", "3"], "f"),
        (["1", "", "3"], "f"),
        (["1", "2", str(2**63)], "O"),
    ],
)
def test_only_whole_numbers_that_fit_are_integers(read, cells, kind):
    assert read(lines("a,y", *(f"{cell},0.5" for cell in cells)))["a"].dtype.kind == kind


def test_one_late_cell_decides_the_type_of_its_column_alone(read, monkeypatch):
    monkeypatch.setattr(plain_numbers, "_BATCH_CELLS", 1)
    table = read(lines("a,b,c,d,e,f,g", *["0.5,10,10,10,10,10,10"] * 30, "1,1e1,010,NA,-10,0, 10"))
    assert [dtype.kind for dtype in table.dtypes] == list("ffOfiii")
    assert table.iloc[-1].dropna().tolist() == [1, 10, "010", -10, 0, 10]


@pytest.mark.parametrize("cell", sorted(numerals.MISSING))
def test_each_spelling_of_a_missing_value_is_missing_among_numbers(read, cell):
    assert read(lines("a,b", "1,2", f"{cell},3", "4,5"))["a"].isna().tolist() == [False, True, False]


def test_batches_that_differ_in_type_give_one_column(read, monkeypatch):
    monkeypatch.setattr(plain_numbers, "_BATCH_CELLS", 1)
    table = read(lines("a,b,c", *["1,2,1.50"] * 1500, '"1,200.5",3,x'), text=["c"])
    assert table["a"].tolist() == [1] * 1500 + [1200.5]
    assert set(table["c"]) == {"1.50", "x"}


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_text(read, suffix, module):
    packed = module.compress(GERMAN.encode())
    assert_frame_equal(read(packed, f"table.csv{suffix}"), CLEAN)
    with pytest.raises(InputError, match="cut short"):
        read(packed[:-20], f"table.csv{suffix}")


def test_a_zip_archive_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CSV)
    assert_frame_equal(read_table(tmp_path / "t.zip"), CLEAN)
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("u.csv", CSV)
    with pytest.raises(InputError, match="2 files"):
        read_table(tmp_path / "t.zip")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(CSV.encode(encoding))
    assert_frame_equal(read(CSV.encode(encoding), encoding=encoding), CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace("0.125", "12..5"), r"line 6, column 'pitch' has '12\.\.5'"),
        ("Title\n\n" + CSV.replace("0.125", "O.125"), "line 8, column 'pitch' has 'O.125'"),
        (CSV.replace("0.125", '"0,125"'), "line 6, column 'pitch'.*decimal mark"),
        (lines(HEADER, "high,low,Oslo,car", *ROWS), "line 2, column 'pitch' has 'high'"),
        (CSV.replace("6,Oslo", "Oslo"), "Line 6 has 3 cells, but most have 4"),
        (CSV.replace("0.125", "0,125"), "Line 6 has 5 cells"),
        (CSV[:-14], "Line 9 has 2 cells"),
        (CSV.replace("6,Oslo", '6,"Oslo'), "quote that opens in line 6"),
        (CSV.replace("Köln", '"Köln"').replace("9200,Oslo", '9200,"Oslo'), "quote that opens in line 5"),
        (CSV.replace("6,Oslo", '6,"Os"l"o"'), "quote that opens in line 6"),
        (CSV.replace("count", "pitch "), "Columns 1 and 2 are both named 'pitch'"),
        (lines("w,y", *(f"{n}.5 kg,a" for n in range(12))), "number with a unit"),
        (lines("day,y", "01/02/2024,a", "03/02/2024,b"), "day could be the month"),
        (CSV.replace("0.125", "nan(1)"), "line 6, column 'pitch'"),
        (CSV.replace("0.125", "0\0"), "Line 6 holds zero bytes"),
        ("", "empty"),
        (HEADER, "no row of data"),
        ("\n\n", "empty"),
        ('{"a": [1, 2]}', "JSON"),
        (b"PK\x03\x04 and no more", "not a workbook"),
        (b"PAR1\x15 and no more", "damaged"),
    ],
)
def test_what_cannot_be_trusted_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_bad_cell_stops_nothing_in_a_column_that_is_ignored_or_text(read):
    content = CSV.replace("0.125", "12..5")
    assert_frame_equal(read(content, ignore=["pitch"]), CLEAN.drop(columns="pitch"))
    assert read(content, text=["Pitch"])["pitch"][4] == "12..5"


@pytest.mark.parametrize(("cell", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)])
def test_three_digits_after_a_mark_need_the_option(read, cell, point, comma):
    content = lines("a;y", f"{cell};u", "950;v")
    with pytest.raises(InputError, match=f"line 2, column 'a' has '{cell}'.*--decimal"):
        read(content)
    assert read(content, decimal=".")["a"].tolist() == [point, 950]
    assert read(content, decimal=",")["a"].tolist() == [comma, 950]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["007", "010", "120"], ["007", "010", "120"]),
        (["12345678901234567", "", "12345678901234568"], ["12345678901234567", None, "12345678901234568"]),
        (["12345678901234567", "1", "2"], [12345678901234567, 1, 2]),
        (["None", "Mild", "null"], ["None", "Mild", "null"]),
        (["EU", "NA", "AS"], ["EU", "NA", "AS"]),
        (["yes", "NA", "no"], ["yes", None, "no"]),
        (["1", "1.0", " 2"], [1, 1, 2]),
        (["TRUE", "false ", "True"], [True, False, True]),
        (["12%", "7.5 %", "100%"], [0.12, 0.075, 1]),
        (["$5", "($2.50)", "-$3"], [5, -2.5, -3]),
        (["'a.wav'", "'b.wav'", "'c.wav'"], ["a.wav", "b.wav", "c.wav"]),
        (['"two\nlines"', '5" disk', '"a ""b"", c"'], ["two lines", '5" disk', 'a "b", c']),
        (["31/01/2024", "01/02/2024", ""], [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1), None]),
        (["31 Jan 2024", "1 Feb 2024", ""], [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1), None]),
    ],
)
@pytest.mark.parametrize("others", [1, 40])
def test_what_a_column_holds(read, cells, values, others):
    header = ",".join(["a", *(f"x{i}" for i in range(others))])
    column = read(lines(header, *(cell + ",0.5" * others for cell in cells)))["a"]
    assert [None if pd.isna(value) else value for value in column] == values


def test_text_and_numbers_overrule_the_guess(read):
    table = read(lines("a,b,c", "007,NA,1.10", "010,no,1.1"), numbers=["a"], text=["b", "c"])
    assert table.to_dict("list") == {"a": [7, 10], "b": ["NA", "no"], "c": ["1.10", "1.1"]}


@pytest.mark.parametrize(
    "columns", [["pitch", "count"], ["town", "class"], ["pitch", "count", "town", "class"]]
)
def test_without_a_header_the_first_row_stays_data(read, columns):
    with pytest.warns(EvofsWarning, match=r"no header.*--header 1"):
        table = read(CLEAN[columns].to_csv(index=False, header=False))
    assert_frame_equal(table.set_axis(columns, axis=1), CLEAN[columns])


@pytest.mark.parametrize("names", [["0", "1", "2", "3"], ["400.5", "401", "401.5", "class"]])
def test_names_can_be_numbers(read, names):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), columns=names)
    assert_frame_equal(read(frame.to_csv(index=False)), frame)


def test_a_first_row_that_could_be_either_needs_the_option(read):
    content = lines("5.5,2.5,7.5,rare", *["1.5,0.5,3.5,a", "2.5,1.5,3.5,b"] * 4)
    with pytest.raises(InputError, match=r"--header 1 .* --header 0"):
        read(content)
    assert (len(read(content, header=0)), len(read(content, header=1))) == (9, 8)


def test_r_leaves_row_names_out_of_the_header(read):
    table = read(lines(HEADER, *(f'"{n}",{row}' for n, row in enumerate(ROWS, 1))))
    assert_frame_equal(table.drop(columns="Unnamed: 0"), CLEAN)


def test_a_last_label_named_average_is_no_summary(read):
    assert len(read(lines("x,rating", *["1,good", "2,poor"] * 4, "3,average"))) == 9


def test_skipped_rows_are_announced(read):
    with pytest.warns(EvofsWarning, match="line 10: 'Total'"):
        read(SAVED["totals"])


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    path = tmp_path / name
    CLEAN.to_parquet(path) if "parquet" in name else CLEAN.to_csv(path, index=False)
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    with pytest.raises(InputError, match="8 rows; the limit is 5"):
        read_table(path)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)
