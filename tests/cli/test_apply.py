import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from openpyxl import load_workbook

from evofs.cli.main import main
from evofs.io.run_folder import Run
from evofs.io.writers import write_table
from tests.planted import additive

NEW = """\
mood,other,C3 ,speaker,=1+1,file
=A1,12..5,0.30000000000000004,1.10,12345678901234567,007
,x,1.10,1.1,5,"a, ""b"" "
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apply")
    X, y = additive(200, 6, (3, 5))
    table = X.rename(columns={"c5": "=1+1"}).assign(file=[f"{i}.wav" for i in X.index], speaker=X.index % 8)
    table.assign(mood=y).to_csv(folder / "train.csv", index=False)
    roles = ("--target", "mood", "--group", "speaker", "--max-features", 2)
    arguments = ("select", folder / "train.csv", *roles, "--max-evaluations", 100, "--folds", 2, "--jobs", 1)
    assert CliRunner().invoke(main, list(map(str, [*arguments, "--out", folder]))).exit_code == 0
    assert Run.load(folder).summary["selected"] == ["c3", "=1+1"]
    return folder


@pytest.fixture
def new(tmp_path):
    (tmp_path / "new.csv").write_text(NEW)
    return tmp_path / "new.csv"


def test_text_keeps_every_cell_as_it_was_spelled(evofs, run, new, tmp_path):
    evofs("apply", run, new, "--out", tmp_path / "out.csv")
    expected = NEW.replace("other,C3 ", "c3").replace("12..5,", "").replace("x,", "")
    assert (tmp_path / "out.csv").read_text() == expected.replace("=", "'=")


def test_it_loads_no_library_that_only_a_search_needs(run, new, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "evofs", "apply", run, new, "--out", "out.csv"]
    log = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert loaded & {"pandas", "scipy", "sklearn", "numba", "rich"} == {"pandas"}


def test_the_apostrophe_before_a_formula_is_announced_and_is_not_data(evofs, run, new, tmp_path):
    assert "2 cell(s) such as '=1+1'" in evofs("apply", run, new, "--out", tmp_path / "out.csv").stderr
    evofs("apply", run, tmp_path / "out.csv", "--out", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "out.csv").read_text()
    evofs("apply", run, tmp_path / "out.csv", "--out", tmp_path / "out.parquet")
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert (table["mood"][0], table["=1+1"][1]) == ("=A1", 5)


def test_semicolons_and_decimal_commas_stay(evofs, run, tmp_path):
    (tmp_path / "new.csv").write_text("c3;c4;=1+1\n1,50;2;-0,25\n2,5;3;1\n")
    evofs("apply", run, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "c3;'=1+1\n1,50;-0,25\n2,5;1\n"


def test_a_sheet_gets_numbers_as_numbers_and_no_formula(evofs, run, new, tmp_path):
    evofs("apply", run, new, "--out", tmp_path / "out.xlsx")
    evofs("apply", run, tmp_path / "out.xlsx", "--out", tmp_path / "again.xlsx")
    for name in ("out.xlsx", "again.xlsx"):
        sheet = load_workbook(tmp_path / name).active
        assert list(sheet.values) == [
            ("mood", "c3", "speaker", "=1+1", "file"),
            ("=A1", 0.30000000000000004, "1.10", "12345678901234567", "007"),
            (None, 1.1, "1.1", 5, 'a, "b" '),
        ]
        assert all(cell.data_type != "f" for row in sheet for cell in row)
    evofs("apply", run, tmp_path / "out.xlsx", "--out", tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["=1+1"].tolist() == ["12345678901234567", "5"]


def test_parquet_keeps_its_types_and_values(evofs, run, tmp_path):
    columns = {
        "file": pd.array([2**60 + 1, None]),
        "c3": np.float32([0.1, 2]),
        "=1+1": [1, 2],
        "mood": ["a ", "NA"],
    }
    pd.DataFrame(columns).assign(c0=0).to_parquet(tmp_path / "new.parquet")
    evofs("apply", run, tmp_path / "new.parquet", "--out", tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), pd.DataFrame(columns))


def test_another_size_needs_no_search(evofs, run, tmp_path):
    evofs("apply", run, run / "train.csv", "--out", tmp_path / "one.tsv", "--max-features", 1)
    table, front = pd.read_csv(tmp_path / "one.tsv", sep="\t"), Run.load(run).front
    assert table.columns.tolist() == [*front.feature_names[front.pick(1)], "file", "speaker", "mood"]
    assert len(table) == 200


@pytest.mark.parametrize(
    ("old", "changed", "out", "message"),
    [
        ("C3 ", "c33", "out.csv", "lacks 1 of the 2 chosen columns: 'c3'"),
        ("other", "=1+1", "out.csv", "Two columns are named '=1+1'"),
        ("0.30000000000000004", "3..0", "out.parquet", "line 2, column 'C3' has '3..0'"),
        ("007", "0\x017", "out.xlsx", "control character"),
        ("", "", "out.json", "End it in .csv"),
        ("", "", "nowhere/out.csv", "Cannot write"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(evofs, run, new, tmp_path, old, changed, out, message):
    new.write_text(NEW.replace(old, changed))
    assert message in evofs("apply", run, new, "--out", tmp_path / out, code=2).stderr
    assert list(tmp_path.iterdir()) == [new]


def test_nothing_is_overwritten_unasked_and_the_input_never(evofs, run, new, tmp_path):
    (tmp_path / "link.csv").symlink_to(new)
    for out in (new, tmp_path / "link.csv"):
        assert "is the input" in evofs("apply", run, new, "--out", out, "--force", code=2).stderr
    assert new.read_text() == NEW
    (old := tmp_path / "old.csv").write_text("precious")
    assert "--force" in evofs("apply", run, new, "--out", old, code=2).stderr
    assert old.read_text() == "precious"
    evofs("apply", run, new, "--out", old, "--force")
    assert old.read_text().startswith("mood,c3")


def test_a_write_that_fails_midway_leaves_the_old_file(tmp_path):
    class Unwritable:
        def __str__(self):
            raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("precious")
    with pytest.raises(ValueError, match="No space left"):
        write_table(pd.DataFrame({"a": [1, Unwritable()]}), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
