"""From rows of text to a typed table: the path that delimited files and spreadsheets share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from evofs.arrays import Ints
from evofs.data.limits import check_shape
from evofs.data.patterns import find_columns, tidy
from evofs.errors import InputError
from evofs.io import table_bounds
from evofs.io.annotations import find_annotations
from evofs.io.column_types import interpret, unquote, with_columns
from evofs.io.grid import Grid
from evofs.io.header import SAMPLED_ROWS, edge_columns, has_header, numbered, unique_names
from evofs.io.numerals import MISSING, decimal_mark, is_number
from evofs.io.plain_numbers import Numbers, parse_numbers
from evofs.io.reading import Layout, Reading, listing
from evofs.io.subtotals import find_subtotals
from evofs.io.summaries import UNCAPTIONED_ROWS, ColumnText, count_captioned, count_summaries

#: The most cells that are examined for the decimal mark, and the majority that settles it.
_DECIMAL_SAMPLE, _DECIMAL_MAJORITY = 5000, 25


class TableRows(NamedTuple):
    """The rows, their names, whether those are the file's own, its decimal mark, and the notes.

    The last ``captioned`` rows are captioned as totals or the like, and may or may not be data.
    """

    rows: Grid
    header: list[str]
    headed: bool
    decimal: str | None
    notes: list[str]
    captioned: int

    @classmethod
    def of(cls, rows: Grid, layout: Layout) -> "TableRows":
        notes: list[str] = []
        rows, header, headed = _header_and_body(rows, layout, notes)
        captioned = count_captioned(rows)
        decimal = layout.decimal or _sampled_mark(rows[: len(rows) - captioned])
        return cls(rows, header, headed, decimal, notes, captioned)

    @property
    def body(self) -> Grid:
        return self.rows[: len(self.rows) - self.captioned]

    @property
    def mark(self) -> str | None:
        """The decimal mark of cells that are not in quotes."""
        return self.decimal or ("." if self.rows.delimiter == "," else None)

    def without_subtotals(self) -> "TableRows":
        """The rows without the subtotals between them, and without the totals of those at the end."""
        rows = self.rows
        found, is_proven = find_subtotals(parse_numbers(rows, self.mark), rows.column, self.mark)
        # Totals that only close the table are left to ``without_summaries``.
        if not is_proven or (
            found[-1] - found[0] < len(found) and found[0] >= len(self.body) - UNCAPTIONED_ROWS
        ):
            return self
        note = f"Skipped {rows.unit} {listing(rows.lines[found].tolist())}: subtotals of the rows above."
        rows = rows[np.delete(np.arange(len(rows)), found)]
        return self._replace(rows=rows, notes=[*self.notes, note], captioned=count_captioned(rows))

    def without_summaries(self, numbers: Numbers, text: ColumnText) -> "TableRows":
        """Only the rows of data, given the numbers and text of the file's whole ``body``."""
        count, notes = count_summaries(self.rows, self.captioned, numbers, text, self.mark)
        return self._replace(rows=self.rows[: len(self.rows) - count], notes=self.notes + notes, captioned=0)


def read_grid(rows: Grid, layout: Layout) -> tuple[Reading, Ints, Ints]:
    """The table, and for its rows and columns their lines (from 1) and positions (from 0) in the file."""
    table = TableRows.of(rows, layout)
    numbers = parse_numbers(table.body, table.mark)
    if find_subtotals(numbers, table.body.column, table.mark)[0]:
        table = table.without_subtotals()
        numbers = parse_numbers(table.body, table.mark)
    table = table.without_summaries(numbers, table.body.column)
    rows = table.rows
    if len(rows) != len(numbers.values):
        numbers = parse_numbers(rows, table.mark)
    reading, positions = typed_table(table, numbers, rows.column, rows.place, layout)
    reading.original = lambda wanted: pd.DataFrame(rows.text(positions[wanted]), dtype=object)
    return reading, rows.lines, positions


