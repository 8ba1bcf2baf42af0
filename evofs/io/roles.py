"""Which columns of a table are the target, the groups and the candidates."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from evofs.data.dataset import Dataset
from evofs.data.patterns import find_columns, find_name, find_names, match_names
from evofs.data.splitting import SUBJECT, TIME, Hints, plan_split
from evofs.data.subjects import SUBJECT_NAME
from evofs.data.time_order import TIME_NAME
from evofs.errors import InputError
from evofs.io.identifiers import trusted_identifiers
from evofs.io.reading import Reading, listing

_USUAL_TARGETS = ("target", "class", "label", "labels", "emotion", "y")
_USUAL_GROUPS = re.compile(r"(?:speaker|subject|patient|participant|group)(?:[\W_]?id)?", re.IGNORECASE)
#: With more columns than this, a first column that is the only text holds the labels.
_WIDE = 10
_SUPPLY_LABELS = "Supply them with --labels FILE, a table of ids and labels, or name a column with --target."


@dataclass(frozen=True, eq=False)
class Roles:
    """A table split for selection. ``left_out`` says why each other column is not a candidate.

    ``aside`` holds those of them that may tell how to split the rows, and ``row_values`` the columns
    ``time`` and ``weight``. With ``ignores_order``, the user left out a subject or a date, so the order of
    the rows must not stand in for it. ``excluded`` are the columns of ``X`` that the split's plan took out.
    """

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    groups: pd.Series | None
    targets: list[str]
    group: str | None
    identifiers: list[str]
    left_out: dict[str, str]
    notes: list[str]
    time: str | None = None
    weight: str | None = None
    row_values: dict[str | None, pd.Series] = field(default_factory=dict)
    aside: pd.DataFrame = field(default_factory=pd.DataFrame)
    ignores_order: bool = False
    excluded: dict[str, str] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.X) if self.weight is None else int((self.row_values[self.weight] > 0).sum())

    @property
    def n_candidates(self) -> int:
        return self.X.shape[1] - len(self.excluded)

    @property
    def target(self) -> str | list[str]:
        """The target's name, or a list if there are several."""
        return self.targets[0] if len(self.targets) == 1 else self.targets


def assign_roles(
    table: pd.DataFrame | Reading,
    targets: Sequence[str] = (),
    group: str | None = None,
    ignore: Sequence[str] = (),
    features: Sequence[str] = (),
    verbatim: Sequence[str] = (),
    time: str | None = None,
    weight: str | None = None,
) -> Roles:
    """Split ``table``, and leave out the rows that have no label.

    With no ``targets``, the target is the column with a usual name, else the last. ``features`` are
    candidates even if they look like identifiers. The labels in ``verbatim`` columns are not questioned.
    """
    reading = table if isinstance(table, Reading) else Reading.of(table)
    frame, notes = reading.frame, list(reading.notes)
    names = frame.columns.tolist()
    group, time, weight = (None if name is None else find_name(name, names) for name in (group, time, weight))
    ignored = find_names(ignore, names)
    if weight is None and reading.weight not in ignored:
        weight = reading.weight
    wanted = set(find_names(features, names))
    suspected = trusted_identifiers(reading)
    if targets:
        targets = list(dict.fromkeys(name for target in targets for name in _named_targets(target, names)))
    else:
        targets = [_guess_target(reading, {group, time, weight, *ignored, *wanted}, set(suspected))]
        notes.append(f"No target was named, so {targets[0]!r} is taken. Name another with --target.")
    for role, name in ("group", group), ("time", time), ("weight", weight):
        if name in targets:
            raise InputError(f"{name!r} cannot be both the target and the {role}.")

    taken = {*targets, group}
    left_out = dict.fromkeys(reading.joined, "from the labels file") | suspected
    for name in filter(_USUAL_GROUPS.fullmatch, names):
        if name not in taken and 2 < frame[name].nunique() < frame[name].count():
            # It would predict known people's labels, and no new ones'. But a group may be a treatment.
            if name.casefold() != "group":
                left_out[name] = SUBJECT
            elif group is None:
                notes.append(f"Rows share a {name!r}. To score on new ones only, add --group {name!r}.")
    given = {name: why for name, why in ((time, TIME), (weight, "the rows' weights")) if name is not None}
    left_out |= given
    left_out = {name: why for name, why in left_out.items() if name not in wanted}
    left_out = {
        name: why for name, why in (left_out | dict.fromkeys(ignored, "ignored")).items() if name not in taken
    }
    used = set(names) - set(left_out) - {group}
    reading.check(used | (given.keys() - {reading.weight}))
    notes += reading.remarks_on(used)
    if len(used) == len(targets):
        raise InputError(_no_candidates(left_out))

    frame = _labelled_rows(frame, targets, notes)
    X = frame.loc[:, frame.columns.isin(used - taken)]
    y = _dense(frame[targets[0]]) if len(targets) == 1 else frame[targets].apply(_dense)
    unquestioned = find_names(verbatim, names, strict=False)
    for target in targets:
        if target not in unquestioned:
            _check_labels(_dense(frame[target]))
    notes += _candidate_notes(X)
    groups = None if group is None else _dense(frame[group])
    identifiers = [name for name in suspected | given if name in left_out]
    aside = [name for name in left_out if name not in {*ignored, *given, *reading.problems}]
    ignores_order = any(
        frame[name].dtype.kind == "M" or SUBJECT_NAME.fullmatch(name) or TIME_NAME.fullmatch(name)
        for name in ignored
    )
    return Roles(
        *(X, y, groups, targets, group, identifiers, left_out, notes, time, weight),
        row_values={name: _dense(frame[name]) for name in given},
        aside=frame[aside].replace([np.inf, -np.inf], np.nan),
        ignores_order=ignores_order,
    )


