"""Rows of text cells, held in one Arrow array so that no step costs Python's time for each row or cell.

Arrow's CSV reader is not used: it pays for each column, which makes it several times slower on a wide table,
and it lets a stray quote swallow rows.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofs.arrays import Bools, Ints
from evofs.errors import InputError
from evofs.io.names import tidy

TEXT = pa.large_string()
#: Stands for a delimiter inside quotes while rows are split. No text file holds it.
_HIDDEN = "\0"
_BLOCK_LENGTH = 1_000_000


@dataclass(frozen=True, eq=False)
class Records:
    """The rows that are not blank.

    Attributes
    ----------
    cells, starts, widths
        Row ``i`` is the ``widths[i]`` cells from ``starts[i]`` on, without their quotes.
    lines
        Where each row starts in the file, from 1. ``unit`` is what the user calls such a place.
    comments
        Whether each row begins with ``#``.
    """

    cells: pa.Array
    starts: Ints
    widths: Ints
    lines: Ints
    comments: Bools
    delimiter: str = "\t"
    unit: str = "line"

    @classmethod
    def scan(cls, file: IO[str], delimiter: str) -> "Records":
        """Split delimited text, in which a quoted cell may span several lines."""
        blocks, number = [], 1
        while text := file.read(_BLOCK_LENGTH) + file.readline():
            blocks.append(_split(clean_text(text, number), file, number, delimiter))
            number += len(blocks[-1][1])
        if not blocks:
            return cls.join([], "line")
        cells, *parts = zip(*blocks, strict=True)
        widths, comments, filled = map(np.concatenate, parts)
        starts = np.cumsum(widths) - widths
        return cls(pa.concat_arrays(cells), starts, widths, np.arange(1, number), comments, delimiter)[filled]

    @classmethod
    def join(cls, rows: Iterable[Sequence[str]], unit: str) -> "Records":
        """From rows that are already split."""
        rows = list(rows)
        filled = np.array([any(map(str.strip, cells)) for cells in rows], bool)
        comments = np.array([bool(cells) and cells[0].startswith("#") for cells in rows], bool)
        widths = np.array([len(cells) for cells in rows], int)
        cells, lines = pa.array(list(chain.from_iterable(rows)), TEXT), np.arange(1, len(rows) + 1)
        return cls(cells, np.cumsum(widths) - widths, widths, lines, comments, unit=unit)[filled]

    @classmethod
    def of_matrix(cls, cells: pa.Array, width: int, unit: str) -> "Records":
        """From the cells of rows of one width, row after row."""
        rows = np.arange(len(cells) // width)
        return cls(
            cells, rows * width, np.full(len(rows), width), rows + 1, np.zeros(len(rows), bool), unit=unit
        )

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | np.ndarray) -> "Records":
        parts = self.starts[rows], self.widths[rows], self.lines[rows], self.comments[rows]
        return Records(self.cells, *parts, self.delimiter, self.unit)

    @property
    def width(self) -> int:
        """That of the first row."""
        return int(self.widths[0])

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def spread(self, count: int) -> "Records":
        """About ``count`` rows from all over the table."""
        return self[:: max(len(self) // count, 1)]

    def row(self, row: int) -> pa.Array:
        """The row's cells as the file spells them."""
        return self.cells.slice(self.starts[row], self.widths[row])

    def split(self, row: int) -> list[str]:
        return self.row(row).to_pylist()

    def tidied(self, row: int) -> list[str]:
        return list(map(tidy, self.split(row)))

    def take(self, positions: Sequence[int] | Ints) -> pa.Array:
        """The cells at these positions in every row, row after row."""
        return self.cells.take(np.add.outer(self.starts, positions).ravel())

    def text(self, positions: Sequence[int] | Ints) -> np.ndarray:
        """The same cells as objects (n_rows, n_positions)."""
        return np.asarray(self.take(positions)).reshape(len(self), len(positions))

    def with_first(self, cells: list[str]) -> "Records":
        """These rows with other cells in the first, which is then no comment."""
        return replace(
            self,
            cells=pa.concat_arrays([self.cells, pa.array(cells, TEXT)]),
            starts=np.r_[len(self.cells), self.starts[1:]],
            widths=np.r_[len(cells), self.widths[1:]],
            comments=np.r_[False, self.comments[1:]],
        )

    def transposed(self) -> "Records":
        """The columns of rows of equal width, as rows."""
        cells = self.cells.take(np.add.outer(np.arange(self.width), self.starts).ravel())
        flipped = Records.of_matrix(cells, len(self), "file column")
        return flipped[is_filled(cells).reshape(self.width, -1).sum(axis=1) > 0]


