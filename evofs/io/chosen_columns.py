"""Cut another table down to the columns that a run chose."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from evofs.data.patterns import match_names
from evofs.errors import InputError
from evofs.io.header import numbered
from evofs.io.identifiers import trusted_identifiers
from evofs.io.reading import Reading, listing
from evofs.io.spreadsheet import unguarded


def chosen_columns(
    reading: Reading, features: Sequence[str], candidates: set[str], summary: dict[str, Any], as_text: bool
) -> pd.DataFrame:
    """``features`` with the identifiers, group and targets that are present, in the table's order.

    ``candidates`` and ``summary`` are those of the run. Values are as the file holds them, except that a
    text file's numbers become numbers if they are not to be written ``as_text`` again.
    """
    names = reading.frame.columns.tolist()
    if not reading.absent_is_zero:
        _check_positions(len(names), candidates, summary)
    if summary["by_position"] and not set(features) <= set(names):
        features = _by_position(features, names, len(candidates))
    found = match_names(features, names)
    # A name that differs only in case may be another of the run's columns.
    found = {name: own for name, own in found.items() if own == name or own not in candidates}
    absent = [name for name in features if name not in found]
    zeros = [name for name in absent if reading.absent_is_zero and name.startswith("column_")]
    if len(absent) > len(zeros):
        raise InputError(
            f"The table lacks {len(absent):,} of the {len(features):,} chosen columns: "
            f"{listing(absent, 20)}. It has {listing(names)}."
        )
    labels = [*summary["identifiers"], *_targets(summary), *filter(None, [summary["group"]])]
    new_identifiers = set(trusted_identifiers(reading)) - candidates - set(summary["left_out"])
    carried = (set(match_names(labels, names).values()) | new_identifiers) - set(found.values())
    kept = {*carried, *found.values()}
    for name in kept:
        if f"{name} (2)" in reading.problems and f"{name} (2)" not in summary["left_out"]:
            raise InputError(f"Two columns are named {name!r}, so it is unclear which to keep. Rename one.")

    positions = [position for position, name in enumerate(names) if name in kept]
    table = reading.original(positions).set_axis([names[position] for position in positions], axis=1)
    if reading.delimiter is not None and not as_text:
        reading.check(set(found.values()))
        table = pd.DataFrame(
            {name: _typed(text, reading.frame[name], name in carried) for name, text in table.items()}
        )
    table = table.rename(columns={own: name for name, own in found.items()})
    return pd.concat([table, pd.DataFrame(0.0, table.index, zeros)], axis=1) if zeros else table


def _by_position(features: Sequence[str], names: list[str], width: int) -> list[str]:
    """The table's own names for the columns x0, x1, ... of a selector that was fitted on an array."""
    if len(names) != width:
        raise InputError(
            f"The run's table had {width:,} columns without names, and this one has {len(names):,}, so they "
            "cannot be matched by position. Give it the same columns, or name them x0, x1 and so on."
        )
    return [names[int(name[1:])] for name in features]


def _targets(summary: dict[str, Any]) -> list[str]:
    return summary["target"] if isinstance(summary["target"], list) else [summary["target"]]


def _check_positions(width: int, candidates: set[str], summary: dict[str, Any]) -> None:
    """Columns without names are known by position, which holds only if none before them is gone."""
    if not all(re.fullmatch(r"column_\d+", name) for name in candidates):
        return
    others = {*summary["left_out"], *_targets(summary), summary["group"] or ""}
    own_width = len(candidates) + sum(name.startswith("column_") for name in others)
    if width != own_width and candidates != set(numbered(width)):
        raise InputError(
            f"The run's table had {own_width} columns without names, and this one has {width}, so they "
            "cannot be matched by position. Give both tables a header row, or the same columns."
        )


def _typed(text: pd.Series, values: pd.Series, is_label: bool) -> pd.Series:
    """A column of a text file as numbers, unless it is text, or a label whose spelling would be lost."""
    if values.dtype.kind == "O":
        return text.map(unguarded, na_action="ignore").where(text != "", None)
    if is_label and values.dtype.kind == "f":
        known = values.notna()
        # 1.1 and 1.10 are two ids, though they are one number.
        if text[known].astype(str).str.fullmatch(r"\s*-?(0[0-9].*|[0-9]+[.,][0-9]+0)\s*").any():
            return text.where(known, None)
    return values
