"""Columns that say whose row it is: known by their name, or because the rows of one value are near copies."""

import re

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from evofs.arrays import Floats, Ints
from evofs.data.columns import average_ranks, standardize
from evofs.data.copies import equal_rows
from evofs.data.dataset import Dataset
from evofs.data.id_names import QUANTITY
from evofs.data.identifiers import is_whole, label_columns, named

_PEOPLE = "speaker|subject|subj|patient|participant|respondent"
#: Alone, these words may as well head a count or an amount.
_OTHERS = "customer|cust|client|user|person|member|account|household|student|employee|donor|animal|player"
_NUMBER = r"[\W_]?(?:id|uuid|key|code|name|no\.?|nr|nbr|num|number)"
SUBJECT_NAME = re.compile(
    rf"id|{_PEOPLE}|(?:.*[\W_])?(?:{_PEOPLE}|{_OTHERS}){_NUMBER}|id[\W_](?:{_PEOPLE}|{_OTHERS})",
    re.IGNORECASE,
)
_SUBJECT_IF_TEXT = re.compile(_OTHERS, re.IGNORECASE)

_FEWEST_SUBJECTS, _MOST_PAIRS = 10, 200
#: The sample has this many times the root of the rows, and at least this many. Some hundred pairs in it
#: then share a subject, even if each subject has only two rows.
_SAMPLE_FACTOR, _LEAST_SAMPLE = 20, 1000
#: At most this many columns are tried, and rows are compared in at most this many others.
_MOST_TRIED, _MOST_COMPARED = 24, 48
#: Near copies lie within this share of the usual squared distance, and this share find their own subject.
_NEAR, _RECOGNISED = 0.55, 0.6
#: A column is a measurement if rows with neighbouring values lie within this share of that distance.
_ORDERED = 0.6


def named_subjects(data: Dataset) -> list[int]:
    """The columns that have a subject's name, and three or more values of which some repeat."""
    as_text = named(data, np.flatnonzero(data.categorical), _SUBJECT_IF_TEXT).tolist()
    found = []
    for column in sorted([*named(data, label_columns(data), SUBJECT_NAME).tolist(), *as_text]):
        values = data.column(column)
        counts = pd.Series(values).value_counts().to_numpy()
        # Among word counts, "subject" is a word, and mostly 0.
        is_label = data.categorical[column] or (is_whole(values) and np.mean(values == 0) < 0.5)
        if is_label and len(counts) > 2 and counts[0] > 1:
            found.append(column)
    return found


def subject_by_likeness(data: Dataset, firsts: Ints | None) -> int | None:
    """The column whose values best gather near copies, if any. ``firsts`` is ``equal_rows``, if known."""
    if data.n_columns < 4 or data.n_rows < 2 * _FEWEST_SUBJECTS or not len(tried := _labels(data)):
        return None
    # Exact copies share the value of every column, so they say nothing of any.
    distinct = np.unique(equal_rows(data) if firsts is None else firsts)
    n_rows = min(len(distinct), max(_LEAST_SAMPLE, int(_SAMPLE_FACTOR * np.sqrt(data.n_rows))))
    rows = np.random.default_rng(0).choice(distinct, n_rows, replace=False)
    fewest = max(_FEWEST_SUBJECTS, 2 * data.n_classes)
    pairs = dict(zip(tried.tolist(), map(_pairs, data.cells(rows, tried).T), strict=True))
    if not (pairs := {column: found for column, found in pairs.items() if len(found) >= fewest}):
        return None
    compared = data.spread_columns(_MOST_COMPARED)
    ranks = average_ranks(np.nan_to_num(data.cells(rows, compared), nan=-np.inf))
    distances = {}
    for column, found in pairs.items():
        z = standardize(ranks[found.T.ravel()].compress(compared != column, axis=1))
        if (distance := _distance(z[: len(found)], z[len(found) :], data.numeric[column])) < np.inf:
            distances[column] = distance
    # A number that is fixed for each subject, such as an income, gathers the same rows as a name does.
    return min(distances, key=lambda column: (not data.categorical[column], distances[column]), default=None)


def subject_codes(values: Floats) -> Ints:
    """A code for each value. A row without one is a subject of its own."""
    codes = pd.factorize(values, sort=True)[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.sum(codes < 0))
    return codes


def _labels(data: Dataset) -> Ints:
    """The columns of text or whole numbers; of many, the text and those at either end of the table."""
    columns = np.flatnonzero(data.categorical) if data.is_sparse else label_columns(data)
    inwards = np.minimum(columns, data.n_columns - 1 - columns)
    columns = columns[np.lexsort((inwards, ~data.categorical[columns]))][:_MOST_TRIED]
    words = (re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", data.names[column]) for column in columns)
    return np.sort(columns[np.array([not any(map(QUANTITY.fullmatch, name)) for name in words], bool)])


def _pairs(values: Floats) -> Ints:
    """Two positions for each of some values that repeat, by rising value. No pairs if one value is common."""
    order = np.argsort(values, kind="stable")[: np.sum(~np.isnan(values))]
    _, starts, counts = np.unique(values[order], return_index=True, return_counts=True)
    starts = starts[(counts > 1) & (counts.max(initial=0) <= len(values) / 4)][:_MOST_PAIRS]
    return np.column_stack([order[starts], order[starts + 1]])


def _distance(first: Floats, second: Floats, is_numeric: bool) -> float:
    """The squared distance within pairs of rows as a share of that between pairs.

    It is infinite unless the pairs are near copies that are easily told from the other pairs.
    """
    # The rows are centred together, so the means of the two sides are opposite.
    usual = (np.vdot(first, first) + np.vdot(second, second)) / len(first) + 2 * np.sum(
        first.mean(axis=0) ** 2
    )
    within = np.vdot(first - second, first - second) / len(first)
    if within >= _NEAR * usual:
        return np.inf
    squares = cdist(first, second, "sqeuclidean")
    recognised = np.mean(squares.argmin(axis=1) == np.arange(len(first)))
    # The rows of a measurement's next value are nearly as alike, but those of the next subject are not.
    is_ordered = np.diagonal(squares, 1).mean() < _ORDERED * usual
    # Figures that were joined on from another table, such as a year's, all repeat together.
    is_joined = np.mean((first == second).all(axis=0) & first.any(axis=0)) > 0.5
    if recognised < _RECOGNISED or (is_numeric and (is_ordered or is_joined)):
        return np.inf
    return float(within / usual)
