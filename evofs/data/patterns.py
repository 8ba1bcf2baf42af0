"""From the names, positions and patterns that users type to columns."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from evofs.arrays import Bools, Floats, Ints
from evofs.errors import InputError, unknown

Names: TypeAlias = Sequence[str] | np.ndarray | pd.Index
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))


def tidy(text: str) -> str:
    """``text`` without padding or invisible marks, and with one spelling of each accent and space."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def find_columns(wanted: Any, names: Names, strict: bool = True) -> Ints:
    """The ascending positions of names, positions, patterns with ``*``, or of a boolean mask.

    A name is found whatever its case and padding. Unless ``strict``, one that is not found is no error.
    """
    items = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    if len(items) in (0, len(names)) and all(isinstance(item, bool | np.bool_) for item in items):
        return np.flatnonzero(items)
    index = names if isinstance(names, pd.Index) else pd.Index(names)
    positions: list[int] = []
    for item in items:
        if not (found := _find(item, index)) and strict:
            raise unknown("column", item, index)
        positions += found
    return np.unique(np.array(positions, dtype=int))


def _find(item: Any, names: pd.Index) -> list[int]:
    if isinstance(item, Integral) and not isinstance(item, bool):
        if not 0 <= int(item) < len(names):
            raise InputError(f"There is no column {item}: positions run from 0 to {len(names) - 1}.")
        return [int(item)]
    if item in names:
        return [names.get_loc(item)]
    if "*" in str(item):
        # Only * is special, since acoustic features have names such as mfcc[1].
        pattern = re.compile(".*".join(map(re.escape, str(item).split("*"))), re.DOTALL)
        if found := [position for position, name in enumerate(names) if pattern.fullmatch(name)]:
            return found
    return [names.get_loc(name) for name in match_names([str(item)], names).values()]


def find_names(wanted: Any, names: Names, strict: bool = True) -> list[str]:
    """``find_columns``, as names."""
    return [names[position] for position in find_columns(wanted, names, strict)]


def find_name(wanted: str, names: Names) -> str:
    """The one column that ``wanted`` names. It is no pattern."""
    if found := match_names([wanted], names):
        return found[wanted]
    raise unknown("column", wanted, names)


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


def group_columns(feature_groups: Any, names: np.ndarray) -> Ints:
    """A code for each column, shared by the columns of a group, from any form of ``feature_groups``."""
    codes = np.arange(len(names))
    if feature_groups is None:
        return codes
    claimed = np.zeros(len(names), bool)
    for _, members in _groups(feature_groups, names):
        if claimed[members].any():
            raise InputError(f"Column {names[members[claimed[members]][0]]!r} is in two feature groups.")
        claimed[members] = True
        codes[members] = members[:1]
    return codes


def _groups(feature_groups: Any, names: np.ndarray) -> list[tuple[Any, Ints]]:
    """Each group's name, which is its key, label, captured text or pattern, and its columns."""
    if isinstance(feature_groups, str) and "(" not in feature_groups:
        return [(feature_groups, find_columns(feature_groups, names))]
    if isinstance(feature_groups, str | re.Pattern):
        return [
            (",".join(filter(None, parts)), members)
            for parts, members in _captured(feature_groups, names).items()
        ]
    index = pd.Index(names)  # Made once, or thousands of groups would each hash every name.
    if isinstance(feature_groups, Mapping):
        return [(name, find_columns(members, index)) for name, members in feature_groups.items()]
    if isinstance(feature_groups, pd.Series) and feature_groups.index.isin(names).all():
        return _by_label(feature_groups.reindex(names))
    if not isinstance(feature_groups, Iterable):
        raise InputError(f"feature_groups must be a list, a dict or a pattern, not {feature_groups!r}.")
    groups = list(feature_groups)
    if all(np.ndim(group) == 0 for group in groups) and not any("*" in str(group) for group in groups):
        if len(groups) != len(names):
            raise InputError(
                f"feature_groups has {len(groups)} labels for {len(names)} columns. Give a label for each "
                "column, or a list of groups that are each a list of columns or a pattern with *."
            )
        return _by_label(groups)
    return [(_listed_name(members), find_columns(members, index)) for members in groups]


