"""Turning a table's columns into numbers, and numbers into z-scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy import sparse

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.target import NUMBERS
from evofs.errors import InputError

#: A categorical column gets one indicator for each of its commonest levels, up to this many.
MAX_LEVELS = 50


def check_table(X: Table) -> Table:
    """``X`` as a DataFrame, a 2-D array or a CSR matrix, with at least two rows and a column."""
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf" and len(X) > 1 and X.size:
        return X  # check_array would agree, but takes a large share of a quick fit to say so.
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        if len(X) < 2 or X.shape[1] == 0:
            raise InputError(
                f"At least 2 rows and a column are needed; found {len(X)} sample(s) × {X.shape[1]}."
            )
        return X
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.array(X, dtype=object)
    from sklearn.utils import check_array  # Slow to load, and some commands need it for nothing else.

    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, ensure_min_samples=2)


def has_text_names(frame: pd.DataFrame) -> bool:
    return all(isinstance(name, str) for name in frame.columns.tolist())


def column_names(X: Table) -> np.ndarray:
    """A DataFrame's names as text, else scikit-learn's ``x0``, ``x1``, ..."""
    if isinstance(X, pd.DataFrame) and has_text_names(X):
        if X.columns.has_duplicates:
            raise InputError(f"Two columns are named {X.columns[X.columns.duplicated()][0]!r}. Rename one.")
        return X.columns.to_numpy(dtype=object)
    return np.array([f"x{i}" for i in range(X.shape[1])], dtype=object)


def encode_columns(X: Table) -> tuple[Table, dict[int, Ints], Bools]:
    """Return ``compact``, ``levels`` and ``numeric`` as :class:`~evofs.data.dataset.Dataset` holds them."""
    numeric = np.ones(X.shape[1], bool)
    if sparse.issparse(X):
        return sparse.csc_array(X, dtype=float), {}, numeric
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return np.asarray(X, dtype=float), {}, numeric
    frame = pd.DataFrame(X)
    kinds = set(frame.dtypes.tolist())
    if any(kind.kind == "c" for kind in kinds):
        raise InputError("Complex data not supported: split such a column into its two parts.")
    is_sparse = any(map(_is_sparse, kinds))
    if not is_sparse and all(is_numeric_dtype(kind) for kind in kinds):
        return frame.to_numpy(float, na_value=np.nan), {}, numeric
    lines: list[Any] = []
    levels = {}
    for position, (_, column) in enumerate(frame.items()):
        if _is_sparse(column.dtype):
            lines.append((column.array.sp_index.indices, column.array.sp_values))
            continue
        values, numeric[position], indicated = _encode_column(column)
        lines.append(_nonzero(values) if is_sparse else values)
        if indicated is not None:
            levels[position] = indicated
    return _sparse_table(lines, len(frame)) if is_sparse else np.vstack(lines).T, levels, numeric


def with_indicators(compact: Table, levels: list[Ints | None]) -> Table:
    """``compact`` with each column that has ``levels`` as an indicator for each of them."""
    is_sparse = sparse.issparse(compact)
    lines: list[Any] = []
    for position, indicated in enumerate(levels):
        if is_sparse and indicated is None:
            stored = slice(*compact.indptr[position : position + 2])
            lines.append((compact.indices[stored], compact.data[stored]))
            continue
        block = dense(compact[:, [position]]).T
        if indicated is not None:
            block = np.where(np.isnan(block), np.nan, block == indicated[:, None])
        lines += map(_nonzero, block) if is_sparse else [block]
    return _sparse_table(lines, compact.shape[0]) if is_sparse else np.vstack(lines).T


def is_sparse_table(X: Table) -> bool:
    """Whether ``X`` is a sparse matrix, or a DataFrame with sparse columns."""
    return sparse.issparse(X) or (
        isinstance(X, pd.DataFrame) and any(map(_is_sparse, set(X.dtypes.tolist())))
    )


def _is_sparse(kind: object) -> bool:
    return isinstance(kind, pd.SparseDtype) and kind.kind in "biuf" and kind.fill_value == 0


def _nonzero(values: Floats) -> tuple[Ints, Floats]:
    return np.flatnonzero(values), values[values != 0]


def _sparse_table(lines: list[Any], n_rows: int) -> Table:
    """A CSC matrix from each column's rows and values, without a dense copy of any."""
    rows, cells = zip(*lines, strict=True)
    content = np.concatenate(cells, dtype=float), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return sparse.csc_array(content, shape=(n_rows, len(rows)))


