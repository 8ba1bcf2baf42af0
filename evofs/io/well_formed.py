"""Read a tall, well-formed delimited file in one call to Arrow, which then converts the numbers too.

This is only for speed. A sample of the lines gives the header, the decimal mark and the end of the table.
A file with irregular rows is left to ``text_table.read_grid``, which gives the same table for any file.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from evofs.arrays import Bools, Floats, Ints
from evofs.data.limits import EXACT_INTEGERS, check_shape
from evofs.errors import InputError
from evofs.io.comments import SPACED
from evofs.io.grid import TEXT, cell_bytes
from evofs.io.numerals import MISSING, is_number
from evofs.io.plain_numbers import PLAIN_MISSING, Numbers, parse_numbers
from evofs.io.reading import Layout, Reading
from evofs.io.splitting import is_simply_quoted, split_text
from evofs.io.subtotals import find_subtotals
from evofs.io.summaries import UNCAPTIONED_ROWS
from evofs.io.text_table import TableRows, typed_table

#: Arrow's cost for each column pays off with about this many lines, and more lines than columns.
_MIN_LINES = 400
#: The lines that are sampled from each end of the file, and from between the ends.
_END_LINES, _MIDDLE_LINES = 16, 24
#: Text is scanned in blocks that fit in the processor's cache.
_BLOCK_BYTES = 1 << 18
#: Arrow pays for each column of each block, so its blocks hold about this many lines, up to a size.
_BLOCK_LINES, _MOST_BLOCK_BYTES = 4000, 1 << 25


class _Irregular(Exception):
    """The general reader might read this file otherwise."""


@dataclass(frozen=True, eq=False)
class _Lines:
    """Line ``i``, counted from 0, is ``text[edges[i] : edges[i + 1]]`` with its line end."""

    text: bytes
    edges: Ints

    @classmethod
    def of(cls, text: bytes) -> "_Lines":
        codes = np.frombuffer(text, np.uint8)[:-1]
        starts = (
            start + 1 + np.flatnonzero(codes[start : start + _BLOCK_BYTES] == ord("\n"))
            for start in range(0, len(codes), _BLOCK_BYTES)
        )
        return cls(text, np.concatenate([[0], *starts, [len(text)]]))

    def filled(self, delimiter: str, width: int) -> Ints:
        """The lines that are neither blank nor a comment with fewer than ``width`` cells."""
        initials, separator = np.frombuffer(self.text, np.uint8)[self.edges[:-1]], delimiter.encode()
        is_short = np.diff(self.edges) <= width + len("\r\n")
        skipped = (initials == ord("#")) | (is_short & np.isin(initials, list(separator + b"\r\n")))
        for number in np.flatnonzero(skipped).tolist():
            line = self.text[self.edges[number] : self.edges[number + 1]].rstrip(b"\r\n")
            is_comment = line.startswith(b"#") and line.count(separator) + 1 < width and b"\r" not in line
            skipped[number] = is_comment or not line.strip(separator)
        return np.flatnonzero(~skipped)

    def joined(self, numbers: Ints) -> bytes | memoryview:
        """The text of these lines, which is not copied if they follow one another."""
        breaks = np.flatnonzero(np.diff(numbers) > 1)
        starts, ends = self.edges[numbers[np.r_[0, breaks + 1]]], self.edges[numbers[np.r_[breaks, -1]] + 1]
        runs = [memoryview(self.text)[start:end] for start, end in zip(starts, ends, strict=True)]
        return runs[0] if len(runs) == 1 else b"".join(runs)


def read_well_formed(text: bytes, delimiter: str, width: int, layout: Layout) -> Reading | None:
    """The table, or None if the file is short or irregular. Its rows have at least ``width`` cells."""
    if layout.transpose or layout.text or b"\0" in text:
        return None
    lines = _Lines.of(text)
    if len(lines.edges) < max(_MIN_LINES, width) or not is_simply_quoted(text, delimiter):
        return None
    try:
        sample, rows = _find_rows(lines, delimiter, width, layout)
        expected = parse_numbers(sample.body, sample.mark)
        body = lines.joined(rows)
        # The last rows are left out here, as they may turn out to be summaries.
        fractional = (np.abs(np.modf(expected.values[:-UNCAPTIONED_ROWS])[0]) > 0).any(axis=0)
        types = dict.fromkeys(np.flatnonzero(fractional), pa.float64())
        table = _parse(body, len(rows), sample, types | dict.fromkeys(np.flatnonzero(~expected.plain), TEXT))
        values = _values(table, expected.plain, sample.mark)
        if (whole := expected.plain & ~fractional).any():
            largest = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
            _require(not (largest[whole] >= EXACT_INTEGERS).any())
            _require(not _has_codes(body, table, delimiter))
        before = len(sample.body)
        numbers = expected._replace(values=values)
        _require(not find_subtotals(numbers, table.column, sample.mark)[0])
        sample = sample.without_summaries(numbers, table.column)
        if extra := before - len(sample.rows):
            _require(extra > 0)
            rows, table, values = rows[:-extra], table[:-extra], values[:-extra]
            plain, expected = expected.plain, parse_numbers(sample.rows, sample.mark)
            _require(np.array_equal(plain, expected.plain))
        numbers = Numbers(values, expected.plain, _integers(table, expected))
    except (InputError, pa.ArrowInvalid, _Irregular):
        return None
    check_shape(table.shape)
    reading, positions = typed_table(
        sample, numbers, table.column, lambda row: f"line {rows[row] + 1}", layout
    )

    def original(wanted: list[int]) -> pd.DataFrame:
        cells = _parse(
            lines.joined(rows), len(rows), sample, dict.fromkeys(positions[wanted], TEXT), only=True
        )
        return pd.DataFrame(dict(enumerate(map(np.asarray, cells.columns))), dtype=object)

    reading.original = original
    return reading


def _require(condition: object) -> None:
    if not condition:
        raise _Irregular


def _find_rows(lines: _Lines, delimiter: str, width: int, layout: Layout) -> tuple[TableRows, Ints]:
    """The table in a sample of the lines, and all the lines that hold its body."""
    filled = lines.filled(delimiter, width)
    _require(len(filled) > 2 * _END_LINES + _MIDDLE_LINES)
    middle = filled[_END_LINES:-_END_LINES]
    sampled = np.r_[: middle[0], middle[:: len(middle) // _MIDDLE_LINES], filled[-_END_LINES:]]
    grid = split_text(bytes(lines.joined(sampled)), delimiter)
    _require(len(grid) == len(sampled))  # A lone carriage return ends a line too.
    sample = TableRows.of(replace(grid, lines=sampled + 1), layout)
    found = sample.body.lines - 1
    _require(len(found) > UNCAPTIONED_ROWS)
    rows = filled[filled.searchsorted(found[0]) : filled.searchsorted(found[-1], "right")]
    _require(found[0] < middle[0] and found[-UNCAPTIONED_ROWS] > middle[-1] and sample.rows.width >= width)
    _require(np.array_equal(found, np.intersect1d(sampled, rows, assume_unique=True)))
    _require(_has_plain_comments(lines, filled, rows, delimiter))
    if any(map(is_number, sample.header[:: max(width // _END_LINES, 1)])) and found[0] > filled[0]:
        # Arrow would take a repeated header of years or wavelengths for a row.
        header = bytes(lines.joined(filled[filled < found[0]][-1:])).rstrip(b"\r\n")
        _require(lines.text.find(header, lines.edges[found[0]]) < 0)
    return sample, rows


def _has_plain_comments(lines: _Lines, filled: Ints, rows: Ints, delimiter: str) -> bool:
    """Whether a sample shows what each line that begins with # is, which may else take the whole column."""
    is_marked = np.frombuffer(lines.text, np.uint8)[lines.edges[:-1]] == ord("#")
    spaced = re.compile(SPACED.encode())
    if is_marked[rows].all():  # As in a column of colours.
        starts = lines.edges[rows].tolist()
        return is_marked[min(filled[0] + 1, rows[0]) :].sum() == len(rows) and not any(
            spaced.match(lines.text, s) for s in starts
        )
    missing = tuple((cell + delimiter).encode() for cell in MISSING)
    return all(
        lines.text.startswith(missing, lines.edges[line])
        or (not rows[0] <= line <= rows[-1] and spaced.match(lines.text, lines.edges[line]))
        for line in filled[1:][is_marked[filled[1:]]].tolist()
    )


