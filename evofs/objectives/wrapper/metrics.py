"""scikit-learn's scorers, for the predictions of many subsets at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn import metrics

from evofs.arrays import Floats
from evofs.kernels import metrics as kernels
from evofs.objectives.wrapper.models.base import Design, Response

#: Maps predictions (n_masks, n_outputs, n_tests) to scores (n_masks, n_folds).
Formula = Callable[[Floats, "Metric"], Floats]


@dataclass(frozen=True, eq=False)
class Metric:
    """A scorer on the test sets of one design. ``positive`` is the code of the class that it may be about."""

    formula: Formula
    response: Response
    design: Design
    positive: int

    def __call__(self, predictions: Floats) -> Floats:
        """Scores (n_masks, n_folds) of predictions (n_masks, n_outputs, n_tests)."""
        return self.formula(predictions, self)

    @cached_property
    def truth(self) -> np.ndarray:
        """Class codes (n_tests,) or numbers (n_targets, n_tests)."""
        return np.ascontiguousarray(self.design.target[self.design.tests].T)

    @cached_property
    def weights(self) -> Floats:
        """Each test's weight."""
        return self.design.weights_of(self.design.tests)

    @cached_property
    def shares(self) -> Floats:
        """Each test's share of its fold's weight."""
        return self.weights / np.repeat(self.fold_sums(self.weights), np.diff(self.design.bounds))

    @cached_property
    def supports(self) -> Floats:
        """The weight of each class: (n_folds, n_classes)."""
        return _counts(self.truth[None, None].astype(float), self).right[0]

    def fold_sums(self, values: np.ndarray) -> np.ndarray:
        """Sums of (..., n_tests) as (..., n_folds)."""
        return np.add.reduceat(values, self.design.bounds[:-1], axis=-1)


class _Counts(NamedTuple):
    """The weight of the rows that are given each class: (n_masks, n_folds, n_classes)."""

    predicted: Floats
    right: Floats


def _counts(labels: Floats, metric: Metric) -> _Counts:
    design = metric.design
    wrong, right = kernels.class_totals(labels, metric.truth, metric.weights, design.bounds, design.n_classes)
    return _Counts(wrong + right, right)


def _ratio(part: Floats, whole: Floats) -> Floats:
    """0 where ``whole`` is, as in scikit-learn."""
    return part / np.where(whole > 0, whole, np.inf)


def _accuracy(labels: Floats, metric: Metric) -> Floats:
    hits = kernels.weigh_hits(labels, metric.truth.astype(float), metric.weights, metric.design.bounds)
    return hits / metric.fold_sums(metric.weights)


def _by_class(labels: Floats, metric: Metric, recall: float, average: str) -> Floats:
    """Precision where ``recall`` is 0, recall where it is 1, and F1 halfway."""
    predicted, right = _counts(labels, metric)
    bases = recall * metric.supports + (1 - recall) * predicted
    scores = _ratio(right, bases)
    if average == "binary":
        return scores[..., metric.positive].copy()
    weights = metric.supports if average == "weighted" else bases > 0
    return (scores * weights).sum(axis=-1) / weights.sum(axis=-1)


def _matthews(labels: Floats, metric: Metric) -> Floats:
    (predicted, right), actual = _counts(labels, metric), metric.supports
    covariance = right.sum(axis=-1) * actual.sum(axis=-1) - (actual * predicted).sum(axis=-1)
    one, other = (side.sum(axis=-1) ** 2 - (side**2).sum(axis=-1) for side in (actual, predicted))
    return _ratio(covariance, np.sqrt(np.maximum(one * other, 0)))


def _log_loss(probabilities: Floats, metric: Metric) -> Floats:
    return kernels.mean_log_probability(probabilities, metric.truth, metric.shares, metric.design.bounds)


def _area(predictions: Floats, metric: Metric, precision: bool) -> Floats:
    """The area for the positive class or, among more than two, its mean for each class against the rest."""
    design = metric.design
    labels = [metric.positive] if design.n_classes == 2 else range(design.n_classes)
    areas = np.zeros((len(predictions), len(design.folds)))
    for fold, (start, stop) in enumerate(pairwise(design.bounds)):
        for label in labels:
            if metric.response == "predict_proba":
                values = predictions[:, label, start:stop]
            else:
                values = predictions[:, 0, start:stop] if label else -predictions[:, 0, start:stop]
            inside, weights = metric.truth[start:stop] == label, metric.weights[start:stop]
            positives, negatives = (
                _ascending(values.compress(side, axis=1), weights[side], design.weights is None)
                for side in (inside, ~inside)
            )
            areas[:, fold] += kernels.area_under_curve(*positives, *negatives, precision)
    return areas / len(labels)


def _ascending(values: Floats, weights: Floats, weigh_the_same: bool) -> tuple[Floats, Floats]:
    """``values`` (n_masks, n_rows) sorted in place, and the weights in each mask's order."""
    ordered = weights[None] if weigh_the_same else weights[values.argsort(axis=1)]
    values.sort()
    return values, ordered


