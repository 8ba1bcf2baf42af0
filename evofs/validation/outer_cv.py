"""The one engine that runs work on outer folds: here, on threads, in processes or on a Dask cluster."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import joblib
import numpy as np
from sklearn import config_context, get_config

from evofs.arrays import Folds, Ints
from evofs.data.dataset import Dataset
from evofs.data.folds import check_forward, check_groups_apart, check_held_out, fold_notes, make_folds
from evofs.data.limits import searches_that_fit
from evofs.data.scorable import scorable_folds
from evofs.runtime.cluster import (
    StopSignal,
    cluster_errors,
    dask_client,
    fetched,
    shared,
    worker_count,
    worker_pool,
)
from evofs.runtime.evaluator import RunContext
from evofs.runtime.fingerprints import digest
from evofs.runtime.progress import Report
from evofs.runtime.score_cache import Record, ScoreCache
from evofs.runtime.stopping import Clock, Stopped, on_interrupt
from evofs.runtime.threads import serial_blas, thread_count

#: Of a task's share of the time, the part before its held-out scoring.
_SEARCH_SHARE = 0.7

#: Where tasks run. "serial" leaves the cores to each task's own jobs, "threads" suits compiled code and goes
#: to a Dask cluster if there is one, and "processes" is whichever backend joblib is set to.
Workers = Literal["serial", "threads", "processes"]


@dataclass(frozen=True, eq=False)
class Task:
    """``function(data, fold, run)`` on the training and test rows of one fold, or with None on all rows."""

    function: Callable[..., Any]
    fold: tuple[Ints, Ints] | None
    seed: int
    cache: ScoreCache = field(default_factory=ScoreCache)


class _Outcome(NamedTuple):
    number: int
    result: Any = None
    error: BaseException | None = None
    stopped: bool = False
    record: Record | None = None


@dataclass(frozen=True, eq=False)
class OuterCV:
    """The outer folds of a table, and what a reader should know about them.

    ``key`` is a digest of whatever evofs decided about the rows and columns beyond the user's settings, or
    empty if it decided nothing. Stored work is filed under it, so that it never serves another split.
    """

    data: Dataset
    folds: Folds
    notes: list[str]
    key: str = ""

    @classmethod
    def split(cls, cv: Any, data: Dataset, seed: int, name: str, metric: str) -> "OuterCV":
        """Split by a checked ``cv``, the parameter ``name``, or not at all if it is None."""
        made = [] if cv is None else make_folds(cv, data, seed)
        check_held_out(made, name)
        check_groups_apart(made, data, name)
        check_forward(made, data, name)
        folds, note = scorable_folds(made, data, metric)
        decided: list[Ints] = [np.flatnonzero(~data.candidates)] if data.excluded else []
        for used, given in (data.groups, data.given_groups), (data.time, data.given_time):
            decided += [] if used is None or used is given else [used]
        if decided or folds is not made:
            decided += [rows for fold in folds for rows in fold]
        return cls(
            data, folds, fold_notes(cv, data) + ([note] if note else []), digest(*decided) if decided else ""
        )

    def run(
        self,
        tasks: Sequence[Task],
        clock: Clock,
        workers: Workers,
        n_jobs: int | None,
        report: Report = lambda done: None,
        keep: Callable[[Any], None] = lambda result: None,
    ) -> dict[int, Any]:
        """The results of the tasks that finish before any stop, by position. ``keep`` gets each as it comes.

        The time that is left on ``clock`` is shared among the tasks. Ctrl-C is recorded there and not raised.
        In "processes" it drops the running tasks; otherwise they hand in their best so far.
        """
        results: dict[int, Any] = {}
        done, error = np.zeros(len(tasks)), None

        def advance(number: int, share: float) -> None:
            done[number] = share
            report(float(done.mean()))

        # Threads that overlap in catch_warnings can leave a filter behind, which would silence the notes.
        with warnings.catch_warnings(), cluster_errors(), ExitStack() as stack:
            if workers != "processes":
                stack.enter_context(on_interrupt(clock.interrupt))
            if workers == "processes" or (workers == "threads" and dask_client() is not None):
                outcomes = self._elsewhere(tasks, clock, n_jobs, stack)
            else:
                outcomes = self._here(tasks, clock, n_jobs, workers == "threads", advance)
            try:
                for outcome in outcomes:
                    clock.stopped |= outcome.stopped
                    if outcome.record:
                        tasks[outcome.number].cache.absorb(outcome.record)
                    if outcome.error is not None:
                        error = error or outcome.error
                        clock.interrupt()
                        if workers == "processes":
                            break
                    elif outcome.result is not None:
                        results[outcome.number] = outcome.result
                        keep(outcome.result)
                        advance(outcome.number, 1)
            except KeyboardInterrupt:
                clock.interrupt()
            if isinstance(error, Exception):
                raise error
        return results

    def _here(
        self,
        tasks: Sequence[Task],
        clock: Clock,
        n_jobs: int | None,
        threads: bool,
        advance: Callable[[int, float], None],
    ) -> Iterator[_Outcome]:
        cores = thread_count(n_jobs)
        at_once = min(cores, len(tasks), searches_that_fit(self.data.compact)) if threads else 1
        inner_jobs, config = n_jobs if at_once == 1 else cores // at_once, get_config()

        def perform(number: int, task: Task) -> _Outcome:
            deadline = clock.after(_share(clock, len(tasks), number, at_once))
            run = RunContext(task.seed, inner_jobs, task.cache, partial(advance, number), clock, deadline)
            return _perform(number, task, config, self.data, run)

        parallel = joblib.Parallel(at_once, backend="threading", return_as="generator_unordered")
        return parallel(joblib.delayed(perform)(*item) for item in enumerate(tasks))

    def _elsewhere(
        self, tasks: Sequence[Task], clock: Clock, n_jobs: int | None, stack: ExitStack
    ) -> Iterator[_Outcome]:
        signal = None
        if dask_client() is not None:
            n_jobs, signal = -1, StopSignal()
            stack.enter_context(signal.set_when(lambda: clock.seconds_left < 0))
        # Durations and not deadlines, since the machines' clocks may differ.
        times = clock.seconds_left, _share(clock, len(tasks), 0, worker_count(n_jobs))
        perform, data = partial(_perform_detached, times, signal, get_config()), shared(self.data)
        jobs = (
            partial(perform, i, replace(task, cache=task.cache.detached())) for i, task in enumerate(tasks)
        )
        parallel = worker_pool(n_jobs, return_as="generator_unordered", batch_size=1)
        return parallel(joblib.delayed(job)(data) for job in jobs)


def _share(clock: Clock, n_tasks: int, number: int, at_once: int) -> float:
    """The seconds for the search of task ``number``, if it starts now. Tasks start in order."""
    rounds_left = math.ceil((n_tasks - number) / at_once)
    return clock.seconds_left / rounds_left * (_SEARCH_SHARE if n_tasks > 1 else 1)


def _perform(number: int, task: Task, config: dict[str, Any], data: Dataset, run: RunContext) -> _Outcome:
    """An error comes back as a value, so that the other tasks can be stopped before it is raised."""
    try:
        if task.fold is not None:
            run.extended.check_stop()
        with config_context(**config), serial_blas():
            return _Outcome(number, task.function(data, task.fold, run))
    except Stopped:
        return _Outcome(number)
    except (Exception, KeyboardInterrupt) as error:
        return _Outcome(number, error=error)
    finally:
        task.cache.save()


def _perform_detached(
    times: tuple[float, float],
    signal: StopSignal | None,
    config: dict[str, Any],
    number: int,
    task: Task,
    data: Dataset,
) -> _Outcome:
    """On a worker, which shares no files with the client, so that the scores come back with the result."""
    clock = Clock(times[0], signal)
    run = RunContext(task.seed, 1, task.cache, clock=clock, deadline=clock.after(times[1]))
    with ExitStack() as stack:
        if signal is not None:  # The job is already one of many.
            stack.enter_context(joblib.parallel_config("sequential"))
        outcome = _perform(number, task, config, fetched(data), run)
    return outcome._replace(
        stopped=clock.stopped, record=task.cache.record() if task.cache.persistent else None
    )
