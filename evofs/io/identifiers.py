"""Find identifier columns, such as row numbers and file names. In a sorted file they leak the target."""

import re

import numpy as np
import pandas as pd

from evofs.data.id_names import ID, ID_IF_UNIQUE, IDENTIFIER, QUANTITY, ROW_NUMBERS
from evofs.io.reading import Reading

_FRAME = re.compile(r"frame_?(?:time|index)", re.IGNORECASE)
_FILE_NAME = re.compile(r".+\.(?:wav|flac|mp3|ogg|m4a|mp4|avi|png|jpe?g|tiff?|txt|csv|dcm|cel|nii|gz)", re.I)
#: A column is nearly unique if more than this share of its values differ, in at least this many rows.
_NEARLY_UNIQUE, _MIN_ROWS = 0.9, 8
#: Row numbers that were filtered, or shuffled too, span at most these multiples of the rows that are left.
_FILTERED_SPAN, _SHUFFLED_SPAN, _MIN_REORDERED_ROWS = 2, 1.3, 20
#: The values that are tested for being file names.
_FILE_NAME_SAMPLE = 200


def find_identifiers(table: pd.DataFrame) -> dict[str, str]:
    """The identifier columns, each with the reason."""
    found = {}
    counting = _counting(table)
    for position, (name, dtype) in enumerate(zip(table.columns.tolist(), table.dtypes.tolist(), strict=True)):
        if dtype.kind == "O":
            reason = _text_reason(name, table[name])
        elif dtype.kind == "M":
            in_order = table[name].is_unique and table[name].is_monotonic_increasing
            # Beside a lone other column, the date is all there is to predict from.
            reason = "the rows' time stamps" if in_order and table.shape[1] > 2 else None
        elif _FRAME.fullmatch(name):
            reason = "a frame's position"
        elif ID.fullmatch(name) and _varies_like_ids(table[name]):
            reason = IDENTIFIER
        elif dtype.kind in "iuf" and (position == 0 or name in counting or ID_IF_UNIQUE.fullmatch(name)):
            reason = _number_reason(name, table[name], position == 0)
        else:
            reason = None
        if reason:
            found[name] = reason
    return found


def trusted_identifiers(reading: Reading) -> dict[str, str]:
    """The identifiers, without the numbers that look like unique text only because a cell is mistyped."""
    found = find_identifiers(reading.frame)
    return {
        name: why for name, why in found.items() if name not in reading.problems or _named_as_identifier(name)
    }


def _named_as_identifier(name: str) -> bool:
    return bool(ID.fullmatch(name) or ID_IF_UNIQUE.fullmatch(name) or name.lower() == "name")


def _varies_like_ids(column: pd.Series) -> bool:
    """Among word counts, "file" and "id" are words, and mostly 0."""
    return bool(np.mean(np.asarray(column.dropna()) == 0) < 0.5) if column.count() else False


def _counting(table: pd.DataFrame) -> set[str]:
    """The numeric columns whose first rows count up by one: all that are worth a closer look."""
    dense = [dtype.kind in "iuf" and not isinstance(dtype, pd.SparseDtype) for dtype in table.dtypes]
    top = table.iloc[:4].loc[:, dense]
    with np.errstate(invalid="ignore"):
        return set(top.columns[(np.diff(top.to_numpy(float, na_value=np.nan), axis=0) == 1).all(axis=0)])


def _text_reason(name: str, column: pd.Series) -> str | None:
    values = column.dropna().astype(str)
    if values.empty:
        return None
    are_files = all(map(_FILE_NAME.fullmatch, values.iloc[:_FILE_NAME_SAMPLE]))
    if ID.fullmatch(name) or name.lower() == "name" or are_files:
        return IDENTIFIER
    is_unique = len(values) >= _MIN_ROWS and values.nunique() > _NEARLY_UNIQUE * len(values)
    return IDENTIFIER if is_unique else None


def _number_reason(name: str, column: pd.Series, is_first: bool) -> str | None:
    values = column.dropna().to_numpy()
    if len(values) < 3 or not np.isfinite(values.astype(float)).all() or (values % 1 != 0).any():
        return None
    distinct = len(pd.unique(values))
    steps = np.diff(values)
    if ID_IF_UNIQUE.fullmatch(name):
        if (steps == 1).all() or name == "Unnamed: 0":
            return ROW_NUMBERS
        return IDENTIFIER if distinct > _NEARLY_UNIQUE * len(values) else None
    if distinct < len(values) or len(values) < _MIN_ROWS or QUANTITY.search(name):
        return None
    # Rows that were shuffled or filtered keep their old numbers, in the first column.
    span = float(values.max()) - float(values.min()) + 1
    widest = (_FILTERED_SPAN if (steps > 0).all() else _SHUFFLED_SPAN) * len(values)
    reordered = is_first and len(values) >= _MIN_REORDERED_ROWS and span <= widest
    return ROW_NUMBERS if (steps == 1).all() or reordered else None
