"""The checked table and target that everything below the public edge works on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.columns import (
    check_table,
    column_names,
    dense,
    encode_columns,
    is_sparse_table,
    standardize,
    with_indicators,
)
from evofs.data.limits import check_dense_size, check_shape
from evofs.data.row_values import check_weights, encode_groups, encode_time, per_row, scale_weights
from evofs.data.target import encode_target, infer_task, refuse_survival
from evofs.errors import InputError

_BLOCK_CELLS = 2_000_000
#: A label counts if at least this many rows have it, and as many lack it.
_FEWEST_LABELLED = 5
_BY_COLUMN = ("columns", "names", "numeric")
_BY_ROW = ("rows", "y", "target", "groups", "weights", "time")


@dataclass(frozen=True)
class Split:
    """How rows are split and why, and whether the groups and the time were found and not given."""

    sentence: str
    found_groups: bool = False
    found_time: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    """Some rows and columns of a user's table, both as given and as numbers.

    Attributes
    ----------
    source, rows, columns
        The user's whole table, and the positions in it that this dataset holds.
    names : (n_columns,)
    compact : (n_rows, n_columns)
        Floats, dense or CSC, with NaN where a cell is missing. A categorical column holds level numbers.
    levels
        For each categorical column, by its position in ``source``, the levels that get an indicator.
    numeric : (n_columns,)
        Whether the user's column holds numbers, so that ``compact`` has it unchanged.
    y
        The target as scikit-learn estimators take it.
    target
        Class codes (n_rows,) in sorted label order, or floats (n_rows, n_targets). After ``take``
        some of the ``n_classes`` codes may be absent. ``n_classes`` is 0 for the floats.
    groups : (n_rows,) or None
        Integer codes.
    weights : (n_rows,) or None
        Positive, with a mean of 1 over the whole table. None if they are all equal.
    time : (n_rows,) or None
        Integer ranks, equal for equal times. With them, folds test on rows later than they train on.
    excluded
        Why a column is no candidate, such as "an identifier", by its position in ``source``.
    split
        What ``plan_split`` decided, or None before that.
    """

    source: Table
    rows: Ints
    columns: Ints
    names: np.ndarray
    compact: Table
    levels: dict[int, Ints]
    numeric: Bools
    y: np.ndarray
    target: np.ndarray
    n_classes: int
    groups: Ints | None
    weights: Floats | None = None
    time: Ints | None = None
    excluded: dict[int, str] = field(default_factory=dict)
    split: Split | None = None

    @classmethod
    def build(
        cls,
        X: Table,
        y: Any,
        groups: Any = None,
        task: str = "auto",
        estimator: Any = None,
        sample_weight: Any = None,
        time: Any = None,
    ) -> "Dataset":
        """Check what the user gave, and encode it. Rows of weight 0 stay in ``source`` and nowhere else."""
        if y is None:
            raise InputError("Feature selection requires y to be passed, but the target y is None.")
        source = check_table(X)
        check_shape(source.shape, is_sparse=is_sparse_table(source))
        refuse_survival(y)
        n_rows = source.shape[0]
        weights = np.ones(n_rows) if sample_weight is None else check_weights(sample_weight, n_rows)
        rows = np.flatnonzero(weights)
        X, y = slice_table(source, rows), per_row("y", y, n_rows, rows)
        task = infer_task(y, task, estimator, X)
        labels, target = encode_target(y, task)
        names = column_names(X)
        compact, levels, numeric = encode_columns(X)
        _check_finite(compact, names)
        return cls(
            source=source,
            rows=rows,
            columns=np.arange(X.shape[1]),
            names=names,
            compact=compact,
            levels=levels,
            numeric=numeric,
            y=labels,
            target=target,
            n_classes=int(target.max()) + 1 if target.ndim == 1 else 0,
            groups=None if groups is None else encode_groups(per_row("groups", groups, n_rows, rows)),
            weights=scale_weights(weights[rows]),
            time=None if time is None else encode_time(per_row("time", time, n_rows, rows)),
        )

    @property
    def task(self) -> str:
        return "classification" if self.n_classes else "regression"

    @property
    def is_multilabel(self) -> bool:
        """Whether the target is several 0/1 labels. The search and the default models regress on them."""
        return self.y.ndim == 2 and self.y.dtype.kind == "i"

    @property
    def task_name(self) -> str:
        """The task as results name it."""
        return "multilabel" if self.is_multilabel else self.task

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    @property
    def n_columns(self) -> int:
        return len(self.columns)

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.compact)

    @property
    def given_groups(self) -> Ints | None:
        return None if self.split and self.split.found_groups else self.groups

    @property
    def given_time(self) -> Ints | None:
        return None if self.split and self.split.found_time else self.time

    @cached_property
    def candidates(self) -> Bools:
        """The columns that may be selected, which are what "all columns" means."""
        return ~np.isin(self.columns, list(self.excluded))

    @cached_property
    def labels(self) -> np.ndarray:
        """The sorted labels of the classes that these rows have."""
        return self.y[np.unique(self.target, return_index=True)[1]]

    @property
    def reasons(self) -> dict[str, str]:
        """``excluded``, by name."""
        out = ~self.candidates
        return {name: self.excluded[c] for name, c in zip(self.names[out], self.columns[out], strict=True)}

    @cached_property
    def X(self) -> Table:
        """These rows and columns in the user's own form, for the user's own code."""
        return slice_table(self.source, self.rows, self.columns)

    @cached_property
    def categorical(self) -> Bools:
        return np.isin(self.columns, list(self.levels))

    @cached_property
    def starts(self) -> Ints:
        """Column ``j`` is ``values[:, starts[j]:starts[j + 1]]``."""
        widths = np.ones(self.n_columns, int)
        widths[self.categorical] = [len(self.levels[column]) for column in self.columns[self.categorical]]
        return np.concatenate([[0], np.cumsum(widths)])

    @cached_property
    def values(self) -> Table:
        """``compact`` with categorical columns as indicators: (n_rows, n_encoded)."""
        if not self.categorical.any():
            return self.compact
        if not self.is_sparse:
            check_dense_size((self.n_rows, int(self.starts[-1])))
        return with_indicators(self.compact, [self.levels.get(column) for column in self.columns.tolist()])

    @cached_property
    def standardized(self) -> Floats:
        """Dense z-scores of ``values`` by these rows alone. Missing cells and constants are 0."""
        check_dense_size(self.values.shape)
        return standardize(dense(self.values))

    @cached_property
    def owners(self) -> Ints:
        """For each encoded column, the column that it comes from."""
        return np.repeat(np.arange(self.n_columns), np.diff(self.starts))

    def with_table(self, table: Table) -> "Dataset":
        """The same rows with a numeric ``table`` in place of the user's, for models that need one."""
        width = table.shape[1]
        return replace(
            self,
            source=table,
            rows=np.arange(self.n_rows),
            columns=np.arange(width),
            names=self.names if width == self.n_columns else self.names[self.owners],
            compact=table,
            levels={},
            excluded={},
            numeric=np.ones(width, bool),
        )

    def without_rare_labels(self) -> "Dataset":
        """Of several labels, ``target`` without those that a few rows have, which chance may explain."""
        if not self.is_multilabel:
            return self
        counts = np.minimum(self.y.sum(axis=0), self.n_rows - self.y.sum(axis=0))
        return replace(self, target=self.y[:, counts >= min(_FEWEST_LABELLED, counts.max())].astype(float))

    def column(self, position: int) -> Floats:
        """One column of ``compact``."""
        return dense(self.compact[:, position : position + 1])[:, 0]

    def cells(self, rows: Ints, columns: Ints) -> Floats:
        """A dense part of ``compact``."""
        return dense(slice_table(self.compact, rows, columns))

    def spread_columns(self, most: int) -> Ints:
        """The positions of at most this many columns, evenly apart."""
        return np.arange(0, self.n_columns, -(-self.n_columns // most))

    def among_candidates(self, select: Callable[["Dataset"], Bools]) -> Bools:
        """The mask that ``select`` gives when it sees the candidates alone, over all columns."""
        if self.candidates.all():
            return select(self)
        mask = self.candidates.copy()
        if mask.any():
            mask[self.candidates] = select(self.take(columns=np.flatnonzero(mask)))
        return mask

    def blocks(self) -> Iterator[Floats]:
        """``values`` as dense blocks of neighbouring columns, for one pass in bounded memory."""
        step = max(_BLOCK_CELLS // self.n_rows, 1)
        for start in range(0, self.values.shape[1], step):
            yield dense(self.values[:, start : start + step])

    def sample(self, n_rows: int, seed: int) -> "Dataset":
        """At most ``n_rows`` of these rows, drawn at random, but so that rare classes stay represented."""
        if self.n_rows <= n_rows:
            return self
        return self.take(self.sample_rows(n_rows, seed))

    def sample_rows(self, n_rows: int, seed: int) -> Ints:
        """The ascending positions of such a sample."""
        order = np.random.default_rng(seed).permutation(self.n_rows)
        if self.n_classes:
            place = pd.Series(self.target[order]).groupby(self.target[order]).cumcount().to_numpy()
            order = order[np.argsort(place >= n_rows // (4 * self.n_classes), kind="stable")]
        return np.sort(order[:n_rows])

    def resampled(self, seed: int) -> "Dataset":
        """As many rows without weights, each repeated or dropped in proportion to its weight.

        It serves statistics that have no weighted form. Copies of a row share a group, and every class stays.
        """
        if self.weights is None:
            return self
        rng = np.random.default_rng(seed)
        # Systematic resampling: each count is the expected one, rounded up or down.
        order = rng.permutation(self.n_rows)
        ends = np.cumsum(self.weights[order]) / self.weights.mean()
        counts = np.empty(self.n_rows, int)
        counts[order] = np.diff(np.floor(ends + rng.random()), prepend=0)
        if self.n_classes:
            heaviest = pd.Series(self.weights).groupby(self.target).idxmax().to_numpy()
            counts[heaviest] = counts[heaviest].clip(1)
        rows = np.repeat(np.arange(self.n_rows), counts)
        part = self.take(rows)
        return replace(part, weights=None, groups=rows if part.groups is None else part.groups)

    def expand(self, masks: Bools) -> Bools:
        """Masks over columns, as masks over the encoded columns of ``values``."""
        return masks if self.starts[-1] == self.n_columns else np.take(masks, self.owners, axis=-1)

    def take(self, rows: Ints | None = None, columns: Ints | None = None) -> "Dataset":
        """A dataset of some of these rows, and of some columns in ascending order."""
        changes: dict[str, Any] = {"compact": slice_table(self.compact, rows, columns)}
        for index, names in (columns, _BY_COLUMN), (rows, _BY_ROW):
            for name in names:
                if index is not None and (vector := getattr(self, name)) is not None:
                    changes[name] = vector[index]
        return replace(self, **changes)


def slice_table(table: Table, rows: Ints | None = None, columns: Ints | None = None) -> Table:
    """Rows and columns of any kind of table, by position. ``None`` takes all, as does a full range."""
    rows, columns = (
        None if index is None or np.array_equal(index, np.arange(length)) else index
        for index, length in zip((rows, columns), table.shape, strict=True)
    )
    if isinstance(table, pd.DataFrame):
        table = table if columns is None else table.iloc[:, columns]
        return table if rows is None else table.iloc[rows]
    if rows is not None and columns is not None and not sparse.issparse(table):
        return table[np.ix_(rows, columns)]
    table = table if columns is None else table[:, columns]
    return table if rows is None else table[rows]


def _check_finite(values: Table, names: np.ndarray) -> None:
    if np.isinf(values.data if sparse.issparse(values) else values).any():
        name = names[(abs(values) == np.inf).nonzero()[1].min()]
        raise InputError(
            f"Column {name!r} contains infinity. Replace it with a number or leave the cell empty."
        )
