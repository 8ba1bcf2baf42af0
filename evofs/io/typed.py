"""Tidy a table from a format that has types of its own."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from evofs.data.patterns import find_names, tidy
from evofs.errors import InputError
from evofs.io.annotations import find_annotations
from evofs.io.column_types import interpret, with_columns
from evofs.io.header import numbered, unique_names
from evofs.io.reading import Layout, Reading


def read_frame(frame: pd.DataFrame, layout: Layout) -> Reading:
    """Give ``frame`` the names, and its text the treatment, that a text file's would get."""
    notes: list[str] = []
    if layout.transpose:
        frame = _transposed(frame, notes)
    names, problems = unique_names(frame.columns.tolist())
    reading = Reading.of(frame.set_axis(names, axis=1).reset_index(drop=True))
    reading.problems, reading.notes = problems, notes
    frame = reading.frame
    as_text = set(find_names(layout.text, names, strict=False))
    as_numbers = set(find_names(layout.numbers, names, strict=False))
    texts, changed = {}, {}
    for name, dtype in zip(names, frame.dtypes.tolist(), strict=True):
        if name in as_text or (name in as_numbers and dtype.kind in "OU"):
            texts[name] = frame[name].astype(object)
        elif isinstance(dtype, pd.CategoricalDtype):
            if any(isinstance(level, str) and level != tidy(level) for level in dtype.categories):
                changed[name] = frame[name].astype(object).map(tidy, na_action="ignore").astype("category")
        elif dtype.kind in "OU":
            if any(isinstance(cell, np.ndarray | list | dict) for cell in frame[name].dropna().iloc[:1]):
                problems[name] = f"Column {name!r} holds lists. Split it, or add --ignore {name!r}."
            elif infer_dtype(frame[name]) == "decimal":
                changed[name] = frame[name].astype(float)
            else:
                texts[name] = frame[name]
    reading.frame = with_columns(frame, changed)
    declared = {name for name, column in texts.items() if infer_dtype(column) == "string"}
    interpret(reading, texts, layout, layout.decimal, lambda row: f"row {row + 1}", declared)
    return reading


def _transposed(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes):
        raise InputError("A large sparse table cannot be transposed. Save it with a row for each sample.")
    if frame.dtypes.iloc[0].kind in "OU":
        frame = frame.set_index(frame.columns[0])
    else:
        frame = frame.set_axis(numbered(len(frame)))
    columns = {
        p: (str(name), float(dtype.kind in "biuf")) for p, (name, dtype) in enumerate(frame.dtypes.items())
    }
    frame = frame.iloc[:, np.delete(np.arange(len(columns)), find_annotations(columns, notes))]
    flipped = frame.T.infer_objects()
    return pd.concat([pd.Series(flipped.index, name="sample"), flipped.reset_index(drop=True)], axis=1)
