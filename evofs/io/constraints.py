"""From ``--keep``, ``--feature-group``, ``--feature-groups-by`` and ``--costs`` to a selector's settings."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from evofs.data.patterns import captured_groups, find_names
from evofs.errors import InputError
from evofs.io.loading import read_table
from evofs.io.roles import Roles


def check_candidates(roles: Roles, wanted: Sequence[str], option: str) -> None:
    """Refuse a name or pattern that means only columns which are in the table but are no candidates."""
    others = [*roles.left_out, *roles.targets, *filter(None, [roles.group])]
    for item in wanted:
        found = find_names(item, others, strict=False)
        if not found or find_names(item, list(roles.X), strict=False):
            continue
        name = found[0]
        if name not in roles.left_out:
            role = "target" if name in roles.targets else "group"
            raise InputError(f"{option} names {name!r}, which is the {role} and so cannot be a feature.")
        reason = roles.left_out[name]
        fix = "take it out of --ignore" if reason == "ignored" else f"add --feature {name!r}"
        raise InputError(f"{option} names {name!r}, which was left out ({reason}). To use it, {fix}.")


def feature_groups(
    roles: Roles, listed: Sequence[str], expression: str | None, priced: Collection[str] = ()
) -> dict[str, list[str]]:
    """Lists of names and patterns, by the text that was given or captured.

    A comma parts the items, unless it is in a column's name. A captured group of one column counts only
    if it is among the ``priced``.
    """
    names = roles.X.columns.to_numpy(dtype=object)
    groups = {
        text: [text] if text in roles.X else [part.strip() for part in text.split(",")] for text in listed
    }
    check_candidates(roles, [item for group in groups.values() for item in group], "--feature-group")
    if expression is not None:
        if not re.search(r"\(.+\)", expression):
            raise InputError(
                f"--feature-groups-by {expression!r} captures nothing. Put brackets around the part of "
                "the name that a group shares, as in '(.*)_'."
            )
        for name, members in captured_groups(expression, names):
            if name in groups:
                raise InputError(f"Two feature groups are named {name!r}. Leave one out.")
            if len(members) > 1 or name in priced:
                groups[name] = members
    return groups


def read_costs(path: Path, roles: Roles) -> dict[str, float]:
    """A cost by name or pattern, from a table of two columns. Columns that are no candidates are skipped."""
    table = read_table(path)
    if table.shape[1] != 2:
        raise InputError(f"{path} has {table.shape[1]} column(s). Costs need two: a name, then its cost.")
    rows = table.to_numpy(dtype=object).tolist()
    if re.fullmatch(r"[-+\d.,eE]*\d", str(table.columns[1])) and isinstance(table.columns[0], str):
        rows.insert(0, list(table.columns))  # A number is no heading, so the file has none.
    costs: dict[str, float] = {}
    for name, cost in rows:
        if (name := str(name).strip()) in costs:
            raise InputError(f"{path} gives {name!r} two costs. Keep one.")
        costs[name] = pd.to_numeric(cost, errors="coerce")
        if pd.isna(costs[name]):
            raise InputError(f"In {path}, the cost of {name!r} is {cost!r}. Write a number.")
    others = {*roles.targets, roles.group, *roles.left_out}
    return {name: float(cost) for name, cost in costs.items() if name not in others}
