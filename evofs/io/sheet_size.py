"""Refuse a sheet past the limits before calamine sets aside memory for every cell in its range.

This is for xlsx and xlsb. An xls sheet is too small to pass them, and calamine itself checks ods.
"""

import re
import struct
import zipfile
from functools import partial, reduce
from pathlib import Path
from typing import IO

from evofs.data import limits
from evofs.errors import InputError

_RANGE = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')
#: The record BrtWsDim of xlsb: the first and last row, and the first and last column, each from 0.
_BINARY_RANGE = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
#: A sheet declares its range within this many bytes of its start.
_HEAD_BYTES = 4096


def check_sheets(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.filename.startswith("xl/worksheets/sheet") and not member.flag_bits & 1:
                with archive.open(member) as sheet:
                    (_check_binary_sheet if member.filename.endswith(".bin") else _check_sheet)(sheet)


def _check_binary_sheet(sheet: IO[bytes]) -> None:
    if declared := _BINARY_RANGE.search(sheet.read(_HEAD_BYTES)):
        _, last_row, _, last_column = struct.unpack("<4I", declared[1])
        _check_range(last_row + 1, last_column + 1)


def _check_sheet(sheet: IO[bytes]) -> None:
    """The declared range includes cells that are only formatted, so past the limit the filled ones decide."""
    declared = _RANGE.search(sheet.read(_HEAD_BYTES))
    if declared is None or _column_number(declared[1]) * int(declared[2]) <= limits.MAX_CELLS:
        return
    sheet.seek(0)
    width = 0
    for block in iter(partial(sheet.read, 1 << 22), b""):
        if cells := _FILLED_CELL.findall(block):
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
            _check_range(int(cells[-1][1]), width)


def _check_range(n_rows: int, width: int) -> None:
    try:
        limits.check_dense_size((n_rows, width), so_far=True)
    except InputError as error:
        raise InputError(f"{error} If the table is smaller, delete the stray cells beyond it.") from None


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0)
