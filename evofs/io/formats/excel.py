"""Spreadsheets: xlsx, xls, xlsb and ods."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

from evofs.errors import InputError, unknown
from evofs.io.grid import read_grid
from evofs.io.names import match_names, tidy
from evofs.io.numerals import decimal_mark
from evofs.io.reading import Layout, Reading, listing
from evofs.io.records import Records


def read(path: Path, layout: Layout) -> Reading:
    try:
        with path.open("rb") as file:
            rows = _sheet(CalamineWorkbook.from_filelike(file), layout.sheet)
    except CalamineError as error:
        raise InputError(
            f"It is not a workbook that can be read ({error}). Save it again as xlsx."
        ) from error
    rows = [[_plain(cell) for cell in row] for row in rows]
    # Only numbers that were typed as text have a decimal mark to find out.
    decimal = layout.decimal or decimal_mark(tidy(c) for row in rows for c in row if isinstance(c, str))
    spelled = [[_spell(cell, decimal) for cell in row] for row in rows]
    records = Records.join(enumerate(spelled, 1), "row")
    reading, lines, positions = read_grid(records, replace(layout, decimal=decimal))
    if layout.transpose:
        reading.original = Reading.of(reading.frame).original
        return reading

    def original(wanted: list[int]) -> pd.DataFrame:
        cells = pd.DataFrame([[rows[line - 1][positions[p]] for p in wanted] for line in lines], dtype=object)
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
        return _cells(book, choices[str(wanted)])
    visible = [item.name for item in book.sheets_metadata if item.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in visible]
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if len(tables) > 1:
        found = listing(sheet.name for sheet in tables)
        raise InputError(f"Several sheets hold a table: {found}. Name one with --sheet.")
    return _cells(book, tables[0].name) if tables else []


def _cells(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    """A cell that is merged down a column, such as a subject's label, holds for each of its rows."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


def _plain(cell: Any) -> Any:
    """A workbook has no integers of its own."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell


def _spell(cell: Any, decimal: str | None) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).replace(".", decimal or ".")
    # With an exponent, 1.234 cannot be taken for a thousand and more.
    return text if decimal or "e" in text else f"{text}e0"
