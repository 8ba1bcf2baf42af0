"""Decide what a column of text holds: numbers, truth values, dates or labels."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from evofs.data.limits import EXACT_INTEGERS
from evofs.data.patterns import find_names, tidy
from evofs.io.dates import date_readings, has_short_year, looks_like_date
from evofs.io.numerals import ERROR_CELLS, MISSING, decimal_mark, to_number
from evofs.io.reading import Layout, Reading, listing
from evofs.io.spreadsheet import unguarded

_MISSING_LABELS = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "<NA>", "NULL", "\\N"})
_CODE = re.compile(r"0[0-9]+")
_WITH_UNIT = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)? ?([^\W\d_]{1,4}(?:/\w{1,3})?|°[CF]?)")
#: V45 or PC 17599, but not l2 or O5, which are mistyped numbers.
_LETTERED_CODE = re.compile(r"(?![OoIl][0-9.,]+$)[^\W\d_].*[0-9].*")
_RANGE = re.compile(r"[0-9]+ ?(?:\+|(?:or )?more|(?:-|–|to) ?[0-9]+)|[<>≤≥]=? ?[0-9]+")
#: With more different values than this, numbers among words are measurements and not labels.
_FEW = 10
#: From these shares of numbers, a column's words are taken for typos. The second is for measurements.
_MOSTLY_NUMBERS, _SOME_MEASUREMENTS = 0.5, 0.1
#: Words among numbers are labels if this share of them are codes, or if each fills this share of the rows.
_MOSTLY_CODES, _RECURRING = 0.8, 0.02
#: A column is dates if this share of a sample looks so, and then this share of all its values can be read.
_DATE_SAMPLE, _LOOK_LIKE_DATES, _ARE_DATES = 50, 0.7, 0.9
#: Up to this many columns are replaced one by one. For more, it is faster to copy the table once.
_ONE_BY_ONE = 4
_CODES = "leading zeros or many digits mark codes, read as text. If not, add --numbers COL."


class _BadCell(Exception):
    """A cell, and why its column cannot be used as it is."""


@dataclass
class _Column:
    """A column's different values, tidied, and how often each occurs."""

    name: str
    cells: list[str]
    counts: np.ndarray
    is_declared_text: bool
    remark: str | None = None


def interpret(
    reading: Reading,
    texts: Mapping[str, np.ndarray | pd.Series | ExtensionArray],
    layout: Layout,
    decimal: str | None,
    place: Callable[[int], str],
    declared: Collection[str] = (),
) -> None:
    """Put the columns ``texts`` into ``reading.frame`` with their types, and record their problems.

    ``decimal`` is the file's mark, if it is known. ``place`` names the row at a position. The columns
    ``declared`` are text by the file's own types.
    """
    if not texts:
        return
    names = reading.frame.columns.tolist()
    as_text = set(find_names(layout.text, names, strict=False))
    as_numbers = set(find_names(layout.numbers, names, strict=False))
    typed = {}
    for name, text in texts.items():
        codes, values = pd.factorize(text)
        cells = [tidy(str(value)) for value in values.tolist()]
        if (codes < 0).any():
            codes = np.where(codes < 0, len(cells), codes)
            cells.append("")
        counts = np.bincount(codes, minlength=len(cells))
        column = _Column(name, list(map(unquote, cells)), counts, name in declared)
        try:
            if name in as_text:
                levels = pd.Series([cell or None for cell in column.cells])
            else:
                levels = _levels(column, decimal, name in as_numbers)
        except _BadCell as error:
            cell, reason = error.args
            row = int(np.argmax(codes == column.cells.index(cell)))
            reading.problems.setdefault(name, f"In {place(row)}, column {name!r} has {cell[:60]!r}, {reason}")
            levels = _labels(column)
        if name not in as_text and (errors := sorted(ERROR_CELLS.intersection(column.cells))):
            column.remark = (
                f"error cells ({listing(errors)}) are read as missing. {column.remark or ''}".strip()
            )
        if column.remark:
            reading.remarks[name] = column.remark
        typed[name] = levels.array.take(codes)
    reading.frame = with_columns(reading.frame, typed)


