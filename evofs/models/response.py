"""What the default models share: they fit a response for each class or target, and have nothing to tune."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from evofs import constants
from evofs.arrays import Floats, Ints, Table

#: A default model learns from at most this many rows.
MOST_ROWS = 30_000
#: A class's response is divided by its ``rarity_`` to this power. Otherwise a rare class would never be
#: predicted, and macro-F1 could not tell subsets apart.
_LIFT = 0.75
#: The steepest softmax of the responses.
_MOST_SLOPE = 8


class ResponseModel(BaseEstimator):
    """Subclasses fit ``targets`` (n_rows, n_outputs), and respond with their estimates for new rows."""

    def _fit(self, X: Table, targets: Floats, weights: Floats) -> None:
        raise NotImplementedError

    def _respond(self, X: Table) -> Floats:
        raise NotImplementedError


class ResponseClassifier(ClassifierMixin, ResponseModel):
    """A response model on an indicator for each class."""

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        members = (codes[:, None] == np.arange(len(self.classes_))).astype(np.float32)
        weights = _normalized(sample_weight, len(codes))
        self.rarity_ = np.minimum(
            len(self.classes_) * (weights @ members) / len(codes) / constants.RARE_CLASS, 1
        )
        self._fit(X, members, weights)
        return self

    def predict(self, X: Table) -> np.ndarray:
        return self.classes_[(self._respond(X) * self.rarity_**-_LIFT).argmax(axis=1)]

    def predict_proba(self, X: Table) -> Floats:
        """A softmax whose slope matches the fitted indicators' where the classes are equally likely."""
        return softmax(self._respond(X).astype(float) * min(len(self.classes_), _MOST_SLOPE), axis=1)


class ResponseRegressor(RegressorMixin, ResponseModel):
    """A response model on one or several numeric targets."""

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> Self:
        self.shape_ = np.shape(y)[1:]
        self._fit(X, np.reshape(y, (len(y), -1)).astype(float), _normalized(sample_weight, len(y)))
        return self

    def predict(self, X: Table) -> Floats:
        return self._respond(X).reshape(-1, *self.shape_)


def shuffled_rows(n_rows: int) -> Ints:
    """The rows that a default model learns from, in a random order that is always the same."""
    return np.random.default_rng(0).permutation(n_rows)[:MOST_ROWS]


def _normalized(weights: Any, n_rows: int) -> Floats:
    return np.ones(n_rows) if weights is None else np.asarray(weights, float) / np.mean(weights)
