"""The plain selectors that a search has to beat, each cut to a size that it is told."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from evofs.arrays import Bools, Ints
from evofs.data.binning import bin_columns
from evofs.data.columns import dense
from evofs.data.dataset import Dataset
from evofs.data.limits import check_dense_size
from evofs.data.screening import usable_columns
from evofs.models.boosting import FULL, tree_targets
from evofs.stats.correlation import relevance, table_relevance
from evofs.stats.rankings import Correlations, least_redundant

#: The share of the remaining columns that one step of recursive elimination keeps.
_SURVIVING = 0.85


def random_order(data: Dataset, size: int, seed: int) -> Ints:
    return data.starts[np.random.default_rng(seed).permutation(data.n_columns)]


def f_test(data: Dataset, size: int, seed: int) -> Ints:
    """The F statistic rises with the correlation, so both give one order."""
    return np.argsort(-table_relevance(data), kind="stable")


def mrmr(data: Dataset, size: int, seed: int) -> Ints:
    z = data.standardized
    return least_redundant(Correlations.of(z), relevance(z, data.target, data.n_classes), size)


def rfe(data: Dataset, size: int, seed: int) -> Ints:
    """Recursive elimination by the weights of a logistic or ridge regression on z-scores."""
    z = data.standardized
    model = LogisticRegression(max_iter=1000) if data.n_classes else Ridge()
    target = data.target if data.n_classes else data.target / data.target.std(axis=0).clip(1e-300)
    order, left = np.arange(z.shape[1]), z.shape[1]
    while left > size:
        weights = np.atleast_2d(model.fit(z[:, order[:left]], target).coef_)
        order[:left] = order[np.argsort(-np.linalg.norm(weights, axis=0), kind="stable")]
        left = int(_SURVIVING * left)
    return order


def gain(data: Dataset, size: int, seed: int) -> Ints:
    """By each column's total gain in one fit of boosted trees, as LightGBM and XGBoost report it."""
    rows = np.random.default_rng(seed).permutation(data.n_rows)
    bins, targets = (
        bin_columns(data, rows).take(rows, axis=1),
        tree_targets(data.target[rows], data.n_classes),
    )
    trees = FULL.fit(bins, targets, np.ones(data.n_rows, np.float32), logistic=bool(data.n_classes))
    return data.starts[np.argsort(-trees.gains, kind="stable")]


def forest(data: Dataset, size: int, seed: int) -> Ints:
    """By a random forest's impurity importance, with each categorical column as its level numbers."""
    kind = RandomForestClassifier if data.n_classes else RandomForestRegressor
    target = data.target if data.n_classes or data.target.shape[1] > 1 else data.target[:, 0]
    check_dense_size(data.compact.shape)
    model = kind(max_features="sqrt", random_state=seed).fit(dense(data.compact), target)
    return data.starts[np.argsort(-model.feature_importances_, kind="stable")]


@dataclass(frozen=True)
class Peer:
    """One of ``PEERS``, by name."""

    name: str

    def select(self, data: Dataset, size: int, seed: int) -> Bools:
        """``size`` columns, with constants and copies last. A category ranks as its best level."""
        usable = usable_columns(data)
        order = np.flatnonzero(usable)
        if len(order) > size:
            part = data.take(columns=order)
            order = order[pd.unique(part.owners[PEERS[self.name](part, size, seed)])]
        chosen = np.concatenate([order, np.flatnonzero(~usable)])[:size]
        return np.isin(np.arange(data.n_columns), chosen)


#: Each orders the encoded columns, best first.
PEERS = {"random": random_order, "f-test": f_test, "mrmr": mrmr, "rfe": rfe, "gain": gain, "forest": forest}
