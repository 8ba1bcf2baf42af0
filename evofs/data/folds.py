"""Cross-validation folds that respect classes, groups and time."""

import copy
import warnings
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, StratifiedGroupKFold, StratifiedKFold

from evofs.arrays import Folds, Ints
from evofs.data.dataset import Dataset
from evofs.errors import InputError

#: Balancing classes over more groups than this is slow, and chance balances them well enough.
_MANY_GROUPS = 2000
#: Where no score is quoted, chance balances a class well enough once this many groups hold it.
_ENOUGH_GROUPS = 100
#: In time order, this share of the rows is only ever trained on, so that the first model has enough to learn.
_FIRST_TRAINING = 0.4
#: Groups take turns to be tested if a period's groups hold more than this share of its training rows.
_LASTING = 1 / 3
_INNER_FOLDS = 5


def check_splits(cv: Any, n_rows: int, name: str = "cv") -> Any:
    """``cv`` as a number of folds, a splitter, or a list of splits of the user's whole table."""
    if isinstance(cv, Integral) and not isinstance(cv, bool) and int(cv) >= 2:
        return int(cv)
    if isinstance(cv, PredefinedSplit):
        cv = cv.split()
    if hasattr(cv, "get_n_splits"):
        return cv
    try:
        rows = np.arange(n_rows)
        splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in cv]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"{name} must be a number of folds from 2 up, a splitter, or (train, test) pairs of "
            f"positions among the {n_rows} rows."
        ) from error
    if not splits:
        raise InputError(f"{name} holds no splits. A generator serves one fit only, so make it a list.")
    return splits


def make_folds(cv: Any, data: Dataset, seed: int | None, stratify_groups: bool = True) -> Folds:
    """Folds of ``data`` by a checked ``cv``. Splits that were given are cut down to the rows of ``data``.

    A number gives folds that are stratified for classes, keep each group on one side, and are shuffled
    unless ``seed`` is None; with ``data.time``, they go forward in time instead of being shuffled.
    Folds that leave nothing to learn or to test are dropped.
    """
    if isinstance(cv, list):
        position = np.full(data.source.shape[0], -1)
        position[data.rows] = np.arange(data.n_rows)
        folds = [(_present(position[train]), _present(position[test])) for train, test in cv]
    elif isinstance(cv, int) and data.time is not None and np.ptp(data.time) > 0:
        folds = _forward(cv, data.time, data.groups, seed)
    elif isinstance(cv, int):
        folds = _split(_splitter(cv, data, seed, stratify_groups), data)
    else:
        # A splitter such as TimeSeriesSplit takes the rows to be in order.
        order = (
            np.arange(data.n_rows) if data.given_time is None else np.argsort(data.given_time, kind="stable")
        )
        folds = [(order[train], order[test]) for train, test in _split(_seeded(cv, seed), data, order)]
    if not isinstance(cv, int) and (time := data.given_time) is not None:
        # Equal times stay on one side.
        folds = [(train[time[train] != time[test].min()], test) for train, test in folds if len(test)]
    folds = [(train, test) for train, test in folds if len(train) > 1 and len(test) and _varies(data, train)]
    if not folds:
        found = data.split is not None and (data.split.found_groups or data.split.found_time)
        raise InputError(
            f"These {data.n_rows} rows cannot be split into folds that each train on two or more values "
            "of the target. More rows or groups are needed for each class."
            + (f" {data.split.sentence}" if data.split and found else "")
        )
    return folds


def quick_folds(n_folds: int, data: Dataset, seed: int) -> Folds:
    """Folds for a proxy or a trial. Many groups are stratified only if a class is in few of them."""
    n_holding = 0
    if data.groups is not None and data.n_classes:
        classes = np.unique(data.groups * data.n_classes + data.target) % data.n_classes
        n_holding = np.unique(classes, return_counts=True)[1].min()
    return make_folds(n_folds, data, seed, stratify_groups=n_holding < _ENOUGH_GROUPS)


def inner_folds(cv: Any, data: Dataset, seed: int | None) -> Folds:
    """A selection's own folds, by a checked ``cv``. They keep groups apart, unless there is only one."""
    try:
        folds = make_folds(cv, data, seed)
    except InputError:
        # Listed splits may test on none of an outer fold's training rows, as when both are the same list.
        if not isinstance(cv, list) or data.n_rows == data.source.shape[0]:
            raise
        folds = make_folds(_INNER_FOLDS, data, seed)
    if data.groups is not None and np.ptp(data.groups) > 0:
        check_groups_apart(folds, data, "cv")
    check_forward(folds, data, "cv")
    return folds


def first_splits(splitter: Any, data: Dataset) -> Folds:
    """Enough of a splitter's folds to tell its kind."""
    return _split(_seeded(splitter, 0), data, most=3)


def check_forward(folds: Folds, data: Dataset, name: str) -> None:
    """Refuse folds that train on rows later, by the user's time, than some that they test on."""
    time = data.given_time
    if time is not None and any(time[train].max() > time[test].min() for train, test in folds):
        raise InputError(
            f"{name} trains on rows later than some that it tests on. With time, give a number of folds, or "
            "a splitter that goes forward, such as TimeSeriesSplit."
        )


