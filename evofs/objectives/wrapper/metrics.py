"""scikit-learn's scorers, for the predictions of many subsets at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from sklearn.metrics import get_scorer

from evofs.arrays import Floats
from evofs.kernels import metrics as kernels
from evofs.objectives.wrapper.models.base import Design, Response

#: Maps predictions (n_masks, n_outputs, n_tests) and the truth, to scores (n_masks, n_folds). The truth
#: is class codes (n_tests,) or numbers (n_targets, n_tests).
Formula = Callable[[Floats, np.ndarray, Design], Floats]


def _accuracy(predictions: Floats, truth: np.ndarray, design: Design) -> Floats:
    hits = np.add.reduceat(predictions[:, 0] == truth, design.bounds[:-1], axis=1, dtype=np.int32)
    return hits / np.diff(design.bounds)


def _class_mean(predictions: Floats, truth: np.ndarray, design: Design, f1: bool, weighted: bool) -> Floats:
    return kernels.class_mean(predictions, truth, design.bounds, design.n_classes, f1, weighted)


def _log_loss(predictions: Floats, truth: np.ndarray, design: Design) -> Floats:
    return kernels.mean_log_probability(predictions, truth, design.bounds)


def _roc_auc(predictions: Floats, truth: np.ndarray, design: Design) -> Floats:
    """The mean over classes of the area for one class against the rest."""
    outputs = {1: -1} if design.n_classes == 2 else {label: label for label in range(design.n_classes)}
    areas = np.zeros((len(predictions), len(design.folds)))
    for fold, (start, stop) in enumerate(pairwise(design.bounds)):
        for label, output in outputs.items():
            values, inside = predictions[:, output, start:stop], truth[start:stop] == label
            sides = [values.compress(side, axis=1) for side in (inside, ~inside)]
            for side in sides:
                side.sort()
            areas[:, fold] += kernels.share_of_ordered_pairs(*sides)
    return areas / len(outputs)


def _error(predictions: Floats, truth: np.ndarray, design: Design, squared: bool, root: bool) -> Floats:
    errors = kernels.mean_errors(predictions, truth, design.bounds, squared)
    return -(np.sqrt(errors) if root else errors).mean(axis=2)


def _r2(predictions: Floats, truth: np.ndarray, design: Design) -> Floats:
    errors = kernels.mean_errors(predictions, truth, design.bounds, True)
    starts, sizes = design.bounds[:-1], np.diff(design.bounds)
    means = np.repeat(np.add.reduceat(truth, starts, axis=1) / sizes, sizes, axis=1)
    variances = kernels.mean_errors(means[None], truth, design.bounds, True)
    return (1 - errors / variances).mean(axis=2)


_Reads = Literal["labels", "numbers", "probabilities", "ranks"]

#: What each scorer reads, and its formula.
METRICS: dict[str, tuple[_Reads, Formula]] = {
    "accuracy": ("labels", _accuracy),
    "balanced_accuracy": ("labels", partial(_class_mean, f1=False, weighted=False)),
    "f1_macro": ("labels", partial(_class_mean, f1=True, weighted=False)),
    "f1_weighted": ("labels", partial(_class_mean, f1=True, weighted=True)),
    "neg_log_loss": ("probabilities", _log_loss),
    "roc_auc": ("ranks", _roc_auc),
    "roc_auc_ovr": ("probabilities", _roc_auc),
    "r2": ("numbers", _r2),
    "neg_mean_squared_error": ("numbers", partial(_error, squared=True, root=False)),
    "neg_root_mean_squared_error": ("numbers", partial(_error, squared=True, root=True)),
    "neg_mean_absolute_error": ("numbers", partial(_error, squared=False, root=False)),
}


@dataclass(frozen=True, eq=False)
class Metric:
    """A scorer on the test sets of one design."""

    formula: Formula
    response: Response
    design: Design
    truth: np.ndarray

    def __call__(self, predictions: Floats) -> Floats:
        """Scores (n_masks, n_folds) of predictions (n_masks, n_outputs, n_tests)."""
        return self.formula(predictions, self.truth, self.design)


def find_metric(scoring: Any, estimator: Any, design: Design) -> Metric | None:
    """The compiled form of a scorer or its name.

    ``None`` if it has none, and wherever scikit-learn's answer is a special case or an error.
    """
    name = _name(scoring)
    if name not in METRICS:
        return None
    reads, formula = METRICS[name]
    if (reads == "numbers") == bool(design.n_classes):
        return None
    if name == "r2" and any(np.any(np.ptp(design.target[test], axis=0) == 0) for _, test in design.folds):
        return None
    response: Response = "predict"
    if reads in ("probabilities", "ranks"):
        decides = reads == "ranks" and hasattr(estimator, "decision_function")
        response = "decision_function" if decides else "predict_proba"
        if not hasattr(estimator, response) or (reads == "ranks" and design.n_classes > 2):
            return None
        sides = (design.target[rows] for fold in design.folds for rows in fold)
        if not all(np.bincount(codes, minlength=design.n_classes).all() for codes in sides):
            return None
    return Metric(formula, response, design, np.ascontiguousarray(design.target[design.tests].T))


def is_recognised_scorer(scoring: Any) -> bool:
    """Whether a scorer, or its name, has a formula here."""
    return _name(scoring) in METRICS


def _name(scoring: Any) -> str:
    if isinstance(scoring, str):
        return scoring
    for name, known in _scorers().items():
        if type(scoring) is type(known) and vars(scoring) == vars(known):
            return name
    return ""


@cache
def _scorers() -> dict[str, Any]:
    return {name: get_scorer(name) for name in METRICS}
