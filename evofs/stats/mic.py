"""The maximal information coefficient of vectors and tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy import sparse

from evofs.arrays import Bools, Floats, Table
from evofs.data.columns import dense
from evofs.data.limits import EXACT_INTEGERS, check_dense_size
from evofs.data.target import NUMBERS
from evofs.errors import InputError
from evofs.runtime.progress import Report, progress
from evofs.runtime.threads import check_jobs
from evofs.stats.mic_pairs import BLOCK_CELLS, MICSettings, Ranks

#: Values in one result: 800 MB, or all pairs of 10,000 columns.
MAX_VALUES = 100_000_000


def mic(
    x: Any,
    y: Any = None,
    alpha: float = 0.6,
    c: float = 15,
    estimator: str = "approx",
    n_jobs: int | None = None,
    *,
    verbose: bool = False,
) -> Any:
    """The maximal information coefficient (Reshef et al. 2011): 1 for any noiseless relation.

    Numbers of any dtype, and dates, are ordered; strings and categories are not. Each pair uses
    the rows in which both values are present. A constant or empty column scores 0.

    Parameters
    ----------
    x, y : vector (n_rows,) or table (n_rows, n_columns)
        Rows are matched by position. With ``y=None``, the default, all pairs of columns of ``x`` are scored.
    alpha : float, default=0.6
        Grids have at most ``n_rows ** alpha`` cells or, from 4 up, ``alpha`` cells.
    c : float, default=15
        How many candidate edges there are for each bin.
    estimator : {"approx", "e"}, default="approx"
        The original approximation, or MICe (Reshef et al. 2016).
    n_jobs : int, default=None
        Threads: None is one, and -1 is all cores. The values do not depend on it.
    verbose : bool, default=False
        Show a progress bar on standard error.

    Returns
    -------
    float or array
        A float for two vectors, (n_columns,) for a table and a vector, (x's columns, y's columns) for two
        tables, and a symmetric matrix for one table.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 100)
    >>> mic(x, x**2)
    1.0
    """
    settings = MICSettings(alpha, c, estimator)
    check_jobs(n_jobs)
    left = _Side.of(x, "x")
    right = left if y is None else _Side.of(y, "y")
    if y is None and not left.shape:
        raise InputError("x is a single vector. Pass y too, or a table for all pairs of its columns.")
    n_rows = left.table.shape[0]
    if right.table.shape[0] != n_rows:
        raise InputError(
            f"x has {n_rows} rows but y has {right.table.shape[0]}. Variables are columns, of equal length."
        )
    settings.check_size(n_rows)
    if left.width * right.width > MAX_VALUES:
        raise InputError(
            f"{left.width:,} × {right.width:,} pairs are past the limit of {MAX_VALUES:,}. Use fewer columns."
        )
    check_dense_size((n_rows, max(left.width, right.width)))

    shape = left.shape + right.shape
    with progress("MIC", verbose) as report:
        if not shape:
            # Both vectors are ranked at once, since NumPy's calls are a large part of a lone pair's time.
            (a, a_classes), (b, b_classes) = _encode(dense(left.table)), _encode(dense(right.table))
            ranks = Ranks.of(np.concatenate([a.T, b.T]).T, np.concatenate([a_classes, b_classes]))
            return float(settings.score(ranks, 0, 1, report=report))
        ranks = Ranks.join(left.ranks() + ([] if y is None else right.ranks()))
        return _fill(ranks, left.width, y is None, settings, n_jobs, report).reshape(shape)


def _fill(
    ranks: Ranks, height: int, symmetric: bool, settings: MICSettings, n_jobs: int | None, report: Report
) -> Floats:
    """Score the first ``height`` columns against the rest, or against each other, a batch at a time."""
    offset = 0 if symmetric else height
    scores = np.empty((height, len(ranks) - offset))
    total, done = height * (height + 1) // 2 if symmetric else scores.size, 0
    step = settings.batch_size(ranks.order.shape[1], n_jobs)
    for start in range(0, scores.size, step):
        rows, columns = np.divmod(np.arange(start, min(start + step, scores.size)), scores.shape[1])
        if symmetric:
            rows, columns = rows[rows <= columns], columns[rows <= columns]
        scores[rows, columns] = settings.score(ranks, rows, columns + offset, n_jobs)
        if symmetric:
            scores[columns, rows] = scores[rows, columns]
        done += len(rows)
        report(done / total)
    return scores


@dataclass(frozen=True)
class _Side:
    """One argument as a table, and the axes that it gives the result: none for a vector."""

    table: Table
    shape: tuple[int, ...]

    @classmethod
    def of(cls, given: Any, name: str) -> "_Side":
        if hasattr(given, "to_pandas"):
            given = given.to_pandas()
        if isinstance(given, pd.Index | pd.api.extensions.ExtensionArray):
            given = pd.Series(given)
        elif np.ma.isMaskedArray(given):
            given = np.ma.filled(given.astype(object), np.nan)
        elif not (isinstance(given, pd.Series | pd.DataFrame) or sparse.issparse(given)):
            array = np.asarray(given)
            # NumPy would turn the numbers and NaN among a list's text into text.
            given = np.array(given, dtype=object) if array.dtype.kind in "US" else array
        if given.ndim not in (1, 2) or given.shape[0] < 2 or 0 in given.shape:
            raise InputError(
                f"{name} must be a vector or a table with at least 2 rows; it has shape {given.shape}."
            )
        shape = given.shape[1:]
        if isinstance(given, pd.Series):
            return cls(given.to_numpy()[:, None] if _is_plain(given.dtype) else given.to_frame(), shape)
        table = given if shape else given.reshape(-1, 1)
        return cls(sparse.csc_array(table) if sparse.issparse(table) else table, shape)

    @property
    def width(self) -> int:
        return self.table.shape[1]

    def ranks(self) -> list[Ranks]:
        step = max(BLOCK_CELLS // self.table.shape[0], 1)
        cells = self.table.iloc if isinstance(self.table, pd.DataFrame) else self.table
        return [Ranks.of(*_encode(dense(cells[:, i : i + step]))) for i in range(0, self.width, step)]


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _encode(table: Table) -> tuple[Floats, Bools]:
    """Numbers that sort and tie as the table's values do, and which columns are classes."""
    kinds = set(table.dtypes) if isinstance(table, pd.DataFrame) else {table.dtype}
    if any(kind.kind == "c" for kind in kinds):
        raise InputError("Complex numbers have no order. Pass their real and imaginary parts as columns.")
    if all(_is_plain(kind) for kind in kinds):
        values = np.asarray(table, dtype=float)
        # Floats would tie neighbouring integers past 2**53, such as timestamps in nanoseconds.
        if all(kind.kind == "f" for kind in kinds) or not (np.abs(values) > EXACT_INTEGERS).any():
            return values, np.zeros(table.shape[1], bool)
    columns, classes = zip(
        *(_encode_column(column) for _, column in pd.DataFrame(table).items()), strict=True
    )
    return np.column_stack(columns), np.array(classes)


def is_ordered(column: pd.Series) -> bool:
    """Whether MIC treats the column as ordered, and not as categorical."""
    return not isinstance(column.dtype, pd.CategoricalDtype) and (
        is_numeric_dtype(column.dtype)
        or column.dtype.kind in "mM"
        or infer_dtype(column.dropna()) in {*NUMBERS, "boolean", "empty", "date", "datetime"}
    )


def _encode_column(column: pd.Series) -> tuple[Floats, bool]:
    ordered = is_ordered(column)
    codes = pd.factorize(column, sort=ordered)[0]
    return np.where(codes < 0, np.nan, codes), not ordered
