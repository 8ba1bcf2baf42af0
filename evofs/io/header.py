"""Whether a table has a header, and unique names for its columns."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from evofs.arrays import Ints
from evofs.data.patterns import tidy
from evofs.errors import InputError
from evofs.io.grid import Grid
from evofs.io.numerals import MISSING, is_number, to_number
from evofs.io.reading import listing

_USUAL_NAMES = {"target", "class", "label", "y", "id", "name", "sample", "type", "group"}
#: The header is decided from this many columns from each end of a wide table.
_EDGE = 30
#: The rows with which the first is compared.
SAMPLED_ROWS = 60


def edge_columns(width: int) -> Ints:
    return np.r_[: min(_EDGE, width), max(_EDGE, width - _EDGE) : width]


def has_header(rows: Grid) -> bool:
    """Whether the first row holds names. If it could as well be data, the user is asked."""
    edges = edge_columns(rows.width)
    top, sample = rows[:1].text(edges).tolist(), rows[1:].sample(SAMPLED_ROWS).text(edges).tolist()
    first, *body = (list(map(str.strip, row)) for row in top + [row for row in sample if row not in top])
    columns = list(zip(*body, strict=True))
    if not any(map(is_number, first)):
        if not body or any(cell not in MISSING and is_numeric(columns[p]) for p, cell in enumerate(first)):
            return True
    elif not body:
        return False
    numeric, recurs = [], []
    for position, cells in enumerate(columns):
        present = [cell for cell in cells if cell not in MISSING]
        if is_numeric(present):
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
            f"{rows.place(0).capitalize()} ({listing(first, 4)}) could be names or data. "
            f"Add --header {rows.lines[0]} if it holds the names, or --header 0 if there are none."
        )
    return False


def is_numeric(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return sum(map(is_number, present)) > len(present) / 2


def _is_ordered(cells: list[str], positions: list[int]) -> bool:
    values = [to_number(cells[position].replace(",", "."), ".") or 0 for position in positions]
    steps = [after - before for before, after in pairwise(values)]
    return len(steps) > 1 and (min(steps) > 0 or max(steps) < 0)


def unique_names(header: Iterable[object]) -> tuple[list[str], dict[str, str]]:
    """Tidy names, and a problem for each one that had to be numbered because it repeats another."""
    names = [tidy(str(cell)) or f"Unnamed: {position}" for position, cell in enumerate(header)]
    if len(set(names)) == len(names):
        return names, {}
    positions: dict[str, int] = {}
    problems = {}
    for position, given in enumerate(names):
        name = given
        count = 1
        while name in positions:
            count += 1
            name = f"{given} ({count})"
        if name != given:
            problems[name] = (
                f"Columns {positions[given] + 1} and {position + 1} are both named {given!r}. "
                f"Rename one, or leave the second out with --ignore {name!r}."
            )
        positions[name] = position
    return list(positions), problems


def numbered(count: int) -> list[str]:
    """Names for columns that have none."""
    return [f"column_{number}" for number in range(1, count + 1)]
