"""Rows of delimited text, kept unsplit so that a wide table costs little before pandas parses it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import pandas as pd

from evofs.errors import InputError
from evofs.io.names import tidy

_BATCH_CELLS = 2_000_000
_NEEDS_QUOTES = re.compile('["\t\r\n]')


@dataclass(frozen=True)
class Record:
    """One row: where it starts in the file (from 1), how many cells it has, and its text."""

    line: int
    width: int
    text: str


@dataclass(frozen=True)
class Records:
    """The rows that are not blank. ``unit`` is what the user calls the place of one."""

    rows: list[Record]
    delimiter: str
    unit: str = "line"

    @classmethod
    def scan(cls, lines: Iterable[str], delimiter: str) -> "Records":
        """Find the rows among lines of text, where a quoted cell may span several."""
        rows, blank = [], f' \t\r\n\xa0"{delimiter}'
        numbered = enumerate(lines, 1)
        for number, line in numbered:
            width = _count_cells(line, delimiter)
            if width is None:
                line, width = _quoted_row(number, line, numbered, delimiter)
            if line.lstrip(blank):
                rows.append(Record(number, width, line.rstrip("\r\n")))
        return cls(rows, delimiter)

    @classmethod
    def join(cls, rows: Iterable[tuple[int, Sequence[str]]], unit: str) -> "Records":
        """From numbered rows that are already split."""
        kept = [
            Record(line, len(cells), _join(cells, "\t")) for line, cells in rows if any(map(str.strip, cells))
        ]
        return cls(kept, "\t", unit)

    def having(self, rows: list[Record]) -> "Records":
        return replace(self, rows=rows)

    def split(self, row: Record) -> list[str]:
        if '"' not in row.text:
            return row.text.split(self.delimiter)
        return next(csv.reader([row.text], delimiter=self.delimiter, skipinitialspace=True))

    def cells(self, row: Record) -> list[str]:
        """The row's cells, tidied."""
        return [tidy(cell) for cell in self.split(row)]

    def resized(self, row: Record, width: int) -> Record:
        """The row without its cells beyond ``width``, or with empty ones up to it."""
        cells = (self.split(row) + [""] * width)[:width]
        return Record(row.line, width, _join(cells, self.delimiter))

    def spread(self, count: int) -> list[Record]:
        """About ``count`` rows from all over the table."""
        return self.rows[:: max(len(self.rows) // count, 1)]

    def parse(self, **settings: Any) -> Iterator[pd.DataFrame]:
        """Rows of equal width through pandas' parser, in batches that bound its memory."""
        step = max(_BATCH_CELLS // self.rows[0].width, 1000)
        for start in range(0, len(self.rows), step):
            text = "\n".join(row.text for row in self.rows[start : start + step])
            yield pd.read_csv(
                io.BytesIO(text.encode()),
                sep=self.delimiter,
                header=None,
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
                # Padding is part of a cell, except before an opening quote.
                skipinitialspace=' "' in text if '"' in text else False,
                **settings,
            )

    def text(self, positions: list[int]) -> pd.DataFrame:
        """The columns at these positions, in this order, as the file spells them."""
        width, rows = max(positions) + 1, self.rows
        if 10 * width < rows[0].width:
            # Ids stand at the start of a wide table, whose other cells need not be parsed again.
            rows = [self._start(row, width) for row in rows]
        batches = self.having(rows).parse(usecols=sorted(set(positions)), dtype=object, na_filter=False)
        return pd.concat(batches, ignore_index=True)[positions]

    def _start(self, row: Record, width: int) -> Record:
        """The row's first ``width`` cells."""
        text = self.delimiter.join(row.text.split(self.delimiter, width)[:width])
        if _count_cells(text, self.delimiter) != width or text.count('"') % 2:
            text = self.resized(row, width).text
        # One more cell keeps a row of empty ones from being a blank line.
        return Record(row.line, width + 1, text + self.delimiter)

    def zero_padded(self) -> set[int]:
        """The positions of the columns with a cell such as 007."""
        delimiter = re.escape(self.delimiter)
        code = re.compile(rf'{delimiter}[" ]*0[0-9]+[" ]*(?={delimiter}|$)')
        found: set[int] = set()
        for row in self.rows:
            text, start, position = self.delimiter + row.text, 0, 0
            for match in code.finditer(text):
                count = _count_cells(text[start : match.start()], self.delimiter)
                if count is None:  # The match may be inside a quoted cell.
                    found.update(
                        p for p, cell in enumerate(self.cells(row)) if code.match(self.delimiter + cell)
                    )
                    break
                start, position = match.start(), position + count - 1
                found.add(position)
        return found


def _join(cells: Sequence[str], delimiter: str) -> str:
    everything = "".join(cells)
    if delimiter in everything or _NEEDS_QUOTES.search(everything):
        cells = ['"' + cell.replace('"', '""') + '"' for cell in cells]
    return delimiter.join(cells)


def _count_cells(line: str, delimiter: str) -> int | None:
    """The number of cells, or None if the line's quotes need a real parser."""
    if '"' not in line or (line.startswith("#") and line.count('"') % 2):
        return line.count(delimiter) + 1
    parts = line.split('"')
    outside = parts[::2]
    if len(parts) % 2 and all(part.rstrip(" ")[-1:] in delimiter for part in outside[:-1]):
        return "".join(outside).count(delimiter) + 1
    return None


def _quoted_row(number: int, line: str, rest: Iterator[tuple[int, str]], delimiter: str) -> tuple[str, int]:
    """The text and the width of the row that starts on this line."""
    taken = []

    def lines() -> Iterator[str]:
        for _, text in chain([(number, line)], rest):
            taken.append(text)
            yield text

    try:
        cells = next(csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(
            f"A quote that opens in line {number} does not close at the end of a cell ({error}). Correct it."
        ) from error
    return "".join(taken), len(cells)
