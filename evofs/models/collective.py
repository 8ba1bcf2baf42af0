"""The three collective decision schemes of Brester et al. (2015)."""

import copy
from collections.abc import Mapping
from contextlib import nullcontext
from itertools import product
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import clone, config_context
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.columns import Scaler
from evofs.data.dataset import Dataset, slice_table
from evofs.data.folds import check_groups_apart, check_splits, make_folds
from evofs.errors import InputError, unknown
from evofs.models.input_adapter import prepare_estimator
from evofs.models.paper_classifiers import paper_classifiers
from evofs.runtime.threads import serial_blas

#: Schemes 1, 2 and 3.
SCHEMES = ("local", "vote", "hybrid")
_MEMBERS = ("mlp", "svm", "logit")
#: Up to this many rows and columns, BLAS's threads cost the members more than they save.
_SMALL = 1000


class CollectiveClassifier(ClassifierMixin, BaseEstimator):
    """An ensemble that combines classifiers by majority vote or by their local accuracy.

    Parameters
    ----------
    estimators : list or dict of classifiers, or list of (name, classifier), default=None
        The members. None is an MLP, a linear SVM and a logistic regression, each behind a scaler.
    scheme : {"hybrid", "local", "vote"}, default="hybrid"
        ``"local"`` (scheme 1) follows the member that is right most often on the sample's nearest
        training rows. ``"vote"`` (scheme 2) follows the majority. ``"hybrid"`` (scheme 3) follows the
        majority and, when classes tie, the locally best of the members that voted for them.
    n_neighbors : int, default=15
        The nearest training rows that give the local accuracy, by Euclidean distance over z-scores of
        the numeric columns.
    cv : int, splitter or list of (train, test), default=5
        The folds for the local accuracy. On its own training rows, a member that overfits would always win.
    random_state : int or RandomState, default=None
        Seeds the members and the folds, and draws the order in which members win remaining ties.

    Attributes
    ----------
    classes_ : (n_classes,)
    estimators_ : list
        The members, fitted on all rows.
    correct_ : bool (n_rows, n_members) or None
        Whether each out-of-fold prediction was right. None when the scheme does not need it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> CollectiveClassifier(scheme="vote", random_state=0).fit(X, y).predict(X[:2]).tolist()
    [0, 0]
    """

    classes_: np.ndarray
    estimators_: list[Any]
    correct_: Bools | None
    precedence_: Ints
    scaler_: Scaler
    neighbours_: NearestNeighbors

    def __init__(
        self,
        estimators: Any = None,
        scheme: str = "hybrid",
        random_state: Any = None,
        *,
        n_neighbors: int = 15,
        cv: Any = 5,
    ) -> None:
        self.estimators = estimators
        self.scheme = scheme
        self.random_state = random_state
        self.n_neighbors = n_neighbors
        self.cv = cv

    def fit(self, X: Table, y: Any, groups: Any = None) -> Self:
        """Fit the members.

        Parameters
        ----------
        X : array or DataFrame (n_rows, n_features)
            The training rows. The members get a DataFrame as it is.
        y : (n_rows,)
            The class labels.
        groups : (n_rows,), default=None
            Rows that share a value stay on one side of each fold of ``cv``.
        """
        if self.scheme not in SCHEMES:
            raise unknown("scheme", self.scheme, SCHEMES)
        if not isinstance(self.n_neighbors, Integral) or int(self.n_neighbors) < 1:
            raise InputError(f"n_neighbors must be a whole number from 1 up, not {self.n_neighbors!r}.")
        if y is None:
            raise InputError("CollectiveClassifier requires y to be passed, but the target y is None.")
        X, y = self._table(X, reset=True), column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        # An unseeded fit leaves NumPy's global generator alone.
        unseeded = self.random_state is None
        draws = np.random.RandomState() if unseeded else check_random_state(self.random_state)
        seed = int(draws.randint(2**31))
        members = [prepare_estimator(member, seed, serial=False) for member in self._members()]
        self.precedence_ = draws.permutation(len(members))
        with serial_blas() if max(X.shape) <= _SMALL else nullcontext():
            self.estimators_ = [clone(member).fit(X, y) for member in members]
            local = self._consults_neighbours(self.scheme)
            self.correct_ = self._out_of_fold_hits(members, X, y, groups, seed) if local else None
        if local:
            self.scaler_ = Scaler.fit(numbers := _numbers(X))
            self.neighbours_ = NearestNeighbors(n_neighbors=min(self.n_neighbors, len(y)))
            self.neighbours_.fit(self.scaler_(numbers))
        return self

    def predict(self, X: Table) -> np.ndarray:
        """The class of each row of ``X``."""
        check_is_fitted(self, "estimators_")
        self._check_fitted_for(self.scheme)
        X = self._table(X, reset=False)
        votes = np.column_stack([np.searchsorted(self.classes_, m.predict(X)) for m in self.estimators_])
        support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        eligible = (support == support.max(axis=1, keepdims=True)) | (self.scheme == "local")
        if self.scheme != "vote":
            first = votes[np.arange(len(votes)), eligible.argmax(axis=1)]
            disputed = np.flatnonzero((eligible & (votes != first[:, None])).any(axis=1))
            if len(disputed):
                competence = np.where(eligible[disputed], self._competence(slice_table(X, disputed)), -1)
                eligible[disputed] = competence == competence.max(axis=1, keepdims=True)
        followed = np.where(eligible, self.precedence_, -1).argmax(axis=1)
        return self.classes_[votes[np.arange(len(votes)), followed]]

    def with_scheme(self, scheme: str) -> Self:
        """A copy that uses ``scheme``, with no new fit. A ``"local"`` fit serves all three schemes."""
        check_is_fitted(self, "estimators_")
        self._check_fitted_for(scheme)
        return copy.copy(self).set_params(scheme=scheme)

    def _check_fitted_for(self, scheme: str) -> None:
        if scheme not in SCHEMES:
            raise unknown("scheme", scheme, SCHEMES)
        if self.correct_ is None and self._consults_neighbours(scheme):
            raise InputError(f"The scheme {scheme!r} needs out-of-fold predictions. Fit with that scheme.")

    def _consults_neighbours(self, scheme: str) -> bool:
        count = len(self.estimators_)
        if scheme == "vote" or count == 1 or len(self.classes_) == 1:
            return False
        return scheme == "local" or len(self.classes_) > 2 or count % 2 == 0

    def _members(self) -> list[Any]:
        if self.estimators is None:
            return [paper_classifiers()[name] for name in _MEMBERS]
        given = list(self.estimators.values()) if isinstance(self.estimators, Mapping) else self.estimators
        listed = given if isinstance(given, list | tuple) else []
        members = [item[-1] if isinstance(item, tuple) else item for item in listed]
        if not members or not all(isinstance(m, BaseEstimator) and is_classifier(m) for m in members):
            raise InputError(f"estimators must be a list of classifiers, not {self.estimators!r}.")
        return members

    def _table(self, X: Table, reset: bool) -> Table:
        """A DataFrame stays one, for members that find their columns by name."""
        is_frame = isinstance(X, pd.DataFrame)
        return validate_data(self, X, reset=reset, skip_check_array=is_frame, ensure_all_finite="allow-nan")

    def _out_of_fold_hits(self, members: list[Any], X: Table, y: np.ndarray, groups: Any, seed: int) -> Bools:
        lone_group = groups is not None and len(pd.unique(np.ravel(groups))) == 1
        data = Dataset.build(np.zeros((len(y), 1)), y, None if lone_group else groups, "classification")
        folds = make_folds(check_splits(self.cv, len(y)), data, seed)
        check_groups_apart(folds, data, "cv")
        correct = np.zeros((len(y), len(members)), bool)
        with config_context(skip_parameter_validation=True):  # The fit on all rows has checked them.
            # One member at a time: NumPy's and SciPy's BLAS threads fight for the cores when they take turns.
            for (index, member), (train, test) in product(enumerate(members), folds):
                model = clone(member).fit(slice_table(X, train), y[train])
                correct[test, index] = model.predict(slice_table(X, test)) == y[test]
        return correct

    def _competence(self, X: Table) -> Ints:
        """How many of each sample's neighbours each member gets right, (n_samples, n_members)."""
        assert self.correct_ is not None
        near = self.neighbours_.kneighbors(self.scaler_(_numbers(X)), return_distance=False)
        return self.correct_[near].sum(axis=1)


def _numbers(X: Table) -> Floats:
    """The numeric columns. With none, a constant one, at which every row is as near as any other."""
    if not isinstance(X, pd.DataFrame):
        return np.asarray(X, float)
    numbers = X.infer_objects().select_dtypes(["number", "bool"]).to_numpy(float, na_value=np.nan)
    return numbers if numbers.shape[1] else np.zeros((len(X), 1))