def with_columns(frame: pd.DataFrame, columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """``frame`` with some columns replaced."""
    if len(columns.keys()) <= _ONE_BY_ONE:
        frame = frame.copy(deep=False)
        for name, column in columns.items():
            frame[name] = column
        return frame
    replaced = pd.DataFrame(columns, index=frame.index, copy=False)
    if replaced.columns.equals(frame.columns):
        return replaced
    sources = replaced.columns.get_indexer(frame.columns)
    order = np.where(sources < 0, np.arange(len(sources)), sources + len(sources))
    return pd.concat([frame, replaced], axis=1).take(order, axis=1)


def unquote(cell: str) -> str:
    """openSMILE and WEKA put text in single quotes, and one quote before a formula marks it as text."""
    if not cell.startswith("'"):
        return cell
    return cell[1:-1].strip() if len(cell) > 1 and cell[-1] == "'" else unguarded(cell)


def _levels(column: _Column, decimal: str | None, must_be_numbers: bool) -> pd.Series:
    """The typed value of each of the column's different cells."""
    present = [cell for cell in column.cells if cell not in MISSING]
    if not present:
        return pd.Series(np.nan, index=range(len(column.cells)))
    if all(cell.lower() in ("true", "false") for cell in present):
        truths = [None if cell in MISSING else cell.lower() == "true" for cell in column.cells]
        return pd.Series(truths, dtype="boolean" if None in truths else bool)
    if (dates := _dates(column, present)) is not None:
        return dates
    mark = decimal or decimal_mark(present)
    numbers = {cell: to_number(cell, mark or ".") for cell in present}
    words = [cell for cell, number in numbers.items() if number is None]
    if words:
        _check_words(column, numbers, words, mark, must_be_numbers)
        return _labels(column)
    _check_units(column, numbers)
    if mark is None:
        for cell in present:
            if to_number(cell, ",") != numbers[cell]:
                raise _BadCell(
                    cell,
                    "which may have decimals or thousands. Name the decimal mark: --decimal . or --decimal ,",
                )
    return _numbers(column, numbers, mark, must_be_numbers)


def _numbers(column: _Column, numbers: dict[str, Any], mark: str | None, must_be_numbers: bool) -> pd.Series:
    values = [numbers.get(cell) for cell in column.cells]
    if all(isinstance(number, int) for number in numbers.values()):
        largest = max(map(abs, numbers.values()))
        exact = largest < (EXACT_INTEGERS if None in values else 2**63)
        if not must_be_numbers and (not exact or any(map(_CODE.fullmatch, numbers))):
            column.remark = None if column.is_declared_text else _CODES
            return pd.Series([None if cell in MISSING else cell for cell in column.cells])
        dtype = "int64" if exact and None not in values else "float64"
    else:
        dtype = "float64"
    thousands = "." if mark == "," else ","
    if any(thousands in cell for cell in numbers):
        column.remark = f"{thousands!r} is read as a thousands separator. If it is not, set --decimal."
    elif {"None", "none"} & set(column.cells):
        column.remark = "'None' is read as missing. If it is a label, add --text COL."
    return pd.Series(np.array([np.nan if value is None else value for value in values], dtype=dtype))


def _check_words(
    column: _Column, numbers: dict[str, Any], words: list[str], mark: str | None, must_be_numbers: bool
) -> None:
    """Refuse to take a column for labels if it looks like numbers gone wrong."""
    fixes = f"Correct it, or add --text {column.name!r} if these are labels, or --ignore {column.name!r}."
    other = {".": ",", ",": "."}[mark or "."]
    if all(to_number(cell, other) is not None for cell in words):
        raise _BadCell(words[0], f"but the decimal mark (--decimal) is {mark or '.'!r} here. {fixes}")
    counts: Counter[str] = Counter()
    for cell, count in zip(column.cells, column.counts.tolist(), strict=True):
        counts[cell] += count if cell in numbers else 0
    share = 1 - sum(counts[word] for word in set(words)) / counts.total()
    measured = len(numbers) - len(words) > _FEW and any(isinstance(n, float) for n in numbers.values())
    mostly_numbers = share >= _MOSTLY_NUMBERS and not column.is_declared_text
    if must_be_numbers or mostly_numbers or (measured and share >= _SOME_MEASUREMENTS):
        if must_be_numbers or not _are_labels(words, numbers, counts):
            raise _BadCell(words[0], f"which is not a number, though other cells are. {fixes}")
        if not column.is_declared_text:
            column.remark = "numbers stand beside codes or words, so all are read as categories."
    units = {match and match[1] for match in map(_WITH_UNIT.fullmatch, words)}
    if len(words) > _FEW and len(units) == 1 and None not in units:
        raise _BadCell(words[0], f"a number with a unit. {fixes}")


def _are_labels(words: list[str], numbers: dict[str, Any], counts: Counter[str]) -> bool:
    """Whether the words among numbers follow a system, as typos do not: 428 and V45, or 1, 2 and 3+."""
    codes = list(filter(_LETTERED_CODE.fullmatch, words))
    if len(codes) >= _MOSTLY_CODES * len(words) and sum(counts[code] for code in codes) > 1:
        return True
    values = [number for number in numbers.values() if number is not None]
    if len(values) > 2 * _FEW or not all(isinstance(number, int) for number in values):
        return False
    usual = max(2, _RECURRING * counts.total())
    return all(_RANGE.fullmatch(word) or counts[word] >= usual for word in words)


def _check_units(column: _Column, numbers: dict[str, Any]) -> None:
    """Beside 21%, 20 may be 0.2 or 20, and $5 is not €5. Zero is the same in any unit."""
    cells = [cell for cell, number in numbers.items() if number]
    percentages = [cell for cell in cells if "%" in cell]
    if 0 < len(percentages) < len(cells):
        plain = [cell for cell in cells if "%" not in cell]
        odd, usual = sorted([percentages, plain], key=len)
        raise _BadCell(
            odd[0],
            f"but also {usual[0]!r}. Write all with % or all without, or add --ignore {column.name!r}.",
        )
    written = "".join(cells)
    if len(signs := sorted((sign for sign in "$€£¥₹" if sign in written), key=written.count)) > 1:
        raise _BadCell(
            next(cell for cell in cells if signs[0] in cell),
            f"but other amounts are in {signs[-1]}. Use one currency, or add --ignore {column.name!r}.",
        )


def _labels(column: _Column) -> pd.Series:
    missing = set(_MISSING_LABELS | ERROR_CELLS)
    others = [cell for cell in column.cells if cell not in missing]
    if others and all(re.fullmatch("[A-Z]{2,4}", cell) for cell in others) and 2 in map(len, others):
        # Beside EU and AS, NA is as likely to be North America; as a label it loses no row.
        missing.remove("NA")
        if "NA" in column.cells:
            column.remark = "'NA' is read as a label, like the other codes. Empty its cells if it is missing."
    elif spelled := sorted(missing.intersection(column.cells) - {"", "?"} - ERROR_CELLS):
        column.remark = f"{listing(spelled)} is read as missing. If it is a label, add --text COL."
    return pd.Series([None if cell in missing else cell for cell in column.cells])


def _dates(column: _Column, present: list[str]) -> pd.Series | None:
    """The column as dates, unless over a tenth of its values are none. Fewer are taken for typos."""
    sample = present[:: len(present) // _DATE_SAMPLE + 1]
    if sum(map(looks_like_date, sample)) < _LOOK_LIKE_DATES * len(sample):
        return None
    dates, *others = date_readings(column.cells)
    if dates.count() < _ARE_DATES * len(present):
        return None
    fixes = f"Write dates as 2024-12-31, or add --ignore {column.name!r}."
    if dates.count() < len(present):
        cells = (column.cells[position] for position in np.flatnonzero(dates.isna()))
        raise _BadCell(
            next(cell for cell in cells if cell not in MISSING),
            f"which is no date, though other cells are. {fixes}",
        )
    if others:
        cell = column.cells[int(np.argmax(dates.notna() & (dates != others[0])))]
        raise _BadCell(
            cell, f"where the day could be the month{' or the year' * has_short_year(cell)}. {fixes}"
        )
    if any(map(has_short_year, sample)):
        column.remark = f"two-digit years are read as {dates.min().year} to {dates.max().year}."
    return dates