def _encode_column(column: pd.Series) -> tuple[Floats, bool, Ints | None]:
    """The column as numbers, whether it held numbers already, and any levels that get an indicator."""
    if _holds_numbers(column):
        return column.to_numpy(float, na_value=np.nan), True, None
    if (times := as_times(column)) is not None:
        return _seconds(times, times.min()), False, None
    codes, _ = pd.factorize(column.astype(str), sort=True)
    codes[column.isna().to_numpy()] = -1
    counts = np.bincount(codes[codes >= 0], minlength=1)
    levels = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
    # Of two levels, either indicator says it all.
    return np.where(codes < 0, np.nan, codes), False, levels[-1:] if len(levels) == 2 else levels


def encode_like(X: Table, known: pd.DataFrame, compact: Floats) -> Floats:
    """Other rows in the numbers that ``compact`` has for the rows ``known``. New levels are missing."""
    lines = []
    for (_, column), (_, old), numbers in zip(pd.DataFrame(X).items(), known.items(), compact.T, strict=True):
        if _holds_numbers(old):
            lines.append(column.to_numpy(float, na_value=np.nan))
        elif (times := as_times(old)) is not None:
            lines.append(_seconds(as_times(column), times.min()) + np.nanmin(numbers))
        else:
            by_level = pd.Series(numbers).groupby(old.astype(str).to_numpy()).first()
            lines.append(by_level.reindex(column.astype(str)).to_numpy())
    return np.vstack(lines).T


def as_times(column: pd.Series) -> pd.Series | None:
    """A column of dates or durations in a type that has arithmetic, and None for any other column."""
    if column.dtype.kind in "mM":
        return column
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    kind = infer_dtype(column) if column.dtype == object else None
    if kind == "date":
        return column.astype("datetime64[us]")  # Nanoseconds would not reach the year 9999.
    if kind == "datetime":
        return pd.to_datetime(column, utc=True)
    return pd.to_timedelta(column) if kind == "timedelta" else None


def _holds_numbers(column: pd.Series) -> bool:
    return is_numeric_dtype(column.dtype) or infer_dtype(column) in {*NUMBERS, "boolean", "empty"}


def _seconds(times: pd.Series, origin: Any) -> Floats:
    return (times - origin).dt.total_seconds().to_numpy(float, na_value=np.nan)


def has_missing(values: Table) -> bool:
    return bool(np.isnan(values.data if sparse.issparse(values) else values).any())


def dense(values: Table) -> Floats:
    """``values`` as an array, whether or not they are sparse."""
    return values.toarray() if sparse.issparse(values) else values


def average_ranks(values: Floats) -> Floats:
    """Ranks from 1 down each column, with the mean rank for ties and NaN for a missing value.

    SciPy's ``rankdata`` and pandas' ``rank`` take several times as long, as they sort stably.
    """
    lines = np.ascontiguousarray(values.T).reshape(-1, len(values))
    offsets = np.arange(0, lines.size, len(values))[:, None]
    order = (lines.argsort(axis=1) + offsets).ravel()
    ordered = lines.take(order)
    is_first = np.append(True, ordered[1:] != ordered[:-1])
    is_first[offsets] = True
    bounds = np.append(np.flatnonzero(is_first), lines.size)
    counts, ranks = np.diff(bounds), np.empty(lines.shape)
    ranks.ravel()[order] = np.repeat(bounds[:-1] + (counts + 1) / 2, counts)
    ranks -= offsets
    ranks[np.isnan(lines)] = np.nan
    return ranks.reshape(values.T.shape).T


@dataclass(frozen=True)
class Scaler:
    """Z-scores by a training table's statistics. Missing cells and constant columns become 0."""

    mean: Floats
    inverse_scale: Floats

    @classmethod
    def fit(cls, values: Floats) -> "Scaler":
        mean, centred = _centre(values)
        return cls(mean, _inverse_scale(centred))

    def __call__(self, values: Floats) -> Floats:
        scores = values - self.mean
        scores *= self.inverse_scale
        scores[np.isnan(scores)] = 0
        return scores


def standardize(values: Floats) -> Floats:
    """Z-scores of ``values`` by their own statistics."""
    _, scores = _centre(values)
    scores *= _inverse_scale(scores)
    return scores


def _centre(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean, and the cells less that mean, with 0 for those that are missing."""
    # Measuring from a value of the column itself keeps a constant's variance at exactly 0.
    origin = values[0]
    centred = values - origin
    offset = np.einsum("ij->j", centred) / len(values)
    if not np.isnan(offset).any():
        centred -= offset
        return origin + offset, centred
    missing = np.isnan(values)
    origin = np.nan_to_num(np.fmax.reduce(values, axis=0))
    np.subtract(values, origin, out=centred)
    centred[missing] = 0
    offset = centred.sum(axis=0) / np.maximum(len(values) - missing.sum(axis=0), 1)
    centred -= offset
    centred[missing] = 0
    return origin + offset, centred


def _inverse_scale(centred: Floats) -> Floats:
    scale = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    return np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
