"""Estimators that record what they are given. Column 0 of their tables is the row number."""

from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.naive_bayes import GaussianNB


class SpySelector(SelectorMixin, BaseEstimator):
    """Keeps the first ``size`` columns. From call number ``fail_from`` on, it raises ``failure``."""

    calls: ClassVar = []
    fail_from, failure = None, KeyboardInterrupt

    def __init__(self, size=2, cv=None):
        self.size, self.cv = size, cv

    def fit(self, X, y, groups=None):
        if self.fail_from is not None and len(self.calls) >= self.fail_from:
            raise self.failure
        self.calls.append({"X": X, "groups": groups, "cv": self.cv})
        self.n_features_in_ = X.shape[1]
        return self

    def _get_support_mask(self):
        return np.arange(self.n_features_in_) < self.size


class SpyModel(GaussianNB):
    trained: ClassVar = []
    tested: ClassVar = []

    def fit(self, X, y):
        self.trained.append(X)
        return super().fit(X, y)

    def predict(self, X):
        self.tested.append(X)
        return super().predict(X)


def numbered(n_rows=60, n_columns=6):
    y = np.arange(n_rows) % 3
    X = np.sin(np.arange(n_rows * n_columns) ** 2 % 101).round(3).reshape(n_rows, n_columns)
    X[:, 0], X[:, 1] = np.arange(n_rows), X[:, 1] + y
    return X, y
