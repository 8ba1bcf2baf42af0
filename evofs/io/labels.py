"""Join the labels in a second file to a table's rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evofs.data.patterns import match_names
from evofs.errors import InputError
from evofs.io.identifiers import find_identifiers
from evofs.io.reading import Reading, listing


def join_labels(data: Reading, labels: Reading) -> Reading:
    """``data`` with the columns of ``labels``, matched by the id that they share. Rows keep their order."""
    notes = [*data.notes, *(f"Labels file: {note}" for note in labels.notes)]
    if labels.frame.shape[1] == 1:
        if len(labels.frame) != len(data.frame):
            raise InputError(
                f"The labels file has {len(labels.frame):,} labels and no ids, for {len(data.frame):,} rows. "
                "Give it a header, and a column of the table's ids."
            )
        key, rows = None, np.arange(len(data.frame))
        notes.append("The labels file has no ids, so its rows are taken in the table's order.")
    else:
        own, key = _keys(data.frame, labels.frame)
        rows = _match(data.frame[own], labels.frame[key])
        notes.append(
            f"Labels joined by {key!r} to {own!r}: {np.sum(rows >= 0):,} of {len(rows):,} rows match."
        )

    sources = {name: position for position, name in enumerate(labels.frame.columns) if name != key}
    added = labels.frame[list(sources)].reindex(rows).reset_index(drop=True)
    replaced = set(match_names(sources, data.frame.columns).values())
    if filled := [name for name in replaced if data.frame[name].notna().any()]:
        notes.append(f"The labels file replaces the table's own {listing(sorted(filled))}.")
    kept = [position for position, name in enumerate(data.frame.columns) if name not in replaced]
    frame = pd.concat([data.frame.iloc[:, kept], added], axis=1)

    def original(wanted: list[int]) -> pd.DataFrame:
        own = [p for p in wanted if p < len(kept)]
        parts = [data.original([kept[p] for p in own]).set_axis(own, axis=1)] if own else []
        if joined := [p for p in wanted if p >= len(kept)]:
            part = labels.original([sources[frame.columns[p]] for p in joined]).set_axis(joined, axis=1)
            parts.append(part.astype(object).reindex(rows).reset_index(drop=True))
        return pd.concat(parts, axis=1)[wanted]

    problems = {name: text for name, text in data.problems.items() if name not in replaced}
    problems |= {name: f"Labels file: {text}" for name, text in labels.problems.items() if name in sources}
    remarks = data.remarks | labels.remarks
    joined = replace(data, frame=frame, original=original, joined=list(sources))
    return replace(joined, problems=problems, remarks=remarks, notes=notes)


def _keys(data: pd.DataFrame, labels: pd.DataFrame) -> tuple[str, str]:
    """The column of each table that holds the ids: the pair that shares the most values."""
    namesakes = match_names(labels.columns, data.columns)
    identifiers = list(find_identifiers(data))
    if not identifiers and data.dtypes.iloc[0].kind == "O" and data.iloc[:, 0].is_unique:
        identifiers = [data.columns[0]]
    first = labels.columns[0]
    pairs = [(own, key) for key, own in namesakes.items() if key == first or own in identifiers]
    if not any(_shared(data[own], labels[key]) for own, key in pairs):
        keys = dict.fromkeys([first, *find_identifiers(labels)])
        pairs = [(own, key) for own in identifiers for key in keys]
    shared = {(own, key): _shared(data[own], labels[key]) for own, key in pairs}
    if not any(shared.values()):
        raise InputError(
            f"No id in the labels file ({listing(labels[first].tolist(), 3)}) is an id of the table "
            f"({listing(data[(identifiers or data.columns)[0]].tolist(), 3)}). Give both a column of ids "
            "with the same name or, if the table has a column for each sample, add --transpose."
        )
    # Any two columns of row numbers agree, so real names come first.
    return max(shared, key=lambda pair: (shared[pair] > 0 and data[pair[0]].dtype.kind == "O", shared[pair]))


def _spelled(ids: pd.Series, other: pd.Series) -> pd.Series:
    """Ids as text. If one file has them as numbers, 007 in the other is 7."""

    def spell(value: Any) -> str:
        text = str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
        return (text.lstrip("0") or "0") if other.dtype.kind in "iuf" and text.isdigit() else text

    return ids.astype(object).map(spell, na_action="ignore")


def _shared(own: pd.Series, key: pd.Series) -> int:
    return len(set(_spelled(own, key).dropna()) & set(_spelled(key, own).dropna()))


def _match(own: pd.Series, key: pd.Series) -> np.ndarray:
    """For each of ``own``, its row in ``key``, or -1."""
    ids = _spelled(key, own).dropna()
    if ids.duplicated().any():
        raise InputError(f"The labels file has the id {ids[ids.duplicated()].iloc[0]!r} twice. Keep one row.")
    return _spelled(own, key).map(dict(zip(ids, ids.index, strict=True))).fillna(-1).to_numpy(int)