def _parse(
    body: bytes | memoryview,
    n_rows: int,
    sample: TableRows,
    types: dict[int, pa.DataType],
    only: bool = False,
) -> pa.Table:
    """All columns, or ``only`` those whose positions are in ``types``. Arrow infers the others' types."""
    names = list(map(str, range(sample.rows.width)))
    declared = {names[position]: kind for position, kind in types.items()}
    block_size = min(max(len(body) * _BLOCK_LINES // n_rows, _BLOCK_BYTES), _MOST_BLOCK_BYTES)
    table = csv.read_csv(
        pa.BufferReader(pa.py_buffer(body)),
        csv.ReadOptions(column_names=names, block_size=block_size),
        csv.ParseOptions(delimiter=sample.rows.delimiter, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=declared,
            include_columns=list(declared) if only else names,
            null_values=PLAIN_MISSING,
            decimal_point=sample.mark or ".",
            check_utf8=False,
        ),
        # NumPy can reuse what this pool frees, and Arrow's own is slow to take memory from the system.
        memory_pool=pa.system_memory_pool(),
    )
    _require(table.num_rows == n_rows)
    return table


def _values(table: pa.Table, plain: Bools, mark: str | None) -> Floats:
    """The ``plain`` columns as floats, if they hold only numbers and no row may be blank."""
    values, blank = np.zeros(table.shape, order="F"), np.ones(table.num_rows, bool)
    for position in np.flatnonzero(plain).tolist():
        column = table.column(position)
        _require(column.type in (pa.int64(), pa.null()) or (mark and column.type == pa.float64()))
        values[:, position] = np.asarray(column)
        missing = np.isnan(values[:, position])
        _require(np.count_nonzero(missing) == column.null_count)
        blank &= missing
    _require(not blank.any())
    return values


def _integers(table: pa.Table, expected: Numbers) -> Bools:
    """Whether each column is written in whole numbers, with none missing."""
    integer = expected.integer.copy()
    for position in np.flatnonzero(integer).tolist():
        column = table.column(position)
        integer[position] = column.type == pa.int64() and not column.null_count
        # Arrow also takes +3 for a float.
        _require(column.type == pa.int64() or column.null_count or (np.asarray(column) % 1).any())
    return integer


def _has_codes(body: bytes | memoryview, table: pa.Table, delimiter: str) -> bool:
    """Whether the text has more leading zeros than the columns of text account for."""
    count = _leading_zeros(np.frombuffer(body, np.uint8), delimiter)
    for column in table.columns:
        if count and column.type == TEXT:
            ended = pc.binary_join_element_wise(column, pa.scalar("", TEXT), pa.scalar(delimiter, TEXT))
            count -= _leading_zeros(cell_bytes(ended.combine_chunks())[0], delimiter)
    return count != 0


def _leading_zeros(codes: np.ndarray, delimiter: str) -> int:
    """How many words of a text begin like 007 or 0x1F, which Arrow takes for numbers."""
    count = 0
    for start in range(0, len(codes), _BLOCK_BYTES):
        part = codes[max(start - 1, 0) : start + _BLOCK_BYTES + 1]
        part = part if start else np.insert(part, 0, ord(delimiter))
        before, after = part[:-2], part[2:]
        begins = (before == ord(delimiter)) | (before <= ord('"'))
        is_zero = part[1:-1] == ord("0")
        count += int(np.count_nonzero(begins & is_zero & (after >= ord("0")) & (after != ord(delimiter))))
    return count
