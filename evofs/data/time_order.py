"""Whether rows depend on their neighbours in time, and what gives their order."""

import re
import warnings
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from evofs.arrays import Floats, Ints
from evofs.data.columns import as_times, average_ranks, standardize
from evofs.data.dataset import Dataset
from evofs.data.identifiers import is_sorted_by_class, named

TIME_NAME = re.compile(r"time|(?:.*[\W_])?(?:date|date_?time|time_?stamp)", re.IGNORECASE)
_COUNTER = re.compile(r"t|ts|year|week|day|period|step|epoch|frame(?:_?(?:time|index))?", re.IGNORECASE)
_BIRTH = re.compile(r"birth|born|dob", re.IGNORECASE)
_DATE_TEXT = re.compile(r"\d{4}-\d\d$|\d{1,4}[-/. ](?:\d\d?|[A-Za-z]{3})[-/. ]\d{2,4}\b")

_FEWEST_ROWS, _MOST_PAIRS, _MOST_COLUMNS, _MOST_TRIED = 30, 3000, 24, 6
#: The target's autocorrelation counts from this value, and from this many standard errors.
_WEAKEST, _CLEAR = 0.1, 4
#: The median autocorrelation from which the columns drift along with a trend in the target.
_DRIFTING = 0.2
#: An order that may be no time at all needs this autocorrelation of the target, and this of the columns.
_STRONG_TARGET, _STRONG_COLUMNS = 0.3, 0.7
#: A time is missing in at most this share of the rows, and has at least this many values.
_MOST_MISSING, _FEWEST_TIMES = 0.1, 6
#: A panel's series have at least this many rows in the mean, and this share of them has a time of its own.
_SERIES_ROWS, _OWN_TIME = 5, 0.95
#: At most this many classes are followed, each with at least this many rows.
_MOST_CLASSES, _CLASS_ROWS = 5, 20
#: An order sorts a column if the steps up and down differ by more than this share of all steps.
_SORTED = 0.9
_PROBE_ROWS, _FEW_VALUES = 50, 20


class TimeOrder(NamedTuple):
    """Each row's rank in time, and the column that gives it: None for the order of the rows."""

    ranks: Ints
    column: int | None


#: How surely an order is one of time: by a column's type, by its name, or not at all.
_Evidence = Literal["date", "name", "none"]


def find_time(data: Dataset, features: Ints, counters: list[int], by_position: bool) -> TimeOrder | None:
    """The order in which neighbouring rows of different groups depend most on each other, if they do.

    ``features`` are the candidate columns, and ``counters`` those that number the rows. With
    ``by_position``, the order of the rows is tried if no column gives one.
    """
    if data.n_rows < _FEWEST_ROWS:
        return None
    found = []
    for column, values, evidence in _orders(data, counters):
        if np.isnan(values).mean() <= _MOST_MISSING:
            # Rows without a time come first, where they are never tested.
            ranks = np.unique(np.nan_to_num(values, nan=-np.inf), return_inverse=True)[1]
            if strength := _dependence(data, ranks, features[features != column], evidence):
                found.append((evidence != "none", strength, TimeOrder(ranks, column)))
    if found:
        return max(found, key=lambda item: item[:2])[2]
    positions = np.arange(data.n_rows)
    is_series = by_position and _dependence(data, positions, features, "none")
    return TimeOrder(positions, None) if is_series else None


def date_columns(data: Dataset) -> Iterator[tuple[int, Floats]]:
    """The columns of dates, also as text, each with numbers in the dates' order."""
    for column in np.flatnonzero(~data.numeric).tolist():
        cells = pd.DataFrame(data.take(columns=np.array([column])).X).iloc[:, 0]
        if (times := as_times(cells)) is not None:
            if times.dtype.kind != "m":
                yield column, data.column(column)
        elif len(top := cells.iloc[:_PROBE_ROWS].dropna()) and all(
            _DATE_TEXT.match(str(cell)) for cell in top
        ):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)
                readings = [
                    pd.to_datetime(cells.astype(str), errors="coerce", utc=True, dayfirst=dayfirst)
                    for dayfirst in (False, True)
                ]
            yield column, max(readings, key=pd.Series.count).rank().to_numpy(float)


def _orders(data: Dataset, counters: list[int]) -> list[tuple[int, Floats, _Evidence]]:
    orders: list[tuple[int, Floats, _Evidence]] = [
        (column, values, "date")
        for column, values in date_columns(data)
        if not _BIRTH.search(data.names[column])
    ]
    others: dict[_Evidence, list[int]] = {
        "name": named(data, np.arange(data.n_columns), TIME_NAME).tolist(),
        "none": named(data, np.arange(data.n_columns), _COUNTER).tolist() + counters,
    }
    for evidence, columns in others.items():
        numbers = [c for c in columns if data.numeric[c] and not _BIRTH.search(data.names[c])]
        orders += [(column, data.column(column), evidence) for column in numbers[:_MOST_TRIED]]
    return orders[: 2 * _MOST_TRIED]


