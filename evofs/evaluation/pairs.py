"""A table's pairs of columns, ranked by MIC."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evofs.errors import InputError
from evofs.stats.mic import mic


def rank_pairs(table: pd.DataFrame, targets: Sequence[str] = (), **settings: Any) -> pd.DataFrame:
    """``x``, ``y``, ``mic`` and the ``rows`` in which both are present, highest MIC first.

    Every other column meets each of ``targets`` or, with none, every column meets every other once.
    ``settings`` go to :func:`evofs.mic`.
    """
    left = table.drop(columns=list(targets))
    right = table[list(targets)] if targets else left
    if left.shape[1] < (1 if targets else 2):
        raise InputError(
            "MIC needs two columns, and fewer are left. If the columns were not split, set --delimiter; "
            "to use a column that was left out, add --feature COL."
        )
    scores = mic(left, right if targets else None, **settings)
    pairs = np.indices(scores.shape).reshape(2, -1) if targets else np.triu_indices(len(scores), 1)
    order = np.argsort(-scores[pairs[0], pairs[1]], kind="stable")
    x, y = pairs[0][order], pairs[1][order]
    # Counts up to MIC's limit on rows are exact in single precision.
    complete = left.notna().to_numpy(np.float32).T @ right.notna().to_numpy(np.float32)
    return pd.DataFrame(
        {
            "x": pd.Categorical.from_codes(x, left.columns),
            "y": pd.Categorical.from_codes(y, right.columns),
            "mic": scores[x, y],
            "rows": complete[x, y].astype(int),
        }
    )
