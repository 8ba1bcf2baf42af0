"""Sequential floating forward selection (Pudil, Novovičová and Kittler 1994)."""

from collections.abc import Callable

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.front.costs import rounded

#: The most mask cells in a batch, as one step on a wide table would otherwise need its width squared.
_BATCH_CELLS = 1 << 22


class FloatingSearch:
    """Add the best bit, then drop bits for as long as that beats the best subset known of the smaller size.

    Parameters
    ----------
    loss
        Maps masks (n_masks, n_bits) to values (n_masks,) to minimise; NaN never wins. The search ends,
        with the best so far, at a step whose values are all NaN.
    weights : (n_bits,)
        What each bit adds to a subset's size, which never exceeds ``max_added``.
    allow_empty
        Whether the mask with no bits is a subset too.
    costs : (n_bits,), optional
        What each bit adds to a subset's cost, which never exceeds ``max_cost``.
    """

    def __init__(
        self,
        loss: Callable[[Bools], Floats],
        weights: Ints,
        max_added: int,
        allow_empty: bool = False,
        costs: Floats | None = None,
        max_cost: float = np.inf,
    ) -> None:
        self._loss, self._weights, self._max_added, self._allow_empty = loss, weights, max_added, allow_empty
        self._costs, self._max_cost = costs, max_cost
        self._known: dict[bytes, float] = {}
        self._best: dict[int, tuple[Ints, float]] = {}

    @property
    def n_evaluations(self) -> int:
        return len(self._known)

    def run(self) -> tuple[Bools, Floats]:
        """The best mask of each size that was reached, smallest first, and their losses."""
        self._float()
        masks = np.zeros((len(self._best), len(self._weights)), bool)
        for mask, size in zip(masks, sorted(self._best), strict=True):
            mask[self._best[size][0]] = True
        return masks, np.array([self._best[size][1] for size in sorted(self._best)])

    def _float(self) -> None:
        current: Ints = np.zeros(0, np.int32)
        if self._allow_empty:
            self._step(current[None])
        while (grown := self._step(self._additions(current))) is not None:
            # Going on from the best of this size, not from a worse newcomer, is the correction of
            # Somol et al. (1999).
            current = self._best[grown[0]][0]
            while len(current) > 1 and (shrunk := self._step(_removals(current))) is not None and shrunk[1]:
                current = self._best[shrunk[0]][0]

    def _additions(self, current: Ints) -> Ints:
        fits = self._weights <= self._max_added - self._weights[current].sum()
        if self._costs is not None:
            fits &= rounded(self._costs + self._costs[current].sum()) <= self._max_cost
        fits[current] = False
        bits = np.flatnonzero(fits).astype(np.int32)
        return np.sort(np.column_stack([np.tile(current, (len(bits), 1)), bits]), axis=1)

    def _step(self, subsets: Ints) -> tuple[int, bool] | None:
        """The size of the best of these subsets, and whether it is a record there. None if all fail."""
        losses = self._losses(subsets)
        if not np.isfinite(losses).any():
            return None
        winner = int(np.nanargmin(losses))
        size = int(self._weights[subsets[winner]].sum())
        record = size not in self._best or losses[winner] < self._best[size][1]
        if record:
            self._best[size] = subsets[winner].copy(), float(losses[winner])
        return size, bool(record)

    def _losses(self, subsets: Ints) -> Floats:
        """The loss of each row of ascending bits. None is computed twice."""
        keys = [row.tobytes() for row in subsets]
        new = [row for row, key in enumerate(keys) if key not in self._known]
        step = max(_BATCH_CELLS // max(len(self._weights), 1), 1)
        for start in range(0, len(new), step):
            rows = new[start : start + step]
            masks = np.zeros((len(rows), len(self._weights)), bool)
            np.put_along_axis(masks, subsets[rows], True, axis=1)
            self._known.update(zip((keys[row] for row in rows), self._loss(masks).tolist(), strict=True))
        return np.array([self._known[key] for key in keys])


def _removals(current: Ints) -> Ints:
    count = len(current)
    return np.tile(current, (count, 1))[~np.eye(count, dtype=bool)].reshape(count, count - 1)
