"""``KNeighborsClassifier`` and ``KNeighborsRegressor``."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.filters import list_columns
from evofs.kernels.lanes import WIDTH
from evofs.kernels.neighbours import find_neighbours
from evofs.kernels.votes import average, vote, weigh_by_distance
from evofs.objectives.models.base import Design, Model, Response, scaler_divisor

#: A search that uses each distance twice holds them all, so it takes no more slots than this.
_MAX_MUTUAL_SLOTS = 2048
#: Neighbours held at once, unless a single mask has more.
_MAX_NEIGHBOURS = 200_000
#: Larger values could overflow when they are scaled.
_MAX_VALUE = 1e100


@dataclass(frozen=True)
class _Search:
    """Which rows look among which, as :func:`~evofs.kernels.neighbours.find_neighbours` takes it."""

    scales: Floats
    slots: Ints
    firsts: Ints
    mutual: bool
    places: Ints


class Neighbours(Model):
    """Euclidean nearest neighbours. Among rows at the same distance, the earlier in the table wins."""

    settings = frozenset({"n_neighbors", "weights", "n_jobs"})

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        self._k = int(estimator.n_neighbors)
        self._is_weighted = estimator.weights == "distance"
        self._table = table = np.array(design.values.T, order="C")
        self._target = np.array(design.target, order="C")
        # Any central value keeps float32 precise, as long as outliers do not move it.
        self._centres = np.median(table[:, :: max(table.shape[1] // 32, 1)], axis=1)
        self._reach = np.maximum(table.max(axis=1) - self._centres, self._centres - table.min(axis=1))
        self._searches = [_mutual_search(design)] if _is_mutual(design) else _fold_searches(design)

    @classmethod
    def reproduces(cls, estimator: Any, design: Design) -> bool:
        return (
            isinstance(estimator.n_neighbors, Integral)
            and 1 <= int(estimator.n_neighbors) <= min(len(train) for train, _ in design.folds)
            and estimator.weights in ("uniform", "distance", None)
            and max(design.values.max(), -design.values.min()) < _MAX_VALUE
        )

    def predict(self, masks: Bools) -> Floats:
        design = self.design
        results = np.empty((len(masks), design.n_outputs(self.response), len(design.tests)))
        step = max(_MAX_NEIGHBOURS // (len(design.tests) * self._k), 1)
        for start in range(0, len(masks), step):
            nearest, weights = self._find(masks[start : start + step])
            if design.n_classes:
                vote(nearest, weights, self._target, design.n_classes, results[start : start + step])
            else:
                average(nearest, weights, self._target, results[start : start + step])
        return results

    def _find(self, masks: Bools) -> tuple[Ints, Floats]:
        """Each test row's neighbours (n_masks, n_tests, k), and their weights unless those are equal."""
        shape = len(masks), len(self.design.tests)
        nearest = np.empty((*shape, self._k), np.int64)
        weights = np.empty((*shape, self._k if self._is_weighted else 0))
        starts, columns = list_columns(masks)
        for search in self._searches:
            space = self._table, self._centres, self._reach, search.scales
            layout = search.slots, search.firsts, search.mutual, search.places
            find_neighbours(space, *layout, starts, columns, nearest, weights)
        if self._is_weighted:
            weigh_by_distance(weights)
        return nearest, weights


def _is_mutual(design: Design) -> bool:
    """Whether the folds share one scale and each trains on just the others' test rows, and it pays."""
    n_slots = sum(len(_pad(test)) for _, test in design.folds)
    if design.scaled or n_slots > min(_MAX_MUTUAL_SLOTS, 2 * len(design.tests)):
        return False
    rows = np.unique(design.tests)
    return len(rows) == len(design.tests) and all(
        np.array_equal(np.sort(np.concatenate(fold)), rows) for fold in design.folds
    )


def _mutual_search(design: Design) -> _Search:
    """One search for all folds, in which each fold's test rows meet those of the later folds."""
    parts = [_pad(test) for _, test in design.folds]
    n_tiles = [len(part) // WIDTH for part in parts]
    slots = np.concatenate(parts)
    firsts = np.repeat(np.cumsum(n_tiles), n_tiles)
    return _Search(np.ones(design.values.shape[1]), slots, firsts, True, np.cumsum(slots >= 0) - 1)


def _fold_searches(design: Design) -> list[_Search]:
    """A search for each fold, with its test rows in the first tiles and its training rows after them."""
    searches, scales = [], np.ones(design.values.shape[1])
    for (train, test), start in zip(design.folds, design.bounds[:-1], strict=True):
        if design.scaled:
            scales = 1 / _divisors(design.values[train])
        queries = _pad(test)
        n_tiles = len(queries) // WIDTH
        slots, places = np.concatenate([queries, _pad(train)]), start + np.arange(len(queries))
        searches.append(_Search(scales, slots, np.full(n_tiles, n_tiles), False, places))
    return searches


def _divisors(training: Floats) -> Floats:
    """``StandardScaler``'s ``scale_``. ``training`` is overwritten."""
    # Measuring from a row keeps the variance accurate far from 0, and exactly 0 for a constant.
    origin = training[0].copy()
    training -= origin
    offset = training.mean(axis=0)
    training -= offset
    variance = np.einsum("ij,ij->j", training, training) / len(training)
    return scaler_divisor(origin + offset, variance, len(training))


def _pad(rows: Ints) -> Ints:
    """``rows``, and -1 up to a whole number of tiles."""
    return np.concatenate([rows, np.full(-len(rows) % WIDTH, -1)])
