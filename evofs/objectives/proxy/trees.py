"""The proxy for tables that suit trees: the cross-validated loss of a small boosted model."""

from typing import NamedTuple

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.data.binning import bin_columns
from evofs.data.dataset import Dataset
from evofs.data.folds import make_folds
from evofs.models.boosting import Boosting, Forest, tree_targets
from evofs.objectives.context import Context
from evofs.runtime.threads import spread

BOOSTING = Boosting(n_trees=30, rate=0.25, n_bins=32, batch_rows=1500)
ROWS, FOLDS = 9000, 3
#: Of two classes, further rows of the commoner one add little beyond this many for each of the rarer.
COMMON_FOR_EACH_RARE = 8


class _Fold(NamedTuple):
    """The training rows in random order, then the test rows."""

    bins: Ints
    targets: Floats
    weights: Floats
    test_targets: Floats
    test_weights: Floats


class TreeProxy:
    """A subset's log loss or squared error on inner folds, as a share of that of a model with no columns."""

    def __init__(self, context: Context) -> None:
        self._context = context
        data = _sample(context.data, context.seed)
        self._logistic = bool(data.n_classes)
        targets = tree_targets(data.target, data.n_classes)
        weights = (
            np.ones(data.n_rows, np.float32) if data.weights is None else data.weights.astype(np.float32)
        )
        rng, self._folds = np.random.default_rng(context.seed), []
        for train, test in make_folds(FOLDS, data, context.seed):
            train = rng.permutation(train)
            bins = bin_columns(data, train, BOOSTING.n_bins).take(np.concatenate([train, test]), axis=1)
            sides = (part for rows in (train, test) for part in (targets.take(rows, axis=1), weights[rows]))
            self._folds.append(_Fold(bins, *sides))
        no_split = [fold._replace(bins=np.zeros_like(fold.bins[:1])) for fold in self._folds]
        self._null = max(sum(self._loss(fold, np.zeros(1, int)) for fold in no_split), 1e-12)
        self._known: dict[bytes, float] = {}

    def __call__(self, masks: Bools) -> Floats:
        return spread(
            lambda part: np.array([self._value(mask) for mask in part]), masks, self._context.n_jobs
        )

    def gains(self, mask: Bools) -> Floats:
        """Each column's total gain in the trees of one subset; 0 for the columns outside it."""
        gains = np.zeros(len(mask))
        gains[mask] = sum(self._fit(fold, np.flatnonzero(mask)).gains for fold in self._folds)
        return gains

    def _value(self, mask: Bools) -> float:
        columns = np.flatnonzero(mask)
        if (key := columns.tobytes()) not in self._known:
            self._known[key] = max(sum(self._loss(fold, columns) for fold in self._folds) / self._null, 1e-9)
        return self._known[key]

    def _fit(self, fold: _Fold, columns: Ints) -> Forest:
        return BOOSTING.fit(fold.bins[columns], fold.targets, fold.weights, self._logistic)

    def _loss(self, fold: _Fold, columns: Ints) -> float:
        margins, truth = self._fit(fold, columns).margins[:, len(fold.weights) :], fold.test_targets
        losses = (
            np.log1p(np.exp(margins.clip(-30, 30))) - truth * margins
            if self._logistic
            else (margins - truth) ** 2
        )
        return float(np.sum(losses * fold.test_weights, dtype=float))


def _sample(data: Dataset, seed: int) -> Dataset:
    n_rows = ROWS
    if data.n_classes == 2:
        n_rows = int(np.clip((1 + COMMON_FOR_EACH_RARE) * np.bincount(data.target).min(), ROWS // 6, ROWS))
    return data.sample(n_rows, seed)
