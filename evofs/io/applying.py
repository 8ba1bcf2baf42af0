"""Cut another table down to the columns that a run chose."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from evofs.errors import InputError
from evofs.io.identifiers import trusted_identifiers
from evofs.io.names import match_names
from evofs.io.reading import Reading, listing


def chosen_columns(
    reading: Reading, features: Sequence[str], candidates: set[str], summary: dict[str, Any], as_text: bool
) -> pd.DataFrame:
    """``features`` with the identifiers, group and targets that are present, in the table's order.

    ``candidates`` and ``summary`` are those of the run. Values are as the file holds them, except that a
    text file's numbers become numbers if they are not to be written ``as_text`` again.
    """
    names = list(reading.frame.columns)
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
    targets = summary["target"] if isinstance(summary["target"], list) else [summary["target"]]
    labels = [*summary["identifiers"], *targets, *filter(None, [summary["group"]])]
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


def _typed(text: pd.Series, values: pd.Series, is_label: bool) -> pd.Series:
    """A column of a text file as numbers, unless it is text, or a label whose spelling would be lost."""
    if values.dtype.kind == "O":
        return text.where(text != "", None)
    if is_label and values.dtype.kind == "f":
        known = values.notna()
        # 1.1 and 1.10 are two ids, though they are one number.
        if text[known].astype(str).str.fullmatch(r"\s*-?(0[0-9].*|[0-9]+[.,][0-9]+0)\s*").any():
            return text.where(known, None)
    return values
