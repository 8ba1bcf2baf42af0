"""Have Arrow split delimited text into cells, and keep track of the line on which each row starts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv

from evofs.arrays import Ints
from evofs.data.limits import check_shape
from evofs.errors import InputError
from evofs.io.grid import TEXT, Grid

#: Arrow pays for each column of each block, and a row must fit in one.
_BLOCK_BYTES = 1 << 28
_NO_BREAK = "\xa0".encode()


def split_text(text: bytes, delimiter: str, width: int) -> Grid:
    """The rows of UTF-8 ``text``. Most should have ``width`` cells; the others are only slower to read."""
    if b"\0" in text:
        raise InputError(
            f"Line {_line_at(text, text.index(0))} holds zero bytes, so the file is damaged or is not UTF-8 "
            "text. If it is text, name its encoding, as in --encoding utf-16-le."
        )
    stops = rb"\x%02x\r\n" % ord(delimiter)  # What ends a cell, for use in a pattern's brackets.
    multiline: list[tuple[int, int]] = []
    # Most files quote only whole cells, within one line, and go to Arrow as they are.
    simple_quotes = rb'(?:[^"]++|(?<![^%b])(?:"[^"\r\n]*+")++(?![^%b]))*+' % (stops, stops)
    if delimiter == " " or (b'"' in text and not re.fullmatch(simple_quotes, text)):
        text = _without_padding(text, stops, delimiter == " ")
        multiline = list(_multiline_cells(text, stops))
    lines, initials = _row_starts(text, multiline)

    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: csv.InvalidRow) -> str:
        others[row.actual_columns][row.number - 1] = row.text
        return "skip"

    parts = _read(text, delimiter, width, set_aside) if len(lines) else []
    widths = np.full(len(lines), width)
    for own_width, rows in others.items():
        widths[list(rows)] = own_width
        parts += _read("\n".join(rows.values()).encode(), delimiter, own_width, None)
    # The rows of each width lie column after column, and the widths in the order in which they were read.
    starts, strides, offset = np.zeros_like(widths), np.zeros_like(widths), 0
    for own_width in (width, *others):
        count = int(np.count_nonzero(members := widths == own_width))
        starts[members], strides[members] = offset + np.arange(count), count
        offset += count * own_width
    cells = pa.concat_arrays(parts or [pa.array([], TEXT)])
    return Grid(cells, starts, strides, widths, lines, initials == ord("#"), "line", delimiter)


def _read(
    text: bytes, delimiter: str, width: int, on_other_width: Callable[[csv.InvalidRow], str] | None
) -> list[pa.Array]:
    """The cells of the rows that have this width, column after column."""
    check_shape((1, width))
    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.BufferReader(text if text.endswith(b"\n") else text + b"\n"),
        # With threads, Arrow does not know a row's number.
        csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
        csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_other_width),
        # Arrow would build a table of its spellings of null for each column, which is slow in a wide file.
        csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), null_values=[], check_utf8=False),
    )
    return [chunk for column in table.itercolumns() for chunk in column.chunks]


def _without_padding(text: bytes, stops: bytes, is_spaced: bool) -> bytes:
    """Arrow takes a quote after a space as text, and a lone quote in a comment as the start of a cell."""
    begin = rb"(?<![^%b])" % stops
    quoted = rb'%b *((?:"[^"]*+")++)' % begin
    if is_spaced:
        # NumPy writes "# " before the first name. With no-break spaces the two stay one cell.
        text = re.sub(
            rb'(?<![^\r\n])# +(?:"[^"\r\n]*"|(?=\S))', lambda m: m[0].replace(b" ", _NO_BREAK), text
        )
        quoted = rb'%b((?:"[^"]*+")++)|(?<![^\r\n])[ \t]+|[ \t]+(?![^\r\n])| +(?= )' % begin
    odd_comment = rb'(?<![^\r\n])#[^"\r\n]*+"(?:[^"\r\n]*+"[^"\r\n]*+")*+[^"\r\n]*+(?!")'

    def replacement(match: re.Match[bytes]) -> bytes:
        return re.sub(begin + b'"+', b"", match[1]) if match[1] else match[2] or b""

    return re.sub(rb"(%b)|%b" % (odd_comment, quoted), replacement, text)


def _multiline_cells(text: bytes, stops: bytes) -> Iterator[tuple[int, int]]:
    """The spans of the cells that hold a line break. Arrow would let a stray quote swallow rows."""
    for cell in re.finditer(rb'(?<![^%b])"(?:[^"]++|"")*+(")?([^%b]*+)' % (stops, stops), text):
        is_multiline = b"\n" in cell[0] or b"\r" in cell[0]
        if cell[1] is None or b'"' in cell[2] or (is_multiline and cell[2].strip()):
            raise InputError(
                f"A quote that opens in line {_line_at(text, cell.start())} does not close at the end of a "
                "cell. Correct it."
            )
        if is_multiline:
            yield cell.span()


def _row_starts(text: bytes, multiline: list[tuple[int, int]]) -> tuple[Ints, np.ndarray]:
    """The number and first byte of each line that starts a row: it is neither empty nor inside a cell."""
    codes = np.frombuffer(text, np.uint8)
    breaks = codes[:-1] == ord("\n")
    if b"\r" in text:
        breaks |= (codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))
    starts = np.r_[0, np.flatnonzero(breaks) + 1][: len(text)]
    outside = np.searchsorted(np.ravel(multiline), starts) % 2 == 0
    rows = np.flatnonzero(outside & (codes[starts] != ord("\n")) & (codes[starts] != ord("\r")))
    return rows + 1, codes[starts[rows]]


def _line_at(text: bytes, offset: int) -> int:
    return len(text[: offset + 1].splitlines())