def _dependence(data: Dataset, ranks: Ints, features: Ints, evidence: _Evidence) -> float:
    """The target's autocorrelation in this order if it shows that rows depend on each other, else 0."""
    # Equal times are shuffled, since the file may be sorted by class within them.
    shuffled = np.random.default_rng(0).permutation(data.n_rows)
    order = shuffled[np.argsort(ranks[shuffled], kind="stable")]
    if ranks.max() + 1 < _FEWEST_TIMES or is_sorted_by_class(data, order):
        return 0
    pairs = _Neighbours(data, order)
    if len(pairs.rows) < _FEWEST_ROWS:
        return 0
    target = pairs.target()
    # A smooth trend alone is what any useful column shows, such as the date on which a customer joined.
    overall, local = (pairs.correlation(target, detrended).max() for detrended in (False, True))
    if evidence == "none":
        if local < max(_STRONG_TARGET, pairs.clear) or pairs.sorts(target):
            return 0
        return overall * (pairs.of_columns(features, detrended=True) > _STRONG_COLUMNS)
    if local > pairs.clear:
        return overall
    if overall > pairs.clear:
        steps = np.diff(ranks)
        is_stamp = evidence == "date" and ((steps >= 0).all() or (steps <= 0).all())
        if is_stamp or pairs.of_columns(features, detrended=False) > _DRIFTING:
            return overall
    return _within_series(data, order, ranks, features) if data.groups is None else 0


def _within_series(data: Dataset, order: Ints, ranks: Ints, features: Ints) -> float:
    """The same for a panel, in which a column such as a shop tells apart the rows of one time."""
    if ranks.max() >= data.n_rows / 2:
        return 0
    rows = order[:_MOST_PAIRS]
    columns = features[np.argsort(~data.categorical[features], kind="stable")][:_MOST_COLUMNS]
    for values in data.cells(rows, columns).T:
        series, names = pd.factorize(values, use_na_sentinel=False)
        n_distinct = len(np.unique(ranks[rows] * len(names) + series))
        if len(names) <= len(rows) / _SERIES_ROWS and n_distinct > _OWN_TIME * len(rows):
            pairs = _Neighbours(data, rows[np.argsort(series, kind="stable")])
            target = pd.DataFrame(pairs.target())
            target -= target.groupby(pd.Series(series, rows)[pairs.rows].to_numpy()).transform("mean")
            if (strength := pairs.correlation(target.to_numpy(), detrended=False).max()) > pairs.clear:
                return strength
    return 0


class _Neighbours:
    """Pairs of rows that follow each other in ``order`` and belong to different groups.

    ``rows`` holds the earlier row of each pair, and then the later ones.
    """

    def __init__(self, data: Dataset, order: Ints) -> None:
        places, groups = np.arange(len(order) - 1), data.groups
        if groups is not None:
            # Two groups count once, however often their rows meet.
            low, high = np.sort([groups[order[:-1]], groups[order[1:]]], axis=0)
            places = places[(low != high) & ~pd.Index(low * (groups.max() + 1) + high).duplicated()]
        places = places[:: 1 + len(places) // _MOST_PAIRS]
        self._data, self._places = data, np.concatenate([places, places + 1])
        self.rows = order[self._places]
        self.clear = max(_WEAKEST, _CLEAR / np.sqrt(max(len(places), 1)))

    def target(self) -> Floats:
        """An indicator for each class that is not tiny, or the ranks of each numeric target."""
        target = self._data.target[self.rows]
        if not self._data.n_classes:
            return average_ranks(target)
        counts = np.bincount(target)
        common = np.argsort(-counts, kind="stable")[
            : np.clip(np.sum(counts >= _CLASS_ROWS), 1, _MOST_CLASSES)
        ]
        return (target[:, None] == common).astype(float)

    def sorts(self, values: Floats) -> bool:
        """Whether the order is that of one of the columns of ``values``."""
        steps = np.sign(np.subtract(*np.split(values, 2)))
        return bool((abs(steps.sum(axis=0)) > _SORTED * abs(steps).sum(axis=0)).any())

    def correlation(self, values: Floats, detrended: bool) -> Floats:
        """Each column's correlation between neighbours, if ``detrended`` after a cubic is taken out."""
        if detrended:
            trend = np.vander(self._places / self._places.max() - 0.5, 4)
            values = values - trend @ np.linalg.lstsq(trend, values, rcond=None)[0]
        earlier, later = map(standardize, np.split(values.round(6), 2))
        return np.mean(earlier * later, axis=0)

    def of_columns(self, features: Ints, detrended: bool) -> float:
        """The median over the columns with many values. Those with few repeat in any sorted table."""
        cells = self._data.cells(self.rows, features[:: 1 + len(features) // _MOST_COLUMNS])
        varied = np.array([len(pd.unique(values)) > _FEW_VALUES for values in cells.T], bool)
        if varied.sum() < 2:
            return 0
        ranks = average_ranks(np.nan_to_num(cells[:, varied], nan=-np.inf))
        return float(np.median(self.correlation(ranks, detrended)))
