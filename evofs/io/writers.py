"""Write a table with its values unchanged."""

import datetime
import math
import warnings
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from evofs.data.limits import EXACT_INTEGERS, check_dense_size
from evofs.errors import EvofsWarning, InputError
from evofs.io.spreadsheet import as_text, is_formula
from evofs.io.streams import table_suffix
from evofs.runtime.storage import atomic

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_575, 16_384, 32_767
#: A spreadsheet keeps 15 digits of a whole number.
_SHEET_INTEGERS = 10**15
#: A spreadsheet has no dates before 1900, and takes that year for a leap year. Earlier ones become text.
_SHEET_FIRST_MONTH = (1900, 3)
_TEXT = {".csv": ",", ".tsv": "\t", ".txt": "\t"}


def write_table(frame: pd.DataFrame, path: str | Path, delimiter: str | None = None) -> None:
    """Write ``frame`` in the format of the suffix, whole or not at all. ``delimiter`` is for text."""
    path = Path(path)
    check_format(path)
    if any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes):
        check_dense_size(frame.shape)
        frame = frame.apply(lambda c: c.sparse.to_dense() if isinstance(c.dtype, pd.SparseDtype) else c)
    with atomic(path) as temporary:
        if not is_text(path):
            _BINARY[path.suffix.lower()](frame, temporary)
            return
        # An archive would otherwise name its member after the temporary file.
        packing = {"method": "zip", "archive_name": path.stem} if path.suffix.lower() == ".zip" else "infer"
        separator = delimiter or _TEXT[table_suffix(path)]
        _guarded(frame).to_csv(temporary, index=False, sep=separator, compression=packing)


def _guarded(frame: pd.DataFrame) -> pd.DataFrame:
    """``frame`` with an apostrophe before each formula. Other programs keep it, so no other cell gets one."""
    texts = np.flatnonzero([dtype.kind in "OU" for dtype in frame.dtypes])
    cells = frame.iloc[:, texts].to_numpy(object, copy=True)
    formulas = np.vectorize(is_formula, otypes=[bool])(cells)
    if not (found := [*filter(is_formula, frame.columns.tolist()), *cells[formulas]]):
        return frame
    warnings.warn(
        f"{len(found):,} cell(s) such as {found[0][:60]!r} get a leading apostrophe, so that no spreadsheet "
        "runs them. evofs reads them back without it. For other programs, write .parquet or .xlsx.",
        EvofsWarning,
        stacklevel=3,
    )
    cells[formulas] = [as_text(cell) for cell in cells[formulas]]
    frame = frame.rename(columns=lambda name: as_text(name) if is_formula(name) else name)
    for column in np.flatnonzero(formulas.any(axis=0)):
        frame.isetitem(texts[column], cells[:, column])
    return frame


def is_text(path: Path) -> bool:
    return table_suffix(path) in _TEXT and path.suffix.lower() != ".zst"


def check_format(path: Path) -> None:
    """Refuse, before any long work, a name whose suffix is no format that can be written."""
    if not is_text(path) and path.suffix.lower() not in _BINARY:
        raise InputError(
            f"Cannot tell a format from the name {path}. End it in .csv, .tsv, .parquet or .xlsx."
        )


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    frame = frame.copy(deep=False)
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        if infer_dtype(frame[name]) in ("mixed", "mixed-integer") and not _fits_arrow(frame[name]):
            frame[name] = frame[name].map(str, na_action="ignore")
    frame.to_parquet(path, index=False)


def _fits_arrow(column: pd.Series) -> bool:
    try:
        pa.array(column, from_pandas=True)
    except pa.ArrowException:
        return False
    return True


def _write_xlsx(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils.exceptions import IllegalCharacterError

    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns. Write .csv or .parquet."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("data")

    def cell(value: Any) -> Any:
        content, kind = _sheet_value(value)
        if kind is None:
            return content
        made = WriteOnlyCell(sheet, content)
        made.data_type = kind
        return made

    try:
        sheet.append([cell(str(name)) for name in frame.columns])
        for row in frame.itertuples(index=False, name=None):
            sheet.append([cell(value) for value in row])
    except IllegalCharacterError as error:
        raise InputError("A cell has a control character, which xlsx cannot hold. Write .csv.") from error
    finally:
        book.save(path)  # Also after a fault: only saving removes openpyxl's own temporary file.


def _sheet_value(value: Any) -> tuple[Any, str | None]:
    """A cell's content, and its type where openpyxl's own choice would change the value."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or (np.ndim(value) == 0 and pd.isna(value)):
        return None, None
    if isinstance(value, float) and value.is_integer() and _SHEET_INTEGERS <= abs(value) <= EXACT_INTEGERS:
        value = int(value)  # A blank turns a column of whole numbers into floats.
    if isinstance(value, int) and abs(value) < _SHEET_INTEGERS:
        return value, None
    if isinstance(value, float | Decimal) and math.isfinite(value):
        return str(value), "n"  # openpyxl would round to 16 digits.
    is_early = isinstance(value, datetime.date) and (value.year, value.month) < _SHEET_FIRST_MONTH
    if (
        isinstance(value, datetime.date | datetime.time)
        and not is_early
        and not getattr(value, "tzinfo", None)
    ):
        return value, None
    if len(text := str(value)) > _CELL_LENGTH:
        raise InputError(f"A cell has more than the {_CELL_LENGTH:,} characters that xlsx holds. Write .csv.")
    return text, "s"  # openpyxl would take =1+1 for a formula.


_BINARY: dict[str, Callable[[pd.DataFrame, Path], None]] = {".parquet": _write_parquet, ".xlsx": _write_xlsx}
