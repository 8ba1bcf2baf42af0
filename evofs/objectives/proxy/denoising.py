"""How far a table invites overfitting, and z-scores that allow for it."""

import numpy as np

from evofs.arrays import Floats
from evofs.data.dataset import Dataset
from evofs.stats.correlation import class_centres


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
    """Z-scores, with class means shrunk where they may be chance."""
    return shrunk(data.standardized, data, risk) if data.n_classes else data.standardized


def shrunk(z: Floats, data: Dataset, risk: float) -> Floats:
    """``z`` with each column's class means moved towards 0, the more the nearer they are to chance."""
    centres, counts = class_centres(z, data.target, data.n_classes)
    signal = counts @ centres**2
    # Chance alone gives a signal of the number of classes less one. The cap falls with that number, or it
    # would hide the markers of single classes among many.
    chance = max(int(np.count_nonzero(counts)) - 1, 1)
    noise = chance * min(80 * risk, 6 / np.sqrt(chance))
    return z - (centres * (noise / np.maximum(signal + noise, 1e-12)))[data.target]
