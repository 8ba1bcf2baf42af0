"""How much the selected features change from fold to fold."""

import numpy as np

from evofs.arrays import Bools


def stability(masks: Bools) -> float:
    """The index of Nogueira, Sechidis and Brown (2018): 1 for identical subsets, near 0 for random ones.

    ``masks`` is (n_folds, n_features). It is NaN for fewer than two folds.
    """
    if len(masks) < 2:
        return np.nan
    share = masks.mean()
    if share in (0, 1):
        return 1.0
    return float(1 - masks.var(axis=0, ddof=1).mean() / (share * (1 - share)))
