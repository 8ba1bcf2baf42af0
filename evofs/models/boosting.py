"""Gradient-boosted trees on a table that is already binned."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from evofs import constants
from evofs.arrays import Floats, Ints
from evofs.kernels.trees import apply_trees, fit_trees


class Forest(NamedTuple):
    """Fitted trees. ``margins`` (n_outputs, n_rows) are of the rows that ``Boosting.fit`` was given."""

    start: Floats
    splits: Ints
    leaves: Floats
    gains: Floats
    margins: Floats

    def apply(self, bins: Ints) -> Floats:
        """The margins (n_outputs, n_rows) of other rows."""
        margins = np.repeat(self.start[:, None], bins.shape[1], axis=1)
        apply_trees(np.ascontiguousarray(bins), self.splits, self.leaves, margins)
        return margins


@dataclass(frozen=True)
class Boosting:
    """How trees are grown. Each sees about ``batch_rows`` rows.

    Several outputs share the trees, whose number then grows with the square root of theirs.
    """

    n_trees: int
    rate: float
    batch_rows: int

    def fit(self, bins: Ints, targets: Floats, weights: Floats, logistic: bool) -> Forest:
        """Learn from the first rows of ``bins`` (n_columns, n_rows), which must be in random order.

        ``targets`` (n_outputs, n_train) and ``weights`` (n_train,) are float32. Under the ``logistic`` loss
        each output is one class against the rest.
        """
        n_outputs, n_train = targets.shape
        start = targets @ weights / weights.sum()
        start = logit(start.clip(1e-5, 1 - 1e-5)) if logistic else start
        n_trees, n_leaves = round(self.n_trees * np.sqrt(n_outputs)), 2**constants.TREE_DEPTH
        forest = Forest(
            start,
            np.zeros((n_trees, n_leaves, 3), np.int64),
            np.empty((n_trees, n_outputs, n_leaves), np.float32),
            np.zeros(len(bins)),
            np.repeat(start[:, None], bins.shape[1], axis=1),
        )
        n_batches = max(round(n_train / self.batch_rows), 1)
        # A row's hessian is at most 1/4 under the logistic loss, and 1 under the squared one.
        penalty = float(constants.LEAF_PENALTY * (1 if logistic else 2))
        settings = logistic, n_batches, float(self.rate), penalty
        fit_trees(
            bins, targets, weights, *settings, forest.margins, forest.splits, forest.leaves, forest.gains
        )
        return forest


QUICK, FULL = Boosting(*constants.QUICK_BOOSTING), Boosting(*constants.FULL_BOOSTING)


def tree_targets(target: np.ndarray, n_classes: int) -> Floats:
    """Class indicators, of which two classes need one, or the targets' z-scores: (n_outputs, n_rows)."""
    if n_classes:
        lines = target == np.arange(n_classes == 2, n_classes)[:, None]
    else:
        lines = ((target - target.mean(axis=0)) / np.maximum(target.std(axis=0), 1e-300)).T
    return np.ascontiguousarray(lines, np.float32)
