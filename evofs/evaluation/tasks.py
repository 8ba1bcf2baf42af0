"""The unit of a comparison: one selection on one fold, and every model's score on what it kept."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from evofs.arrays import Bools, Ints
from evofs.data.dataset import Dataset
from evofs.errors import InputError
from evofs.evaluation.peers import Peer
from evofs.models.collective import CollectiveClassifier
from evofs.models.input_adapter import InputAdapter, fit_on, prepare_estimator
from evofs.runtime.evaluator import RunContext
from evofs.runtime.fingerprints import describe
from evofs.runtime.fit_warnings import collect_warnings
from evofs.selectors.base import fit_selector


@dataclass(frozen=True, eq=False)
class Plan:
    """What is compared. With ``serial``, the tasks have the cores and no estimator starts jobs."""

    selectors: list[Any]
    models: dict[str, Any]
    scoring: Any
    seed: int
    serial: bool


@dataclass(frozen=True)
class TaskResult:
    """One method on one fold. ``size`` is what a peer was asked for, and ``columns`` is empty on failure.

    ``scores`` and ``errors`` have an item for each model: a number and no text, or None and the cause.
    """

    method: int
    fold: int
    size: int | None
    columns: list[int]
    seconds: float
    scores: list[float | None]
    errors: list[str]
    notes: list[str]


def run_task(
    plan: Plan,
    method: int,
    fold: int,
    size: int | None,
    data: Dataset,
    rows: tuple[Ints, Ints],
    run: RunContext,
) -> TaskResult:
    """Select on the fold's training rows, and score on its test rows. Only Ctrl-C raises."""
    train, test_rows, seed = data.take(rows[0]), rows[1], run.seed
    with ExitStack() as stack:
        if plan.serial:
            stack.enter_context(threadpool_limits(1, "openmp"))
            stack.enter_context(joblib.parallel_config("sequential"))
        start = time.perf_counter()
        try:
            with collect_warnings() as caught:
                mask, notes = _select(plan.selectors[method], train, size, run, plan.serial)
        except Exception as error:
            count = len(plan.models)
            return TaskResult(method, fold, size, [], 0.0, [None] * count, [_cause(error)] * count, [])
        seconds, columns = time.perf_counter() - start, np.flatnonzero(mask)
        notes += [_first_line(warning.text) for warning in caught]
        scorer = _Scorer(plan, train.take(columns=columns), data.take(test_rows, columns), seed)
        scores, errors = zip(*map(scorer.score, plan.models), strict=True)
    notes = list(dict.fromkeys(notes + scorer.notes))
    return TaskResult(method, fold, size, columns.tolist(), seconds, list(scores), list(errors), notes)


def _select(
    selector: Any, train: Dataset, size: int | None, run: RunContext, serial: bool
) -> tuple[Bools, list[str]]:
    if selector is None:
        return train.candidates, []
    if isinstance(selector, Peer):
        assert size is not None
        # The peers have no weighted form.
        return train.resampled(run.seed).among_candidates(
            partial(selector.select, size=size, seed=run.seed)
        ), []
    selector = prepare_estimator(selector, run.seed, serial)
    front, notes = fit_selector(selector, train, run)
    # A search answers Ctrl-C with its best so far, which must not pass for a finished selection.
    parts = selector, *selector.get_params().values()
    if run.clock.stopped or any(getattr(part, "interrupted_", False) for part in parts):
        raise KeyboardInterrupt
    return front.pick(), list(notes)


class _Scorer:
    """Scores models on one subset. Collectives that differ only in their scheme share one fit."""

    def __init__(self, plan: Plan, train: Dataset, test: Dataset, seed: int) -> None:
        self._plan, self._test = plan, test
        self._prepare = partial(prepare_estimator, seed=seed, serial=plan.serial)
        self._fit = partial(fit_on, train=train, test=test, seed=seed)
        self._collectives: dict[str, tuple[CollectiveClassifier, InputAdapter]] = {}
        self.notes: list[str] = []

    def score(self, name: str) -> tuple[float | None, str]:
        try:
            with collect_warnings() as caught:
                model, adapter = self._fitted(self._plan.models[name])
                score = adapter.score(model, self._plan.scoring, self._test)
        except Exception as error:
            return None, _cause(error)
        if not np.isfinite(score):
            return None, f"The scorer gave {score}." + (f" {_first_line(caught[-1].text)}" if caught else "")
        self.notes += [f"{name} warned: {_first_line(warning.text)}" for warning in caught]
        return score, ""

    def _fitted(self, given: Any) -> tuple[Any, InputAdapter]:
        model = self._prepare(given)
        if not (kin := _kinship(given)):
            return model, self._fit(model)
        if kin not in self._collectives:
            wanted = {other.scheme for other in self._plan.models.values() if _kinship(other) == kin}
            model.set_params(scheme=next((s for s in ("local", "hybrid") if s in wanted), given.scheme))
            self._collectives[kin] = model, self._fit(model)
        shared, adapter = self._collectives[kin]
        return shared.with_scheme(given.scheme), adapter


def _kinship(model: Any) -> str:
    """The same for collectives that differ at most in their scheme, and empty for any other model."""
    if type(model) is not CollectiveClassifier:
        return ""
    return repr(describe(model.get_params(deep=False) | {"scheme": None}))


def _cause(error: Exception) -> str:
    text = _first_line(str(error))
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
