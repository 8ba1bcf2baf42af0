"""The outer folds one by one, as a saved run and its report show them."""

from typing import Any, NamedTuple

import numpy as np

from evofs.arrays import Folds
from evofs.validation.intervals import Interval, Precision
from evofs.validation.selection import ALL_COLUMNS
from evofs.validation.size import SizeChoice


class FoldSummary(NamedTuple):
    """A record for each fold, and ``loss``: the score of all columns less the subset's, paired by fold."""

    rows: list[dict[str, Any]]
    loss: Interval

    @classmethod
    def of(cls, numbers: list[int], folds: Folds, choice: SizeChoice, precision: Precision) -> "FoldSummary":
        baselines = np.array([fold.scores[ALL_COLUMNS] for fold in choice.folds])
        rows = [
            {
                "fold": number,
                "n_train": len(folds[at][0]),
                "n_test": len(folds[at][1]),
                "size": int(choice.tested[at].sum()),
                "score": float(choice.scores[at]),
                "baseline": float(baselines[at]),
            }
            for at, number in enumerate(numbers)
        ]
        return cls(rows, precision.interval(baselines - choice.scores))
