"""Find the totals, means and the like in a table's last rows. A caption suggests one; numbers prove it."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofs.arrays import Floats
from evofs.data.patterns import tidy
from evofs.io.grid import Grid
from evofs.io.numerals import MISSING, is_number, to_number
from evofs.io.plain_numbers import Numbers

#: Gives the cells of the column at a position.
ColumnText = Callable[[int], pa.Array | pa.ChunkedArray]

#: Alone in their cell, these mark a summary whatever its numbers: the rows may have been filtered since.
TOTAL = r"(?:grand |sub)?totals?|totale|totaal|sum|summe|gesamt(?:summe|ergebnis)?|合计|合計|итого"
_CAPTION = re.compile(
    rf"(?:(?P<total>{TOTAL})|(?P<sum>(?:{TOTAL}|suma|somme|gesamt\w*)\b.{{0,20}})"
    r"|(?P<mean>mean|average|avg|mittelwert|moyenne)|(?P<median>median)|(?P<count>count)"
    r"|(?P<min>min|minimum)|(?P<max>max|maximum)|(?P<std>sd|std|st(?:d|andard)?\.? ?dev(?:iation)?))[.:]?",
    re.IGNORECASE,
)
_LAST_DIGIT = re.compile(r"\d(?=\D*$|[eE])")
_STATISTICS: dict[str, list[Any]] = {
    "sum": [np.nansum],
    "mean": [np.nanmean],
    "median": [np.nanmedian],
    "count": [lambda values, axis: np.sum(~np.isnan(values), axis)],
    "min": [np.nanmin],
    "max": [np.nanmax],
    "std": [np.nanstd, partial(np.nanstd, ddof=1)],
}
#: The most summaries without a caption.
UNCAPTIONED_ROWS = 5
#: The first rows, in which most labels show at once.
_TOP_ROWS = 10
#: The most columns that are searched for sums, and that are compared with a suspected summary.
SUMMED_COLUMNS, COMPARED_COLUMNS = 200, 12
#: The share by which a number may be off, and the share of a summary's numbers that must be right.
TOLERANCE, MAJORITY = 1e-4, 0.6


def count_captioned(rows: Grid) -> int:
    """How many of the last rows have no words but a summary's caption."""
    seen: list[str] = []
    while (rest := len(rows) - len(seen) - 1) >= 2:
        top = rows[: min(rest, _TOP_ROWS)]
        if not (found := _caption(rows, rest, top.column)):
            break
        if found[1][0] in seen:  # It is the last label of a sorted table.
            return seen.index(found[1][0])
        seen.append(found[1][0])
    return len(seen)


def count_summaries(
    rows: Grid, captioned: int, numbers: Numbers, text: ColumnText, mark: str | None
) -> tuple[int, list[str]]:
    """How many of the last rows are summaries, and the notes on them.

    ``numbers`` and ``text`` hold all rows but the last ``captioned``. Of ``rows`` only the end is read.
    Here a row is known by its negative index.
    """
    sums = {(start - captioned, row - captioned) for start, row in _sums(numbers)}
    captions = {row: found for row in range(-captioned, 0) if (found := _caption(rows, row, text))}
    if not (starts := {start for start, _ in sums} | set(captions)):
        return 0, []
    values, steps = _compared(rows[min(starts) :], captioned, numbers, text, mark)
    # A word in place of a row's number is as sure a sign as "Total".
    numbered = numbers.plain[0] and not np.isnan(numbers.values[0, 0])
    sure = {row for row, (p, match) in captions.items() if match["total"] or (numbered and p == 0)}

    best: tuple[int, dict[int, bool]] = 0, {}
    for start in sorted(starts, reverse=True):
        matches, evidence = {}, 0
        for row in range(start, 0):
            if row in captions:
                names = [str(captions[row][1].lastgroup).replace("total", "sum")]
            else:
                names = ["mean"] if row == start else list(_STATISTICS)
            fits = [(True, True)] if (start, row) in sums else []
            fits = fits or [_fit(values[:start], values[row], steps[row], name) for name in names]
            matches[row], is_proven = max(fits)
            evidence += is_proven + (row in sure)
            # Below a summary, a caption is enough.
            if not (matches[row] or row in sure or (row in captions and evidence)):
                break
        else:
            best = (evidence, matches) if evidence > best[0] else best

    notes = []
    for row in sorted({*best[1], *captions, *(row for _, row in sums)}):
        name = repr(captions[row][1][0]) if row in captions else "it"
        if row not in best[1]:
            notes.append(f"Kept {rows.place(row)} as data. If {name} sums up the other rows, remove it.")
        elif best[1][row]:
            notes.append(f"Skipped {rows.place(row)}: {name} sums up the other rows.")
        else:
            notes.append(
                f"Skipped {rows.place(row)}: {name} is taken for a summary, though its numbers do not match "
                "the other rows. If it is data, rename it."
            )
    return len(best[1]), notes


