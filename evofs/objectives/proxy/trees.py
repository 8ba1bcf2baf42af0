"""The proxy for tables that suit trees: the cross-validated loss of a small boosted model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.data.binning import bin_columns
from evofs.data.dataset import Dataset
from evofs.data.folds import quick_folds
from evofs.models.boosting import FULL, QUICK, Forest, tree_targets
from evofs.objectives.context import Context
from evofs.runtime.threads import spread

#: A fold's loss is kept as the sums over this many stretches of its test rows, for a paired test.
_BLOCKS = 32


class _Fold(NamedTuple):
    """``bins`` has the training rows in random order, then the test rows."""

    bins: Ints
    targets: Floats
    weights: Floats
    test_targets: Floats
    test_weights: Floats
    test_blocks: Ints


class TreeProxy:
    """A subset's log loss or squared error on inner folds, as a share of that of a model with no columns.

    With ``full``, the model is the larger default one and the folds are others, so that a subset which won a
    search by chance does not win again.
    """

    def __init__(self, context: Context, full: bool = False) -> None:
        self._n_jobs, self._boosting = context.n_jobs, FULL if full else QUICK
        seed = (context.seed + full) % (2**32 - 1)
        data = context.data.sample(_n_rows(context.data, full), seed)
        self._logistic = bool(data.n_classes)
        targets = tree_targets(data.target, data.n_classes)
        #: Whether several classes or targets make a subset dearer than one target ever does.
        self.is_slow = targets.size > constants.TREE_ROWS
        weights = np.ones(data.n_rows) if data.weights is None else data.weights / data.weights.mean()
        folds = quick_folds(constants.TREE_FOLDS, data, seed)
        if full and data.n_rows < constants.TREE_ROWS / 3:  # Few rows are noisy, and quick to fit twice.
            folds += quick_folds(constants.TREE_FOLDS, data, seed + 1)
        rng, weights, self._folds = np.random.default_rng(seed), weights.astype(np.float32), []
        for train, test in folds:
            train = rng.permutation(train)
            bins = bin_columns(data, train).take(np.concatenate([train, test]), axis=1)
            self._folds.append(
                _Fold(
                    bins,
                    targets.take(train, axis=1),
                    weights[train],
                    targets.take(test, axis=1),
                    weights[test],
                    np.arange(len(test)) * _BLOCKS // len(test),
                )
            )
        constant = [fold._replace(bins=np.zeros_like(fold.bins[:1])) for fold in self._folds]
        self._null_loss = max(
            sum(self._fold_losses(fold, np.zeros(1, int)).sum() for fold in constant), 1e-12
        )
        #: The log likelihood that a change of 1 in ln(loss) stands for. Heavy tails leave little.
        self.information = (
            self._null_loss * constants.TREE_FOLDS / max(len(folds), constants.TREE_FOLDS)
            if self._logistic
            else targets.size / max(float(np.mean(targets**4)) - 1, 2)
        )
        self._known: dict[bytes, list[Floats]] = {}
        self._rivals: dict[int, Floats] = {}

    def __call__(self, masks: Bools) -> Floats:
        return np.maximum(self._for_each(self._raced_total, masks) / self._null_loss, 1e-9)

    def race_against(self, masks: Bools) -> None:
        """From now on, give up on a subset once it is clearly worse than one of these that is no larger.

        Its value is then extrapolated from the folds so far, and is above its rival's. The rivals are fixed
        here, so that no value depends on what else is scored.
        """
        masks = masks[np.argsort(masks.sum(axis=1), kind="stable")]
        first = self._totals(masks, 1)
        leaders = masks[first == np.minimum.accumulate(first)]
        self._totals(leaders, len(self._folds))
        self._rivals = {int(mask.sum()): self._losses(mask, len(self._folds)) for mask in leaders}

    def best_by_halving(self, masks: Bools) -> int:
        """The row of the best subset, or of a near one: after each fold, only the best third goes on."""
        rows = np.arange(len(masks))
        for n_folds in range(1, len(self._folds) + 1):
            if len(rows) > 1:
                order = np.argsort(self._totals(masks[rows], n_folds), kind="stable")
                rows = rows[order[: -(-len(rows) // 3)]]
        return int(rows[0])

    def gains(self, mask: Bools) -> Floats:
        """Each column's total gain in the trees of one subset; 0 for the columns outside it."""
        gains = np.zeros(len(mask))
        gains[mask] = sum(self._fit(fold, np.flatnonzero(mask)).gains for fold in self._folds)
        return gains

    def _for_each(self, function: Callable[[Bools], float], masks: Bools) -> Floats:
        return spread(lambda part: np.array([function(mask) for mask in part]), masks, self._n_jobs)

    def _totals(self, masks: Bools, n_folds: int) -> Floats:
        return self._for_each(lambda mask: self._losses(mask, n_folds).sum(), masks)

    def _raced_total(self, mask: Bools) -> float:
        """Racing (Maron and Moore 1994), by a paired test after each fold."""
        size = np.count_nonzero(mask)
        if smaller := [other for other in self._rivals if other <= size]:
            rival = self._rivals[max(smaller)]
            for n_folds in range(1, len(self._folds)):
                excess = self._losses(mask, n_folds) - rival[:n_folds]
                if excess.sum() > constants.RACING_ERRORS * excess.std() * np.sqrt(excess.size):
                    return float(rival.sum() + excess.sum() * len(self._folds) / n_folds)
        return float(self._losses(mask, len(self._folds)).sum())

    def _losses(self, mask: Bools, n_folds: int) -> Floats:
        """The subset's losses on the first folds, (n_folds, _BLOCKS)."""
        columns = np.flatnonzero(mask)
        known = self._known.get(key := columns.tobytes(), [])
        known = known + [self._fold_losses(fold, columns) for fold in self._folds[len(known) : n_folds]]
        self._known[key] = known
        return np.array(known[:n_folds])

    def _fit(self, fold: _Fold, columns: Ints) -> Forest:
        return self._boosting.fit(fold.bins[columns], fold.targets, fold.weights, self._logistic)

    def _fold_losses(self, fold: _Fold, columns: Ints) -> Floats:
        margins, truth = self._fit(fold, columns).margins[:, len(fold.weights) :], fold.test_targets
        if self._logistic:
            losses = np.log1p(np.exp(margins.clip(max=80))) - truth * margins
        else:
            losses = (margins - truth) ** 2
        return np.bincount(fold.test_blocks, losses.sum(axis=0) * fold.test_weights, _BLOCKS).astype(float)


def _n_rows(data: Dataset, full: bool) -> int:
    """Each class or target costs time, and also tells more about a subset, so several get fewer rows."""
    n_outputs = data.n_classes - 1 if data.n_classes else data.target.shape[1]
    most = constants.TREE_ROWS / np.sqrt(n_outputs)
    if data.n_classes == 2 and not full:
        most = min(most, (1 + constants.COMMON_PER_RARE) * np.bincount(data.target).min())
    return int(max(most, constants.TREE_ROWS / 6))
