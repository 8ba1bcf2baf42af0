"""The objectives by name, and the user's own."""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.errors import InputError, unknown
from evofs.front.costs import total_cost
from evofs.objectives.context import Context, Objective
from evofs.objectives.filters import FILTERS
from evofs.objectives.proxy.loss import Proxy
from evofs.objectives.proxy.trees import TreeProxy
from evofs.objectives.wrapper.objective import Wrapper
from evofs.runtime.stopping import abortable


def _size(context: Context) -> Objective:
    return lambda masks: np.count_nonzero(masks, axis=1).astype(float)


def _cost(context: Context) -> Objective:
    if (costs := context.costs) is None:
        raise InputError("The objective 'cost' needs costs: one for each column.")
    return lambda masks: total_cost(masks, costs)


def _proxy(context: Context) -> Objective:
    return TreeProxy(context) if context.family == "trees" else Proxy(context)


#: The objectives that stand in for a model.
PROXIES = {"proxy", "trees"}

OBJECTIVES: dict[str, Callable[[Context], Objective]] = {
    "wrapper": Wrapper,
    "proxy": _proxy,
    "trees": TreeProxy,
    "size": _size,
    "cost": _cost,
    **FILTERS,
}


class Custom:
    """The user's ``function(X, y, mask) -> float``, called on the rows of one search.

    Weights go to its ``sample_weight`` parameter. Without one, it gets rows that are drawn by weight.
    """

    def __init__(self, function: Callable[..., float], context: Context) -> None:
        self._data, self._check_stop = context.data, context.check_stop
        if self._data.weights is not None and "sample_weight" in signature(function).parameters:
            self._function: Callable[..., float] = partial(function, sample_weight=self._data.weights)
        else:
            self._function, self._data = function, self._data.resampled(context.seed)
        self.first_error: BaseException | None = None

    def __call__(self, masks: Bools) -> Floats:
        with abortable():
            return np.array([self._value(mask) for mask in masks])

    def _value(self, mask: Bools) -> float:
        self._check_stop()
        try:
            return float(self._function(self._data.X, self._data.y, mask.copy()))
        except Exception as error:
            self.first_error = self.first_error or error
            return np.nan


def check_objectives(objectives: Any, fewest: int) -> dict[str, Any]:
    """Each objective, a name or a function, under the name that results give it."""
    listed = list(objectives) if isinstance(objectives, Iterable) and not isinstance(objectives, str) else []
    if len(listed) < fewest:
        raise InputError(
            f"objectives must list {fewest} or more, such as ('proxy', 'size'), not {objectives!r}."
        )
    named: dict[str, Any] = {}
    for place, objective in enumerate(listed, start=1):
        if callable(objective):
            name = getattr(objective, "__name__", type(objective).__name__)
            usable = name.isidentifier() and name not in (*OBJECTIVES, *named, "features")
            named[name if usable else f"objective_{place}"] = objective
        elif not isinstance(objective, str) or objective not in OBJECTIVES:
            raise unknown("objective", objective, OBJECTIVES)
        elif objective in named:
            raise InputError(f"The objective {objective!r} is listed twice.")
        else:
            named[objective] = objective
    return named


def build_objective(objective: Any, context: Context) -> Objective:
    return Custom(objective, context) if callable(objective) else OBJECTIVES[objective](context)
