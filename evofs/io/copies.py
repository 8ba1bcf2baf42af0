"""Columns that are the target under another name."""

import numpy as np
import pandas as pd

_PROBE_ROWS = 64


def find_copies(X: pd.DataFrame, y: pd.Series) -> list[str]:
    """The columns that recode the target's labels one to one, or that are a linear function of it."""
    codes, levels = pd.factorize(y)
    if len(levels) < 2 or len(y) < 8:
        return []
    has_classes = len(levels) <= len(y) / 2
    return [
        name
        for name in _suspects(X, y, codes)
        if (has_classes and _recodes(X[name], codes)) or _is_linear(X[name], y)
    ]


def _suspects(X: pd.DataFrame, y: pd.Series, codes: np.ndarray) -> list[str]:
    """Rule out most of a wide table's columns on a few rows."""
    is_sparse = np.array([isinstance(dtype, pd.SparseDtype) for dtype in X.dtypes], bool)
    numeric = np.array([dtype.kind in "biuf" for dtype in X.dtypes], bool) & ~is_sparse
    rows = np.unique(np.linspace(0, len(X) - 1, _PROBE_ROWS).astype(int))
    values = X.loc[:, numeric].iloc[rows].to_numpy(float, na_value=np.nan)
    _, first, inverse = np.unique(codes[rows], return_index=True, return_inverse=True)
    alike = values[first[inverse]]
    possible = ((values == alike) | np.isnan(values) | np.isnan(alike)).all(axis=0)
    if y.dtype.kind in "iuf" and len(first) > len(rows) / 2:
        possible &= ~(_correlation(values, y.to_numpy(float)[rows]) < 0.999)
    # A sparse copy stores a cell for every row outside one class.
    least = len(codes) - np.bincount(codes).max()
    stored = [name for name in X.columns[is_sparse] if X[name].array.npoints >= least]
    return [*X.columns[numeric][possible], *X.columns[~numeric & ~is_sparse], *stored]


def _recodes(column: pd.Series, codes: np.ndarray) -> bool:
    own, levels = pd.factorize(np.asarray(column))
    known = own >= 0
    if len(levels) != codes.max() + 1 or known.mean() < 0.5:
        return False
    return len(np.unique(own[known] * len(levels) + codes[known])) == len(levels) == len(set(codes[known]))


def _is_linear(column: pd.Series, y: pd.Series) -> bool:
    if column.dtype.kind not in "iuf" or y.dtype.kind not in "iuf":
        return False
    known = column.notna().to_numpy()
    if known.mean() < 0.5:
        return False
    return bool(_correlation(column[known].to_numpy(float)[:, None], y.to_numpy(float)[known])[0] > 1 - 1e-6)


def _correlation(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each column's absolute correlation with the target; NaN where it has none."""
    with np.errstate(all="ignore"):
        values, target = values - values.mean(axis=0), target - target.mean()
        return np.abs(target @ values) / np.sqrt((values**2).sum(axis=0) * (target @ target))
