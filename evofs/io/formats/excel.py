"""Spreadsheets: xlsx, xls, xlsb and ods."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from evofs.data.limits import EXACT_INTEGERS, check_dense_size
from evofs.data.patterns import match_names, tidy
from evofs.errors import InputError, unknown
from evofs.io.grid import Grid
from evofs.io.numerals import decimal_mark
from evofs.io.reading import Layout, Reading, listing
from evofs.io.sheet_size import check_sheets
from evofs.io.text_table import read_grid


def read(path: Path, layout: Layout) -> Reading:
    check_sheets(path)
    try:
        with path.open("rb") as file:
            # calamine refuses an ods sheet that is too large, but says so only if it is told the format.
            source = path if path.suffix == ".ods" else file
            rows = _sheet(CalamineWorkbook.from_object(source), layout.sheet)
    except CalamineError as error:
        raise InputError(
            f"It is not a workbook that can be read ({error}). Save it again as xlsx."
        ) from error
    errors = _empty_errors(rows)
    # Only numbers that were typed as text have a decimal mark to find out.
    decimal = layout.decimal or decimal_mark(tidy(c) for row in rows for c in row if type(c) is str)
    if decimal is None and any(type(c) is float and not c.is_integer() for row in rows for c in row):
        decimal = "."
    grid = Grid.of((_spelled(row, decimal or ".") for row in rows), "row")
    reading, lines, positions = read_grid(grid, replace(layout, decimal=decimal))
    if errors:
        reading.notes.append(f"{len(errors):,} error cell(s) are read as missing, such as {errors[0]}.")
    if layout.transpose:
        reading.original = Reading.of(reading.frame).original
        return reading

    def original(wanted: list[int]) -> pd.DataFrame:
        values = [[_plain(rows[line - 1][positions[p]]) for p in wanted] for line in lines]
        cells = pd.DataFrame(values, dtype=object)
        return cells.where(cells != "", None)

    reading.original = original
    return reading


def _sheet(book: CalamineWorkbook, wanted: str | int | None) -> list[list[Any]]:
    """The cells of the sheet that is named or numbered, or else of the only one with a table."""
    names = book.sheet_names
    if wanted is not None:
        choices = {str(number): name for number, name in enumerate(names, 1)} | match_names(
            [str(wanted)], names
        )
        if str(wanted) not in choices:
            raise unknown("sheet", wanted, names)
        return _cells(*_load(book, choices[str(wanted)]))
    visible = [item.name for item in book.sheets_metadata if item.visible == SheetVisibleEnum.Visible]
    filled = [(sheet, merged) for sheet, merged in (_load(book, name) for name in visible) if sheet.height]
    tables = [(sheet, merged) for sheet, merged in filled if sheet.height > 1 and sheet.width > 1] or filled
    if len(tables) > 1:
        found = listing(sheet.name for sheet, _ in tables)
        raise InputError(f"Several sheets hold a table: {found}. Name one with --sheet.")
    return _cells(*tables[0]) if tables else []


def _load(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Any]]:
    """A sheet, and the corners of its merged cells, which ods does not give."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []


def _cells(sheet: CalamineSheet, merged: list[Any]) -> list[list[Any]]:
    """A cell that is merged down a column, such as a subject's label, holds for each of its rows."""
    check_dense_size((sheet.total_height, sheet.total_width))
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


def _empty_errors(rows: list[list[Any]]) -> list[str]:
    """Empty the cells such as ``#DIV/0!``, and say what and where each was."""
    errors = []
    for number, row in enumerate(rows, 1):
        if CellError in map(type, row):
            for position, cell in enumerate(row):
                if isinstance(cell, CellError):
                    errors.append(f"{cell.value} in row {number}, column {position + 1}")
                    row[position] = ""
    return errors


def _plain(cell: Any) -> Any:
    """A workbook has no integers of its own."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_INTEGERS else cell


def _spelled(row: list[Any], decimal: str) -> list[str]:
    return [
        str(cell if cell % 1 else _plain(cell)).replace(".", decimal) if type(cell) is float else str(cell)
        for cell in row
    ]
