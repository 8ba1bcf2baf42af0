"""Subtractive clustering: Chiu (1994), Fuzzy model identification based on cluster estimation."""

import numpy as np
from scipy.spatial.distance import cdist

from evofs.arrays import Floats, Ints

#: A centre lowers the potential of points within this many radii.
SQUASH = 1.25
#: Shares of the first centre's potential above which a point is a centre, and below which the search ends.
ACCEPT, REJECT = 0.5, 0.15


def subtractive_centres(points: Floats, radius: float, most: int) -> Ints:
    """The rows of ``points`` (n_rows, n_dimensions) that are cluster centres, strongest first.

    The points lie in the unit cube. Time and memory grow with the square of the rows.
    """
    squared = cdist(points, points, "sqeuclidean") / radius**2
    potential = np.exp(-4 * squared).sum(axis=1)
    first = potential.max()
    centres: list[int] = []
    while len(centres) < most:
        row = int(potential.argmax())
        share = potential[row] / first
        if share < REJECT:
            break
        # A middling point earns a place only by being far from the centres so far.
        if share > ACCEPT or share + np.sqrt(squared[row, centres].min()) >= 1:
            centres.append(row)
            potential -= potential[row] * np.exp(-4 * squared[row] / SQUASH**2)
        else:
            potential[row] = 0
    return np.array(centres)
