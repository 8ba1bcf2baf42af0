"""Scores for several 0/1 labels, of a classifier or of a regressor that estimates their probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics

from evofs.arrays import Floats

#: It needs no threshold, and stays defined on a fold that lacks some labels.
DEFAULT_LABEL_SCORE = "average_precision_micro"

_OF_RANKS: dict[str, Callable[..., float]] = {
    DEFAULT_LABEL_SCORE: partial(metrics.average_precision_score, average="micro"),
    "roc_auc_micro": partial(metrics.roc_auc_score, average="micro"),
}
LABEL_METRICS = (
    _OF_RANKS
    | {"accuracy": metrics.accuracy_score}
    | {
        f"{name}_{average}": partial(getattr(metrics, f"{name}_score"), average=average, zero_division=0)
        for name in ("f1", "precision", "recall", "jaccard")
        for average in ("micro", "macro", "weighted", "samples")
    }
)


@dataclass(frozen=True)
class LabelScorer:
    """The scorer for one of ``LABEL_METRICS``. A regressor predicts a label by an estimate above 0.5."""

    name: str

    @property
    def __name__(self) -> str:
        return self.name

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        outputs = _confidences(estimator, X) if self.name in _OF_RANKS else estimator.predict(X) > 0.5
        return float(LABEL_METRICS[self.name](y, outputs, sample_weight=sample_weight))


def _confidences(estimator: Any, X: Any) -> Floats:
    """How sure the estimator is of each label: (n_rows, n_labels)."""
    method = next(
        name for name in ("predict_proba", "decision_function", "predict") if hasattr(estimator, name)
    )
    outputs = getattr(estimator, method)(X)
    if not isinstance(outputs, list):
        return outputs
    # Forests and neighbours give a table for each label, with one column if training saw one value.
    return np.column_stack(
        [table @ classes for table, classes in zip(outputs, estimator.classes_, strict=True)]
    )
