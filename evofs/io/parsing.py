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
    plain, whole = np.ones((2, rows.width), bool)
    gaps, padded = np.zeros((2, rows.width), bool)
    # A batch with a word in it is slow, so the first row goes alone and rules out the text columns.
    for batch in [slice(0, 1), *_batches(1, len(rows), rows.width)]:
        positions = np.flatnonzero(plain)
        if not len(positions):
            break
        cells = rows[batch].take(positions)
        if _bytes(cells)[0].min(initial=255) <= ord(" "):
            cells = pc.ascii_trim_whitespace(cells)
        floats, missing = _floats(cells, mark)
        floats, missing = floats.reshape(-1, len(positions)), missing.reshape(-1, len(positions))
        values[batch, slice(None) if plain.all() else positions] = floats
        if (unread := np.isnan(floats)).any():
            plain[positions] = ~(unread & ~missing).any(axis=0)
            gaps[positions] |= missing.any(axis=0)
        if (counts := whole[positions]).any():
            cells = cells if counts.all() else cells.filter(np.tile(counts, len(floats)))
            fractions, codes = _unlike_counts(cells, unread[:, counts])
            whole[positions[counts][fractions]] = False
            padded[positions[counts][codes]] = True
    if len(positions := np.flatnonzero(plain & whole)):
        largest = _largest(_columns(values, positions))
        # A gap turns whole numbers into floats, which round the long ones.
        plain[positions] = ~padded[positions] & ~(largest >= np.where(gaps[positions], 2.0**53, 2.0**63))
    return Numbers(values, plain, whole & plain & ~gaps)


def exact_integers(rows: Records, values: Floats, positions: Ints) -> Ints:
    """The ``integer`` columns at these positions, (n_rows, n_positions)."""
    integers = _columns(values, positions).astype(np.int64)
    for column in np.flatnonzero(_largest(integers) >= 2**53):
        integers[:, column] = pc.ascii_trim(rows.take([positions[column]]), "+ \t\r\n\v\f").cast(pa.int64())
    return integers


def _columns(values: Floats, positions: Ints) -> Floats:
    return values if len(positions) == values.shape[1] else values[:, positions]


def _largest(values: np.ndarray) -> np.ndarray:
    """Each column's largest absolute value."""
    return np.fmax(np.fmax.reduce(values, axis=0), -np.fmin.reduce(values, axis=0))


def _batches(start: int, end: int, width: int) -> Iterator[slice]:
    """Runs of rows that stay in the cache."""
    edges = [*range(start, end, max(_BATCH_CELLS // width, 8)), end]
    return (slice(*edge) for edge in pairwise(edges))


def _floats(cells: pa.Array, mark: str | None) -> tuple[Floats, Bools]:
    """Each cell's value, or NaN if it is not a plain number, and whether it is missing."""
    letters, offsets = _bytes(cells)
    missing = offsets[1:] == offsets[:-1]
    # Every other spelling of a missing value ends in something that is no digit.
    if len(letters) and _no_digit(letters.take(offsets[1:] - 1)).any():
        missing = np.asarray(pc.is_in(cells, _GAPS))
    if mark != ".":
        text = pa.py_buffer(letters.tobytes().translate(_TO_POINTS[mark]))
        cells = pa.Array.from_buffers(TEXT, len(cells), [None, pa.py_buffer(offsets), text])
    try:
        floats = (pc.if_else(missing, None, cells) if missing.any() else cells).cast(pa.float64())
    except pa.ArrowInvalid:
        floats = pc.if_else(pc.match_substring_regex(cells, _PLAIN), cells, None).cast(pa.float64())
    return np.asarray(floats), missing


def _unlike_counts(cells: pa.Array, unread: Bools) -> tuple[Ints, Ints]:
    """The column of each number that is written with more than digits and a sign, and of each such as 007.

    ``unread`` is (n_rows, n_columns), and marks the cells that are no numbers.
    """
    letters, offsets = _bytes(cells)
    marks = np.flatnonzero(_no_digit(letters) & (letters != ord("-")) & (letters != ord("+")))
    fractions = offsets.searchsorted(marks, "right") - 1
    longer = np.flatnonzero(np.diff(offsets) > 1)
    padded = longer[letters[offsets[longer]] == ord("0")]
    return fractions[~unread.ravel()[fractions]] % unread.shape[1], padded % unread.shape[1]


def _bytes(cells: pa.Array) -> tuple[np.ndarray, Ints]:
    """Of an array that is no slice, all bytes end to end, and the cells' (n_cells + 1,) offsets in them."""
    _, offsets, text = cells.buffers()
    edges = np.frombuffer(offsets, np.int64, len(cells) + 1)
    return np.frombuffer(text, np.uint8, edges[-1]), edges


def _no_digit(letters: np.ndarray) -> Bools:
    return (letters < ord("0")) | (letters > ord("9"))
