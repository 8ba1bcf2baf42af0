"""What subsets cost, and the budgets at which a curve is scored."""

from numbers import Real
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.errors import InputError

#: Budgets span at most this many powers of ten.
_DECADES = 6


def rounded(amounts: Any) -> Floats:
    """Amounts to twelve significant digits, so that prices of 0.1 and 0.2 fit a budget of 0.3."""
    amounts = np.asarray(amounts, float)
    scale = 10.0 ** np.clip(11 - np.floor(np.log10(np.maximum(amounts, 1e-300))), 0, 22)
    return np.round(amounts * scale) / scale


def total_cost(masks: Bools, costs: Floats) -> Floats:
    """The cost of one mask, or of each of several."""
    return rounded(np.einsum("...j,j->...", masks, costs))


def budgets(costs: Floats, max_cost: float) -> Floats:
    """The budgets to score: every amount of two significant digits up to the limit, then the limit.

    They depend on the prices alone, so every fold has the same ones and none is chosen by its score.
    """
    limit = min(max_cost, float(rounded(costs.sum())))
    if limit == 0:
        return np.zeros(1)
    lowest = max(min(costs[costs > 0].min(), limit), limit / 10**_DECADES)
    powers = np.arange(np.floor(np.log10(lowest)) - 1, np.log10(limit))
    steps = rounded(np.outer(10.0**powers, np.arange(10, 100)).ravel())
    return np.concatenate([[0], steps[steps < limit], [limit]])


def cost_text(cost: float) -> str:
    return f"{cost:,.12g}"


def check_max_cost(max_cost: Any) -> float:
    """The budget as a number, which is infinite for None."""
    if max_cost is None:
        return np.inf
    if isinstance(max_cost, bool) or not isinstance(max_cost, Real) or not float(max_cost) >= 0:
        raise InputError(f"max_cost must be a number from 0 up, not {max_cost!r}.")
    return float(rounded(max_cost))
