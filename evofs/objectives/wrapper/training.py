"""Give a compiled model the rows, weights and imputed values that the estimator would be fitted on.

This mirrors what the input adapter does, and then the estimator's own imputer and ``class_weight``.
"""

from dataclasses import replace

import numpy as np
from sklearn import clone
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import has_fit_parameter

from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.objectives.wrapper.models.base import Design, Model, Response
from evofs.objectives.wrapper.models.by_fold import ByFold
from evofs.objectives.wrapper.recognition import Recipe


def build_model(
    recipe: Recipe, data: Dataset, scored: Design, response: Response, seed: int
) -> tuple[Model, Bools] | None:
    """The model on ``data.values`` and the folds of ``scored``, and which of those columns it can take.

    None if it would not reproduce the estimator.
    """
    estimator, twin, missing = recipe.model, recipe.twin, np.isnan(data.values)
    incomplete = np.flatnonzero(missing.any(axis=0))
    values = np.where(missing, 0.0, data.values) if len(incomplete) else data.values
    design = replace(scored, values=values, scaled=recipe.scaled)
    resamples = data.weights is not None and not has_fit_parameter(estimator, "sample_weight")
    weighs_classes = getattr(estimator, "class_weight", None) is not None
    usable = np.ones(values.shape[1], bool)
    parts, fills = [], np.zeros((len(design.folds), values.shape[1]))
    try:
        if recipe.imputer is not None:
            clone(recipe.imputer).fit([[0.0]])  # Checks its settings.
        if not (len(incomplete) or resamples or weighs_classes):
            return (twin(estimator, design, response), usable) if twin.reproduces(estimator, design) else None
        for fold, (train, test) in enumerate(design.folds):
            rows = _resampled(data, train, seed) if resamples else train
            weights = _with_class_weights(recipe, data, train) if weighs_classes else data.weights
            parts.append(replace(design, folds=[(rows, test)], weights=None if resamples else weights))
            if len(incomplete) and recipe.imputer is not None:
                fills[fold, incomplete] = (
                    clone(recipe.imputer).fit(data.values[:, incomplete][rows]).statistics_
                )
            elif len(incomplete):
                n_present = len(train) - missing[:, incomplete][train].sum(axis=0)
                fills[fold, incomplete] = values[:, incomplete][train].sum(axis=0) / np.maximum(n_present, 1)
    except (ValueError, TypeError):  # A fit will fail in the same way, and say so to the user.
        return None
    for part in parts:
        if not (twin.reproduces(estimator, part) and (part.weights_of(part.folds[0][0]) > 0).all()):
            return None
    usable &= ~np.isnan(fills).any(axis=0)  # An imputer may drop a column that has no training value.
    return ByFold(estimator, design, response, twin, parts, missing, np.nan_to_num(fills)), usable


def _resampled(data: Dataset, train: Ints, seed: int) -> Ints:
    """The training rows, repeated by their weights."""
    positions = replace(data.take(columns=np.arange(0)), rows=np.arange(data.n_rows))
    return positions.take(train).resampled(seed).rows


def _with_class_weights(recipe: Recipe, data: Dataset, train: Ints) -> Floats:
    """Each row's weight times its class's. Only those of the training rows mean anything."""
    codes, firsts = np.unique(data.target[train], return_index=True)
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    by_class = np.ones(data.n_classes)
    by_class[codes] = compute_class_weight(
        recipe.model.class_weight,
        classes=data.y[train[firsts]],
        y=data.y[train],
        sample_weight=weights[train] if recipe.twin.balances_weights else None,
    )
    return weights * by_class[data.target]
