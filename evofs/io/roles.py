"""Which columns of a table are the target, the groups and the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from pandas.api.types import is_numeric_dtype

from evofs.data.naming import find_columns
from evofs.errors import InputError, unknown

_USUAL_TARGETS = ("target", "class", "label", "emotion", "y")


@dataclass(frozen=True, eq=False)
class Roles:
    """A table split for selection. ``left_out`` says why each other column is not a candidate."""

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    groups: pd.Series | None
    targets: list[str]
    group: str | None
    identifiers: list[str]
    left_out: dict[str, str]
    notes: list[str]


def assign_roles(
    table: pd.DataFrame, targets: Sequence[str] = (), group: str | None = None, ignore: Sequence[str] = ()
) -> Roles:
    """Split ``table``. With no ``targets``, the target is the column with a usual name, else the last."""
    names = table.columns.to_numpy(dtype=object)
    notes = []
    if not targets:
        targets = [next((name for name in names if name.casefold() in _USUAL_TARGETS), names[-1])]
        notes.append(f"No target was named, so {targets[0]!r} is taken. Name another with --target.")
    taken = [*targets, *([] if group is None else [group])]
    for name in taken:
        if name not in table:
            raise unknown("column", name, names)
    if group in targets:
        raise InputError(f"{group!r} cannot be both the target and the group.")
    left_out = {name: "ignored" for name in names[find_columns(ignore, names)] if name not in taken}
    others = table.drop(columns=[*taken, *left_out])
    identifiers = [
        name for name, kind in others.dtypes.items() if not is_numeric_dtype(kind) and others[name].is_unique
    ]
    left_out |= dict.fromkeys(identifiers, "an identifier")
    y = table[targets[0]] if len(targets) == 1 else table[list(targets)]
    groups = None if group is None else table[group]
    return Roles(
        others.drop(columns=identifiers), y, groups, list(targets), group, identifiers, left_out, notes
    )


def find_identifiers(table: pd.DataFrame) -> dict[str, str]:
    """The columns that name rows and measure nothing, each with the reason."""
    return {
        name: "an identifier"
        for name, kind in table.dtypes.items()
        if not is_numeric_dtype(kind) and table[name].is_unique
    }
