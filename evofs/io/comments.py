"""Tell comments from rows whose first value begins with ``#``, such as a colour, a rank or a hashtag."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from evofs.data.patterns import tidy
from evofs.io.grid import Grid
from evofs.io.header import SAMPLED_ROWS, is_numeric
from evofs.io.numerals import MISSING, is_number
from evofs.io.reading import listing

#: How a comment in words begins.
SPACED = "#+(?: |\t|\xa0)"
#: A value such as ``# 12`` begins so too.
_RANK = r"^#\s\d+$"
#: Names in which # means "number of". Before any other first name it is NumPy's comment mark.
_NUMBER_OF, _PLURAL = re.compile(r"# of \S.*", re.IGNORECASE), re.compile(r"# [^\W\d_]+(?:[^\Wsu]s|ren)")
#: If more than this share of the rows begin with #, it belongs to their values.
_RARE = 1 / 3


def names_a_count(name: str, value: str) -> bool:
    return bool(_NUMBER_OF.fullmatch(name) or (_PLURAL.fullmatch(name) and value.strip().isdigit()))


def with_values_unmarked(rows: Grid, width: int) -> Grid:
    """Where many rows begin like ``#fff``, none of them is a comment, even if it lacks a cell."""
    if not rows.comments.any():
        return rows
    spaced, rank = (np.asarray(pc.match_substring_regex(rows.columns([0]), p)) for p in (f"^{SPACED}", _RANK))
    values = rows.comments & (rank | ~spaced) & (rows.widths >= min(width, 2))
    full = (rows.widths == width) & (values | ~rows.comments)
    if values[full].sum() <= _RARE * full.sum():
        return rows
    return replace(rows, comments=rows.comments & ~values)


def without_comments(rows: Grid, width: int, notes: list[str]) -> Grid:
    """Leave out the comments below the first row. Those that could be rows get a note."""
    kept = ~rows.comments | (rows.widths == width)
    kept[0] = True
    rows = rows[kept]
    firsts = {row: tidy(rows.row(row)[0].as_py()) for row in (np.flatnonzero(rows.comments[1:]) + 1).tolist()}
    # A repeated header is found later.
    corner = tidy(rows.row(0)[0].as_py())
    firsts = {row: cell for row, cell in firsts.items() if cell not in MISSING and cell != corner}
    if not firsts:
        return rows
    unmarked = rows[1:][~rows.comments[1:]]
    labels = set(pc.utf8_trim_whitespace(unmarked.columns([0])).unique().to_pylist())
    numeric = is_numeric(list(map(tidy, unmarked.sample(SAMPLED_ROWS).columns([0]).to_pylist())))
    worded: list[int] = []
    others: list[int] = []
    for row, first in firsts.items():
        rest = [cell for cell in rows.tidied(row)[1:] if cell]
        is_name = rest and is_number(rest[0]) and names_a_count(first, rest[0])
        is_spaced = re.match(SPACED, first) and not is_name
        (worded if is_spaced or (width > 1 and not rest) else others).append(row)
    # Without its #, a row that was commented out begins like the other rows.
    bare = [firsts[row].lstrip("#").strip('"') for row in others]
    if all(cell in labels or (numeric and is_number(cell)) for cell in bare):
        worded, others = sorted(worded + others), []
    if worded:
        notes.append(f"Skipped {rows.unit} {listing(rows.lines[worded].tolist())}: # marks a comment.")
    if others:
        notes.append(
            f"Kept {rows.unit} {listing(rows.lines[others].tolist())} as data. If the # of "
            f"{firsts[others[0]]!r} marks a comment, put a space after it."
        )
    return rows[np.delete(np.arange(len(rows)), worded)]
