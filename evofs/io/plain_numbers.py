"""Convert the columns that hold nothing but plain numbers, many at a time and exactly rounded.

This is only for speed: ``column_types`` gives the same values, and takes every column that is left.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofs.arrays import Bools, Floats, Ints
from evofs.io.grid import TEXT, Grid
from evofs.io.numerals import MISSING

_BATCH_CELLS = 60_000
#: "None" may be a label, which takes a closer look at its column.
_MISSING = pa.array(sorted(MISSING - {"None", "none"}), TEXT)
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
    values, integer = np.zeros((len(rows), rows.width), order="F"), np.zeros(rows.width, bool)
    # A batch with a word in it is slow, so the first row rules out most columns of labels.
    plain = _convert(rows.row(0), 1, mark).plain
    positions, step = np.flatnonzero(plain), max(_BATCH_CELLS // len(rows), 1)
    for start in range(0, len(positions), step):
        batch = positions[start : start + step]
        values[:, batch], plain[batch], integer[batch] = _convert(rows.columns(batch), len(rows), mark)
    return Numbers(values, plain, integer)


def _convert(cells: pa.Array, n_rows: int, mark: str | None) -> Numbers:
    """``cells`` holds some columns, one after another."""
    if _bytes(cells)[0].min(initial=255) <= ord(" "):
        cells = pc.ascii_trim_whitespace(cells)
    letters, offsets = _bytes(cells)
    if not len(letters):
        letters = np.zeros(1, np.uint8)  # Empty cells are indexed below like any others.
    lengths = np.diff(offsets)
    # No spelling of a missing value ends in a digit, so few cells need to be looked up.
    missing = (lengths == 0) | (letters.take(offsets[1:] - 1) - np.uint8(ord("0")) > 9)
    if missing.any():
        missing[missing] = np.asarray(pc.is_in(cells.filter(missing), _MISSING))
    if mark != ".":
        letters = np.frombuffer(letters.tobytes().translate(_TO_POINTS[mark]), np.uint8)
    buffers = np.packbits(~missing, bitorder="little"), offsets, letters
    cells = pa.Array.from_buffers(TEXT, len(cells), list(map(pa.py_buffer, buffers)))
    try:
        floats = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        floats = pc.if_else(pc.match_substring_regex(cells, _PLAIN), cells, None).cast(pa.float64())
    values, missing = np.asarray(floats).reshape(-1, n_rows), missing.reshape(-1, n_rows)

    plain = (np.isnan(values) == missing).all(axis=1)
    whole = plain & ((np.rint(values) == values) | missing).all(axis=1)
    if whole.any():
        # Whole values may be written as 1.0 or 1e3, as codes, or with more digits than a float holds.
        marks = np.flatnonzero((letters == ord(".")) | (letters > ord("9")))
        digits_only = np.diff(marks.searchsorted(offsets[::n_rows])) == 0
        longer = np.flatnonzero(lengths > 1)
        firsts, seconds = letters[offsets[longer]], letters[offsets[longer] + 1]
        codes = longer[(firsts == ord("0")) & (seconds >= ord("0"))] // n_rows
        plain[codes[whole[codes]]] = False
        plain &= ~(whole & (np.abs(values) >= 2**53).any(axis=1))
        whole &= plain & digits_only & ~missing.any(axis=1)
    return Numbers(values.T, plain, whole)


def _bytes(cells: pa.Array) -> tuple[np.ndarray, Ints]:
    """Of an array that is no slice, all bytes end to end, and the cells' (n_cells + 1,) offsets in them."""
    _, offsets, text = cells.buffers()
    edges = np.frombuffer(offsets, np.int64, len(cells) + 1)
    return np.frombuffer(text, np.uint8, edges[-1]), edges
