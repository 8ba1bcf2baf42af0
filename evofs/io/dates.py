"""Dates as people, spreadsheets and ARFF files write them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

_TIME = r"(?P<time>,? \d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_ISO = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?(?:[T ]\d\d?:\d\d[\d:.]*(?:Z| UTC| ?[-+][\d:]+)?)?")
#: 1.2.10 and 1-2-10 are as likely to be codes, so before a short year only slashes allow single digits.
_NUMBERED = re.compile(
    rf"(?=\d\d?/|\d\d.\d\d|.{{4,6}}\d{{4}})(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark){_YEAR}{_TIME}"
)
_MONTH = r"(?P<b>(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))[a-z]{0,6}\.?"
_DAY_FIRST = re.compile(rf"(?P<a>\d\d?)\.?[-/ ]?{_MONTH}[-/ ]?{_YEAR}{_TIME}", re.IGNORECASE)
_MONTH_FIRST = re.compile(rf"{_MONTH} (?P<a>\d\d?),? {_YEAR}{_TIME}", re.IGNORECASE)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
#: The last year that two digits stand for, as in Windows.
_LAST_YEAR = 2049
#: Java's SimpleDateFormat in the terms of strptime. A run of letters that is not listed is cut to one.
_JAVA = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A"}
_JAVA |= {"E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"}
_JAVA |= {"z": "%Z", "Z": "%z", "X": "%z"}


def looks_like_date(cell: str) -> bool:
    return bool(_ISO.fullmatch(cell) or _parts(cell))


def has_short_year(cell: str) -> bool:
    return (parts := _parts(cell)) is not None and len(parts["year"]) == 2


def _parts(cell: str) -> re.Match[str] | None:
    return _NUMBERED.fullmatch(cell) or _DAY_FIRST.fullmatch(cell) or _MONTH_FIRST.fullmatch(cell)


def date_readings(cells: Sequence[str]) -> list[pd.Series]:
    """The different ways to read the most of these tidy cells as dates. A cell that is none is NaT."""
    iso = [cell.replace("/", "-").replace(" UTC", "Z") if _ISO.fullmatch(cell) else None for cell in cells]
    parts = [None if is_iso else _parts(cell) for cell, is_iso in zip(cells, iso, strict=True)]
    numbered = [match for match in parts if match and match.re is _NUMBERED]
    orders = [("year", "b", "a")]
    if any(match["mark"] != "." for match in numbered):
        orders.append(("year", "a", "b"))
        if all(len(match["year"]) == len(match["a"]) == len(match["b"]) == 2 for match in numbered):
            orders.append(("a", "b", "year"))
    readings = [_to_dates(_as_iso(iso, parts, order), "ISO8601") for order in orders]
    # 13/01/24 could be 24 January 2013, but days that are read as years scatter the dates over decades.
    if len(readings) == 3 and any(
        other.count() >= readings[2].count() and _span(other) <= _span(readings[2]) for other in readings[:2]
    ):
        readings.pop()
    most = max(dates.count() for dates in readings)
    best = [dates for dates in readings if dates.count() == most]
    return [best[0], *(dates for dates in best[1:] if not dates.equals(best[0]))]


def _span(dates: pd.Series) -> pd.Timedelta:
    return dates.max() - dates.min()


def _as_iso(
    iso: list[str | None], parts: list[re.Match[str] | None], order: tuple[str, str, str]
) -> list[str | None]:
    """Each cell in ISO 8601. ``order`` names the year, month and day among the parts of a numbered date."""
    fields = [m and m.group(*(order if m.re is _NUMBERED else ("year", "b", "a")), "time") for m in parts]
    years = _full_years({int(found[0]) for found in fields if found and len(found[0]) <= 2})

    def spelled(year: str, month: str, day: str, time: str | None) -> str:
        number = month if month.isdigit() else _MONTHS.index(month.lower()) + 1
        return f"{years[int(year)] if len(year) <= 2 else year}-{number}-{day}{_clock(time or '')}"

    return [spelled(*found) if found else cell for cell, found in zip(iso, fields, strict=True)]


def _clock(time: str) -> str:
    """`` 2:05 PM`` as `` 14:05``."""
    if not (match := re.fullmatch(r",? (\d+)([\d:.]+) ?(?:([ap])m)?", time.lower())):
        return time
    hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[3] else int(match[1])
    return f" {hour:02}{match[2]}"


def _full_years(short: set[int]) -> dict[int, int]:
    """The centuries that keep two-digit years closest together, so that 45 and 05 are births 60 years apart.

    >>> _full_years({45, 70, 5}) == {45: 1945, 70: 1970, 5: 2005}
    True
    """
    if not short:
        return {}
    years = sorted(short)
    last = years[int(np.argmax(np.diff(years, append=years[0] + 100)))]
    last = _LAST_YEAR - (_LAST_YEAR - last) % 100
    return {year: last - (last - year) % 100 for year in years}


def declared_dates(cells: np.ndarray, pattern: str) -> pd.Series:
    """Read by a pattern of Java's SimpleDateFormat, or as ISO 8601 if it is empty. A misfit is NaT."""

    def directive(match: re.Match[str]) -> str:
        if match[1] is not None:
            return match[1].replace("%", "%%") or "'"
        return _JAVA.get(match[0]) or _JAVA.get(match[0][0], match[0])

    style = re.sub(r"'([^']*)'|([A-Za-z])\2*", directive, pattern) or "ISO8601"
    try:
        dates = _to_dates(cells, style)
    except (ValueError, re.error):  # A format that strptime has no equal of.
        return _to_dates([None] * len(cells), "ISO8601")
    if "%y" in style:
        read = dates.dt.year
        years = _full_years({int(year) % 100 for year in read.dropna().unique()})
        for year in map(int, read.dropna().unique()):
            dates = dates.mask(read == year, dates + pd.DateOffset(years=years[year % 100] - year))
    return dates


def _to_dates(cells: Sequence[str | None] | np.ndarray, style: str) -> pd.Series:
    text = pd.Series(cells, dtype=object)
    return pd.to_datetime(text, format=style, errors="coerce", utc=True).dt.tz_localize(None)
