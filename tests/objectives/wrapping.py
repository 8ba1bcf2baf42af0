"""Tables, folds and the scikit-learn reference that the wrapper's tests share."""

import warnings

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

from evofs.data.dataset import Dataset, slice_table
from evofs.objectives.context import Context
from evofs.objectives.wrapper.models.linear import _least_squares_truncates
from evofs.objectives.wrapper.objective import Wrapper


def table(n_classes, n_rows=120, n_columns=14, n_targets=1, seed=0):
    """Correlated columns of unlike scales, with uneven classes or (``n_classes=0``) numbers."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns)) + 0.5 * random.normal(size=(n_rows, 1))
    signal = X[:, :6] @ random.normal(size=(6, n_classes or n_targets))
    signal += 2 * random.normal(size=signal.shape)
    y = (signal - signal.mean(axis=0)).argmax(axis=1) if n_classes else (signal + 50).squeeze()
    return X * random.uniform(0.2, 8, n_columns) + random.normal(0, 5, n_columns), y


def masks_of(n_columns, *sizes):
    return np.random.default_rng(1).random((len(sizes), n_columns)).argsort(axis=1) < np.c_[list(sizes)]


def three_folds(X):
    return list(KFold(3, shuffle=True, random_state=0).split(X))


def wrap(estimator, X, y, scoring, folds=None, **settings):
    data = Dataset.build(X, y, estimator=estimator)
    return Wrapper(Context(data, folds or three_folds(X), estimator, scoring, **settings))


def reference(estimator, X, y, scoring, masks, folds=None):
    with warnings.catch_warnings(action="ignore"):
        tables = (slice_table(X, columns=np.flatnonzero(mask)) for mask in masks)
        cv = folds or three_folds(X)
        return np.array([cross_val_score(estimator, part, y, cv=cv, scoring=scoring) for part in tables])


def kernel_scores(estimator, X, y, scoring, masks, folds=None):
    """The kernel's own scores, with NaN where it declines: no fit covers for it."""
    return wrap(estimator, X, y, scoring, folds)._kernel.fold_scores(masks)


def assert_kernel_matches(estimator, X, y, scoring, masks, folds=None, tolerance=1e-9):
    expected = reference(estimator, X, y, scoring, masks, folds)
    scores = kernel_scores(estimator, X, y, scoring, masks, folds)
    np.testing.assert_allclose(scores, expected, rtol=tolerance, atol=tolerance, equal_nan=False)


def assert_wrapper_matches(estimator, X, y, scoring, masks, folds=None, tolerance=1e-9):
    wrapper = wrap(estimator, X, y, scoring, folds)
    with warnings.catch_warnings(action="ignore"):
        scores = wrapper.fold_scores(masks)
    expected = reference(estimator, X, y, scoring, masks, folds)
    np.testing.assert_allclose(scores, expected, rtol=tolerance, atol=tolerance)
    return wrapper


def skip_if_rounding_decides(model):
    if isinstance(model, LinearRegression) and not _least_squares_truncates():
        pytest.skip(
            "With more columns than rows, rounding decides this release's answer, so the kernel declines."
        )
