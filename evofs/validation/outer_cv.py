"""Run a selection on all rows and in each outer fold, and score each fold's front on rows it never saw."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np
from sklearn import config_context, get_config

from evofs.arrays import Bools, Floats, Folds, Ints
from evofs.data.dataset import Dataset
from evofs.data.limits import searches_that_fit
from evofs.errors import InputError, Stopped
from evofs.front.pareto import ParetoFront
from evofs.runtime.cluster import cluster_for
from evofs.runtime.interrupts import on_interrupt
from evofs.runtime.threads import thread_count
from evofs.selectors.control import Control, RunContext
from evofs.selectors.remote import run_on_cluster
from evofs.validation.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Selection:
    """One selection's front over the whole table's columns, and the columns that it could have used."""

    front: ParetoFront
    usable: Bools
    history: list[dict[str, float]] = field(default_factory=list)
    n_evaluations: int = 0
    notes: list[str] = field(default_factory=list)


class SelectionMethod(Protocol):
    """A way to select, which sees only the rows that it is given."""

    @property
    def threaded(self) -> bool:
        """Whether it spends its time outside the GIL, so that several selections gain from threads."""

    def __call__(self, data: Dataset, rows: Ints | None, run: RunContext) -> Selection:
        """Select on ``rows`` of ``data``, or on all of them."""


@dataclass(frozen=True, eq=False)
class FoldResult:
    """An outer fold's subsets and held-out scores: one for each size, then its own pick, then all columns.

    A score is NaN where the front has no subset that small, or the model fails.
    """

    masks: Bools
    scores: Floats
    chance: float
    error: BaseException | None


@dataclass(frozen=True, eq=False)
class OuterCV:
    """The selections of one fit: number 0 on all rows, then one for each of ``folds``."""

    find: SelectionMethod
    scorer: Scorer
    data: Dataset
    folds: Folds
    sizes: Ints
    seed: int

    def run(self, control: Control, n_jobs: int | None) -> tuple[Selection, list[FoldResult]]:
        """The all-rows selection, and the results of the folds that finished before any stop."""
        count = 1 + len(self.folds)
        # A slow model's searches stay here, and send its fits to the cluster one by one.
        cluster = cluster_for(self.data.source) if self.scorer.is_quick else None
        with on_interrupt(control.interrupt):
            if cluster is None:
                results = self._run_here(count, control, n_jobs)
            else:
                search = partial(_one, {name: value for name, value in vars(self).items() if name != "data"})
                results = run_on_cluster(cluster, search, self.data, count, self.seed, control)
        if not isinstance(found := results.get(0), Selection):
            if control.interrupted:
                raise KeyboardInterrupt  # It came before there was anything to keep.
            raise InputError("max_time ran out before there was any result. Allow more time.")
        return found, [
            result for index in range(count) if isinstance(result := results.get(index), FoldResult)
        ]

    def _run_here(
        self, count: int, control: Control, n_jobs: int | None
    ) -> dict[int, Selection | FoldResult]:
        cores = thread_count(n_jobs)
        at_once = min(cores, count, searches_that_fit(self.data.values)) if self.find.threaded else 1
        inner_jobs = n_jobs if at_once == 1 else cores // at_once
        results: dict[int, Selection | FoldResult] = {}
        config = get_config()

        def run_one(index: int) -> None:
            run = control.run(index, self.seed + index, inner_jobs, at_once)
            try:
                with config_context(**config):
                    results[index] = self.one(index, run)
            except Stopped:
                pass
            except KeyboardInterrupt:
                control.interrupt()
            finally:
                run.memory.save()

        if at_once == 1:
            for index in range(count):
                run_one(index)
        else:
            _in_threads(run_one, count, at_once, control)
        return results

    def one(self, index: int, run: RunContext) -> Selection | FoldResult:
        """Selection number ``index``. It needs nothing from the others."""
        result: Selection | FoldResult
        if index == 0:
            result = self.find(self.data, None, run)
        else:
            run.check_fit()
            fold = self.folds[index - 1]
            result = self._score(self.find(self.data, fold[0], run), fold, run)
        run.report(1.0)
        return result

    def _score(self, found: Selection, fold: tuple[Ints, Ints], run: RunContext) -> FoldResult:
        run.check_fit()
        front = found.front
        at_sizes = front.masks[[front.index_at(size) for size in self.sizes]]
        masks = np.vstack([at_sizes, front.pick(), np.ones(self.data.n_columns, bool)])
        # As bytes, since np.unique is slow on long rows.
        keys = np.array([row.tobytes() for row in np.packbits(masks, axis=1)], dtype=object)
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        judged = self.scorer.on(self.data, [fold], run, run.check_fit)
        scores = judged.scores(masks[firsts])[inverse, 0]
        scores[: len(self.sizes)][self.sizes < front.sizes.min()] = np.nan
        masks[-1] = found.usable
        return FoldResult(masks, scores, self.scorer.chance(self.data, fold), judged.first_error)


def _one(folding: dict[str, Any], data: Dataset, index: int, run: RunContext) -> Selection | FoldResult:
    return OuterCV(data=data, **folding).one(index, run)


def _in_threads(run_one: Callable[[int], None], count: int, at_once: int, control: Control) -> None:
    with ThreadPoolExecutor(at_once) as pool:
        futures: list[Future[None]] = []
        try:
            futures.extend(pool.submit(run_one, index) for index in range(count))
            # An endless wait would sleep through a Ctrl-C that reaches another thread, or on Windows.
            while wait(futures, timeout=0.2).not_done:
                if any(future.done() and future.exception() for future in futures):
                    control.interrupt()
        except KeyboardInterrupt:
            control.interrupt()
    for future in futures:
        future.result()
