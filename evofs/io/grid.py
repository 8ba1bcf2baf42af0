"""From rows of text to a typed table: the path that delimited files and spreadsheets share."""

import numpy as np
import pandas as pd

from evofs.arrays import Ints
from evofs.data.limits import check_shape
from evofs.errors import InputError
from evofs.io import table_bounds
from evofs.io.column_types import interpret, unquote, with_columns
from evofs.io.names import find_names, numbered, unique_names
from evofs.io.numerals import decimal_mark
from evofs.io.parsing import Numbers, exact_integers, parse_numbers
from evofs.io.reading import Layout, Reading
from evofs.io.records import Records

#: The most cells that vote on the decimal mark, and the lead that ends the vote.
_DECIMAL_SAMPLE, _DECIMAL_LEAD = 5000, 25


def read_grid(rows: Records, layout: Layout) -> tuple[Reading, Ints, Ints]:
    """The table, and for its rows and columns their lines (from 1) and positions (from 0) in the file."""
    notes: list[str] = []
    rows, header, headed = _header_and_body(rows, layout, notes)
    decimal = layout.decimal or _sampled_mark(rows)
    mark = decimal or ("." if rows.delimiter == "," else None)
    numbers = parse_numbers(rows, mark)
    if _ends_in_sums(numbers):
        notes.append(f"Skipped {rows.place(-1)}: it holds the sums of the other rows.")
        rows = rows[:-1]
        numbers = parse_numbers(rows, mark)

    # A delimiter at the end of each line, or a sheet's margin, makes columns with nothing in them.
    unnamed = [p for p, name in enumerate(header) if not name] if headed else [len(header) - 1]
    empty = [p for p in unnamed if numbers.plain[p] and np.isnan(numbers.values[:, p]).all()]
    positions = np.delete(np.arange(len(header)), empty)
    names, problems = unique_names(header[p] for p in positions.tolist())
    frame = pd.DataFrame(numbers.values[:, positions] if empty else numbers.values, columns=names, copy=False)
    if (integer := numbers.integer[positions]).any():
        integers = exact_integers(rows, numbers.values, positions[integer])
        frame = with_columns(frame, pd.DataFrame(integers, columns=frame.columns[integer], copy=False))

    def original(wanted: list[int]) -> pd.DataFrame:
        return pd.DataFrame(rows.text(positions[wanted]), dtype=object)

    reading = Reading(frame, original, problems, notes=notes)
    as_text = set(find_names(layout.text, names, strict=False))
    texts = {
        name: pd.arrays.ArrowExtensionArray(rows.take([position]))
        for name, position in zip(names, positions.tolist(), strict=True)
        if name in as_text or not numbers.plain[position]
    }
    interpret(reading, texts, layout, decimal, rows.place)
    return reading, rows.lines, positions


def _header_and_body(rows: Records, layout: Layout, notes: list[str]) -> tuple[Records, list[str], bool]:
    """The rows of data, the columns' names, and whether those are the file's own."""
    rows = table_bounds.trim(rows, layout.header, notes)
    check_shape((len(rows) - 1, rows.width)[:: -1 if layout.transpose else 1])
    headed = table_bounds.has_header(rows) if layout.header is None else layout.header > 0
    if layout.transpose:
        # The corner describes the old rows, as in "gene".
        rows = (rows.with_first(["sample", *rows.split(0)[1:]]) if headed else rows).transposed()
        headed = table_bounds.has_header(rows)
    if headed:
        header = rows.tidied(0)
        rows, header = table_bounds.without_repeats(rows[1:], header, notes), list(map(unquote, header))
    else:
        header = numbered(rows.width)
        notes.append(
            f"There is no header, so the columns are column_1 to {header[-1]}. "
            f"If {rows.place(0)} holds the names, add --header {rows.lines[0]}."
        )
    if not rows:
        raise InputError("There is a header but no row of data.")
    return table_bounds.without_summaries(rows, notes), header, headed


def _sampled_mark(rows: Records) -> str | None:
    rows = rows.spread(max(_DECIMAL_SAMPLE // rows.width, 5))
    step = max(len(rows) * rows.width // _DECIMAL_SAMPLE, 1)
    # In a fixed random order, so that an early lead does not come from one corner of the table.
    order = np.random.default_rng(0).permutation(
        np.add.outer(rows.starts, np.arange(0, rows.width, step)).ravel()
    )
    return decimal_mark(map(str.strip, rows.cells.take(order).to_pylist()), _DECIMAL_LEAD)


def _ends_in_sums(numbers: Numbers) -> bool:
    """Whether the last row, though it has no caption, is the sum of the others."""
    above, last = numbers.values[:-1, :200], numbers.values[-1, :200]
    with np.errstate(all="ignore"):
        sums = above.sum(axis=0, where=~np.isnan(above))
        agree = np.abs(last / sums - 1) <= 1e-4
    # Counts of 0 and 1 add up by chance.
    telling = numbers.plain[:200] & np.isfinite(last) & ((above != 0).sum(axis=0) > 3) & (sums != 0)
    return bool(agree[telling].sum() >= 2 and agree[telling].mean() > 0.6)
