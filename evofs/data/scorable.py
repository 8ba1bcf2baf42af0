"""Folds on which a score is defined. ROC AUC needs both classes among the test rows, and R² two values."""

import re
from functools import reduce

import numpy as np

from evofs.arrays import Folds, Ints
from evofs.data.dataset import Dataset

_NEEDS_EVERY_CLASS = re.compile(r"roc_auc|average_precision|log_loss|likelihood_ratio|top_k")
_NEEDS_TWO_VALUES = re.compile(
    r"\b(?:r2|d2)|explained_variance|matthews|kappa"
    r"|\b(?:f1|fbeta|precision|recall|jaccard)(?:_score)?\b(?!.*average=)"
)
_POOLED_FOLDS = 5


def scorable_folds(folds: Folds, data: Dataset, metric: str) -> tuple[Folds, str | None]:
    """``folds`` without those on which ``metric`` is undefined, and a note if there were any.

    Where that would leave few, as under leave-one-out, the folds are pooled into five larger ones instead.
    """

    def defined(candidates: Folds) -> Folds:
        return [fold for fold in candidates if _is_defined(metric, data, fold[1])]

    left = defined(folds)
    if len(left) == len(folds):
        return folds, None
    cause = f"The score is undefined on {len(folds) - len(left)} of {len(folds)} folds, whose test rows " + (
        "lack a class" if data.n_classes else "have one value of the target"
    )
    if len(left) < max(2, len(folds) / 4):
        for count in range(min(_POOLED_FOLDS, len(folds) - 1), 1, -1):
            if len(pooled := defined(_pooled(folds, data, count))) > max(len(left), 1):
                return pooled, f"{cause}, so the folds are pooled into {len(pooled)}."
    return (left, f"{cause}, so those are left out.") if left else (folds, f"{cause}.")


def _is_defined(metric: str, data: Dataset, test: Ints) -> bool:
    if data.n_classes and _NEEDS_EVERY_CLASS.search(metric):
        return len(np.unique(data.target[test])) == len(np.unique(data.target))
    return not _NEEDS_TWO_VALUES.search(metric) or bool(np.ptp(data.target[test], axis=0).all())


def _pooled(folds: Folds, data: Dataset, count: int) -> Folds:
    """Each tests on the test rows of several folds, and trains on the rows that all of those train on."""
    if data.time is not None:
        parts = np.array_split(np.arange(len(folds)), count)
    else:  # Dealt out in the target's order, so that each gets some of every class.
        order = np.argsort([data.target[test].mean() for _, test in folds], kind="stable")
        parts = [order[start::count] for start in range(count)]
    pooled = [
        (reduce(np.intersect1d, (folds[i][0] for i in part)), reduce(np.union1d, (folds[i][1] for i in part)))
        for part in parts
    ]
    return [(train, test) for train, test in pooled if len(train) > 1 and np.ptp(data.target[train]) > 0]