def floats(cells: Any, mark: str | None) -> Floats:
    """The numbers in an array of text, however they are written, and NaN for the other cells."""
    return np.asarray(np.vectorize(lambda cell: to_number(tidy(cell), mark or "."), [float])(cells))


def _caption(rows: Grid, row: int, above: ColumnText) -> tuple[int, re.Match[str]] | None:
    """The row's caption and its position. A word that is also ``above`` is one of its column's labels."""
    found = None
    for position, cell in enumerate(rows.row(row).to_pylist()):
        if not cell[-1:].isdigit() and (word := tidy(cell)) not in MISSING and not is_number(word):
            if not (match := _CAPTION.fullmatch(word)):
                return None
            found = found or (position, match)
    if found and pa.types.is_large_string((cells := above(found[0])).type):
        return None if pc.any(pc.equal(pc.utf8_trim_whitespace(cells), found[1][0])).as_py() else found
    return found


def _sums(numbers: Numbers) -> Iterator[tuple[int, int]]:
    """Each ``start`` and ``row``, from the end, such that the row holds the sums of ``values[:start]``."""
    values = numbers.values[:, :SUMMED_COLUMNS]
    body, end = values[:-UNCAPTIONED_ROWS], values[-UNCAPTIONED_ROWS:]
    with np.errstate(all="ignore"):
        sums = body.sum(axis=0)
        sums[np.isnan(sums)] = np.nansum(body[:, np.isnan(sums)], axis=0)
        sums = np.nancumsum(np.vstack([sums, end[:-1]]), axis=0)
        agree = np.abs(end / sums[:, None] - 1) <= TOLERANCE
    for start, row in (np.argwhere(agree.sum(axis=2) >= 2) - len(end)).tolist():
        # Counts of 0 and 1 add up by chance.
        telling = numbers.plain[:SUMMED_COLUMNS] & np.isfinite(end[row]) & (sums[start] != 0)
        right = agree[start, row, telling & ((values[:start] != 0).sum(axis=0) > 3)]
        if start <= row and right.sum() >= 2 and right.mean() > MAJORITY:
            yield start, row


def _compared(
    end: Grid, captioned: int, numbers: Numbers, text: ColumnText, mark: str | None
) -> tuple[Floats, Floats]:
    """Some columns in which the ``end`` has numbers: all their values, and the end's rounding steps."""
    cells = end.text(np.arange(min(end.width, SUMMED_COLUMNS)))
    numeric = (p for p, column in enumerate(cells.T) if any(is_number(tidy(cell)) for cell in column))
    positions = list(islice(numeric, COMPARED_COLUMNS))
    values = np.empty((len(numbers.values) + captioned, len(positions)), order="F")
    for column, p in zip(values.T, positions, strict=True):
        column[: len(numbers.values)] = numbers.values[:, p] if numbers.plain[p] else floats(text(p), mark)
    values[-len(end) :] = shown = floats(cells[:, positions], mark)
    # A cell's step is what a change of its last digit makes.
    change = partial(_LAST_DIGIT.sub, lambda digit: str(int(digit[0]) ^ 1), count=1)
    with np.errstate(invalid="ignore"):
        return values, np.abs(floats(np.vectorize(change, [object])(cells[:, positions]), mark) - shown)


def _fit(above: Floats, row: Floats, steps: Floats, statistic: str) -> tuple[bool, bool]:
    """Whether the row holds a statistic of those above, and whether it also fits better than any of them."""
    # The rows that were summed may be shown rounded too.
    slack = np.where((steps < 1) & (statistic == "sum"), steps * np.sqrt(len(above)), steps / 2)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        expected = [function(above, axis=0) for function in _STATISTICS[statistic]]
        own, others = (
            np.any([np.abs(cells - e) <= slack + TOLERANCE * np.abs(e) for e in expected], 0).sum(axis=-1)
            for cells in (row, above)
        )
    share = own / max(np.isfinite(row).sum(), 1)
    matches = bool(share == 1 if statistic in ("min", "max") else share > MAJORITY)
    return matches, matches and bool(own > others.max())