def _listed_name(members: Any) -> str | None:
    """A listed group is named as the command line writes it: its items, with commas between."""
    if isinstance(members, list | tuple):
        return ",".join(map(str, members))
    return members if isinstance(members, str) else None


def captured_groups(expression: str, names: np.ndarray) -> list[tuple[str, list[str]]]:
    """The groups of a regular expression, each as its name and those of its columns."""
    return [(name, names[members].tolist()) for name, members in _groups(expression, names)]


def _captured(expression: str | re.Pattern[str], names: np.ndarray) -> dict[tuple[str, ...], Ints]:
    """The columns for each thing that the expression's brackets capture."""
    try:
        matches = [re.match(expression, name) for name in names]
    except re.error as error:
        raise InputError(
            f"The feature groups {expression!r} are not a regular expression: {error}."
        ) from error
    if not any(matches):
        raise InputError(f"The feature groups {expression!r} match no column.")
    found = defaultdict(list)
    for position, match in enumerate(matches):
        if match:
            found[match.groups()].append(position)
    return {parts: np.array(members) for parts, members in found.items()}


def _by_label(labels: Any) -> list[tuple[Any, Ints]]:
    series = pd.Series(list(labels))
    return list(series.groupby(series, sort=False).indices.items())


def column_costs(
    costs: Any, names: np.ndarray, feature_groups: Any = None, candidates: Bools | None = None
) -> Floats | None:
    """A cost for each column, from a sequence or from a mapping in which unnamed columns cost 1.

    A key that names one of the ``feature_groups`` is one price, which that group's ``candidates`` share.
    """
    if costs is None:
        return None
    if not isinstance(costs, Mapping | pd.Series):
        return _checked_costs(costs, names)
    groups = {} if feature_groups is None else dict(_groups(feature_groups, names))
    prices = {key: cost for key, cost in costs.items() if isinstance(key, str) and key in groups}
    own = {key: cost for key, cost in costs.items() if key not in prices}
    listed, index = np.ones(len(names), dtype=object), pd.Index(names)
    is_named = np.zeros(len(names), bool)
    # A column's own cost outranks that of a pattern.
    for item in sorted(own, key=lambda key: _is_name(key, index)):
        is_name = _is_name(item, index)
        if is_name and isinstance(item, str) and groups and not _find(item, index):
            known = [*names, *(group for group in groups if isinstance(group, str))]
            raise unknown("column or feature group", item, known)
        columns = find_columns([item], index)
        listed[columns], is_named[columns] = own[item], is_name
    values = _checked_costs(listed, names)
    amounts = _checked_costs(list(prices.values()), np.array(list(prices), object))
    for name, price in zip(prices, amounts, strict=True):
        members = groups[name]
        if len(twice := members[is_named[members]]):
            raise InputError(
                f"costs prices both the group {name!r} and its column {names[twice[0]]!r}. Keep one."
            )
        sharing = members if candidates is None else members[candidates[members]]
        values[members] = 0
        values[sharing] = price / max(len(sharing), 1)
    return values


def _is_name(key: Any, names: pd.Index) -> bool:
    return key in names or "*" not in str(key)


def _checked_costs(costs: Any, names: np.ndarray) -> Floats:
    try:
        values = np.array(costs, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"costs must be numbers: {error}.") from error
    if values.shape != (len(names),):
        raise InputError(f"costs has {values.size} values for {len(names)} columns.")
    if (bad := ~(np.isfinite(values) & (values >= 0))).any():
        raise InputError(f"The cost of {names[bad][0]!r} is {values[bad][0]}; it must be 0 or more.")
    return values
