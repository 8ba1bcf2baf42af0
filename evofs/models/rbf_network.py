"""A radial basis function network."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evofs.arrays import Floats, Table


class RBFNetworkClassifier(ClassifierMixin, BaseEstimator):
    """k-means centres in each class, a Gaussian feature for each centre, and a logistic output.

    Parameters
    ----------
    n_centres : int, default=2
        Centres in each class.
    random_state : int or RandomState, default=None
        Seeds k-means.

    Attributes
    ----------
    centres_ : (n_all_centres, n_features)
    variance_ : float
        Of every Gaussian: the mean squared distance from a training row to a centre.
    """

    def __init__(self, n_centres: int = 2, random_state: Any = None) -> None:
        self.n_centres = n_centres
        self.random_state = random_state

    def fit(self, X: Table, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self.centres_ = np.vstack([self._centres(X[y == label]) for label in self.classes_])
        self.variance_ = float(euclidean_distances(X, self.centres_, squared=True).mean()) or 1.0
        self.output_ = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        self.output_.fit(self._activations(X), y)
        return self

    def predict_proba(self, X: Table) -> Floats:
        check_is_fitted(self)
        return self.output_.predict_proba(self._activations(validate_data(self, X, dtype=float, reset=False)))

    def predict(self, X: Table) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _centres(self, rows: Floats) -> Floats:
        distinct = np.unique(rows, axis=0)
        if len(distinct) <= self.n_centres:
            return distinct
        return KMeans(self.n_centres, random_state=self.random_state).fit(rows).cluster_centers_

    def _activations(self, X: Floats) -> Floats:
        return np.exp(-euclidean_distances(X, self.centres_, squared=True) / (2 * self.variance_))
