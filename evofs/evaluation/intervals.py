"""Intervals for a mean over cross-validation folds, whose training rows overlap."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from evofs.arrays import Floats

LEVEL = 0.95


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def outcome(self) -> str:
        """What an interval of a difference shows; empty if there is no interval."""
        if np.isnan(self.low):
            return ""
        return "better" if self.low > 0 else "worse" if self.high < 0 else "within noise"


def interval(values: Floats, test_to_train: float) -> Interval:
    """The mean of one value a fold, and its 95% interval. Folds with NaN are left out.

    Folds share training rows, so their values vary less than independent runs would. Nadeau and Bengio
    (2003) allow for it by scaling the variance with ``1 / n + test_to_train`` in place of ``1 / n``.
    """
    values = values[np.isfinite(values)]
    n = len(values)
    if n < 2:
        return Interval(float(values[0]) if n else np.nan, np.nan, np.nan)
    mean = float(values.mean())
    half = float(stdtrit(n - 1, (1 + LEVEL) / 2) * np.sqrt(values.var(ddof=1) * (1 / n + test_to_train)))
    return Interval(mean, mean - half, mean + half)
