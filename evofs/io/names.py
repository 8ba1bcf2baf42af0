"""Column names: tidy them, keep them unique, and find them as users type them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from evofs.data.patterns import find_columns
from evofs.errors import unknown

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))


def tidy(text: str) -> str:
    """``text`` without padding or invisible marks, and with one spelling of each accent and space."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def unique_names(header: Iterable[object]) -> tuple[list[str], dict[str, str]]:
    """Tidy names, and a problem for each one that had to be numbered because it repeats another."""
    positions: dict[str, int] = {}
    problems = {}
    for position, cell in enumerate(header):
        name = given = tidy(str(cell)) or f"Unnamed: {position}"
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


def numbered(count: int, first: int = 1) -> list[str]:
    """Names for columns that have none."""
    return [f"column_{number}" for number in range(first, first + count)]


def match_names(wanted: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Each of ``wanted`` that is in ``names``: exactly, or as the only one but for case and padding."""
    wanted = list(wanted)
    if not wanted:
        return {}
    alike = defaultdict(list)
    for name in names:
        alike[tidy(name).casefold()].append(name)
    found = {}
    for item in wanted:
        near = alike.get(tidy(item).casefold(), [])
        if exact := [name for name in (item, tidy(item)) if name in near]:
            found[item] = exact[0]
        elif len(near) == 1:
            found[item] = near[0]
    return found


def find_name(wanted: str, names: Sequence[str]) -> str:
    """The one column that ``wanted`` means."""
    if found := match_names([wanted], names):
        return found[wanted]
    raise unknown("column", wanted, names)


def find_names(wanted: Iterable[str], names: Sequence[str], strict: bool = True) -> list[str]:
    """The columns that names and ``*`` patterns mean. Unless ``strict``, an unknown one is no error."""
    wanted = [wanted] if isinstance(wanted, str) else list(wanted)
    if not wanted:
        return []
    matched = match_names(wanted, names)
    known = np.array(names, dtype=object)
    found: list[str] = []
    for item in wanted:
        try:
            found += [matched[item]] if item in matched else known[find_columns(item, known)].tolist()
        except ValueError:
            if strict:
                raise
    return list(dict.fromkeys(found))
