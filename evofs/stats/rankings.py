"""Cheap orders of the columns, best first, each of which sees something that the others miss.

All take z-scores (n_rows, n_columns) and the target as centred columns (n_rows, n).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from evofs import constants
from evofs.arrays import Floats, Ints
from evofs.kernels.forward import select_forward
from evofs.stats.ridge import solve_ridge

#: Up to this many columns, the matrix of their covariances is stored.
_GRAM_COLUMNS = 1500
#: The most rows, and directions of the target, on which products of columns are tested.
_PAIR_ROWS, _PAIR_TARGETS = 4000, 3


class Correlations(NamedTuple):
    """Z-scores, and the matrix of their covariances if that is small. Both are float32."""

    z: Floats
    gram: Floats

    @classmethod
    def of(cls, z: Floats) -> "Correlations":
        z = np.ascontiguousarray(z, np.float32)
        return cls(z, z.T @ z / len(z) if z.shape[1] <= _GRAM_COLUMNS else np.zeros((0, 0), np.float32))

    def with_all(self, column: int) -> Floats:
        return self.gram[column] if len(self.gram) else self.z[:, column] @ self.z / len(self.z)


def forward(
    correlations: Correlations, sides: Floats, ridge: float, steps: int, given: Sequence[int] = ()
) -> tuple[Ints, Floats]:
    """Forward selection by ridge regression, after the ``given`` columns; the rest by their last gain.

    ``sides`` (n_columns, n) are the covariances with the target. Returns the order, and the variance that
    each step explains.
    """
    order = np.full(min(steps + len(given), len(sides)), -1)
    order[: len(given)] = given
    explained, gains = np.zeros(len(order)), np.zeros(len(sides))
    select_forward(*correlations, np.array(sides.T, float, order="C"), float(ridge), order, explained, gains)
    gains[order] = -2
    return np.concatenate([order, np.argsort(-gains, kind="stable")[: len(sides) - len(order)]]), explained


def elimination(z: Floats, target: Floats, ridge: float) -> Ints:
    """Recursive elimination by the weights of a ridge regression, a fifth of the columns a step."""
    n_rows, width = z.shape
    lines, order, left = np.ascontiguousarray(z.T), np.arange(width), width
    weights: Floats
    dual = lines.T @ lines if width > n_rows else None
    while dual is not None and left > n_rows:
        weights = (lines @ solve_ridge(dual.copy(), target, ridge * n_rows))[order[:left]]
        order[:left] = order[np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")]
        dropped, left = lines[order[int(constants.SURVIVING * left) : left]], int(constants.SURVIVING * left)
        if left > n_rows:
            dual -= dropped.T @ dropped
    part = lines[order[:left]]
    gram, sides, places = part @ part.T, part @ target, np.arange(left)
    while left > 1:
        live = places[:left]
        weights = solve_ridge(gram.take(live, axis=0).take(live, axis=1), sides[live], ridge * n_rows)
        places[:left] = live[np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")]
        left = int(constants.SURVIVING * left)
    order[: len(places)] = order[places]
    return order


def least_redundant(correlations: Correlations, relevance: Floats, steps: int) -> Ints:
    """mRMR: the F-score over the mean correlation with the columns so far (Ding and Peng 2005)."""
    scores = relevance**2 / (1 + 1e-6 - relevance**2)
    order, redundancy = [], np.full(len(scores), 1e-3)
    for _ in range(min(steps, len(scores))):
        order.append(int(np.argmax(scores / redundancy)))
        redundancy += np.abs(correlations.with_all(order[-1]))
        scores[order[-1]] = -1
    return np.concatenate(
        [order, np.argsort(-scores / redundancy, kind="stable")[: len(scores) - len(order)]]
    )


def interacting(z: Floats, target: Floats) -> Ints:
    """The columns whose product with another, or with themselves, follows the target beyond chance.

    This finds pairs that are useful only together, and effects that are not monotonic. The result holds
    only such columns, so it is often empty.
    """
    step = -(-len(z) // _PAIR_ROWS)
    # Clipping keeps a few outlying rows from making a pair.
    clipped, target = np.clip(z[::step], -2, 2), target[::step]
    if not (rank := np.linalg.matrix_rank(target)):
        return np.zeros(0, int)
    basis = np.linalg.qr(target - target.mean(axis=0))[0][:, : min(_PAIR_TARGETS, rank)]
    clipped -= clipped.mean(axis=0)
    clipped -= basis @ (basis.T @ clipped)
    squares = clipped**2
    # Each product's own variance, weighted as the sum weights it, gives a test that skewed data passes too.
    variances = (squares * np.mean(basis**2, axis=1, keepdims=True)).T @ squares + 1e-12
    strength = (sum(((clipped * column[:, None]).T @ clipped) ** 2 for column in basis.T) / variances).max(
        axis=1
    )
    order = np.argsort(-strength, kind="stable")
    return order[strength[order] > chdtri(basis.shape[1], 0.05 / z.shape[1] ** 2)]
