"""RunContext a table's columns into numbers, and numbers into z-scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy import sparse

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.target import NUMBERS
from evofs.errors import InputError

#: A text column gets one indicator for each of its commonest levels, up to this many.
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


def encode_columns(X: Table) -> tuple[Table, Ints, Bools]:
    """Return ``values``, ``starts`` and ``numeric`` as :class:`~evofs.data.dataset.Dataset` holds them."""
    width = X.shape[1]
    starts, numeric = np.arange(width + 1), np.ones(width, bool)
    if sparse.issparse(X):
        return sparse.csc_array(X, dtype=float), starts, numeric
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return np.asarray(X, dtype=float), starts, numeric
    frame = pd.DataFrame(X)
    kinds = set(frame.dtypes.tolist())
    if any(kind.kind == "c" for kind in kinds):
        raise InputError("Complex data not supported: split such a column into its two parts.")
    if any(map(_is_sparse, kinds)):
        return _encode_sparse_frame(frame)
    if all(is_numeric_dtype(kind) for kind in kinds):
        return frame.to_numpy(float, na_value=np.nan), starts, numeric
    blocks, flags = zip(*(_encode_column(column) for _, column in frame.items()), strict=True)
    return np.vstack(blocks).T, np.cumsum([0, *map(len, blocks)]), np.array(flags)


def is_sparse_table(X: Table) -> bool:
    """Whether ``X`` is a sparse matrix, or a DataFrame with sparse columns."""
    return sparse.issparse(X) or (
        isinstance(X, pd.DataFrame) and any(map(_is_sparse, set(X.dtypes.tolist())))
    )


def _is_sparse(kind: object) -> bool:
    return isinstance(kind, pd.SparseDtype) and kind.kind in "biuf" and kind.fill_value == 0


def _encode_sparse_frame(frame: pd.DataFrame) -> tuple[Table, Ints, Bools]:
    """A CSC matrix, built without a dense copy of any sparse column."""
    stored, widths, numeric = [], [], []
    for _, column in frame.items():
        if _is_sparse(column.dtype):
            parts, flag = [(column.array.sp_index.indices, column.array.sp_values)], True
        else:
            block, flag = _encode_column(column)
            parts = [(np.flatnonzero(values), values[values != 0]) for values in block]
        stored += parts
        widths.append(len(parts))
        numeric.append(flag)
    rows, cells = zip(*stored, strict=True)
    content = np.concatenate(cells, dtype=float), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return (
        sparse.csc_array(content, shape=(len(frame), len(rows))),
        np.cumsum([0, *widths]),
        np.array(numeric),
    )


def _encode_column(column: pd.Series) -> tuple[Floats, bool]:
    """The column as rows of numbers, and whether it held numbers already."""
    if is_numeric_dtype(column.dtype) or infer_dtype(column) in {*NUMBERS, "boolean", "empty"}:
        return column.to_numpy(float, na_value=np.nan)[None], True
    if column.dtype.kind in "mM":
        return (column - column.min()).dt.total_seconds().to_numpy(float, na_value=np.nan)[None], False
    codes, _ = pd.factorize(column.astype(str), sort=True)
    codes[column.isna().to_numpy()] = -1
    counts = np.bincount(codes[codes >= 0], minlength=1)
    levels = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
    # Of two levels, either indicator says it all.
    indicators = (codes == (levels[-1:] if len(levels) == 2 else levels)[:, None]).astype(float)
    indicators[:, codes < 0] = np.nan
    return indicators, False


def dense(values: Table) -> Floats:
    """``values`` as an array, whether or not they are sparse."""
    return values.toarray() if sparse.issparse(values) else values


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