def _mean_errors(predictions: Floats, metric: Metric, squared: bool = True) -> Floats:
    return kernels.mean_errors(predictions, metric.truth, metric.shares, metric.design.bounds, squared)


def _error(predictions: Floats, metric: Metric, squared: bool, root: bool) -> Floats:
    errors = _mean_errors(predictions, metric, squared)
    return -(np.sqrt(errors) if root else errors).mean(axis=2)


def _r2(predictions: Floats, metric: Metric) -> Floats:
    means = np.repeat(metric.fold_sums(metric.truth * metric.shares), np.diff(metric.design.bounds), axis=1)
    return (1 - _mean_errors(predictions, metric) / _mean_errors(means[None], metric)).mean(axis=2)


_Reads = Literal["labels", "regression", "probabilities", "ranks"]

#: What each scorer reads, and its formula.
METRICS: dict[str, tuple[_Reads, Formula]] = {
    "accuracy": ("labels", _accuracy),
    "balanced_accuracy": ("labels", partial(_by_class, recall=1, average="macro")),
    "f1": ("labels", partial(_by_class, recall=0.5, average="binary")),
    "f1_macro": ("labels", partial(_by_class, recall=0.5, average="macro")),
    "f1_weighted": ("labels", partial(_by_class, recall=0.5, average="weighted")),
    "precision": ("labels", partial(_by_class, recall=0, average="binary")),
    "recall": ("labels", partial(_by_class, recall=1, average="binary")),
    "matthews_corrcoef": ("labels", _matthews),
    "neg_log_loss": ("probabilities", _log_loss),
    "average_precision": ("ranks", partial(_area, precision=True)),
    "roc_auc": ("ranks", partial(_area, precision=False)),
    "roc_auc_ovr": ("probabilities", partial(_area, precision=False)),
    "r2": ("regression", _r2),
    "neg_mean_squared_error": ("regression", partial(_error, squared=True, root=False)),
    "neg_root_mean_squared_error": ("regression", partial(_error, squared=True, root=True)),
    "neg_mean_absolute_error": ("regression", partial(_error, squared=False, root=False)),
}

#: The scorers that are about one of two classes, which ``pos_label`` names, and the methods that they call.
OF_ONE_CLASS: dict[str, Any] = {
    "f1": "predict",
    "precision": "predict",
    "recall": "predict",
    "average_precision": ("decision_function", "predict_proba"),
}


def find_metric(scoring: Any, estimator: Any, design: Design, labels: np.ndarray) -> Metric | None:
    """The compiled form of a scorer or its name. ``labels`` is the design's target as the user gave it.

    ``None`` if it has none, and wherever scikit-learn's answer is a special case or an error.
    """
    name, positive_label = _identify(scoring)
    if name not in METRICS:
        return None
    reads, formula = METRICS[name]
    if (reads == "regression") == bool(design.n_classes):
        return None
    if name == "r2" and any(np.any(np.ptp(design.target[test], axis=0) == 0) for _, test in design.folds):
        return None
    positive = 1
    if name in OF_ONE_CLASS:
        codes = design.target[labels.astype(object) == positive_label]
        if design.n_classes != 2 or not len(codes):
            return None
        positive = int(codes[0])
    response: Response = "predict"
    if reads in ("probabilities", "ranks"):
        decides = reads == "ranks" and hasattr(estimator, "decision_function")
        response = "decision_function" if decides else "predict_proba"
        if not hasattr(estimator, response) or (reads == "ranks" and design.n_classes > 2):
            return None
        sides = (design.target[rows] for fold in design.folds for rows in fold)
        if not all(np.bincount(codes, minlength=design.n_classes).all() for codes in sides):
            return None
    return Metric(formula, response, design, positive)


def is_recognised_scorer(scoring: Any) -> bool:
    """Whether a scorer, or its name, has a formula here."""
    return _identify(scoring)[0] in METRICS


def _identify(scoring: Any) -> tuple[str, Any]:
    """A scorer's name, or "", and its positive label.

    Scorers have no public fields, so one is known by being equal to a scorer that is made here.
    """
    if isinstance(scoring, str):
        return scoring, 1
    if type(scoring) is not type(_scorers()["r2"]):
        return "", 1
    fields = {key: value for key, value in vars(scoring).items() if key != "__name__"}
    for name, known in _scorers().items():
        if fields == vars(known):
            return name, 1
    keywords = (value for value in fields.values() if isinstance(value, dict))
    label = next((given["pos_label"] for given in keywords if "pos_label" in given), None)
    for name, response in OF_ONE_CLASS.items():
        function = getattr(metrics, f"{name}_score")
        if fields == vars(metrics.make_scorer(function, response_method=response, pos_label=label)):
            return name, label
    return "", 1


@cache
def _scorers() -> dict[str, Any]:
    return {name: metrics.get_scorer(name) for name in METRICS}