def check_groups_apart(folds: Folds, data: Dataset, name: str) -> None:
    """Refuse folds that would leak one of the user's groups from training rows to test rows."""
    groups = data.given_groups
    if groups is not None and any(np.isin(groups[test], groups[train]).any() for train, test in folds):
        raise InputError(
            f"{name} puts rows of one group on both sides of a fold. Give a number of folds, or a "
            "splitter that keeps groups apart, such as GroupKFold or LeaveOneGroupOut."
        )


def check_held_out(folds: Folds, name: str) -> None:
    """Refuse outer folds whose scores would not be held out."""
    if any(np.isin(test, train).any() for train, test in folds):
        raise InputError(f"{name} tests on rows that it also trains on. Give splits that do not overlap.")


def fold_notes(cv: Any, data: Dataset) -> list[str]:
    """What a reader should know about how ``data`` falls into folds."""
    notes = []
    n_folds = cv if isinstance(cv, int) else 2
    if data.time is None and data.groups is not None and (n_groups := len(np.unique(data.groups))) < n_folds:
        notes.append(f"There are only {n_groups} groups, so there are {n_groups} folds, not {n_folds}.")
    if data.n_classes:
        labels, counts = np.unique(data.y, return_counts=True)
        if counts.min() < n_folds:
            label, count = labels[counts.argmin()].item(), counts.min()
            notes.append(f"Class {label!r} has only {count} row(s), so some folds cannot test it.")
    return notes


def _forward(n_folds: int, time: Ints, groups: Ints | None, seed: int | None) -> Folds:
    """Consecutive periods of about equal size, each tested after training on all earlier rows."""
    ordered, times = np.sort(time), np.unique(time)
    # A regression score needs two test rows.
    n_folds = min(n_folds, max(int(len(time) * (1 - _FIRST_TRAINING)) // 2, 1))
    shares = np.linspace(_FIRST_TRAINING, 1, n_folds, endpoint=False)
    starts = np.unique(ordered[(shares * len(time)).astype(int)].clip(times[1]))
    period = starts.searchsorted(time, side="right") - 1
    folds: Folds = [(np.flatnonzero(period < i), np.flatnonzero(period == i)) for i in range(len(starts))]
    if groups is None or np.ptp(groups) == 0:
        return folds
    codes = np.unique(groups, return_inverse=True)[1]
    turn = np.random.default_rng(seed or 0).permutation(codes.max() + 1)[codes] % max(len(folds), 2)
    apart: Folds = []
    for number, (train, test) in enumerate(folds):
        if np.isin(codes[train], codes[test]).mean() > _LASTING:
            # Groups that last through time take turns to be tested, or few rows would be left to train on.
            test = test[(turn[test] == number) | ~np.isin(codes[test], codes[train])]
        apart.append((train[~np.isin(codes[train], codes[test])], test))
    return apart


def _splitter(n_folds: int, data: Dataset, seed: int | None, stratify_groups: bool) -> Any:
    shuffling = {"shuffle": seed is not None, "random_state": seed}
    n_groups = 0 if data.groups is None else len(np.unique(data.groups))
    # A regression score needs two test rows, and stratifying needs one class with a row for each fold.
    most = int(np.bincount(data.target).max()) if data.n_classes else data.n_rows // 2
    n_folds = min(n_folds, max(most, 2))
    if n_groups > 1:
        stratify = stratify_groups and data.n_classes and most > 1 and n_folds < n_groups <= _MANY_GROUPS
        return (StratifiedGroupKFold if stratify else GroupKFold)(min(n_folds, n_groups), **shuffling)
    return (StratifiedKFold if data.n_classes and most > 1 else KFold)(n_folds, **shuffling)


def _seeded(splitter: Any, seed: int | None) -> Any:
    """A splitter that draws nothing from NumPy's global generator, nor from the user's."""
    splitter = copy.deepcopy(splitter)
    if seed is not None and getattr(splitter, "random_state", seed) is None:
        splitter.random_state = seed
    return splitter


def _split(splitter: Any, data: Dataset, order: Ints | slice = slice(None), most: int | None = None) -> Folds:
    target = (data.target if data.n_classes else data.y)[order]
    groups = None if data.groups is None else data.groups[order]
    with warnings.catch_warnings():
        # fold_notes says it in the user's terms. All threads share the filter, so it must spare the rest.
        warnings.filterwarnings("ignore", category=UserWarning, module=r"sklearn\.")
        try:
            return list(islice(splitter.split(np.zeros((data.n_rows, 1)), target, groups), most))
        except ValueError as error:
            raise InputError(f"{splitter!r} cannot split {data.n_rows} rows: {error}") from error


def _present(positions: Ints) -> Ints:
    return positions[positions >= 0]


def _varies(data: Dataset, rows: Ints) -> bool:
    return bool(np.ptp(data.target[rows], axis=0).any())
