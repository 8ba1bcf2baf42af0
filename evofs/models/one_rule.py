"""OneR (Holte 1993): the best rule on a single column."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evofs.arrays import Floats, Ints, Table


class OneRuleClassifier(ClassifierMixin, BaseEstimator):
    """Cut each column into buckets that predict their commonest class, and keep the column that errs least.

    Parameters
    ----------
    min_bucket : int, default=6
        A bucket stays open until one class has this many rows in it, and for as long as that class goes on.

    Attributes
    ----------
    feature_ : int
    thresholds_ : (n_buckets - 1,)
    outcomes_ : (n_buckets,)
        The class of each bucket.
    """

    def __init__(self, min_bucket: int = 6) -> None:
        self.min_bucket = min_bucket

    def fit(self, X: Table, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        rules = [_rule(column, codes, len(self.classes_), self.min_bucket) for column in X.T]
        self.feature_ = int(np.argmax([hits for hits, _, _ in rules]))
        _, self.thresholds_, outcomes = rules[self.feature_]
        self.outcomes_ = self.classes_[outcomes]
        return self

    def predict(self, X: Table) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        return self.outcomes_[np.searchsorted(self.thresholds_, X[:, self.feature_])]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


def _rule(column: Floats, codes: Ints, n_classes: int, min_bucket: int) -> tuple[int, Floats, Ints]:
    """The rows that this column's rule gets right, its thresholds, and its buckets' classes."""
    values, places = np.unique(column, return_inverse=True)
    table = np.bincount(places * n_classes + codes, minlength=len(values) * n_classes).reshape(-1, n_classes)
    hits, ends, outcomes = 0, list[int](), list[int]()
    counts, leader = [0] * n_classes, 0
    rows, commonest = table.tolist(), table.argmax(axis=1).tolist()
    for place, row in enumerate(rows):
        counts = [count + more for count, more in zip(counts, row, strict=True)]
        leader = counts.index(max(counts))
        if place + 1 < len(rows) and (counts[leader] < min_bucket or commonest[place + 1] == leader):
            continue
        hits += counts[leader]
        if outcomes and outcomes[-1] == leader:
            del ends[-1], outcomes[-1]
        ends.append(place)
        outcomes.append(leader)
        counts = [0] * n_classes
    cuts = np.array(ends[:-1], int)
    return hits, (values[cuts] + values[cuts + 1]) / 2, np.array(outcomes)
