"""Which family of models a table suits, by a trial of each on its training rows."""

from typing import Any

import numpy as np

from evofs import constants
from evofs.arrays import Floats, Ints, Table
from evofs.data.columns import average_ranks
from evofs.data.dataset import Dataset
from evofs.data.folds import quick_folds
from evofs.errors import InputError
from evofs.models.families import Family, default_model, is_large_and_sparse, model_table
from evofs.models.input_adapter import last_step

#: The trial sees at most this many rows and cells.
_MOST_ROWS, _MOST_CELLS = 6000, 1_000_000
#: It takes no further fold once it has tested on this many rows. Only a tall table's choice is close.
_CLOSE_CALL_TESTS, _CLEAR_WIN_TESTS = 1000, 100

_TREE_MODULES = ("lightgbm", "xgboost", "catboost", "sklearn.tree")
_TREE_NAMES = ("Forest", "ExtraTrees", "GradientBoosting")


def is_tree_model(estimator: Any) -> bool:
    """Whether the estimator, or a pipeline's last step, is a tree, a forest or boosted trees."""
    model = last_step(estimator)
    if getattr(model, "booster", None) == "gblinear":
        return False
    return any(
        kind.__module__.startswith(_TREE_MODULES) or any(name in kind.__name__ for name in _TREE_NAMES)
        for kind in type(model).__mro__
    )


def choose_family(data: Dataset, seed: int) -> Family:
    """Trees for a tall table and a kernel model for any other, unless another family is clearly better."""
    if is_large_and_sparse(data) or not data.candidates.any():
        return "kernel"
    if not (losses := trial_losses(data, seed)):
        return "kernel"
    linear, kernel, trees = losses["linear"], losses["kernel"], losses.get("trees", np.inf)
    if _is_tall(data):
        use_trees = not (linear <= constants.LINEAR_WIN * trees or _wins_clearly(kernel, trees))
    else:
        use_trees = _wins_clearly(trees, min(linear, kernel))
    return "trees" if use_trees else "linear" if _wins_clearly(linear, kernel) else "kernel"


def _is_tall(data: Dataset) -> bool:
    needed = min(constants.TALL_RATIO * data.n_columns, constants.TALL_ROWS)
    return bool(data.n_rows >= needed * np.sqrt(max(data.n_classes - 1, 1)))


def _wins_clearly(loss: float, other: float) -> bool:
    return loss < constants.CLEAR_WIN * other - constants.WIN_MARGIN


def trial_losses(data: Dataset, seed: int) -> dict[Family, float]:
    """Each family's cross-validated 1 - AUC or 1 - R², on all columns or an even spread of them."""
    families: list[Family] = ["kernel", "linear"]
    if data.n_rows >= constants.ROWS_FOR_TREES * (1 if _is_tall(data) else 2):
        families.append("trees")
    enough = _CLOSE_CALL_TESTS if _is_tall(data) else _CLEAR_WIN_TESTS
    data = data.sample(_MOST_ROWS, seed).take(columns=np.flatnonzero(data.candidates))
    data = data.take(columns=np.arange(0, data.n_columns, -(-data.n_rows * data.n_columns // _MOST_CELLS)))
    try:
        folds = quick_folds(3, data, seed)[::-1]  # In time order, the last fold has the most to learn from.
    except InputError:
        return {}
    folds = folds[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in folds]), enough)]
    losses: dict[Family, list[float]] = {family: [] for family in families}
    for train, test in folds:
        numbers = model_table("kernel", data, train)  # The linear family sees the same.
        for family in families:
            table = model_table(family, data, train) if family == "trees" else numbers
            losses[family].append(_loss(family, table, data, train, test))
    return {family: float(np.mean(values)) for family, values in losses.items()}


def _loss(family: Family, table: Table, data: Dataset, train: Ints, test: Ints) -> float:
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    model: Any = default_model(family, data.task).fit(table[train], data.target[train], weights[train])
    truth = data.target[test]
    if data.n_classes:
        return _misordered(model.predict_proba(table[test]), truth[:, None] == model.classes_, weights[test])
    errors = np.average((model.predict(table[test]) - truth) ** 2, axis=0, weights=weights[test])
    return float(np.mean(errors / data.target.var(axis=0).clip(1e-300)))


def _misordered(probabilities: Floats, members: np.ndarray, weights: Floats) -> float:
    """1 - AUC of each class against the rest, averaged, with one more pair so that it is never 0."""
    inside, losses = members.sum(axis=0), []
    for column in np.flatnonzero((inside > 0) & (inside < len(members))):
        values, member = probabilities[:, column], members[:, column]
        others_below = average_ranks(values)[member] - average_ranks(values[member])
        losses.append(1 - np.average(others_below, weights=weights[member]) / (len(values) - inside[column]))
    return float(np.mean(losses or [0.5])) + 1 / len(members)
