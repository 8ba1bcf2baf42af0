"""Fit any scikit-learn object on a fold's rows, in a form that it can take and with the groups kept apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import clone, config_context
from sklearn.compose import ColumnTransformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from evofs.arrays import Bools, Floats, Table
from evofs.data.columns import dense
from evofs.data.dataset import Dataset
from evofs.data.folds import make_folds
from evofs.data.limits import check_dense_size
from evofs.errors import InputError
from evofs.models.response import ResponseModel

_ENCODERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
_IMPUTERS = (SimpleImputer, KNNImputer)


@dataclass(frozen=True, eq=False)
class InputAdapter:
    """How rows reach one estimator. What it cannot do for itself is learnt from the training rows.

    With ``as_given`` it gets the user's own table. Otherwise it gets numbers, with categories as indicators
    and, unless ``means`` is None, with missing values filled.
    """

    as_given: bool
    takes_sparse: bool
    means: Floats | None

    @classmethod
    def learn(cls, estimator: Any, train: Dataset, test: Dataset) -> "InputAdapter":
        if isinstance(estimator, ResponseModel):
            return cls(False, True, None)
        tags, parts = get_tags(estimator).input_tags, estimator.get_params().values()
        if any(isinstance(part, _ENCODERS) for part in parts):
            return cls(True, True, None)
        takes_missing = tags.allow_nan or any(isinstance(part, _IMPUTERS) for part in parts)
        is_sparse = sparse.issparse(train.values)
        # Trees take missing values, and take sparse tables, but not both at once.
        fill = (is_sparse or not takes_missing) and (_has_missing(train.values) or _has_missing(test.values))
        as_given = isinstance(train.source, pd.DataFrame) and bool(train.numeric.all()) and not fill
        return cls(as_given, tags.sparse, _means(train.values) if fill else None)

    def __call__(self, data: Dataset) -> Table:
        """Always a copy, since an estimator with ``copy=False`` writes to what it is given."""
        if self.as_given:
            return data.X.copy()
        values = data.values
        if sparse.issparse(values) and self.takes_sparse:
            values = sparse.csr_array(values, copy=True)
            if self.means is not None:
                values.data = np.where(np.isnan(values.data), self.means[values.indices], values.data)
            return values
        check_dense_size(values.shape)
        values = dense(values)
        return values.copy() if self.means is None else np.where(np.isnan(values), self.means, values)


def prepare_estimator(estimator: Any, seed: int, serial: bool) -> Any:
    """A clone whose unset random states are ``seed`` and which, if ``serial``, starts no jobs."""
    estimator = clone(estimator)
    changes = {}
    for path, value in estimator.get_params().items():
        name = path.rpartition("__")[2]
        if name == "random_state" and value is None:
            changes[path] = seed
        elif name == "n_jobs" and serial and value not in (None, 1):
            changes[path] = 1
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", seed) is None:
            value.random_state = seed  # A splitter has no set_params; this one is the clone's own copy.
    return estimator.set_params(**changes) if changes else estimator


def fit_on(estimator: Any, train: Dataset, test: Dataset, seed: int) -> InputAdapter:
    """Fit ``estimator`` in place. Of ``test``, only whether it has missing values is looked at."""
    adapter = InputAdapter.learn(estimator, train, test)
    # Groups are passed by name, which routing would refuse.
    with config_context(enable_metadata_routing=False):
        estimator.fit(adapter(train), train.y, **_keep_groups_apart(estimator, train, seed))
    return adapter


def select_with(selector: Any, train: Dataset, seed: int) -> Bools:
    """The columns that any selector keeps. A categorical column stays if one of its indicators does."""
    adapter = fit_on(selector, train, train, seed)
    if isinstance(selector, Pipeline):
        width = train.n_columns if adapter.as_given else train.values.shape[1]
        names = getattr(selector, "feature_names_in_", np.array([f"x{i}" for i in range(width)], object))
        kept = selector.get_feature_names_out(names)
        mask = pd.Index(names).isin(kept)
        if mask.sum() < len(kept):
            raise InputError("This pipeline makes new columns, where a selector keeps some of the table's.")
    else:
        mask = selector.get_support()
    if not mask.any():
        raise InputError(f"No feature was selected. Loosen the threshold of {type(selector).__name__}.")
    return mask if adapter.as_given else np.logical_or.reduceat(mask, train.starts[:-1])


def _keep_groups_apart(estimator: Any, train: Dataset, seed: int) -> dict[str, Any]:
    """Give inner cross-validation folds that respect the groups; return the arguments that pass them on."""
    if train.groups is None or np.ptp(train.groups) == 0:
        return {}
    if isinstance(estimator, Pipeline):
        return {
            f"{name}__{key}": value
            for name, step in estimator.steps
            if hasattr(step, "fit")
            for key, value in _keep_groups_apart(step, train, seed).items()
        }
    cv = estimator.get_params(deep=False).get("cv", "none")
    # Without a cv, ridge has a closed form that folds would only slow down.
    default = cv is None and not isinstance(estimator, RidgeCV | RidgeClassifierCV)
    splits_rows = default or isinstance(cv, int) or hasattr(cv, "get_n_splits")
    if splits_rows and not (isinstance(estimator, _ENCODERS) or hasattr(estimator, "select_on")):
        estimator.set_params(cv=make_folds(5 if default else cv, train, seed))
    return {"groups": train.groups} if has_fit_parameter(estimator, "groups") else {}


def _has_missing(values: Table) -> bool:
    return bool(np.isnan(values.data if sparse.issparse(values) else values).any())


def _means(values: Table) -> Floats:
    """Each column's mean over the cells that it has, and 0 where it has none."""
    return SimpleImputer(keep_empty_features=True).fit(values).statistics_
