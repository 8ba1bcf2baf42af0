"""Parse the columns that hold nothing but plain numbers, exactly rounded, many columns at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofs.arrays import Bools, Floats, Ints
from evofs.io.numerals import MISSING
from evofs.io.records import TEXT, Records

_BATCH_CELLS = 60_000
#: "None" may be a label, so it takes a closer look at its column.
_GAPS = pa.array(sorted(MISSING - {"None", "none"}), TEXT)
_LONGEST_GAP = max(len(cell.encode()) for cell in MISSING)
_PLAIN = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
#: Arrow's parser takes points. Where the mark is a comma or is unknown, a point must fail.
_TO_POINTS = {",": bytes.maketrans(b",.", b".,"), None: bytes.maketrans(b".", b",")}


@dataclass(frozen=True, eq=False)
class Numbers:
    """A table's cells as floats.

    Attributes
    ----------
    values : (n_rows, n_columns)
        NaN where a cell is missing. Only the ``plain`` columns mean anything.
    plain : (n_columns,)
        Whether every cell is a number or is missing. Codes such as 007 are not numbers.
    integer : (n_columns,)
        Whether a plain column is written in whole numbers, with none missing.
    """

    values: Floats
    plain: Bools
    integer: Bools


def parse_numbers(rows: Records, mark: str | None) -> Numbers:
    """Parse rows of equal width under a decimal mark. With no ``mark``, fractions are not plain."""
    values = np.zeros((len(rows), rows.width), order="F")
    plain, whole, gaps = np.ones(rows.width, bool), np.ones(rows.width, bool), np.zeros(rows.width, bool)
    # A batch with a word in it is slow, so the first row goes alone and rules out the text columns.
    for batch in [slice(0, 1), *_batches(1, len(rows), rows.width)]:
        positions = np.flatnonzero(plain)
        if not len(positions):
            break
        cells = pc.ascii_trim_whitespace(rows[batch].take(positions))
        floats, missing = _floats(cells, mark)
        floats, missing = floats.reshape(-1, len(positions)), missing.reshape(-1, len(positions))
        values[batch, slice(None) if plain.all() else positions] = floats
        if (unread := np.isnan(floats)).any():
            plain[positions] = ~(unread & ~missing).any(axis=0)
            gaps[positions] |= missing.any(axis=0)
        if whole[positions].any():
            whole[positions] &= ~(np.floor(floats) < floats).any(axis=0)
    integer = np.zeros(rows.width, bool)
    if len(positions := np.flatnonzero(plain & whole)):
        integer[positions], padded = _spelling(rows, positions, values)
        largest = np.fmax.reduce(np.abs(values[:, positions]), axis=0)
        # A gap turns whole numbers into floats, which round the long ones.
        inexact = integer[positions] & (largest >= np.where(gaps[positions], 2.0**53, 2.0**63))
        plain[positions] = ~padded & ~inexact
    return Numbers(values, plain, integer & plain & ~gaps)


def exact_integers(rows: Records, values: Floats, positions: Ints) -> Ints:
    """The ``integer`` columns at these positions, (n_rows, n_positions)."""
    integers = values[:, positions].astype(np.int64)
    for column in np.flatnonzero((np.abs(integers) >= 2**53).any(axis=0)):
        integers[:, column] = pc.ascii_trim(rows.take([positions[column]]), "+ \t\r\n\v\f").cast(pa.int64())
    return integers


def _batches(start: int, end: int, width: int) -> Iterator[slice]:
    """Runs of rows that stay in the cache."""
    edges = [*range(start, end, max(_BATCH_CELLS // width, 8)), end]
    return (slice(*edge) for edge in pairwise(edges))


def _floats(cells: pa.Array, mark: str | None) -> tuple[Floats, Bools]:
    """Each cell's value, or NaN if it is not a plain number, and whether it is missing."""
    missing = np.asarray(pc.binary_length(cells)) <= _LONGEST_GAP
    if missing.any():
        missing = np.asarray(pc.is_in(cells, _GAPS))
    if mark != ".":
        _, offsets, text = cells.buffers()
        text = pa.py_buffer(text.to_pybytes().translate(_TO_POINTS[mark]))
        cells = pa.Array.from_buffers(TEXT, len(cells), [None, offsets, text])
    try:
        floats = (pc.if_else(missing, None, cells) if missing.any() else cells).cast(pa.float64())
    except pa.ArrowInvalid:
        floats = pc.if_else(pc.match_substring_regex(cells, _PLAIN), cells, None).cast(pa.float64())
    return np.asarray(floats), missing


def _spelling(rows: Records, positions: Ints, values: Floats) -> tuple[Bools, Bools]:
    """Of columns of whole numbers, those written in digits alone, and those with a cell such as 007."""
    in_digits, padded = np.ones(len(positions), bool), np.zeros(len(positions), bool)
    for batch in _batches(0, len(rows), len(positions)):
        cells = pc.ascii_trim_whitespace(rows[batch].take(positions))
        digits, zero, lengths = (
            np.asarray(found).reshape(-1, len(positions))
            for found in (
                pc.ascii_is_decimal(pc.ascii_ltrim(cells, "+-")),
                pc.starts_with(cells, "0"),
                pc.binary_length(cells),
            )
        )
        in_digits &= (digits | np.isnan(values[batch, positions])).all(axis=0)
        padded |= (digits & zero & (lengths > 1)).any(axis=0)
    return in_digits, padded
