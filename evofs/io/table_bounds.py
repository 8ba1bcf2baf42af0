"""Find the table among a file's rows: below its title and header, above its footnotes."""

import re
from dataclasses import replace
from statistics import median

import numpy as np
import pyarrow.compute as pc

from evofs.data.patterns import tidy
from evofs.errors import InputError
from evofs.io.comments import names_a_count, with_values_unmarked, without_comments
from evofs.io.dates import looks_like_date
from evofs.io.grid import Grid, is_filled
from evofs.io.header import edge_columns, is_numeric
from evofs.io.numerals import MISSING, is_number, to_number
from evofs.io.reading import listing


def trim(grid: Grid, header: int | None, notes: list[str]) -> Grid:
    """The rows from the header on, all of one width, without titles, comments and footnotes."""
    rows = grid[grid.lines >= (header or 0)].without_blank_rows()
    if header and (not rows or rows.lines[0] != header):
        raise InputError(f"--header names {rows.unit} {header}, which is empty or past the end.")
    if not rows:
        raise InputError("The file is empty.")
    plain = rows[~rows.comments] or rows
    counts = np.bincount(plain.widths)
    width = int(max(np.flatnonzero(counts), key=lambda count: (counts[count] * min(count, 2), count)))
    rows = with_values_unmarked(rows, width)
    sample = plain.sample(5)
    filled = median([*(_filled(sample, row) for row in range(len(sample))), _filled(plain, -1)])

    start, end = 0, len(rows)
    while not header and start < end - 1 and _is_preamble(rows, start, width, filled):
        start += 1
    commented = start and header is None and _is_commented_header(rows, start - 1, width)
    start -= bool(commented)
    while end > start + 2 and _is_footnote(rows, end - 1, width, filled):
        end -= 1
    outside = rows[np.r_[:start, end : len(rows)]]
    if skipped := outside.lines[~outside.comments].tolist():
        notes.append(f"Skipped {rows.unit} {listing(skipped)}: text above or below the table.")
    rows = rows[start:end]
    if commented:
        first, *others = rows.row(0).to_pylist()
        rows = rows.with_first([first.lstrip("# \xa0").strip('"'), *others])
        notes.append(
            f"The # before the names is read as a comment mark. If it is part of {tidy(first)!r}, "
            f"add --header {rows.lines[0]}."
        )
    return _align(without_comments(rows, width, notes), width)


def _filled(rows: Grid, row: int) -> int:
    return int(is_filled(rows.row(row)).sum())


def _is_preamble(rows: Grid, row: int, width: int, filled: float) -> bool:
    """Whether a row above the table is a title or a comment."""
    own_width, first = rows.widths[row], rows.row(row)[0].as_py()
    if rows.comments[row] and own_width == width and names_a_count(first, rows.row(row + 1)[0].as_py()):
        return False
    if rows.comments[row] and (own_width != width or first.startswith(("# ", "#\xa0"))):
        return True
    if first.lower().startswith("sep="):
        return True
    count = _filled(rows, row)
    if count > 1 and (count > filled / 2 and (own_width >= width - 1 or count > 4)):
        return False
    cells = [cell for cell in rows.tidied(row) if cell]
    if filled <= 1 or (filled == 2 and own_width == 2 and not rows.tidied(row)[0]):
        return False
    # Numbers mean a row of data with missing values, unless they follow a caption, as in "Year:, 2024".
    if not any(map(is_number, cells)):
        return True
    captioned = cells[0].endswith(":") or (own_width < width - 1 and " " in cells[0])
    return captioned and not is_number(cells[0])


def _is_commented_header(rows: Grid, row: int, width: int) -> bool:
    """NumPy writes the header as a comment."""
    return rows.comments[row] and rows.widths[row] == width and any(map(is_number, rows.tidied(row + 1)))


def _is_footnote(rows: Grid, row: int, width: int, filled: float) -> bool:
    if rows.comments[row] and rows.widths[row] != width:
        return True
    if filled < 3 or _filled(rows, row) > 2:
        return False
    first, *others = cells = rows.tidied(row)
    # A row of data may be empty but for its id; a sentence, or a line without delimiters, is no such row.
    worded = " " in first if others else not is_number(first)
    return worded and not any(map(is_number, cells)) and (len(cells) < width or not any(others))


