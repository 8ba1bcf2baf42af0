"""Fit any estimator or selector on a fold's rows, with their weights, groups and time."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.columns import has_missing
from evofs.data.dataset import Dataset
from evofs.data.folds import make_folds
from evofs.errors import InputError
from evofs.models.input_adapter.advice import with_advice
from evofs.models.input_adapter.boosters import (
    NativeTable,
    needs_stopping_rows,
    number_classes,
    stopping_arguments,
)
from evofs.models.input_adapter.column_settings import column_labels, for_columns
from evofs.models.input_adapter.copies import prepare_estimator
from evofs.models.input_adapter.inputs import Indicators, InputAdapter, is_plain_array
from evofs.models.input_adapter.traits import ENCODERS, Traits, claims_several_targets, is_a, last_step, steps
from evofs.models.response import ResponseModel
from evofs.runtime.fit_warnings import collect_warnings

#: Early stopping is judged on the last of this many folds of the training rows.
_STOPPING_FOLDS = 5
#: The most rows, and columns, of a trial fit.
_TRIAL_SIZE = 100


def fit_on(
    estimator: Any, train: Dataset, test: Dataset, seed: int, traits: Traits | None = None
) -> InputAdapter:
    """Fit ``estimator`` in place and once only, since its settings are rewritten for these columns.

    They must refer to ``train.source``. Of ``test``, only whether it has missing values is looked at.
    """
    if isinstance(estimator, ResponseModel):
        adapter = InputAdapter(train, None if is_plain_array(train) else Indicators(True, None))
        estimator.fit(adapter(train), train.y, train.weights)
        return adapter
    traits = traits or Traits.of(estimator)
    for_columns(estimator, column_labels(train.source), train.columns)
    as_given = InputAdapter(train, classes=number_classes(estimator, traits, train))
    with with_advice():
        if traits.encodes:
            return _fit(estimator, as_given, traits, seed)
        if traits.is_native and not train.is_sparse:
            adapter = replace(as_given, convert=NativeTable.learn(estimator, train))
            return _fit(estimator, adapter, traits, seed)
        # scikit-learn's trees take missing values, and take sparse tables, but not both at once.
        both = train.is_sparse and traits.takes_sparse and not traits.is_native
        takes_missing = traits.imputes or (traits.takes_missing and not both)
        fill = not takes_missing and (has_missing(train.compact) or has_missing(test.compact))
        if train.numeric.all() and not (fill or train.is_sparse):
            return _fit(estimator, as_given, traits, seed)
        # Only a fit can tell what unknown code takes. It tells nothing of values that only test rows lack,
        # nor of a selector, which may rank by statistics that missing values have spoilt.
        shows = has_missing(train.compact) and hasattr(estimator, "predict")
        if traits.is_opaque and (shows or not fill):
            with suppress(Exception):
                return _fit(estimator, as_given, traits, seed)
        if train.categorical.any():
            for_columns(estimator, pd.Index(train.names), train.owners)
        adapter = replace(as_given, convert=Indicators.learn(train, traits.takes_sparse, fill))
        return _fit(estimator, adapter, traits, seed)


def select_with(selector: Any, train: Dataset, seed: int) -> Bools:
    """The columns that any selector keeps. A categorical column stays if one of its indicators does."""
    owners = _owners(fit_on(selector, train, train, seed), train)
    if isinstance(selector, Pipeline):
        names = getattr(
            selector, "feature_names_in_", np.array([f"x{i}" for i in range(len(owners))], object)
        )
        kept = selector.get_feature_names_out(names)
        mask = pd.Index(names).isin(kept)
        if mask.sum() < len(kept):
            raise InputError("This pipeline makes new columns, where a selector keeps some of the table's.")
    else:
        mask = selector.get_support()
    if not mask.any():
        raise InputError(f"No feature was selected. Loosen the threshold of {type(selector).__name__}.")
    return np.bincount(owners, mask, train.n_columns) > 0


def takes_one_target(estimator: Any, data: Dataset) -> bool:
    """Whether there are several targets, and the estimator can be fitted to one of them but not to all.

    A trial on a few rows decides, since many estimators that take several have no tag that says so.
    """
    if estimator is None or data.y.ndim == 1 or data.y.shape[1] == 1 or claims_several_targets(estimator):
        return False
    few = data.sample(_TRIAL_SIZE, 0).take(columns=data.spread_columns(_TRIAL_SIZE))

    def can_fit(rows: Dataset) -> bool:
        with suppress(Exception), collect_warnings():
            fit_on(prepare_estimator(estimator, 0, serial=True), rows, rows, 0)
            return True
        return False

    at = int(few.target.var(axis=0).argmax())
    return not can_fit(few) and can_fit(replace(few, y=few.y[:, at], target=few.target[:, [at]]))


def column_importances(estimator: Any, data: Dataset, seed: int) -> Floats | None:
    """A tree estimator's own importance of each column, from one fit of a copy.

    None if it has none, or if they are of columns that cannot be traced to the user's.
    """
    model = prepare_estimator(estimator, seed, serial=True)
    owners = _owners(fit_on(model, data, data, seed), data)
    importances = getattr(last_step(model), "feature_importances_", None)
    if importances is None:
        return None
    for step in steps(model)[:-1] if isinstance(model, Pipeline) else ():
        if (traced := _trace(step, len(owners))) is None:
            return None
        owners = owners[traced]
    if len(owners) != len(importances):
        return None
    return np.bincount(owners, importances, data.n_columns).astype(float)


def _trace(step: Any, width: int) -> Ints | None:
    """For each column that a fitted step gives, the one that it came from, going by their names."""
    names = list(getattr(step, "feature_names_in_", [f"x{i}" for i in range(width)]))
    try:
        made = step.get_feature_names_out(names)
    except AttributeError:
        return None
    positions, origins = {name: at for at, name in enumerate(names)}, []
    for name in made:
        if is_a(step, "ColumnTransformer") and step.verbose_feature_names_out is True:
            name = name.partition("__")[2]
        while name and name not in positions:  # An encoder appends the level.
            name = name.rpartition("_")[0]
        if not name:
            return None
        origins.append(positions[name])
    return np.array(origins)


def _owners(adapter: InputAdapter, data: Dataset) -> Ints:
    """For each column that the estimator gets, the user's column that it comes from."""
    return data.owners if isinstance(adapter.convert, Indicators) else np.arange(data.n_columns)


