"""The base of the models that are built from each training set's means and variances."""

import threading
from abc import abstractmethod
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.linear import TILE
from evofs.kernels.moments import class_moments
from evofs.objectives.wrapper.models.base import Design, Model, Response, scaler_divisor, typical_values

#: Cells read from the user's table at a time: few enough for the copies to stay in cache.
_CHUNK_CELLS = 1 << 16


class Moments(NamedTuple):
    """Some columns on each training set. Regression counts as one class."""

    means: Floats  # (n_columns, n_folds, n_classes)
    variances: Floats  # (n_columns, n_folds, n_classes)
    mean: Floats  # (n_columns, n_folds)
    variance: Floats  # (n_columns, n_folds). Given to ``record``, this one ignores the weights.


class MomentModel(Model):
    """Keeps the columns as rows of ``table``, and prepares each the first time that a mask selects it.

    So set-up is paid only for the columns that a search visits, which in a wide table are few.

    Attributes
    ----------
    table : (n_columns, n_ordered)
        Each column less a typical value of it. The tests come first, then any further training rows,
        then padding.
    segments : (n_segments + 1,), repeats : (n_folds, n_segments)
        Training set ``f`` holds rows ``segments[s]:segments[s + 1]`` of the table ``repeats[f, s]`` times.
    weights : (n_ordered,)
    n_train, total_weights : (n_folds,)
    priors : (n_folds, n_classes)
    squared_scales : (n_columns, n_folds)
        The square of what the scaler, if there is one, divides by.
    """

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        order, self.segments, self.repeats = _segment(design)
        self.order = np.append(order, np.full(TILE + -len(order) % TILE, order[-1]))
        n_columns, n_classes = design.values.shape[1], max(design.n_classes, 1)
        self._labels = design.target[self.order] if design.n_classes else np.zeros_like(self.order)
        self.weights = design.weights_of(self.order)
        parts = (slice(*ends) for ends in pairwise(self.segments))
        self._sizes = np.array([np.bincount(self._labels[p], self.weights[p], n_classes) for p in parts])
        counts = self.repeats @ self._sizes
        self.n_train, self.total_weights = self.repeats @ np.diff(self.segments), counts.sum(axis=1)
        self.priors = counts / self.total_weights[:, None]
        self.log_priors = np.log(self.priors, out=np.full_like(counts, -np.inf), where=counts > 0)
        self.table = np.empty((n_columns, len(self.order)))
        self.squared_scales = self.by_column()
        self._prepared = np.zeros(n_columns, bool)
        self.lock = threading.RLock()

    @classmethod
    def reproduces(cls, estimator: Any, design: Design) -> bool:
        # With one class, or one row a class, each estimator has its own special case or error.
        if not design.n_classes:
            return all(len(train) > 1 for train, _ in design.folds)
        return all(1 < np.count_nonzero(np.bincount(design.target[t])) < len(t) for t, _ in design.folds)

    def by_column(self, *shape: int) -> Floats:
        """An empty array of this shape for each column and fold."""
        return np.empty((len(self.table), len(self.repeats), *shape))

    def centre(self, values: Floats) -> tuple[Floats, Floats]:
        """Columns (n_columns, n_rows) in the table's order, each less a typical value; and those values."""
        origins = typical_values(values)[:, None]
        ordered = np.ascontiguousarray(values.take(self.order, axis=1))
        ordered -= origins
        return ordered, origins

    def moments(self, values: Floats) -> Moments:
        """The moments of columns (n_columns, n_ordered)."""
        return Moments(
            *class_moments(values, self._labels, self.weights, self.segments, self.repeats, self._sizes)
        )

    def _unweighted_moments(self, values: Floats) -> Moments:
        """The same with all rows in one class, and of one weight."""
        labels, sizes = np.zeros_like(self.order), np.diff(self.segments)[:, None].astype(float)
        return Moments(*class_moments(values, labels, labels + 1.0, self.segments, self.repeats, sizes))

    def prepare_columns(self, masks: Bools) -> None:
        """Compute the statistics of every new column that ``masks`` select."""
        with self.lock:
            new = np.flatnonzero(masks.any(axis=0) > self._prepared)
            step = max(_CHUNK_CELLS // len(self.order), 8)
            for start in range(0, len(new), step):
                columns = new[start : start + step]
                values, origins = self.centre(self.design.values.T[columns])
                moments = self.moments(values)
                plain = moments if self.design.weights is None else self._unweighted_moments(values)
                self.table[columns] = values
                self.squared_scales[columns] = 1.0
                if self.design.scaled:
                    divisors = scaler_divisor(plain.mean + origins, plain.variance, self.n_train)
                    self.squared_scales[columns] = divisors**2
                self.record(columns, values, moments._replace(variance=plain.variance))
                self._prepared[columns] = True

    @abstractmethod
    def record(self, columns: Ints, values: Floats, moments: Moments) -> None:
        """Keep what the model needs of these new columns, which ``values`` holds as the table does."""


def _segment(design: Design) -> tuple[Ints, Ints, Floats]:
    """An order of rows, and its runs of rows that the same training sets hold.

    A sum over a run is then found once, and serves all those training sets.
    """
    n_rows, tests, bounds = len(design.values), design.tests, design.bounds
    counts = np.array([np.bincount(train, minlength=n_rows) for train, _ in design.folds])
    repeats = counts[:, tests[bounds[:-1]]]
    as_tests = np.repeat(repeats, np.diff(bounds), axis=1)
    disjoint = np.bincount(tests).max() == 1
    if disjoint and as_tests.sum() == counts.sum() and np.array_equal(as_tests, counts[:, tests]):
        return tests, bounds, np.ascontiguousarray(repeats, float)  # As in k-fold: the runs are the tests.
    rows = np.flatnonzero(counts.any(axis=0))
    rows = rows[np.lexsort(counts[:, rows])]
    starts = np.flatnonzero(np.diff(counts[:, rows], prepend=-1).any(axis=0))
    segments = len(tests) + np.append(starts, len(rows))
    return np.concatenate([tests, rows]), segments, np.ascontiguousarray(counts[:, rows[starts]], float)
