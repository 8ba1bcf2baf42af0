"""Find the subtotals between a table's rows. A caption suggests one, and only its numbers prove it."""

import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofs.arrays import Floats, Ints
from evofs.data.patterns import tidy
from evofs.io.numerals import is_number
from evofs.io.plain_numbers import Numbers
from evofs.io.summaries import (
    COMPARED_COLUMNS,
    MAJORITY,
    SUMMED_COLUMNS,
    TOLERANCE,
    TOTAL,
    ColumnText,
    floats,
)

#: "Subtotal", "Total North" or, as a spreadsheet writes it, "North Total".
_CAPTION = re.compile(rf"(?i)(?:^|[\s-])(?:{TOTAL}|zwischensumme|ergebnis|小计|小計)(?:$|[\s:])")
#: The search ends when this many more captions have failed than matched, as with "Total knee replacement".
_MOST_FAILURES = 10
#: The most decimals that can be a sign of rounding.
_ROUNDED_DIGITS = 6


def find_subtotals(numbers: Numbers, text: ColumnText, mark: str | None) -> tuple[list[int], bool]:
    """The captioned rows that hold the sums of a block above them, and whether chance is ruled out.

    It is if most captioned rows match, and at least two, and two sums exceed all the data in their column.
    """
    if not len(captioned := _captioned(numbers, text)):
        return [], False
    values = _summed_columns(captioned[:_MOST_FAILURES], numbers, text, mark)
    steps = np.array([_rounding_step(column) for column in values[captioned].T])
    # Those of the rows of data from the top to each captioned row.
    totals = np.zeros((len(captioned) + 1, 3, values.shape[1]))
    found: dict[int, Floats] = {}
    start = last_found = 0
    for place, row in enumerate(captioned.tolist(), 1):
        totals[place] = totals[place - 1] + _totals(block := values[start:row])
        # Directly below a subtotal, that of a larger block may follow.
        earlier = totals[last_found if len(block) else 0 : place]
        counts, sums, sizes = (totals[place] - earlier).transpose(1, 0, 2)
        slack = steps * np.sqrt(np.maximum(counts - 1, 0)) + TOLERANCE * sizes * (counts > 1)
        agree = (np.abs(values[row] - sums) <= slack + np.spacing(totals[place, 2])) & (counts > 0)
        if agree.sum(axis=1).max() > MAJORITY * np.count_nonzero(~np.isnan(values[row])):
            found[row] = np.where(agree[agree.sum(axis=1).argmax()], values[row], np.nan)
            last_found = place
        elif place > 2 * len(found) + _MOST_FAILURES:
            break
        else:
            totals[place] += _totals(values[row : row + 1])
        start = row + 1
    if len(found) <= max(MAJORITY * len(captioned), 1):
        return list(found), False
    largest = np.fmax.reduce(np.abs(np.delete(values, list(found), axis=0)))
    return list(found), bool(np.count_nonzero(np.abs(list(found.values())) > largest) >= 2)


def _totals(rows: Floats) -> Floats:
    """Each column's count, sum and sum of absolute values."""
    return np.asarray(np.nansum([~np.isnan(rows), rows, np.abs(rows)], axis=1))


def _captioned(numbers: Numbers, text: ColumnText) -> Ints:
    is_captioned = np.zeros(len(numbers.values), bool)
    for position in np.flatnonzero(~numbers.plain)[:COMPARED_COLUMNS].tolist():
        cells = text(position)
        if captions := list(filter(_CAPTION.search, pc.unique(cells).to_pylist())):
            is_captioned |= np.asarray(pc.is_in(cells, pa.array(captions, cells.type)))
    return np.flatnonzero(is_captioned)


def _summed_columns(rows: Ints, numbers: Numbers, text: ColumnText, mark: str | None) -> Floats:
    """All values of some columns in which the ``rows`` have numbers. Infinity counts as missing."""
    values, plain = numbers.values, numbers.plain
    columns = (
        values[:, p] if plain[p] else floats(text(p), mark)
        for p in range(min(len(plain), SUMMED_COLUMNS))
        if (np.isfinite(values[rows, p]).any() if plain[p] else _has_number(text(p).take(rows).to_pylist()))
    )
    chosen = np.reshape(list(islice(columns, COMPARED_COLUMNS)), (-1, len(values))).T
    return np.where(np.isfinite(chosen), chosen, np.nan)


def _has_number(cells: list[str]) -> bool:
    return any(is_number(tidy(cell)) for cell in cells)


def _rounding_step(values: Floats) -> float:
    """The last decimal place that the values use. Whole numbers are taken as exact."""
    digits = (
        d for d in range(_ROUNDED_DIGITS + 1) if np.array_equal(values.round(d), values, equal_nan=True)
    )
    return 10.0**-used if (used := next(digits, 0)) else 0.0
