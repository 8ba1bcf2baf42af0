"""The one place that decides how rows are split, for the outer folds, the inner folds and the proxy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from evofs.arrays import Bools, Ints
from evofs.data.copies import are_copies, equal_rows
from evofs.data.dataset import Dataset, Split
from evofs.data.folds import first_splits, make_folds
from evofs.data.identifiers import identifier_columns
from evofs.data.subjects import named_subjects, subject_by_likeness, subject_codes
from evofs.data.time_order import date_columns, find_time
from evofs.errors import InputError

SUBJECT, TIME = "names the subject", "the rows' time stamps"
_FORWARD = "Every fold tests on rows later than it trains on"


@dataclass(frozen=True, eq=False)
class Hints:
    """What the command line knows about a table beyond its columns.

    Attributes
    ----------
    aside
        The positions of columns that are no candidates, but may name subjects or give the time.
    groups, time
        What the sentence calls the user's own.
    by_position
        Whether the order of the rows may stand for the time.
    shuffle
        Whether the user asked for random folds whatever the rows are like.
    """

    aside: Sequence[int] = ()
    groups: str = "group"
    time: str = "the given time"
    by_position: bool = True
    shuffle: bool = False


def plan_split(data: Dataset, cvs: Sequence[Any], kept: Bools, hints: Hints | None = None) -> Dataset:
    """``data`` with the groups and the time that its rows call for, its ``excluded`` and its ``split``.

    Parameters
    ----------
    cvs
        The checked settings for folds, outermost first. If that one is not a number, it is the user's own
        and stands as it is. With none, only the excluded columns are looked for.
    kept : (n_columns,)
        Columns that the user wants as features. They are neither excluded nor taken for subjects.
    """
    hints = hints or Hints()
    reasons = {column: why for column, why in identifier_columns(data).items() if not kept[column]}
    counters = [*hints.aside, *reasons]
    named = named_subjects(data)
    reasons |= {column: SUBJECT for column in named if not kept[column]}

    def features() -> Ints:
        return np.delete(np.arange(data.n_columns), [*hints.aside, *reasons])

    if not len(features()):  # Nothing else is left to predict from.
        reasons = {}
    is_automatic = bool(cvs) and isinstance(cvs[0], int) and not hints.shuffle
    part = data.take(columns=features())
    firsts = equal_rows(part) if is_automatic and data.groups is None else None
    if not named and data.groups is None and (alike := subject_by_likeness(part, firsts)) is not None:
        named = [int(features()[alike])]
        reasons |= {column: SUBJECT for column in named if not kept[column]}

    planned, clauses = data, []
    if data.groups is not None:
        clauses.append(f"The rows of each {hints.groups} stay in one fold, as asked.")
    elif firsts is not None:
        subjects = [column for column in named if column in reasons]
        planned, clauses = _grouped(data, subjects, firsts if are_copies(part, firsts) else None, cvs)

    stamps = []
    if data.time is not None:
        clauses.append(f"{_FORWARD}, by {hints.time}.")
        stamps = [column for column, values in date_columns(data) if _same_order(values, data.time)]
    elif any(_goes_forward(cv, data) for cv in cvs):
        planned = replace(planned, time=np.arange(data.n_rows))
        clauses.append(f"{_FORWARD}, as the given splits do.")
    elif is_automatic:
        # In a table that is sorted by subject, the subjects alone make neighbours alike.
        by_position = hints.by_position and not named and data.groups is None
        if found := find_time(planned, features(), counters, by_position):
            planned = replace(planned, time=found.ranks)
            stamps = [] if found.column is None else [found.column]
            by = repr(data.names[stamps[0]]) if stamps else "the order of the table"
            clauses.append(f"{_FORWARD}, by {by}, as rows depend on their neighbours.")
    if stamps and not np.isin(features(), stamps).all():
        reasons |= {column: TIME for column in stamps if not kept[column]}

    split = Split(
        _sentence(clauses, cvs, hints), planned.groups is not data.groups, planned.time is not data.time
    )
    return replace(planned, split=split, excluded={int(data.columns[c]): why for c, why in reasons.items()})


def _sentence(clauses: list[str], cvs: Sequence[Any], hints: Hints) -> str:
    if not cvs:
        return "The rows are not split, as this selector uses no folds."
    if not isinstance(cvs[0], int):
        return " ".join(["The rows are split by the given splitter or splits.", *clauses])
    why = "asked" if hints.shuffle else "nothing calls for groups or for an order in time"
    return " ".join(clauses) or f"The rows are split at random, as {why}."


def _grouped(
    data: Dataset, subjects: list[int], firsts: Ints | None, cvs: Sequence[Any]
) -> tuple[Dataset, list[str]]:
    """``data`` with groups that keep together each subject, copy and given fold, as far as all can be."""
    wanted = []
    for column in subjects:
        name = data.names[column]
        clause = f"The rows of each {name!r} stay in one fold, as that column names a subject."
        wanted.append((subject_codes(data.column(column)), clause))
    if firsts is not None:
        count = np.sum(firsts != np.arange(data.n_rows))
        wanted.append((firsts, f"Copies of a row stay in one fold, as {count:,} rows repeat an earlier one."))
    for cv in cvs:
        if (blocks := _test_blocks(cv, data)) is not None:
            wanted.append((blocks, "Rows that the given cv tests together stay in one fold."))
    groups: Ints | None = None
    clauses = []
    for codes, clause in wanted:
        joined = np.unique(codes, return_inverse=True)[1] if groups is None else _join(groups, codes)
        if groups is None or (joined.max() < groups.max() and np.bincount(joined).max() <= data.n_rows / 2):
            groups = joined
            clauses.append(clause)
    return replace(data, groups=groups), clauses


def _join(first: Ints, second: Ints) -> Ints:
    """The finest groups that split no group of either."""
    size = first.max() + second.max() + 2
    links = sparse.coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]


def _test_blocks(cv: Any, data: Dataset) -> Ints | None:
    """Each row's fold, if ``cv`` lists three or more that test every row once. They may stand for groups."""
    if not isinstance(cv, list) or len(cv) < 3:
        return None
    tests = [test for _, test in make_folds(cv, data, None)]
    rows = np.concatenate(tests)
    if len(tests) < 3 or not np.array_equal(np.sort(rows), np.arange(data.n_rows)):
        return None
    return np.repeat(np.arange(len(tests)), list(map(len, tests)))[np.argsort(rows)]


def _goes_forward(cv: Any, data: Dataset) -> bool:
    """Whether the user's splits all test on rows below those that they train on, as TimeSeriesSplit's do."""
    if isinstance(cv, int):
        return False
    try:
        splits = cv if isinstance(cv, list) else first_splits(cv, data)
    except InputError:
        return False  # It may need the groups, or else the folds will report it.
    return len(splits) > 1 and all(len(a) and len(b) and a.max() < b.min() for a, b in splits)


def _same_order(values: np.ndarray, time: Ints) -> bool:
    return np.array_equal(np.unique(values, return_inverse=True)[1], time)