def _fit(estimator: Any, adapter: InputAdapter, traits: Traits, seed: int) -> InputAdapter:
    train = adapter.train
    if needs_stopping_rows(last_step(estimator), train):
        fitted, watched = _stopping_split(train, seed)
        _fit_stopping(estimator, adapter(fitted), adapter(watched), fitted, watched, adapter, seed)
        return adapter
    arguments = {}
    if train.weights is not None and traits.weight_argument:
        arguments[traits.weight_argument] = train.weights
    elif train.weights is not None:
        train = train.resampled(seed)
    arguments |= _follow_split(estimator, train, seed)
    # The arguments are passed by name, which routing would refuse.
    with config_context(enable_metadata_routing=False) if arguments else nullcontext():
        estimator.fit(adapter(train), adapter.target(train), **arguments)
    return adapter


def _stopping_split(train: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    fitted, watched = make_folds(_STOPPING_FOLDS, train, seed)[-1]
    if train.n_classes:  # A booster must be fitted on every class.
        unseen = ~np.isin(train.target[watched], train.target[fitted])
        fitted, watched = np.union1d(fitted, watched[unseen]), watched[~unseen]
    return train.take(fitted), train.take(watched)


def _fit_stopping(
    model: Any,
    X: Table,
    X_watched: Table,
    fitted: Dataset,
    watched: Dataset,
    adapter: InputAdapter,
    seed: int,
) -> None:
    """A pipeline is fitted step by step, since it would not transform the rows that the booster watches."""
    y = adapter.target(fitted)
    if not isinstance(model, Pipeline):
        arguments = stopping_arguments(model, X_watched, adapter.target(watched), watched.weights)
        model.fit(X, y, sample_weight=fitted.weights, **arguments)
        return
    *transformers, last = steps(model)
    for step in transformers:
        X = step.fit_transform(X, y, **_follow_split(step, fitted, seed))
        X_watched = step.transform(X_watched)
    _fit_stopping(last, X, X_watched, fitted, watched, adapter, seed)


def _follow_split(estimator: Any, train: Dataset, seed: int) -> dict[str, Any]:
    """Give inner cross-validation folds that respect groups and time; return the arguments that pass them."""
    given = {"groups": train.groups, "time": train.time}
    given = {name: values for name, values in given.items() if values is not None and np.ptp(values) > 0}
    if not given:
        return {}
    if isinstance(estimator, Pipeline):
        return {
            f"{name}__{key}": value
            for name, step in estimator.steps
            if hasattr(step, "fit")
            for key, value in _follow_split(step, train, seed).items()
        }
    cv = getattr(estimator, "cv", "none")
    # Without a cv, ridge has a closed form that folds would only slow down.
    default = cv is None and not is_a(estimator, "RidgeCV", "RidgeClassifierCV")
    splits_rows = default or isinstance(cv, int) or hasattr(cv, "get_n_splits")
    if splits_rows and not (is_a(estimator, *ENCODERS) or hasattr(estimator, "select_on")):
        estimator.set_params(cv=make_folds(5 if default else cv, train, seed))
    return {name: values for name, values in given.items() if has_fit_parameter(estimator, name)}
