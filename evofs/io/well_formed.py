"""Read a tall, well-formed delimited file in one call to Arrow, which then converts the numbers too.

This is only for speed. The first and last lines give the header and the decimal mark, and a file with
anything irregular between them is left to ``text_table.read_grid``, which gives the same table.
"""

from functools import cache

import numpy as np
import pyarrow as pa
from pyarrow import csv

from evofs.data.limits import check_shape
from evofs.errors import InputError
from evofs.io.grid import TEXT
from evofs.io.plain_numbers import PLAIN_MISSING, Numbers, parse_numbers
from evofs.io.reading import Layout, Reading
from evofs.io.splitting import is_simply_quoted, split_text
from evofs.io.text_table import Outline, ends_in_sums, read_grid, typed_table

#: Arrow's cost for each column pays off with about this many lines, and more lines than columns.
_MIN_LINES = 400
_HEAD_LINES, _TAIL_LINES = 40, 5


def read_well_formed(text: bytes, delimiter: str, width: int, layout: Layout) -> Reading | None:
    """The table, or None if the file is short or irregular."""
    if layout.transpose or layout.text or b"\0" in text or not (sample := _head_and_tail(text, width)):
        return None
    if not is_simply_quoted(text, delimiter):
        return None
    try:
        outline = Outline.of(split_text(sample, delimiter), layout)
        first = int(outline.rows.lines[0])
        if not np.array_equal(outline.rows.lines, np.arange(first, _HEAD_LINES + _TAIL_LINES + 1)):
            return None
        expected = parse_numbers(outline.rows, outline.mark)
        if expected.integer.any() and _has_leading_zeros(sample, delimiter):
            return None
        table = _read(text, outline, expected, len(sample))
    except (InputError, pa.ArrowInvalid):
        return None
    check_shape(table.shape)
    numbers = _numbers(table, expected, outline.mark, text, delimiter)
    if numbers is None or ends_in_sums(numbers):
        return None
    reading, _ = typed_table(outline, numbers, table.column, lambda row: f"line {first + row}", layout)
    spelled = cache(lambda: read_grid(split_text(text, delimiter), layout)[0])
    reading.original = lambda wanted: spelled().original(wanted)
    return reading


def _head_and_tail(text: bytes, width: int) -> bytes | None:
    ends = [-1]
    for _ in range(max(_MIN_LINES, width)):
        ends.append(text.find(b"\n", ends[-1] + 1))
        if ends[-1] < 0:
            return None
    tail = len(text) - 1
    for _ in range(_TAIL_LINES):
        tail = text.rfind(b"\n", 0, tail)
    return text[: ends[_HEAD_LINES]] + text[tail:]


def _read(text: bytes, outline: Outline, expected: Numbers, sample_bytes: int) -> pa.Table:
    names = list(map(str, range(outline.rows.width)))
    return csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(
            column_names=names,
            skip_rows=int(outline.rows.lines[0]) - 1,
            use_threads=False,
            block_size=int(np.clip(10 * sample_bytes, 1 << 20, 1 << 30)),
        ),
        csv.ParseOptions(delimiter=outline.rows.delimiter, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={names[position]: TEXT for position in np.flatnonzero(~expected.plain)},
            null_values=PLAIN_MISSING,
            decimal_point=outline.mark or ".",
            check_utf8=False,
        ),
        # NumPy can reuse what this pool frees, and Arrow's own is slow to take memory from the system.
        memory_pool=pa.system_memory_pool(),
    )


def _numbers(
    table: pa.Table, expected: Numbers, mark: str | None, text: bytes, delimiter: str
) -> Numbers | None:
    """The numeric columns, unless ``parse_numbers`` might read one otherwise or a row may be blank."""
    values, integer = np.zeros(table.shape, order="F"), np.zeros(table.num_columns, bool)
    blank, has_whole = np.ones(table.num_rows, bool), False
    for position in np.flatnonzero(expected.plain).tolist():
        column, floats = table.column(position), values[:, position]
        is_integer = column.type == pa.int64()
        if not (is_integer or column.type == pa.null() or (mark and column.type == pa.float64())):
            return None
        floats[:] = np.asarray(column)
        missing = np.isnan(floats)
        if np.count_nonzero(missing) != column.null_count:
            return None
        blank &= missing
        if is_integer or ((np.rint(floats) == floats) | missing).all():
            has_whole = True
            if (np.abs(floats) >= 2**53).any() or (expected.integer[position] and not is_integer):
                return None
        integer[position] = is_integer and not column.null_count
    if blank.any() or (has_whole and _has_leading_zeros(text, delimiter)):
        return None
    return Numbers(values, expected.plain, integer)


def _has_leading_zeros(text: bytes, delimiter: str) -> bool:
    """Whether a cell may begin like 007 or 0x1F, which Arrow takes for numbers."""
    codes, step = np.frombuffer(text, np.uint8), 1 << 18
    for start in range(0, len(codes), step):
        part = codes[start : start + step + 2]
        before, after = part[:-2], part[2:]
        begins = (before == ord(delimiter)) | (before <= ord('"'))
        if (begins & (part[1:-1] == ord("0")) & (after >= ord("0")) & (after != ord(delimiter))).any():
            return True
    return False
