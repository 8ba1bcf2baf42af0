"""Unfitted copies of a user's estimator, made fit for many runs."""

import copy
from typing import Any

from sklearn import clone

from evofs.models.input_adapter.traits import booster_library, parts


def fresh_copy(estimator: Any) -> Any:
    """``clone``, which CatBoost fails whenever a setting is a list or a dict."""
    try:
        return clone(estimator)
    except RuntimeError:
        if not any(booster_library(part) == "catboost" for part in parts(estimator)):
            raise
        return copy.deepcopy(estimator)


def prepare_estimator(estimator: Any, seed: int, serial: bool) -> Any:
    """A clone whose unset random states are ``seed`` and which, if ``serial``, starts no jobs."""
    estimator = fresh_copy(estimator)
    changes = {}
    for path, value in estimator.get_params().items():
        name = path.rpartition("__")[2]
        if name == "random_state" and value is None:
            changes[path] = seed
        elif name == "n_jobs" and serial and value not in (None, 1):
            changes[path] = 1
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", seed) is None:
            value.random_state = seed  # A splitter has no set_params; this one is the clone's own copy.
    if changes:
        estimator.set_params(**changes)
    for part in parts(estimator):
        if booster_library(part) in ("lightgbm", "catboost"):
            part.set_params(**_unobtrusive_settings(part, serial))
    return estimator


def _unobtrusive_settings(booster: Any, serial: bool) -> dict[str, Any]:
    """By default these two take every core and log every fit, and CatBoost writes a folder too."""
    given = booster.get_params()
    logs = not given.keys() & {"verbose", "verbosity", "silent", "logging_level"}
    if booster_library(booster) == "lightgbm":
        return ({"verbose": -1} if logs else {}) | ({"n_jobs": 1} if serial else {})
    settings = {"allow_writing_files": given.get("allow_writing_files", False)}
    return settings | ({"verbose": False} if logs else {}) | ({"thread_count": 1} if serial else {})
