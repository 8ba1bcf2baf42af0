"""How far a table invites overfitting, and z-scores that allow for it."""

import numpy as np

from evofs.arrays import Floats
from evofs.data.dataset import Dataset
from evofs.objectives.correlation import class_centres


def overfitting_risk(data: Dataset) -> float:
    """What it takes to name one of the table's columns, over the information in the target's rows.

    It is about 0.15 for 50 rows of two classes among 2,000 columns, and 0.005 for 430 rows of seven
    classes among 400. A number counts as two bits.
    """
    bits = 2.0
    if data.n_classes:
        shares = np.unique(data.target, return_counts=True)[1] / data.n_rows
        bits = float(-shares @ np.log2(shares))
    return float(np.log(max(data.source.shape[1], 2)) / (data.n_rows * bits))


def denoised(data: Dataset, risk: float) -> Floats:
    """Z-scores in which each column's class means are shrunk, the more the likelier that they are chance."""
    z = data.standardized
    if not data.n_classes:
        return z
    centres, counts = class_centres(z, data.target, data.n_classes)
    signal = counts @ centres**2
    # By chance alone, the signal is about the number of classes less one.
    noise = min(80 * risk, 6) * (np.count_nonzero(counts) - 1)
    return z - (centres * (noise / (signal + noise)))[data.target]
