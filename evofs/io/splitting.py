"""Have Arrow split delimited text into cells, and keep track of the line on which each row starts."""

import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from evofs.errors import InputError
from evofs.io.grid import TEXT, Grid, cell_bytes

#: Arrow is fastest on blocks that fit in the processor's cache.
_BLOCK_BYTES = 1 << 20
_LARGEST_BLOCK = 1 << 30
_NO_BREAK = "\xa0".encode()
#: What follows the marker in the cell that stands for each kind of line end.
_LINE_ENDS = {b"\r\n": b"w", b"\r": b"m", b"\n": b""}
#: Control characters that are no white space. Zero is left out, since older Arrow overlooks a quote after it.
_SPARE_BYTES = (*range(1, 9), *range(14, 28))


def split_text(text: bytes, delimiter: str) -> Grid:
    """The rows of UTF-8 ``text``.

    Arrow's reader needs rows of one width, and takes kilobytes for each column. So it is given one cell
    a line, with a marker cell for each of the file's own line ends, and reads a single column.
    """
    if b"\0" in text:
        raise InputError(
            f"Line {_line_at(text, text.index(0))} holds zero bytes, so the file is damaged or is not UTF-8 "
            "text. If it is text, name its encoding, as in --encoding utf-16-le."
        )
    stops = _stops(delimiter)
    has_quotes = b'"' in text
    if not is_simply_quoted(text, delimiter):
        text = _without_padding(text, stops, delimiter == " ")
        _check_quotes(text, stops)
    separator = delimiter.encode()
    spare = list(islice((code for code in _SPARE_BYTES if code not in text and code != ord(delimiter)), 2))
    if len(spare) < 2:
        raise InputError("It is full of control characters, so it is damaged or is not text.")
    mark, unused = spare
    markers = {end: b"%b%c%b%b" % (separator, mark, kind, separator) for end, kind in _LINE_ENDS.items()}
    if not text.endswith((b"\n", b"\r")):
        text += b"\n"
    for end, marker in markers.items():
        if end[:1] in text:
            text = text.replace(end, marker)
    text = text.translate(bytes.maketrans(separator, b"\n"))
    comments = _comment_lines(text, mark)
    cells = _read_column(text, chr(unused), has_quotes)
    del text

    letters, offsets = cell_bytes(cells)
    breaks = np.flatnonzero(letters == mark)
    holders = offsets.searchsorted(breaks, "right") - 1
    last_lines = np.flatnonzero(offsets[holders] == breaks)  # The other breaks are inside quoted cells.
    ends = holders[last_lines]
    starts, lines = np.r_[0, ends[:-1] + 1], np.r_[0, last_lines[:-1] + 1]
    if has_quotes and (letters == ord("\n")).any():
        cells = pc.replace_substring(cells, "\n", separator)
        for end, marker in markers.items() if len(ends) < len(breaks) else ():
            cells = pc.replace_substring(cells, marker, end)
    return Grid(cells, starts, ends - starts, lines + 1, np.isin(lines, comments), "line", delimiter)


def is_simply_quoted(text: bytes, delimiter: str) -> bool:
    """Whether Arrow can take the text as it is: only whole cells are quoted, each within one line."""
    stops = _stops(delimiter)
    pattern = rb'(?:[^"]++|(?<![^%b])(?:"[^"\r\n]*+")++(?![^%b]))*+' % (stops, stops)
    return delimiter != " " and (b'"' not in text or re.fullmatch(pattern, text) is not None)


def _stops(delimiter: str) -> bytes:
    """What ends a cell, for use in a pattern's brackets."""
    return rb"\x%02x\r\n" % ord(delimiter)


def _comment_lines(text: bytes, mark: int) -> list[int] | np.ndarray:
    """The lines, from 0, that begin with a ``#`` outside quotes, in text with marker cells."""
    if b"#" not in text:
        return []
    codes = np.frombuffer(text, np.uint8)
    breaks = np.flatnonzero(codes == mark)[:-1]
    starts = breaks + 2 + (codes[breaks + 1] != ord("\n"))
    return np.flatnonzero(codes[np.r_[0, starts]] == ord("#"))


def _read_column(text: bytes, unused: str, has_quotes: bool) -> pa.Array:
    def read(block_size: int) -> pa.Array:
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=["cell"], use_threads=False, block_size=block_size),
            csv.ParseOptions(delimiter=unused, newlines_in_values=has_quotes, ignore_empty_lines=False),
            csv.ConvertOptions(column_types={"cell": TEXT}, check_utf8=False),
            memory_pool=pa.system_memory_pool(),
        )
        return table["cell"].combine_chunks()

    try:
        return read(min(len(text) + 1, _BLOCK_BYTES))
    except pa.ArrowInvalid:  # A cell is longer than a block.
        return read(_LARGEST_BLOCK)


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


def _check_quotes(text: bytes, stops: bytes) -> None:
    """Arrow would let a stray quote swallow rows."""
    for cell in re.finditer(rb'(?<![^%b])"(?:[^"]++|"")*+(")?([^%b]*+)' % (stops, stops), text):
        is_multiline = b"\n" in cell[0] or b"\r" in cell[0]
        if cell[1] is None or b'"' in cell[2] or (is_multiline and cell[2].strip()):
            raise InputError(
                f"A quote that opens in line {_line_at(text, cell.start())} does not close at the end of a "
                "cell. Correct it."
            )


def _line_at(text: bytes, offset: int) -> int:
    return len(text[: offset + 1].splitlines())
