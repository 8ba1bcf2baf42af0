"""From rows of text to a typed table: the path that delimited files and spreadsheets share."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from evofs.data.limits import check_shape
from evofs.errors import InputError
from evofs.io import outline
from evofs.io.cells import interpret
from evofs.io.names import find_names, unique_names
from evofs.io.numerals import MISSING, decimal_mark
from evofs.io.reading import Layout, Reading
from evofs.io.records import Records

_DECIMAL_SAMPLE = 5000
#: Before 3.1, pandas' parser gets a float's last digit right only on request.
_EXACT_FLOATS = (
    {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
)


def read_grid(records: Records, layout: Layout) -> tuple[Reading, list[int], list[int]]:
    """The table, and for its rows and columns their lines (from 1) and positions (from 0) in the file."""
    notes: list[str] = []
    records = outline.trim(records, layout.header, notes)
    check_shape((len(records.rows) - 1, records.rows[0].width)[:: -1 if layout.transpose else 1])
    headed = outline.has_header(records) if layout.header is None else layout.header > 0
    if layout.transpose:
        records = _transposed(records, headed)
        headed = outline.has_header(records)
    top = records.rows[0]
    if headed:
        header = [cell[1:-1] if re.fullmatch("'.+'", cell) else cell for cell in records.cells(top)]
        records = outline.without_repeats(records.having(records.rows[1:]), top, notes)
    else:
        header = [f"column_{position + 1}" for position in range(top.width)]
        notes.append(
            f"There is no header, so the columns are column_1 to {header[-1]}. "
            f"If {records.unit} {top.line} holds the names, add --header {top.line}."
        )
    if not records.rows:
        raise InputError("There is a header but no row of data.")
    records = outline.without_summaries(records, notes)

    decimal = layout.decimal or _sampled_mark(records)
    frame = _parse(records, decimal)
    if _ends_in_sums(frame):
        notes.append(f"Skipped {records.unit} {records.rows[-1].line}: it holds the sums of the other rows.")
        records = records.having(records.rows[:-1])
        frame = _parse(records, decimal)
    # A delimiter at the end of each line, or a sheet's margin, makes columns with nothing in them.
    unnamed = [p for p, name in enumerate(header) if not (name and headed) and pd.isna(frame.iat[0, p])]
    empty = {p for p in unnamed if frame[p].isna().all() and (headed or p == len(header) - 1)}
    positions = [p for p in range(len(header)) if p not in empty]
    names, problems = unique_names(header[p] for p in positions)
    frame = (frame[positions] if empty else frame).set_axis(names, axis=1)

    def original(wanted: list[int]) -> pd.DataFrame:
        return records.text([positions[p] for p in wanted])

    reading = Reading(frame, original, problems, notes=notes)
    texts = _texts(reading, records, positions, layout)
    interpret(reading, texts, layout, decimal, lambda row: f"{records.unit} {records.rows[row].line}")
    return reading, [row.line for row in records.rows], positions


def _transposed(records: Records, headed: bool) -> Records:
    rows = [records.split(row) for row in records.rows]
    if headed:
        rows[0][0] = "sample"  # The corner describes the old rows, as in "gene".
    return Records.join(enumerate(zip(*rows, strict=True), 1), "file column")


def _sampled_mark(records: Records) -> str | None:
    rows = records.spread(max(_DECIMAL_SAMPLE // records.rows[0].width, 5))
    step = max(len(rows) * records.rows[0].width // _DECIMAL_SAMPLE, 1)
    return decimal_mark(cell.strip() for row in rows for cell in records.split(row)[::step])


def _parse(records: Records, decimal: str | None) -> pd.DataFrame:
    """Plain numbers as numbers. Any other column is left for :func:`interpret`."""
    # Under a mark that no file has, every column with a point or a comma is examined on its own.
    mark = decimal or ("." if records.delimiter == "," else "\x01")
    missing = MISSING - {"None", "none"}
    batches = records.parse(decimal=mark, na_values=missing, **_EXACT_FLOATS)
    return pd.concat([batch.copy() for batch in batches], ignore_index=True)


def _ends_in_sums(frame: pd.DataFrame) -> bool:
    """Whether the last row, though it has no caption, is the sum of the others."""
    numbers = frame.iloc[:, :200].select_dtypes("number").to_numpy(float)
    with np.errstate(all="ignore"):
        last, sums = numbers[-1], np.nansum(numbers[:-1], axis=0)
    # Counts of 0 and 1 add up by chance.
    telling = np.isfinite(last) & ((numbers[:-1] != 0).sum(axis=0) > 3) & (sums != 0)
    agree = np.isclose(last[telling], sums[telling], rtol=1e-4, atol=0)
    return bool(agree.sum() >= 2 and agree.mean() > 0.6)


def _texts(reading: Reading, records: Records, positions: list[int], layout: Layout) -> dict[str, np.ndarray]:
    """The text of each column that pandas left alone, or that it may have read too eagerly."""
    frame = reading.frame
    names = list(frame.columns)
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    doubtful = ~np.isin(kinds, list("if")) | frame.columns.isin(find_names(layout.text, names, strict=False))
    floats = np.flatnonzero(kinds == "f")
    if len(floats):
        values = frame.iloc[:, floats].to_numpy()
        # A gap turns whole numbers into floats, which round the long ones.
        gaps = np.flatnonzero(np.isnan(values).any(axis=0))
        doubtful[floats[gaps]] |= (np.abs(values[:, gaps]) >= 2**53).any(axis=0)
    doubtful |= np.isin(positions, list(records.zero_padded()))
    texts = {names[p]: frame.iloc[:, p].to_numpy(object) for p in np.flatnonzero(doubtful)}
    # Parsing again is the slow part, and needless where pandas kept every cell as text.
    changed = [p for p in np.flatnonzero(doubtful) if infer_dtype(texts[names[p]], skipna=False) != "string"]
    if changed:
        spelled = records.text([positions[p] for p in changed]).to_numpy(object)
        texts |= dict(zip(frame.columns[changed], spelled.T, strict=True))
    return texts
