"""Intervals for a mean over cross-validation folds, whose training rows overlap."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from evofs.arrays import Floats, Folds
from evofs.data.dataset import Dataset

LEVEL = 0.95
#: The fewest degrees of freedom of an interval for a share, which has a second bound from its rows.
_FEWEST_DF = 4

UNBOUNDED = -np.inf, np.inf
#: The values that scikit-learn's scorers can take, by patterns of their names.
_RANGES = {
    r"(balanced_|top_k_)?accuracy|roc_auc(_ov[or](_weighted)?)?|average_precision(_micro)?": (0, 1),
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


def interval(
    values: Floats,
    test_to_train: float,
    within: tuple[float, float] = UNBOUNDED,
    distinct: float = np.inf,
    fewest_df: int = 1,
) -> Interval:
    """The mean of one value a fold, and its 95% interval, cut to ``within``. Folds with NaN are left out.

    Folds share training rows, so their values vary less than independent runs would. Nadeau and Bengio
    (2003) allow for it by scaling the variance with ``1 / n + test_to_train`` in place of ``1 / n``.
    Repeats test the same rows again, so ``n`` is at most the number of ``distinct`` folds.
    """
    values = values[np.isfinite(values)]
    n = len(values)
    if n < 2:
        return Interval(float(values[0]) if n else np.nan, np.nan, np.nan)
    mean, count = float(values.mean()), min(n, distinct)
    error = np.sqrt(values.var(ddof=1) * (1 / count + test_to_train))
    half = float(stdtrit(max(count - 1, fewest_df), (1 + LEVEL) / 2) * error)
    return Interval(mean, *np.clip([mean - half, mean + half], *within).tolist())


@dataclass(frozen=True)
class Precision:
    """How much some folds of a table can tell about a score.

    Attributes
    ----------
    n_folds
        The number of folds with different test rows that they amount to. Repeats add none.
    test_to_train
        The mean ratio of a fold's test rows to its training rows.
    n_rows
        The number of independent test rows that they amount to. Where classes count alike in the score,
        the rarest decides.
    """

    n_folds: float
    test_to_train: float
    n_rows: float

    @classmethod
    def of(cls, folds: Folds, data: Dataset, metric: str) -> "Precision":
        tested = np.concatenate([test for _, test in folds])
        rows = np.unique(tested)
        weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        by_class = data.n_classes and not re.search(r"^accuracy|_micro|_weighted", metric)
        classes = np.unique(data.target[rows], return_inverse=True)[1] if by_class else np.zeros_like(rows)
        counts = np.bincount(classes, weights) ** 2 / np.bincount(classes, weights**2)  # Kish (1965)
        # Two rows that are alike by chance each help to predict the other, which can double the variance.
        # The variance of ROC AUC at chance is a third above that of a share.
        inflation = 2 * (4 / 3 if "roc_auc" in metric else 1)
        return cls(
            len(folds) * len(rows) / len(tested),
            float(np.mean([len(test) / len(train) for train, test in folds])),
            len(counts) ** 2 / np.sum(1 / counts) / inflation,
        )

    def error_factor(self, n_scores: int) -> float:
        """The standard error of the mean of this many fold scores, over that of independent ones."""
        return float(np.sqrt(n_scores * (1 / min(self.n_folds, n_scores) + self.test_to_train)))

    def interval(self, scores: Floats, within: tuple[float, float] = UNBOUNDED) -> Interval:
        """``interval`` of the scores. For a share, it is no narrower than the number of rows allows."""
        is_share = within == (0, 1) and np.isfinite(self.n_rows)
        # Student's t guards against a spread that is small by chance. For a share the bound below does that,
        # and with two or three folds t would leave an interval that says nothing.
        found = interval(scores, self.test_to_train, within, self.n_folds, _FEWEST_DF if is_share else 1)
        if not is_share or np.isnan(found.low):
            return found
        # Wilson (1927). A few small folds may all score alike, or all 1, by chance.
        share, spread = np.clip(found.mean, 0, 1), ndtri((1 + LEVEL) / 2) ** 2 / self.n_rows
        centre = (share + spread / 2) / (1 + spread)
        half = np.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
        low, high = np.clip([min(found.low, centre - half), max(found.high, centre + half)], 0, 1).tolist()
        return Interval(found.mean, low, high)
