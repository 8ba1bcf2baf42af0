"""Convert the columns that hold nothing but plain numbers, many at a time and exactly rounded.

This is only for speed: ``column_types`` gives the same values, and takes every column that is left.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofs.arrays import Bools, Floats
from evofs.data.limits import EXACT_INTEGERS
from evofs.io.grid import TEXT, Grid, cell_bytes
from evofs.io.numerals import ERROR_CELLS, MISSING

_BATCH_CELLS = 60_000
#: "None" may be a label and an error cell gets a note, which takes a closer look at their columns.
PLAIN_MISSING = sorted(MISSING - ERROR_CELLS - {"None", "none"})
_MISSING = pa.array(PLAIN_MISSING, TEXT)
_PLAIN = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
#: Arrow's parser takes points. Where the decimal mark is a comma or is unknown, a point must fail.
_TO_POINTS = {",": bytes.maketrans(b",.", b".,"), None: bytes.maketrans(b".", b",")}


class Numbers(NamedTuple):
    """A table's cells as floats.

    Attributes
    ----------
    values : (n_rows, n_columns)
        NaN where a cell is missing. Only the ``plain`` columns mean anything.
    plain : (n_columns,)
        Whether every cell is missing or is a number, but no code such as 007 and no integer past 2**53.
    integer : (n_columns,)
        Whether a plain column is written in whole numbers, with none missing.
    """

    values: Floats
    plain: Bools
    integer: Bools


def parse_numbers(rows: Grid, mark: str | None) -> Numbers:
    """Convert rows of equal width under a decimal mark. With no ``mark``, fractions are not plain."""
    values = np.zeros((len(rows), rows.width), order="F")
    plain, whole, integer = np.ones((3, rows.width), bool)
    coded = np.zeros(rows.width, bool)
    # A batch with a word in it is slow, so the first row alone rules out most columns of labels.
    edges = [0, *range(1, len(rows), max(_BATCH_CELLS // rows.width, 1)), len(rows)]
    for start, end in pairwise(edges):
        batch = _Batch(rows[start:end], plain, mark)
        values[start:end] = floats = batch.floats()
        missing = batch.table(batch.missing)
        if (unread := np.isnan(floats) != missing).any():
            plain &= ~unread.any(axis=0)
        whole &= plain
        if whole.any():
            # Whole values may be written as 1.0 or 1e3, as codes, or with more digits than a float holds.
            whole &= ~_any_in_column((np.rint(floats) != floats) & ~missing)
            coded |= _any_in_column(batch.table(batch.leading_zeros()) | (np.abs(floats) >= EXACT_INTEGERS))
            integer &= whole & ~_any_in_column(missing)
            integer &= batch.written_as_integers(integer)
    plain &= ~(whole & coded)
    return Numbers(values, plain, integer & whole & plain)


def _any_in_column(flags: Bools) -> Bools:
    """As ``any(axis=0)``, which is slow on narrow rows, where most batches have no flag at all."""
    return np.asarray(flags.any(axis=0)) if flags.any() else flags[0]


class _Batch:
    """The cells of some rows, in one array. Only those in the ``wanted`` columns are read."""

    def __init__(self, rows: Grid, wanted: Bools, mark: str | None) -> None:
        cells = rows.block()
        self._shape, self._width = (len(rows), len(cells) // len(rows)), rows.width
        read = self._in_columns(wanted)
        self._look_at(cells)
        if (read & (self._lengths > 0) & (np.minimum(self._firsts, self._lasts) <= ord(" "))).any():
            self._look_at(cells := pc.ascii_trim_whitespace(cells))
        # No spelling of a missing value ends in a digit, so few cells need to be looked up.
        self.missing = read & ((self._lengths == 0) | (self._lasts - np.uint8(ord("0")) > 9))
        if self.missing.any():
            self.missing[self.missing] = np.asarray(pc.is_in(cells.filter(self.missing), _MISSING))
        letters = self._letters if mark == "." else self._letters.tobytes().translate(_TO_POINTS[mark])
        buffers = np.packbits(read & ~self.missing, bitorder="little"), self._offsets, letters
        self._cells = pa.Array.from_buffers(TEXT, len(cells), list(map(pa.py_buffer, buffers)))

    def _look_at(self, cells: pa.Array) -> None:
        letters, self._offsets = cell_bytes(cells)
        self._letters = letters if len(letters) else np.zeros(1, np.uint8)
        self._lengths = np.diff(self._offsets)
        # An empty cell gets a neighbour's letters.
        self._firsts = self._letters.take(self._offsets[:-1], mode="clip")
        self._lasts = self._letters.take(self._offsets[1:] - 1, mode="clip")

    def _in_columns(self, columns: Bools) -> Bools:
        flags = np.zeros(self._shape[1], bool)
        flags[: self._width] = columns
        return np.tile(flags, self._shape[0])

    def table(self, for_each_cell: np.ndarray) -> np.ndarray:
        return for_each_cell.reshape(self._shape)[:, : self._width]

    def floats(self) -> Floats:
        """NaN where a cell is missing, is not wanted or is no plain number."""
        try:
            floats = self._cells.cast(pa.float64())
        except pa.ArrowInvalid:
            numbers = pc.if_else(pc.match_substring_regex(self._cells, _PLAIN), self._cells, None)
            floats = numbers.cast(pa.float64())
        return self.table(np.asarray(floats))

    def leading_zeros(self) -> Bools:
        found = (self._firsts == ord("0")) & (self._lengths > 1)
        found[found] = self._letters[self._offsets[:-1][found] + 1] >= ord("0")
        return found

    def written_as_integers(self, columns: Bools) -> Bools:
        """Whether each of these columns has only digits, after any sign."""
        digits = pc.ascii_is_decimal(self._cells).fill_null(True)
        others = self._in_columns(columns) & ~np.asarray(digits)
        if others.any():
            unsigned = pc.ascii_ltrim(self._cells.filter(others), "+-")
            others[others] = ~np.asarray(pc.ascii_is_decimal(unsigned))
        return ~_any_in_column(self.table(others))
