"""Columns that give the target away alone, which is often a leak."""

from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from evofs.arrays import Floats, Ints
from evofs.data.columns import average_ranks
from evofs.data.dataset import Dataset
from evofs.stats.correlation import table_relevance

#: The rank correlation from which a column follows a regression target.
_FOLLOWS = 0.9999
#: A numeric column is tested only if its correlation with the target is above this.
_RELATED = 0.1
#: The most rows, and the most columns of each kind, that are tested.
_MOST_ROWS, _MOST_COLUMNS = 2000, 50
#: Fewer rows than this show nothing.
_FEWEST_ROWS = 10
#: The most probability that any column of the table sorts the classes by chance.
_CHANCE = 1e-3
#: The most columns that get a note.
_MOST_NOTES = 5


def giveaways(data: Dataset) -> list[str]:
    """The names of the candidates whose values or gaps fix the class, or that follow a numeric target."""
    sample = replace(data.sample(_MOST_ROWS, seed=0).without_rare_labels(), weights=None)
    ranked = () if data.n_classes else average_ranks(sample.target).T
    found = set(_missing_for_one_class(sample))
    for single in [replace(sample, target=ranks[:, None]) for ranks in ranked] or [sample]:
        strength = np.maximum.reduceat(table_relevance(single), single.starts[:-1])
        strongest = np.argsort(-strength, kind="stable")[: min(np.sum(strength > _RELATED), _MOST_COLUMNS)]
        for column in np.union1d(strongest, np.flatnonzero(data.categorical)[:_MOST_COLUMNS]).astype(int):
            values = single.column(column)
            known = ~np.isnan(values)
            if data.candidates[column] and known.mean() >= 0.5:
                values, target = values[known], single.target[known]
                if data.n_classes:
                    gives = _fixes_classes(values, target, bool(data.categorical[column]), data.n_columns)
                else:
                    gives = not data.categorical[column] and _follows(values, target[:, 0])
                if gives:
                    found.add(column)
    return data.names[sorted(found)].tolist()


def giveaway_notes(names: list[str]) -> list[str]:
    """A note for each of the first few of these columns."""
    return [
        f"Column {name!r} gives the target away. If it is not known before the target is, leave it out."
        for name in names[:_MOST_NOTES]
    ]


def _missing_for_one_class(data: Dataset) -> Ints:
    """The candidates that are filled in for all rows of one class and no other, or the reverse."""
    if not data.n_classes or data.is_sparse:
        return np.zeros(0, int)
    missing = np.isnan(data.compact)
    gives = np.zeros(data.n_columns, bool)
    if len(gappy := np.flatnonzero(missing.any(axis=0) & data.candidates)):
        for label in np.flatnonzero(np.bincount(data.target) >= _FEWEST_ROWS):
            agreeing = np.count_nonzero(missing[:, gappy] == (data.target == label)[:, None], axis=0)
            gives[gappy] |= (agreeing == 0) | (agreeing == data.n_rows)
    return np.flatnonzero(gives)


def _follows(values: Floats, target: Floats) -> bool:
    if len(values) < _FEWEST_ROWS or not (np.ptp(values) and np.ptp(target)):
        return False
    return bool(abs(np.corrcoef(average_ranks(values), average_ranks(target))[0, 1]) > _FOLLOWS)


def _fixes_classes(values: Floats, classes: Ints, is_categorical: bool, n_columns: int) -> bool:
    """Whether each level has one class or, for numbers, each class has a range of its own."""
    order = values.argsort()
    values, classes = values[order], classes[order]
    new_level, new_class = values[1:] != values[:-1], classes[1:] != classes[:-1]
    if not new_class.any() or (new_class & ~new_level).any():
        return False
    counts = np.bincount(classes)
    counts, n_levels = counts[counts > 0], 1 + np.count_nonzero(new_level)
    if is_categorical or n_levels == len(counts):
        return bool(n_levels <= max(len(counts), len(values) / 5))
    if 1 + np.count_nonzero(new_class) > len(counts):
        return False
    log_chance = gammaln(len(counts) + 1) + gammaln(counts + 1).sum() - gammaln(len(values) + 1)
    return bool(log_chance < np.log(_CHANCE / n_columns))
