"""Cheap orders of the columns, best first, each of which sees something that the others miss.

All take z-scores (n_rows, n_columns) and the target as centred columns (n_rows, n).
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import chdtri

from evofs.arrays import Floats, Ints

#: Up to this many columns, the matrix of their covariances is stored.
_GRAM_COLUMNS = 1500
#: The most rows, and directions of the target, on which products of columns are tested.
_PAIR_ROWS, _PAIR_TARGETS = 4000, 3
#: The share of the columns that a step of elimination keeps.
_SURVIVING = 0.8


def correlations(z: Floats) -> Callable[[int], Floats]:
    """A function that gives one column's covariances with all, from a stored matrix if that is small."""
    if z.shape[1] <= _GRAM_COLUMNS:
        return (z.T @ z / len(z)).__getitem__
    return lambda column: z[:, column] @ z / len(z)


def forward(
    with_all: Callable[[int], Floats], sides: Floats, ridge: float, steps: int, given: Sequence[int] = ()
) -> Ints:
    """Forward selection by ridge regression, after the ``given`` columns; the rest by their last gain.

    ``sides`` (n_columns, n) are the covariances with the target.
    """
    return forward_steps(with_all, sides, ridge, steps, given)[0]


def forward_steps(
    with_all: Callable[[int], Floats], sides: Floats, ridge: float, steps: int, given: Sequence[int] = ()
) -> tuple[Ints, Floats]:
    """The order of ``forward``, and the variance that each step explains.

    A step is one of a Cholesky factorisation, which leaves every column's unexplained variance and
    covariances.
    """
    sides, width = np.array(sides.T, order="C"), len(sides)
    steps = min(steps + len(given), width)
    variances, factor = np.full(width, 1.0 + ridge), np.zeros((steps, width), np.float32)
    gains: Floats = np.zeros(width)
    order, explained = np.zeros(steps, int), np.zeros(steps)
    for step in range(steps):
        floored = np.maximum(variances, 1e-6)
        gains = np.einsum("ij,ij->j", sides, sides) / floored
        gains[order[:step]] = -1
        best = order[step] = given[step] if step < len(given) else gains.argmax()
        explained[step], pivot = gains[best], np.sqrt(floored[best])
        factor[step] = (with_all(best) - factor[:step, best] @ factor[:step]) / pivot
        sides -= (sides[:, best, None] / pivot) * factor[step].astype(float)
        variances -= factor[step] ** 2
    gains[order] = -2
    return np.concatenate([order, np.argsort(-gains, kind="stable")[: width - steps]]), explained


def elimination(z: Floats, target: Floats, ridge: float) -> Ints:
    """Recursive elimination by the weights of a ridge regression, a fifth of the columns a step."""
    n_rows, width = z.shape
    order, left = np.arange(width), width
    weights: Floats
    dual = z @ z.T if width > n_rows else None
    while dual is not None and left > n_rows:
        weights = (z.T @ _solve(dual, target, ridge * n_rows))[order[:left]]
        order[:left] = order[np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")]
        dropped = z[:, order[int(_SURVIVING * left) : left]]
        dual, left = dual - dropped @ dropped.T, int(_SURVIVING * left)
    part = z[:, order[:left]]
    gram, sides, places = part.T @ part, part.T @ target, np.arange(left)
    while left > 1:
        live = places[:left]
        weights = _solve(gram.take(live, axis=0).take(live, axis=1), sides[live], ridge * n_rows)
        places[:left] = live[np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")]
        left = int(_SURVIVING * left)
    order[: len(places)] = order[places]
    return order


def least_redundant(with_all: Callable[[int], Floats], relevance: Floats, steps: int) -> Ints:
    """mRMR: the F-score over the mean correlation with the columns so far (Ding and Peng 2005)."""
    scores = relevance**2 / (1 + 1e-6 - relevance**2)
    order, redundancy = [], np.full(len(scores), 1e-3)
    for _ in range(min(steps, len(scores))):
        order.append(int(np.argmax(scores / redundancy)))
        redundancy += np.abs(with_all(order[-1]))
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


def _solve(gram: Floats, sides: Floats, penalty: float) -> Floats:
    penalized = gram.astype(float)
    penalized.flat[:: len(gram) + 1] += penalty
    return cho_solve(
        cho_factor(penalized.T, lower=True, overwrite_a=True, check_finite=False), sides, check_finite=False
    )