def _align(rows: Grid, width: int) -> Grid:
    """Give all rows one width, where only empty cells are in the way."""
    body = rows[1:]
    if body and rows.width == width - 1:
        if not is_filled(body.cells.take(body.starts + body.widths - 1)).any():
            rows = replace(rows, widths=rows.widths - (rows.widths == width))
            width -= 1
        elif _has_row_names(rows):
            rows = rows.with_first(["", *rows.row(0).to_pylist()])
    for row in np.flatnonzero(rows.widths != width).tolist():
        if rows.widths[row] < width or any(rows.tidied(row)[width:]):
            expected = f"most have {width:,}"
            if row == 0 and body and rows.width > width:
                row, expected = 1, f"{rows.place(0)} has {rows.width:,}"
            raise InputError(
                f"{rows.place(row).capitalize()} has {rows.widths[row]:,} cells, but {expected}. "
                f"Correct it, and put quotes around any cell that holds {rows.delimiter!r}. If the table "
                "is laid out otherwise, set --delimiter or --header."
            )
    return replace(rows, widths=np.full(len(rows), width))


def _has_row_names(rows: Grid) -> bool:
    """R leaves the column of row names out of the header. Those are unique, and are no fractions."""
    body = rows[1:201]
    names = set(map(str.strip, body.columns([0]).to_pylist()))
    measured = any(isinstance(to_number(name, "."), float) for name in names)
    return len(names) == len(body) and not measured and not is_number(rows.tidied(0)[-1])


def without_repeats(rows: Grid, names: list[str], notes: list[str]) -> Grid:
    """Leave out the copies of the header that joining files leaves behind."""
    suspects = np.arange(len(rows))
    for name in sorted(names, key=len)[:-4:-1]:
        if len(suspects):
            cells = pc.utf8_ltrim_whitespace(rows[suspects].columns([names.index(name)]))
            suspects = suspects[np.asarray(pc.starts_with(cells, name.split(" ")[0]))]
    if not (repeats := [row for row in suspects.tolist() if rows.tidied(row) == names]):
        return rows
    notes.append(f"Skipped {rows.unit} {listing(rows.lines[repeats].tolist())}: the header again.")
    return rows[np.delete(np.arange(len(rows)), repeats)]


def without_descriptions(rows: Grid, notes: list[str]) -> Grid:
    """Leave out the rows under the header that describe the columns: units, or a survey's questions."""
    for count in (3, 2, 1):
        if len(rows) > count + 2 and all(_describes(rows[row:], count - row) for row in range(count)):
            lines = listing(rows.lines[:count].tolist())
            notes.append(f"Skipped {rows.unit} {lines}: units or descriptions under the header.")
            return rows[count:]
    return rows


def _describes(rows: Grid, body_start: int) -> bool:
    """Whether the first row has words where the body has numbers, and no cell that could be data."""
    edges = edge_columns(rows.width)
    first = list(map(tidy, rows[:1].columns(edges).to_pylist()))
    if any(is_number(cell) or looks_like_date(cell) for cell in first):
        return False
    if set(first) <= {"", "-", "–"}:  # Nothing has a unit.
        return any(first)
    over_numbers = over_labels = questions = filled = 0
    for cell, column in zip(first, rows[body_start:].sample(200).text(edges).T, strict=True):
        below = [value for value in map(tidy, column) if value not in MISSING]
        if cell in MISSING or not below:
            continue
        if cell in below:
            return False
        filled += 1
        if is_numeric(below):
            over_numbers += not re.fullmatch(r"[-+<>]?[0-9.,]+ ?\w{0,3}", cell)  # That is a typo.
        elif len(set(below)) <= len(below) / 2:
            over_labels += 1
            questions += cell.endswith(("?", "}")) or len(cell) > 2 * max(map(len, below))
    return questions > 1 or (
        over_numbers > 0 and over_numbers + over_labels >= min(filled, 2) and len(first) > 1
    )
