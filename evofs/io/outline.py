"""Find the table among a file's rows: below its title and header, above its totals and footnotes."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median

from evofs.errors import InputError
from evofs.io.numerals import MISSING, is_number, to_number
from evofs.io.reading import listing
from evofs.io.records import Record, Records

_SUMMARY = re.compile(
    r"((?:grand |sub)?totals?|totale|totaal|sum|summe|suma|somme|gesamt\w*|合计|合計|итого)\b.{0,20}"
    r"|(?:mean|average|avg|median|std|sd|stdev|min|max|count|mittelwert|moyenne)[.:]?",
    re.IGNORECASE,
)
_USUAL_NAMES = {"target", "class", "label", "y", "id", "name", "sample", "type", "group"}
#: The header is judged on this many columns from each end of a wide table.
_EDGE = 30


def trim(records: Records, header: int | None, notes: list[str]) -> Records:
    """The rows from the header on, all of one width, without titles, comments and footnotes."""
    rows = [row for row in records.rows if row.line >= (header or 0)]
    if header and (not rows or rows[0].line != header):
        raise InputError(f"--header names {records.unit} {header}, which is empty or past the end.")
    if not rows:
        raise InputError("The file is empty.")
    plain = records.having([row for row in rows if not row.text.startswith("#")] or rows)
    widths = Counter(row.width for row in plain.rows)
    width = max(widths, key=lambda count: (widths[count] * min(count, 2), count))
    filled = median(_filled(records, row) for row in plain.spread(5) + plain.rows[-1:])

    start, end = 0, len(rows)
    while header is None or header == 0:
        if start == end - 1 or not _is_aside(records, rows[start], width, filled):
            break
        start += 1
    if start and header is None and _is_commented_header(records, rows[start - 1], rows[start], width):
        start -= 1
        rows[start] = Record(rows[start].line, width, rows[start].text.lstrip("# "))
    while end > start + 2 and _is_footnote(records, rows[end - 1], width, filled):
        end -= 1
    if asides := [row.line for row in rows[:start] + rows[end:] if not row.text.startswith("#")]:
        notes.append(f"Skipped {records.unit} {listing(asides)}: text above or below the table.")
    first, *others = rows[start:end]
    body = [row for row in others if not row.text.startswith("#") or row.width == width]
    return records.having(_align(records, first, body, width))


def _filled(records: Records, row: Record) -> int:
    return sum(map(bool, map(str.strip, records.split(row))))


def _is_aside(records: Records, row: Record, width: int, filled: float) -> bool:
    """Whether a row above the table is a title or a comment."""
    if row.text.startswith("#") and (row.width != width or row.text.startswith("# ")):
        return True
    if row.text.lower().startswith("sep="):
        return True
    count = _filled(records, row)
    if count > 1 and (count > filled / 2 and (row.width >= width - 1 or count > 4)):
        return False
    cells = [cell for cell in records.cells(row) if cell]
    if filled <= 1 or (filled == 2 and row.width == 2 and not records.cells(row)[0]):
        return False
    # Numbers mean a row of data with gaps, unless they follow a caption, as in "Year:, 2024".
    captioned = cells[0].endswith(":") or (row.width < width - 1 and " " in cells[0])
    return not any(map(is_number, cells)) or (captioned and not is_number(cells[0]))


def _is_commented_header(records: Records, row: Record, below: Record, width: int) -> bool:
    """NumPy writes the header as a comment."""
    return row.text.startswith("#") and row.width == width and any(map(is_number, records.cells(below)))


def _is_footnote(records: Records, row: Record, width: int, filled: float) -> bool:
    if row.text.startswith("#") and row.width != width:
        return True
    if filled < 3 or _filled(records, row) > 2:
        return False
    first, *others = cells = records.cells(row)
    # A row of data may be empty but for its id; a sentence, or a line without delimiters, is no such row.
    worded = " " in first if row.width > 1 else not is_number(first)
    return worded and not any(map(is_number, cells)) and (row.width < width or not any(others))


def _align(records: Records, first: Record, body: list[Record], width: int) -> list[Record]:
    """Give all rows one width, where only empty cells are in the way."""
    if body and first.width == width - 1 and not any(records.split(row)[-1].strip() for row in body):
        width -= 1
    elif body and first.width == width - 1 and _names_rows(records, first, body[:200]):
        first = Record(first.line, width, records.delimiter + first.text)
    rows = [first, *body]
    for position, row in enumerate(rows):
        if row.width == width:
            continue
        if row.width < width or any(records.cells(row)[width:]):
            odd, usual = (body[0], row) if position == 0 and body and row.width > width else (row, None)
            expected = f"{records.unit} {usual.line} has {usual.width:,}" if usual else f"most have {width:,}"
            raise InputError(
                f"{records.unit.capitalize()} {odd.line} has {odd.width:,} cells, but {expected}. "
                f"Correct it, and put quotes around any cell that holds {records.delimiter!r}. If the table "
                "is laid out otherwise, set --delimiter or --header."
            )
        rows[position] = records.resized(row, width)
    return rows


def _names_rows(records: Records, header: Record, body: list[Record]) -> bool:
    """R leaves the column of row names out of the header. Those are unique, and are no fractions."""
    names = {records.split(row)[0].strip() for row in body}
    measured = any(isinstance(to_number(name, "."), float) for name in names)
    return len(names) == len(body) and not measured and not is_number(records.cells(header)[-1])


def has_header(records: Records) -> bool:
    """Whether the first row holds names. If it could as well be data, the user is asked."""
    top, *rest = records.rows
    sample = records.having([row for row in rest if row.text != top.text]).spread(60)
    first, *body = (_edges(records, row) for row in [top, *sample])
    if not body:
        return not any(map(is_number, first))
    numeric, recurs = [], []
    for position, cells in enumerate(zip(*body, strict=True)):
        present = [cell for cell in cells if cell not in MISSING]
        if sum(map(is_number, present)) > len(present) / 2:
            numeric.append(position)
        elif present and len(set(present)) <= len(present) / 2:
            recurs.append(first[position] in cells)
    numbers = [position for position in numeric if is_number(first[position])]
    words = [p for p in numeric if not is_number(first[p]) and first[p] not in MISSING]
    if not numbers:
        return bool(words) or sum(recurs) <= len(recurs) / 2
    if len(words) >= len(numbers):
        return True
    if any(recurs):
        return False
    # Names can be numbers too: years, wavelengths, or pandas' 0, 1, 2.
    counting = [first[p] for p in numbers if first[p]] == list(map(str, range(len(numbers))))
    ordered = _is_ordered(first, numbers) and sum(_is_ordered(row, numbers) for row in body) <= len(body) / 4
    named = any(cell.lower() in _USUAL_NAMES for cell in first) or (first[0] == "" and ordered)
    if named or (ordered and (words or recurs or counting)):
        return True
    if words or recurs or (ordered and len(numbers) > 5):
        raise InputError(
            f"{records.unit.capitalize()} {top.line} ({listing(first, 4)}) could be names or data. "
            f"Add --header {top.line} if it holds the names, or --header 0 if there are none."
        )
    return False


def _edges(records: Records, row: Record) -> list[str]:
    cells = records.split(row)
    return [cell.strip() for cell in (cells if len(cells) <= 2 * _EDGE else cells[:_EDGE] + cells[-_EDGE:])]


def _is_ordered(cells: list[str], positions: list[int]) -> bool:
    values = [to_number(cells[position].replace(",", "."), ".") or 0 for position in positions]
    steps = [after - before for before, after in pairwise(values)]
    return len(steps) > 1 and (min(steps) > 0 or max(steps) < 0)


def without_repeats(records: Records, header: Record, notes: list[str]) -> Records:
    """Leave out the copies of the header that joining files leaves behind."""
    names = records.cells(header)
    probe = max(names, key=len).split(" ")[0].split('"')[0]
    # Of a wide table's rows only the start is searched, for a name that would be there.
    if len(header.text) > 2000:
        probe = max(names[:3], key=len).split(" ")[0].split('"')[0]
    repeats = {row.line for row in records.rows if probe in row.text[:2000] and records.cells(row) == names}
    if repeats:
        notes.append(f"Skipped {records.unit} {listing(sorted(repeats))}: the header again.")
    return records.having([row for row in records.rows if row.line not in repeats])


def without_summaries(records: Records, notes: list[str]) -> Records:
    """Leave out the last rows if they are captioned as totals, means or the like."""
    rows = list(records.rows)
    while len(rows) > 2:
        cells = records.cells(rows[-1])
        captions = [
            p for p, cell in enumerate(cells) if cell and not cell[-1].isdigit() and cell not in MISSING
        ]
        if not captions or not all(match := [_SUMMARY.fullmatch(cells[p]) for p in captions]):
            break
        position = captions[0]
        above = [records.split(row)[position].strip() for row in records.having(rows[:-1]).spread(100)]
        # "average" may be one of a column's labels.
        rare_label = len(set(above)) <= len(above) / 2 and not is_number(above[0]) and all(cells)
        if cells[position] in above or (rare_label and not (match[0] and match[0][1])):
            break
        notes.append(f"Skipped {records.unit} {rows.pop().line}: {cells[position]!r} sums up the other rows.")
    return records.having(rows)