def typed_table(
    table: TableRows,
    numbers: Numbers,
    text: ColumnText,
    place: Callable[[int], str],
    layout: Layout,
) -> tuple[Reading, Ints]:
    """The table and its columns' positions. ``text`` gives a column's cells, and ``place`` names a row."""
    header = table.header
    # A delimiter at the end of each line, or a sheet's margin, makes columns with nothing in them.
    unnamed = [p for p, name in enumerate(header) if not name] if table.headed else [len(header) - 1]
    empty = [p for p in unnamed if numbers.plain[p] and np.isnan(numbers.values[:, p]).all()]
    positions = np.delete(np.arange(len(header)), empty)
    names, problems = unique_names(header[p] for p in positions.tolist())
    frame = pd.DataFrame(numbers.values[:, positions] if empty else numbers.values, columns=names, copy=False)
    if (integer := numbers.integer[positions]).any():
        integers = (frame if integer.all() else frame.loc[:, integer]).to_numpy().astype(np.int64)
        frame = with_columns(frame, pd.DataFrame(integers, columns=frame.columns[integer], copy=False))
    reading = Reading.of(frame)
    reading.problems, reading.notes = problems, table.notes
    is_text = ~numbers.plain[positions]
    is_text[find_columns(layout.text, frame.columns, strict=False)] = True
    texts = {
        names[p]: pd.arrays.ArrowExtensionArray(text(int(positions[p]))) for p in np.flatnonzero(is_text)
    }
    interpret(reading, texts, layout, table.decimal, place)
    return reading, positions


def _header_and_body(rows: Grid, layout: Layout, notes: list[str]) -> tuple[Grid, list[str], bool]:
    """The rows of data, the columns' names, and whether those are the file's own."""
    rows = table_bounds.trim(rows, layout.header, notes)
    check_shape((len(rows) - 1, rows.width)[:: -1 if layout.transpose else 1])
    headed = has_header(rows) if layout.header is None else layout.header > 0
    if layout.transpose:
        # The corner describes the old rows, as in "gene".
        rows = rows.with_first(["sample", *rows.row(0).to_pylist()[1:]]) if headed else rows
        rows = rows.transposed(np.delete(np.arange(rows.width), _annotations(rows, notes) if headed else []))
        headed = has_header(rows)
    if headed:
        header = rows.tidied(0)
        rows, header = table_bounds.without_repeats(rows[1:], header, notes), list(map(unquote, header))
        rows = table_bounds.without_descriptions(rows, notes)
    else:
        header = numbered(rows.width)
        notes.append(
            f"There is no header, so the columns are column_1 to {header[-1]}. "
            f"If {rows.place(0)} holds the names, add --header {rows.lines[0]}."
        )
    if not rows:
        raise InputError("There is a header but no row of data.")
    return rows, header, headed


def _annotations(rows: Grid, notes: list[str]) -> list[int]:
    edges = edge_columns(rows.width)[1:]
    names, columns = rows[:1].columns(edges).to_pylist(), {}
    for position, name, cells in zip(
        edges.tolist(), names, rows[1:].sample(SAMPLED_ROWS).text(edges).T, strict=True
    ):
        numbers = [is_number(cell) for cell in map(tidy, cells) if cell not in MISSING]
        columns[position] = tidy(name), sum(numbers) / len(numbers) if numbers else np.nan
    return find_annotations(columns, notes)


def _sampled_mark(rows: Grid) -> str | None:
    rows = rows.sample(max(_DECIMAL_SAMPLE // rows.width, 5))
    step = max(len(rows) * rows.width // _DECIMAL_SAMPLE, 1)
    cells = rows.columns(np.arange(0, rows.width, step))
    cells = cells.filter(pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ",")))
    # In a fixed random order, so that an early majority does not come from one corner of the table.
    order = np.random.default_rng(0).permutation(len(cells))
    return decimal_mark((cells[index].as_py().strip() for index in order), _DECIMAL_MAJORITY)
