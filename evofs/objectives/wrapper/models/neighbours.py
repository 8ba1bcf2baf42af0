"""``KNeighborsClassifier`` and ``KNeighborsRegressor``."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.distances import normalize_columns
from evofs.kernels.filters import list_columns
from evofs.kernels.neighbours import Search, Space, find_neighbours
from evofs.kernels.simd import WIDTH
from evofs.kernels.votes import FEW, average, commonest_class, vote, weigh_by_distance
from evofs.objectives.wrapper.models.base import Design, Model, Response, fit_scaler, typical_values

#: A search that uses each distance twice holds them all, so it takes no more slots than this.
_MAX_SYMMETRIC_SLOTS = 2048
#: Neighbours held at once, unless a single mask has more.
_MAX_NEIGHBOURS = 250_000
#: The most normalized cells that are kept between batches: 16 MB.
_MAX_KEPT = 1 << 22
#: Larger values could overflow when they are scaled.
_MAX_VALUE = 1e100


class Neighbours(Model):
    """Euclidean nearest neighbours. Among rows at the same distance, the earlier in the table wins."""

    settings = frozenset({"n_neighbors", "weights", "n_jobs"})

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        super().__init__(estimator, design, response)
        self._k = int(estimator.n_neighbors)
        self._is_weighted = estimator.weights == "distance"
        self._table = table = np.array(design.values.T, order="C")
        self._target = np.array(design.target, order="C")
        self._centres = typical_values(table)
        ranges = np.maximum(table.max(axis=1) - self._centres, self._centres - table.min(axis=1))
        self._ranges = np.maximum(ranges, 1e-300)
        self._searches = (
            [(np.ones(len(table)), _symmetric_search(design))]
            if _is_symmetric(design)
            else _fold_searches(design)
        )
        self._can_keep = len(table) * sum(len(search.slots) for _, search in self._searches) <= _MAX_KEPT
        self._kept: list[Space] = []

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
        are_few = 0 < design.n_classes <= FEW and self._k <= FEW
        for start in range(0, len(masks), step):
            nearest, weights = self._find(masks[start : start + step])
            if self.response == "predict" and not self._is_weighted and are_few:
                commonest_class(nearest, self._target, results[start : start + step])
            elif design.n_classes:
                vote(nearest, weights, self._target, design.n_classes, results[start : start + step])
            else:
                average(nearest, weights, self._target, results[start : start + step])
        return results

    def _find(self, masks: Bools) -> tuple[Ints, Floats]:
        """Each test row's neighbours (n_masks, n_tests, k), and their weights unless those are equal."""
        shape = len(masks), len(self.design.tests)
        nearest = np.empty((*shape, self._k), np.int32)
        weights = np.empty((*shape, self._k if self._is_weighted else 0))
        starts, columns = list_columns(masks)
        is_used = masks.any(axis=0)
        if self._can_keep and not self._kept and 2 * np.count_nonzero(is_used) > len(self._table):
            self._kept = list(self._spaces(np.arange(len(self._table))))
        spaces: Iterable[Space] = self._kept
        if not spaces:
            spaces, columns = self._spaces(np.flatnonzero(is_used)), (np.cumsum(is_used) - 1)[columns]
        for space, (_, search) in zip(spaces, self._searches, strict=True):
            find_neighbours(space, search, starts, columns, nearest, weights)
        if self._is_weighted:
            weigh_by_distance(weights)
        return nearest, weights

    def _spaces(self, used: Ints) -> Iterator[Space]:
        """These columns as each search measures them."""
        for scales, search in self._searches:
            normalized = normalize_columns(self._table, used, self._centres, self._ranges, search.slots)
            yield Space(self._table, used, scales[used], normalized, self._ranges[used] * scales[used])


def _is_symmetric(design: Design) -> bool:
    """Whether the folds share one scale and each trains on just the others' test rows, and it pays."""
    n_slots = sum(len(_pad(test)) for _, test in design.folds)
    if design.scaled or n_slots > min(_MAX_SYMMETRIC_SLOTS, 2 * len(design.tests)):
        return False
    rows = np.unique(design.tests)
    return len(rows) == len(design.tests) and all(
        np.array_equal(np.sort(np.concatenate(fold)), rows) for fold in design.folds
    )


def _symmetric_search(design: Design) -> Search:
    """One search for all folds, in which each fold's test rows meet those of the later folds."""
    parts = [_pad(_interleave(np.arange(start, stop))) for start, stop in pairwise(design.bounds)]
    n_tiles = [len(part) // WIDTH for part in parts]
    places = np.concatenate(parts)
    slots = np.where(places < 0, -1, design.tests[places])
    firsts = np.repeat(np.cumsum(n_tiles), n_tiles)
    return Search(slots, firsts, True, places)


def _fold_searches(design: Design) -> list[tuple[Floats, Search]]:
    """Each fold's scales, and its search: test rows in the first tiles, and training rows after them."""
    searches: list[tuple[Floats, Search]] = []
    scales: Floats = np.ones(design.values.shape[1])
    for (train, test), start in zip(design.folds, design.bounds[:-1], strict=True):
        if design.scaled:
            scales = 1 / fit_scaler(design.values[train])[1]
        queries = _pad(test)
        n_tiles = len(queries) // WIDTH
        slots, places = np.concatenate([queries, _pad(_interleave(train))]), start + np.arange(len(queries))
        searches.append((scales, Search(slots, np.full(n_tiles, n_tiles), False, places)))
    return searches


def _interleave(rows: Ints) -> Ints:
    """``rows`` with every eighth next to each other. The kernel is slower when adjacent slots are alike."""
    return rows[np.argsort(np.arange(len(rows)) % 8, kind="stable")]


def _pad(rows: Ints) -> Ints:
    """``rows``, and -1 up to a whole number of tiles."""
    return np.concatenate([rows, np.full(-len(rows) % WIDTH, -1)])
