"""What to tell users whose estimator fails, or would fail without the adapter."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from evofs.data.columns import has_missing
from evofs.data.dataset import Dataset
from evofs.errors import InputError
from evofs.models.input_adapter.boosters import needs_stopping_rows
from evofs.models.input_adapter.traits import Traits, booster_library, last_step, readers

#: Words of the libraries' errors, and the way out of each.
_ADVICE = {
    "unexpected keyword argument 'sample_weight'": (
        "The rows have weights, which the scorer must take. Give it a sample_weight parameter, or use "
        "another scoring."
    ),
    "early stopping|use_best_model": (
        "Early stopping is set up only for a booster that stands alone or ends a pipeline. Turn it off here."
    ),
    "unknown categories": 'Give the encoder handle_unknown="ignore", since test rows can hold new levels.',
    "could not convert string|dtypes (for data )?must be": (
        "A pipeline with an encoder gets the columns as they are, so let it encode every categorical column."
    ),
    "contains NaN": "A pipeline with an encoder gets the missing values too, so add a SimpleImputer to it.",
    r"0 feature\(s\)": 'Give the ColumnTransformer remainder="passthrough", or list every column.',
    "y should be a 1d array": (
        "This estimator or selector takes one target. Select for one target at a time, or use one that takes "
        "several."
    ),
    "only works for partitions": (
        "Folds that go forward in time do not test every row, which this estimator needs. Use another."
    ),
}


@contextmanager
def with_advice() -> Iterator[None]:
    """Add the way out to an error that has a known one."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        for words, advice in _ADVICE.items():
            if re.search(words, str(error)):
                cause = str(error).strip().partition("\n")[0].rstrip(".")
                raise InputError(f"{cause}. {advice}") from error
        raise


def adapter_notes(estimator: Any, chosen: Dataset) -> list[str]:
    """What was done for the estimator on the ``chosen`` columns, that a pipeline would not do for it."""
    if estimator is None:
        return []
    traits, done = Traits.of(estimator), []
    if not (traits.encodes or traits.is_opaque):
        if (~chosen.numeric & ~chosen.categorical).any():
            done.append("dates as numbers")
        if chosen.categorical.any() and not traits.is_native:
            done.append("categories one-hot encoded")
        elif chosen.categorical.any() and not _finds_categories(estimator, chosen):
            done.append("categorical columns declared as such")
        if not (traits.takes_missing or traits.imputes) and has_missing(chosen.compact):
            done.append("missing values imputed with the mean")
    if traits.needs_codes and chosen.n_classes and not np.array_equal(chosen.y, chosen.target):
        done.append("classes numbered from 0")
    model = last_step(estimator)
    if booster_library(model) != "sklearn" and needs_stopping_rows(model, chosen):
        done.append("some training rows set aside for early stopping")
    if chosen.weights is not None and traits.weight_argument is None:
        done.append("rows drawn by their weights, which it cannot take")
    if not done:
        return []
    return [f"The estimator was scored with {', and '.join(done)}. Do the same when you train it."]


def _finds_categories(estimator: Any, data: Dataset) -> bool:
    """Whether the boosters would take the user's categorical columns with no more said."""
    kinds = pd.DataFrame(data.X).dtypes[data.categorical]
    declared = all(isinstance(kind, pd.CategoricalDtype) for kind in kinds)
    return all(
        {
            "lightgbm": declared,
            "xgboost": declared and getattr(booster, "enable_categorical", False),
            "catboost": booster.get_params().get("cat_features") is not None,
            "sklearn": declared or not isinstance(getattr(booster, "categorical_features", ""), str),
        }[booster_library(booster) or ""]
        for booster in readers(estimator)
    )
