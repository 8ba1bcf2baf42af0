"""The objectives of one search, as the function that the search calls."""

from functools import partial
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.errors import Stopped
from evofs.objectives.context import Context, Objective
from evofs.objectives.proxy.loss import REVISION, Proxy
from evofs.objectives.table import build_objective, first_error
from evofs.runtime.fingerprints import digest
from evofs.runtime.interrupts import abortable
from evofs.selectors.control import RunContext
from evofs.validation.scorer import FoldScores, Scorer


class BatchScorer:
    """Scores the batches of one run's search, and keeps what is finished of the one that a stop cuts short.

    The subsets that were left are NaN, and the next ``after_batch`` raises ``Stopped``.
    """

    def __init__(self, run: RunContext) -> None:
        self._run = run
        self.cut_short = False

    def after_batch(self) -> None:
        if self.cut_short:
            raise Stopped

    def _remembered(self, topic: str, objective: Objective, at_least: int = 1) -> tuple[Objective, Objective]:
        """``objective`` by way of the run's memory, and what that knows of a batch so far."""
        memory = self._run.memory
        so_far = partial(memory.recall, topic, width=1)
        return partial(memory.score, topic, objective, at_least=at_least), so_far

    def _column(self, objective: Objective, so_far: Objective | None, masks: Bools) -> Floats:
        try:
            return objective(masks)
        except (Stopped, KeyboardInterrupt) as cause:
            if isinstance(cause, KeyboardInterrupt):
                self._run.interrupt()
            if so_far is None:
                raise
            self.cut_short = True
            return so_far(masks)


class Evaluator(BatchScorer):
    """Maps masks over the context's columns to values (n_masks, n_objectives)."""

    def __init__(self, objectives: dict[str, Any], context: Context, scorer: Scorer, run: RunContext) -> None:
        super().__init__(run)
        self.n_unscored = 0
        self.wrapper: FoldScores | None = None
        self._built: list[Objective] = []
        self._steps: list[tuple[Objective, Objective | None]] = []
        for name, objective in objectives.items():
            if objective == "wrapper":
                self.wrapper = scorer.on(context.data, context.folds, run, context.check_stop)
                self._built.append(self.wrapper)
                self._steps.append((self.wrapper, self.wrapper.so_far))
                continue
            self._built.append(built := build_objective(objective, context))
            if callable(objective):
                built = abortable()(built)
            if callable(objective) or (run.memory.lasting and name not in ("size", "cost")):
                revision = REVISION if name == "proxy" else 1
                topic = f"{name}-{revision}-{digest(context.data.rows, context.data.columns)}"
                self._steps.append(self._remembered(topic, built))
            else:
                self._steps.append((built, None))

    @property
    def proxy(self) -> Proxy | None:
        return next((built for built in self._built if isinstance(built, Proxy)), None)

    @property
    def first_error(self) -> BaseException | None:
        return first_error(self._built)

    def __call__(self, masks: Bools) -> Floats:
        values = np.column_stack([self._column(*step, masks) for step in self._steps])
        if self.cut_short:
            self.n_unscored = int(np.isnan(values).any(axis=1).sum())
        return values
