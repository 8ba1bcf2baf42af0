"""Any selector as one of a validated fit's selections."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from evofs.arrays import Bools, Ints
from evofs.data.dataset import Dataset
from evofs.data.screening import usable_columns
from evofs.errors import InputError, Stopped
from evofs.front.pareto import ParetoFront
from evofs.front.serialization import front_from_plain, front_to_plain
from evofs.objectives.wrapper.fitting import prepare_estimator
from evofs.runtime.interrupts import abortable
from evofs.selectors.base import Selector
from evofs.selectors.control import RunContext, Stoppable
from evofs.validation.outer_cv import Selection


@dataclass(frozen=True)
class Refit:
    """Fits a clone of any selector on the rows of one fold."""

    selector: Any
    threaded = False

    def __call__(self, data: Dataset, rows: Ints | None, run: RunContext) -> Selection:
        part = data.take(rows)
        if run.memory.result is not None:
            stored = json.loads(run.memory.result)
            return Selection(front_from_plain(stored), usable_columns(part), notes=stored["notes"])
        selector = prepare_estimator(self.selector, run.seed, serial=False)
        if isinstance(selector, Stoppable):
            selector._run = run
            front, notes = _fit_front(selector, part)
            whole = not selector._cut_short
        else:
            with abortable(insist=False):
                front, notes = _fit_front(selector, part)
            whole = True
        if whole and run.memory.lasting:
            with suppress(Stopped):  # A selector may have swallowed a Ctrl-C, and so not be finished.
                run.check_fit()
                run.memory.keep_result(json.dumps(front_to_plain(front) | {"notes": notes}).encode())
        return Selection(front, usable_columns(part), notes=notes)


def _fit_front(selector: Any, data: Dataset) -> tuple[ParetoFront, list[str]]:
    if isinstance(selector, Selector):
        selector.select_on(data)
        return selector.front_, selector.notes_
    takes_groups = data.groups is not None and has_fit_parameter(selector, "groups")
    selector.fit(data.X, data.y, **({"groups": data.groups} if takes_groups else {}))
    mask: Bools = selector.get_support()
    if not mask.any():
        raise InputError(f"{type(selector).__name__} selected no feature. Loosen its threshold.")
    return ParetoFront(mask[None], mask.sum(keepdims=True)[None], ["size"], data.names, recommended=mask), []
