"""Intervals for a mean over cross-validation folds, whose training rows overlap."""

import re
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from evofs.arrays import Floats

LEVEL = 0.95

UNBOUNDED = -np.inf, np.inf
#: The values that scikit-learn's scorers can take, by patterns of their names.
_RANGES = {
    r"(balanced_|top_k_)?accuracy|roc_auc(_ov[or](_weighted)?)?|average_precision": (0, 1),
    r"(f1|fbeta|precision|recall|jaccard)(_macro|_micro|_weighted|_samples)?": (0, 1),
    r"(completeness|homogeneity|v_measure|fowlkes_mallows|rand|normalized_mutual_info)_score": (0, 1),
    r"matthews_corrcoef|cohen_kappa|adjusted_rand_score": (-1, 1),
    r"r2|explained_variance|d2_\w+|adjusted_mutual_info_score": (-np.inf, 1),
    r"positive_likelihood_ratio|mutual_info_score": (0, np.inf),
    r"neg_\w+": (-np.inf, 0),
}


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


def metric_range(metric: str, scores: Floats) -> tuple[float, float]:
    """The least and the most that ``metric`` can be, as far as its name tells.

    ``scores`` outside that range show a user's own scorer that only shares the name.
    """
    name = re.sub(r"^make_scorer\((\w+?)(_score)?[,)].*| of .*", r"\1", metric, flags=re.DOTALL)
    low, high = next((span for names, span in _RANGES.items() if re.fullmatch(names, name)), UNBOUNDED)
    return UNBOUNDED if ((scores < low - 1e-9) | (scores > high + 1e-9)).any() else (low, high)


def interval(values: Floats, test_to_train: float, within: tuple[float, float] = UNBOUNDED) -> Interval:
    """The mean of one value a fold, and its 95% interval, cut to ``within``. Folds with NaN are left out.

    Folds share training rows, so their values vary less than independent runs would. Nadeau and Bengio
    (2003) allow for it by scaling the variance with ``1 / n + test_to_train`` in place of ``1 / n``.
    """
    values = values[np.isfinite(values)]
    n = len(values)
    if n < 2:
        return Interval(float(values[0]) if n else np.nan, np.nan, np.nan)
    mean = float(values.mean())
    half = float(stdtrit(n - 1, (1 + LEVEL) / 2) * np.sqrt(values.var(ddof=1) * (1 / n + test_to_train)))
    return Interval(mean, *np.clip([mean - half, mean + half], *within).tolist())
