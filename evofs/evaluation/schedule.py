"""Run a comparison's cells: first the selectors that choose their own size, then the peers at that size."""

import joblib

from evofs.evaluation.peers import Peer
from evofs.evaluation.task_store import CellStore
from evofs.evaluation.tasks import Cell, Plan, run_cell
from evofs.runtime.progress import Report

#: For the progress bar: how many plain cells a selector that searches is taken to be worth.
_SEARCH_WEIGHT = 8


class Schedule:
    """Peers get the size that method ``leader`` chose in their fold, and ``size`` where there is none.

    Attributes
    ----------
    cells
        The finished ones, by method and fold. They outlast a Ctrl-C in ``run``.
    """

    def __init__(self, plan: Plan, store: CellStore, leader: int | None, size: int) -> None:
        self._plan, self._store, self._leader, self._size = plan, store, leader, size
        self._weights = [1 if s is None or isinstance(s, Peer) else _SEARCH_WEIGHT for s in plan.selectors]
        self.cells: dict[tuple[int, int], Cell] = {}

    def run(self, n_jobs: int | None, report: Report) -> None:
        plan = self._plan
        # Fold by fold, so that an early stop leaves pairs to compare.
        places = [(method, fold) for fold in range(len(plan.folds)) for method in range(len(plan.selectors))]
        peers = {method for method, selector in enumerate(plan.selectors) if isinstance(selector, Peer)}
        self._stage([(method, fold, None) for method, fold in places if method not in peers], n_jobs, report)
        self._stage([(m, fold, self._size_in(fold)) for m, fold in places if m in peers], n_jobs, report)

    def _size_in(self, fold: int) -> int:
        return (self._leader is not None and len(self.cells[self._leader, fold].columns)) or self._size

    def _stage(self, tasks: list[tuple[int, int, int | None]], n_jobs: int | None, report: Report) -> None:
        left = []
        for task in tasks:
            if (cell := self._store.load(*task)) is None:
                left.append(joblib.delayed(run_cell)(self._plan, *task))
            else:
                self._keep(cell, report)
        if not left:
            return
        # ScoreCache maps are read-only, and kernels would be compiled afresh for them.
        parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        for cell in parallel(left):
            self._keep(cell, report)
            self._store.save(cell)

    def _keep(self, cell: Cell, report: Report) -> None:
        self.cells[cell.method, cell.fold] = cell
        done = sum(self._weights[method] for method, _ in self.cells)
        report(done / (sum(self._weights) * len(self._plan.folds)))