def planned_dataset(
    roles: Roles, task: str, features: Sequence[str], n_folds: int, shuffle: bool
) -> tuple[Dataset, Roles]:
    """The checked table with its split planned, and the roles after that. ``features`` stay candidates."""
    width = roles.X.shape[1]
    table = pd.concat([roles.X, roles.aside], axis=1) if roles.aside.shape[1] else roles.X
    weights, time = (roles.row_values.get(name) for name in (roles.weight, roles.time))
    data = Dataset.build(table, roles.y, roles.groups, task, None, weights, time)
    kept = np.isin(np.arange(data.n_columns), find_columns(features, data.names[:width], strict=False))
    hints = Hints(
        range(width, data.n_columns), repr(roles.group), repr(roles.time), not roles.ignores_order, shuffle
    )
    data = plan_split(data, [n_folds], kept, hints).take(columns=np.arange(width))
    excluded = {column: why for column, why in data.excluded.items() if column < width}
    return replace(data, source=roles.X, excluded=excluded), replace(roles, excluded=data.reasons)


def _named_targets(wanted: str, names: list[str]) -> list[str]:
    return find_names(wanted, names) if "*" in wanted else [find_name(wanted, names)]


def _guess_target(reading: Reading, excluded: set[str | None], identifiers: set[str]) -> str:
    frame = reading.frame
    names = reading.joined or list(frame.columns)
    usual = match_names(_USUAL_TARGETS, names)
    if "y" in usual and match_names(["x"], names):
        del usual["y"]  # A coordinate.
    if found := [name for name in usual.values() if name not in excluded]:
        return found[0]
    dtypes = frame.dtypes.to_dict()
    excluded = excluded | identifiers
    free = [name for name in names if name not in excluded and dtypes[name].kind != "M"]
    if not free:
        raise InputError(f"No column looks like a target. {_SUPPLY_LABELS}")
    if reading.joined and len(free) > 1:
        raise InputError(f"The labels file has {listing(free)}. Name the one to predict with --target.")
    if not reading.joined and "frameTime" in frame and frame[free[-1]].dtype.kind == "f":
        raise InputError(f"The labels are missing: these are openSMILE's features alone. {_SUPPLY_LABELS}")
    text = [name for name in free if dtypes[name].kind == "O" and name not in reading.problems]
    return free[0] if text == free[:1] and len(free) > _WIDE else free[-1]


def _no_candidates(left_out: dict[str, str]) -> str:
    if left_out:
        return f"No candidate column is left beside {listing(left_out)}. Bring one back with --feature COL."
    return "There is no column beside the target. If the cells were not split, set --delimiter."


def _labelled_rows(frame: pd.DataFrame, targets: list[str], notes: list[str]) -> pd.DataFrame:
    missing = frame[targets].apply(_dense).isna().any(axis=1).to_numpy()
    if missing.all():
        raise InputError(
            f"The labels are missing: no row has a value in {listing(targets)}. {_SUPPLY_LABELS}"
        )
    if not missing.any():
        return frame
    notes.append(f"Left out {missing.sum():,} of {len(frame):,} rows, which have no label.")
    return frame[~missing].reset_index(drop=True)


def _near_labels(labels: pd.Series) -> str | None:
    """Two labels that differ only in case, width or a final period. Like AA and Aa, they may be two."""
    if labels.dtype.kind != "O" or isinstance(labels.dtype, pd.CategoricalDtype):
        return None
    seen: dict[str, str] = {}
    for label in map(str, labels.dropna().unique()):
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (other := seen.setdefault(key, label)) != label:
            return f"{labels.name!r} has both {other!r} and {label!r}"
    return None


def _check_labels(y: pd.Series) -> None:
    if near := _near_labels(y):
        raise InputError(
            f"The target {near}. Spell them alike or, if they are different classes, add --text {y.name!r}."
        )


def _candidate_notes(X: pd.DataFrame) -> list[str]:
    near = (_near_labels(X[name]) for name, dtype in X.dtypes.items() if dtype.kind == "O")
    notes = [f"Column {found}, which count as two categories." for found in near if found]
    dense = X.loc[:, [not isinstance(dtype, pd.SparseDtype) for dtype in X.dtypes]]
    if len(empty := dense.columns[dense.isna().all()]):
        notes.append(f"There are no values in {listing(empty)}.")
    return notes


def _dense(column: pd.Series) -> pd.Series:
    return column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column
