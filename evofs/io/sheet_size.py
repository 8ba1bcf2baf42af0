"""Refuse an xlsx sheet past the limits before calamine sets aside memory for every cell in its range."""

import re
import zipfile
from functools import partial, reduce
from pathlib import Path
from typing import IO

from evofs.data import limits
from evofs.errors import InputError

_RANGE = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')


def check_sheets(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.filename.startswith("xl/worksheets/sheet") and not member.flag_bits & 1:
                with archive.open(member) as sheet:
                    _check_sheet(sheet)


def _check_sheet(sheet: IO[bytes]) -> None:
    """The declared range includes cells that are only formatted, so past the limit the filled ones decide."""
    declared = _RANGE.search(sheet.read(4096))
    if declared is None or _column_number(declared[1]) * int(declared[2]) <= limits.MAX_CELLS:
        return
    sheet.seek(0)
    width = 0
    for block in iter(partial(sheet.read, 1 << 22), b""):
        if cells := _FILLED_CELL.findall(block):
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
            try:
                limits.check_dense_size((int(cells[-1][1]), width), so_far=True)
            except InputError as error:
                raise InputError(
                    f"{error} If the table is smaller, delete the stray cells beyond it."
                ) from None


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0)