def is_filled(cells: pa.Array) -> Bools:
    """Whether each cell holds more than padding."""
    return np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells))) > 0


def clean_text(text: str, number: int = 1) -> str:
    """Whole lines of a file, from line ``number`` on, without the marks that are no part of a cell."""
    if "\0" in text:
        number += text.count("\n", 0, text.index("\0"))
        raise InputError(
            f"Line {number} holds zero bytes, so the file is damaged or is not UTF-8 text. "
            "If it is text, name its encoding, as in --encoding utf-16-le."
        )
    # Joined files keep their byte order marks, and DOS ends a file with Ctrl-Z.
    return re.sub("(?<![^\r\n])[\ufeff\x1a]+", "", text) if "\ufeff" in text or "\x1a" in text else text


def _split(text: str, rest: IO[str], number: int, delimiter: str) -> tuple[pa.Array, Ints, Bools, Bools]:
    """The cells of some lines, and each line's width, and whether it is a comment and is not blank."""
    hides_delimiters = False
    if '"' in text:
        lines = [line.decode() for line in text.encode().splitlines(keepends=True)]
        hashed = [row for row, line in enumerate(lines) if line[0] == "#"]
        _unquote(lines, rest, number, delimiter)
        comments = np.isin(np.arange(len(lines)), hashed)
        hides_delimiters = any(_HIDDEN in line for line in lines)
        texts = pa.array(lines, TEXT)
    else:
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        texts = pc.split_pattern(pa.array([text], TEXT), "\n").values[: -1 if text.endswith("\n") else None]
        comments = np.asarray(pc.starts_with(texts, "#"))
    filled = np.asarray(pc.binary_length(pc.utf8_ltrim(texts, f' \t\r\n\xa0"{delimiter}'))) > 0
    rows = pc.split_pattern(texts, delimiter)
    cells = pc.replace_substring(rows.values, _HIDDEN, delimiter) if hides_delimiters else rows.values
    return cells, np.diff(np.asarray(rows.offsets, dtype=int)), comments, filled


def _unquote(lines: list[str], rest: IO[str], number: int, delimiter: str) -> None:
    """Take the ends and quotes off ``lines``. A row of several, even into ``rest``, takes the first."""
    for row, line in enumerate(lines):
        lines[row] = bare = line.rstrip("\r\n")
        if '"' not in line or (line[0] == "#" and line.count('"') % 2):
            continue
        parts = bare.split('"')
        # Each quote must open a cell, which in NumPy's header follows the comment sign.
        if len(parts) % 2 and all(
            part.rstrip(" ")[-1:] in delimiter or part == "# " for part in parts[:-1:2]
        ):
            # Padding before a quote goes, and two quotes in a row stand for one.
            parts[0] = parts[0] if line[0] == "#" else parts[0].rstrip(" ")
            parts[2:-1:2] = [part.rstrip(" ") or part or '"' for part in parts[2:-1:2]]
            parts[1::2] = [part.replace(delimiter, _HIDDEN) for part in parts[1::2]]
            lines[row] = "".join(parts)
        else:
            below = map(lines.__getitem__, range(row + 1, len(lines)))
            cells, count = _quoted_row(chain([line], below, rest), number + row, delimiter)
            lines[row] = delimiter.join(cell.replace(delimiter, _HIDDEN) for cell in cells)
            lines[row + 1 : row + count] = [""] * (count - 1)


def _quoted_row(lines: Iterator[str], number: int, delimiter: str) -> tuple[list[str], int]:
    """The cells of the first row in ``lines``, and the number of lines that it takes."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error as error:
        raise InputError(
            f"A quote that opens in line {number} does not close at the end of a cell ({error}). Correct it."
        ) from error
