"""Read a text file of any format, and refuse one past the limits while it is still being counted."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from io import BytesIO, TextIOWrapper
from pathlib import Path

import numpy as np

from evofs.data import limits
from evofs.errors import InputError
from evofs.io.streams import open_bytes

_BLOCK_BYTES = 1 << 18
#: A longer text is counted to its end first and then read again, so that a refusal needs little memory.
_KEPT_BYTES = 200_000_000
#: Lines that may turn out to be a header, titles or totals. The table's exact shape is checked later.
_OTHER_LINES = 10
#: The first lines of a wide table end after this many bytes, but the first three get more room.
_HEAD_BYTES, _TOP_LINES_BYTES = 1 << 21, 20 << 21
#: The most lines that are passed over for each of the first lines that is asked for.
_SKIPPED_PER_LINE = 25


def each_line(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number from 1. Only as much is read as is asked for."""
    size = 0
    with _open_text(path, encoding, newline=None) as file:
        for number, line in enumerate(iter(partial(file.readline, limits.MAX_LINE_BYTES + 1), ""), 1):
            _check_text(size := size + len(line), len(line), number)
            if not line.isspace():
                yield number, line.removesuffix("\n")


def first_lines(path: Path, encoding: str | None, comments: str, count: int) -> dict[int, str]:
    """By number, up to ``count`` lines that are not blank and begin with no character of ``comments``."""
    lines: dict[int, str] = {}
    size = 0
    for number, line in each_line(path, encoding):
        if line.lstrip()[:1] not in comments:
            lines[number], size = line, size + len(line)
        is_long = size > (_HEAD_BYTES if len(lines) > 2 else _TOP_LINES_BYTES)
        # Rows may all look like comments, as when the first column holds colours such as #fff.
        if len(lines) == count or is_long or number > next(iter(lines), number) + _SKIPPED_PER_LINE * count:
            break
    return lines


def read_utf8(
    path: Path, encoding: str | None, first_line: int = 1, width: int = 0, transpose: bool = False
) -> bytes:
    """The file's text as UTF-8. Its table starts at ``first_line``, with rows of ``width`` (0 if sparse)."""
    kept, size = BytesIO(), 0
    for block, rows in _blocks(path, encoding):
        shape = max(rows - first_line - _OTHER_LINES, 0), max(width - transpose, 0)
        limits.check_shape(shape[::-1] if transpose else shape, so_far=True)
        if (size := size + len(block)) <= _KEPT_BYTES:
            kept.write(block)
    if size > _KEPT_BYTES:
        kept.seek(0)
        kept.writelines(block for block, _ in _blocks(path, encoding))
    text = kept.getvalue()
    # Joined files keep their byte order marks, and DOS ends a file with Ctrl-Z.
    if (b"\xef" in text and codecs.BOM_UTF8 in text) or b"\x1a" in text:
        text = re.sub(rb"(?<![^\r\n])(?:\xef\xbb\xbf|\x1a)+", b"", text)
    return text


def _open_text(path: Path, encoding: str | None, newline: str | None) -> TextIOWrapper:
    return TextIOWrapper(open_bytes(path), encoding or "utf-8-sig", newline=newline)


def _blocks(path: Path, encoding: str | None) -> Iterator[tuple[bytes, int]]:
    """The text in pieces, each with the number of lines so far that are not empty."""
    size = rows = line_ends = open_line = 0
    with _open_text(path, encoding, newline="\n") as file:
        for text in iter(partial(file.read, _BLOCK_BYTES), ""):
            block = text.encode()
            codes = np.frombuffer(block, np.uint8)
            is_end = codes == ord("\n")
            if b"\r" in block:
                is_end |= codes == ord("\r")
            rows += int(np.count_nonzero(is_end[:-1] > is_end[1:])) + (not open_line and not is_end[0])
            line_ends += int(np.count_nonzero(is_end))
            # A line that begins and ends within a block is far below the limit.
            last_end = max(block.rfind(b"\n"), block.rfind(b"\r"))
            open_line = open_line + len(block) if last_end < 0 else len(block) - last_end - 1
            _check_text(size := size + len(block), open_line, line_ends)
            yield block, rows


def _check_text(size: int, line_length: int, line_ends: int) -> None:
    if line_length > limits.MAX_LINE_BYTES:
        raise InputError(
            f"A line is past the limit of {limits.MAX_LINE_BYTES:,} bytes. Save the table with a line for "
            "each row, or as Parquet."
        )
    if size > limits.MAX_TEXT_BYTES:
        raise InputError(f"The text is past the limit of {limits.MAX_TEXT_BYTES:,} bytes. Use a part of it.")
    # Windows ends a line with two characters, and ARFF has a line for each column.
    if line_ends > 3 * limits.MAX_ROWS + 2 * limits.MAX_COLUMNS:
        raise InputError(
            f"It has far more lines than the limit of {limits.MAX_ROWS:,} rows. Remove the empty lines and "
            "comments, or use a part of it."
        )
