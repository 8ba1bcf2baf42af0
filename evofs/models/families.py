"""The three families of default models, and the form in which each sees a table."""

from typing import Literal, TypeAlias

import numpy as np
from scipy.special import expit, softmax

from evofs.arrays import Floats, Ints, Table
from evofs.data.binning import bin_columns
from evofs.data.columns import Scaler, dense
from evofs.data.dataset import Dataset
from evofs.data.limits import DENSE_CELLS
from evofs.data.linear_view import linear_view
from evofs.models.boosting import FULL, tree_targets
from evofs.models.kernel_ridge import KernelRidgeClassifier, KernelRidgeRegressor
from evofs.models.response import (
    MOST_ROWS,
    ResponseClassifier,
    ResponseModel,
    ResponseRegressor,
    shuffled_rows,
)

Family: TypeAlias = Literal["linear", "kernel", "trees"]

#: What results call each family's model.
MODEL_NAMES: dict[Family, str] = {
    "linear": "ridge (linear)",
    "kernel": "kernel ridge (linear + RBF)",
    "trees": "boosted trees",
}

#: The ridge's penalties for each row, and the share of its trace that is added to a covariance.
_PENALTIES, _SHRINKAGE = np.logspace(-5, 0, 6), 1e-4


class _Ridge(ResponseModel):
    """Ridge regression on z-scores, with the penalty that leave-one-out prefers.

    One eigendecomposition serves every penalty, in a small part of the time of scikit-learn's ``RidgeCV``.
    """

    def _fit(self, X: Table, targets: Floats, weights: Floats) -> None:
        rows = shuffled_rows(len(targets))
        X, targets, weights = X[rows], targets[rows], weights[rows]
        self.scaler_ = Scaler.fit(X)
        z, roots = self.scaler_(X), np.sqrt(weights)[:, None]
        centre, mean = (np.average(side, axis=0, weights=weights) for side in (z, targets))
        z, targets = roots * (z - centre), roots * (targets - mean)
        wide = z.shape[1] > len(z)
        variances, axes = np.linalg.eigh(z @ z.T if wide else z.T @ z)
        components = axes * np.sqrt(variances.clip(0)) if wide else z @ axes
        loadings, squares = components.T @ targets, components**2

        def left_out_residuals(penalty: float) -> Floats:
            residuals = targets - components @ (loadings / (variances + penalty)[:, None])
            leverages = squares @ (1 / (variances + penalty)) + weights / weights.sum()
            return residuals / (1 - leverages).clip(1e-12)[:, None]

        penalty = min(_PENALTIES * len(z), key=lambda penalty: np.sum(left_out_residuals(penalty) ** 2))
        self.left_out_ = rows, mean + (targets - left_out_residuals(penalty)) / roots
        shrunk = 1 / (variances + penalty)[:, None]
        self.coef_ = z.T @ (axes @ (shrunk * (axes.T @ targets))) if wide else axes @ (shrunk * loadings)
        self.intercept_ = mean - centre @ self.coef_

    def _respond(self, X: Table) -> Floats:
        return self.scaler_(X) @ self.coef_ + self.intercept_


class RidgeClassifier(ResponseClassifier, _Ridge):
    """Penalised discriminant analysis (Hastie, Buja and Tibshirani 1995): LDA on the ridge's responses.

    The largest response alone would never pick a class that lies between two others.
    """

    def _fit(self, X: Table, targets: Floats, weights: Floats) -> None:
        super()._fit(X, targets, weights)
        rows, left_out = self.left_out_
        members = targets[rows] * weights[rows, None]
        totals = members.sum(axis=0).clip(1e-12)
        centres = members.T @ super()._respond(X[rows]) / totals[:, None]
        # Fitted responses of a wide table have no spread within a class, so it is that of left-out rows.
        spread = np.cov((left_out - targets[rows] @ centres).T, aweights=weights[rows], ddof=0)
        self.axes_ = np.linalg.solve(
            spread + (_SHRINKAGE * spread.trace() + 1e-12) * np.eye(len(spread)), centres.T
        )
        self.offsets_ = np.log(totals) - np.sum(centres.T * self.axes_, axis=0) / 2

    def _respond(self, X: Table) -> Floats:
        return softmax(super()._respond(X) @ self.axes_ + self.offsets_, axis=1)

    def predict_proba(self, X: Table) -> Floats:
        return self._respond(X)


class RidgeRegressor(ResponseRegressor, _Ridge):
    pass


class _Trees(ResponseModel):
    """Boosted trees on bins."""

    def _grow(self, X: Table, outputs: Floats, weights: Floats, logistic: bool) -> None:
        rows = shuffled_rows(len(weights))
        bins, outputs = X.T.take(rows, axis=1), outputs.take(rows, axis=1)
        self.forest_ = FULL.fit(bins, outputs, weights[rows].astype(np.float32), logistic)


class TreeClassifier(ResponseClassifier, _Trees):
    def _fit(self, X: Table, targets: Floats, weights: Floats) -> None:
        self._grow(X, tree_targets(targets.argmax(axis=1), targets.shape[1]), weights, logistic=True)

    def _respond(self, X: Table) -> Floats:
        shares = expit(self.forest_.apply(X.T).T.astype(float))
        return (
            np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares / shares.sum(axis=1)[:, None]
        )

    def predict_proba(self, X: Table) -> Floats:
        return self._respond(X)


class TreeRegressor(ResponseRegressor, _Trees):
    def _fit(self, X: Table, targets: Floats, weights: Floats) -> None:
        self.mean_, self.scale_ = targets.mean(axis=0), targets.std(axis=0)
        self._grow(X, tree_targets(targets, 0), weights, logistic=False)

    def _respond(self, X: Table) -> Floats:
        return self.mean_ + self.scale_ * self.forest_.apply(X.T).T


_MODELS = {
    "linear": (RidgeClassifier, RidgeRegressor),
    "kernel": (KernelRidgeClassifier, KernelRidgeRegressor),
    "trees": (TreeClassifier, TreeRegressor),
}


def default_model(family: Family, task: str) -> ResponseModel:
    """A new model that takes the tables of ``model_table``."""
    return _MODELS[family][task == "regression"]()


def is_large_and_sparse(data: Dataset) -> bool:
    """Whether the table is one that only the kernel model takes, as it is."""
    return data.is_sparse and data.n_rows * data.n_columns > DENSE_CELLS


def model_table(family: Family, data: Dataset, train: Ints) -> Table:
    """All rows of ``data`` as the family's model takes them, by what is learnt from the rows ``train``.

    It has a column for each of the user's, unless the table is large and sparse, and so keeps its indicators.
    """
    if family == "trees":
        return bin_columns(data, train).T
    return data.values if is_large_and_sparse(data) else dense(linear_view(data, train).compact)


def rows_learnt_from(train: Ints) -> Ints:
    """A default model learns from a sample of many rows, so the others need not be encoded."""
    return train if len(train) <= MOST_ROWS else train[np.sort(shuffled_rows(len(train)))]
