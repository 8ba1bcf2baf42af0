"""Files past the limits are refused while they are counted. The limits are lowered to keep them small."""

import gzip
import struct
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy.io import savemat

from evofs import read_table
from evofs.data import limits
from evofs.errors import EvofsWarning, InputError
from evofs.io import text_file
from evofs.io.formats import matlab

FORMATS = {
    "csv": ("a,b\n", "1,2\n"),
    "csv of colours": ("# note\n" * 200 + "a,b\n", "#fff,2\n"),
    "arff": ("@relation r\n@attribute a real\n@attribute b real\n@data\n", "1,2\n"),
    "sparse arff": ("@relation r\n@attribute a real\n@attribute b real\n@data\n", "{1 2}\n"),
    "libsvm": ("", "1 1:2\n"),
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_file, "_BLOCK_BYTES", 160)


def cut_short(path, text, encoding="utf-8"):
    """Reading this file to its end would be another error than the one about the limit."""
    path.write_bytes(gzip.compress(text.encode(encoding), 0)[:-20])
    return path


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("kind", FORMATS)
def test_rows_are_counted_in_every_format(tmp_path, monkeypatch, kind, encoding, end):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    monkeypatch.setattr(text_file, "_KEPT_BYTES", 50)
    header, row = (part.replace("\n", end) for part in FORMATS[kind])
    with pytest.raises(InputError, match=r"at least 1\d\d rows; the limit is 100"):
        read_table(cut_short(tmp_path / "t.gz", header + row * 9000, encoding), encoding=encoding)
    (tmp_path / "t").write_bytes((header + (row + end) * 100).encode(encoding))
    assert len(read_table(tmp_path / "t", encoding=encoding)) == 100


@pytest.mark.parametrize(
    ("lowered", "text", "message"),
    [
        ({"MAX_LINE_BYTES": 500}, "1," * 20_000, "line is past the limit of 500 bytes"),
        ({"MAX_TEXT_BYTES": 500}, "1,2\n" * 9000, "text is past the limit of 500 bytes"),
        ({"MAX_CELLS": 500}, "1,2\n" * 9000, "at least .* × 2 is past the limit of 500 cells"),
        ({"MAX_COLUMNS": 2}, "1,2,3\n" * 9000, "3 columns; the limit is 2"),
        ({"MAX_ROWS": 9, "MAX_COLUMNS": 9}, "\n" * 40_000, "more lines than the limit"),
    ],
    ids=["line", "text", "cells", "columns", "empty lines"],
)
def test_the_other_limits_of_text(tmp_path, monkeypatch, lowered, text, message):
    for name, limit in lowered.items():
        monkeypatch.setattr(limits, name, limit)
    with pytest.raises(InputError, match=message):
        read_table(cut_short(tmp_path / "t.gz", text))


def test_a_matrix_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    savemat(tmp_path / "t.mat", {"X": np.zeros((30, 20))}, do_compression=True)
    monkeypatch.setattr(limits, "MAX_CELLS", 500)
    monkeypatch.delattr(matlab, "loadmat")
    with pytest.raises(InputError, match="30 × 20 is past the limit"):
        read_table(tmp_path / "t.mat")


def test_a_stray_cell_far_out_counts_only_if_it_is_filled(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 500)
    book = Workbook()
    for row in (["a", "b"], [1, 2]):
        book.active.append(row)
    book.active["AB100"].number_format = "0.0"
    book.save(tmp_path / "t.xlsx")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.xlsx"), pd.DataFrame({"a": [1], "b": [2]}))
    book.active["AB100"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=r"100 × 28 .* stray cells"):
        read_table(tmp_path / "t.xlsx")


def test_an_xlsb_sheet_is_refused_by_its_declared_range(tmp_path):
    with ZipFile(tmp_path / "t.xlsb", "w") as book:
        records = b"\x81\x01\x00\x94\x01\x10" + struct.pack("<4I", 0, 999_999, 0, 999)
        book.writestr("xl/worksheets/sheet1.bin", records)
    with pytest.raises(InputError, match=r"1,000,000 × 1,000 .* stray cells"):
        read_table(tmp_path / "t.xlsb")


def test_an_ods_sheet_is_refused_for_its_size(tmp_path):
    def write(n_rows, width):
        cell = f'<table:table-cell table:number-columns-repeated="{width}" office:value="1.5"/>'
        row = f'<table:table-row table:number-rows-repeated="{n_rows}">{cell}</table:table-row>'
        with ZipFile(tmp_path / "t.ods", "w") as book:
            book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            book.writestr("content.xml", f'<table:table table:name="a">{row}</table:table>')
        return tmp_path / "t.ods"

    with pytest.warns(EvofsWarning, match="no header"):
        assert read_table(write(3, 2), header=0).shape == (3, 2)
    with pytest.raises(InputError, match="limit exceeded"):
        read_table(write(1_000_000, 1000))
