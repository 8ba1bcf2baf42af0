"""The model and the score that stand in when the user names none."""

import re
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.metrics import get_scorer_names

from evofs import constants
from evofs.data.dataset import Dataset
from evofs.errors import InputError, unknown
from evofs.objectives.label_scores import DEFAULT_LABEL_SCORE, LABEL_METRICS, LabelScorer

_FOR_NUMBERS = re.compile("r2|error|deviance|variance|pinball|tweedie")
_OF_ONE_CLASS = ("f1", "precision", "recall", "jaccard", "average_precision")


def default_scoring(data: Dataset, *estimators: Any) -> str:
    """R² for regression and macro-F1 for classes, but ROC AUC for two classes of which one is rare.

    Most models seldom predict a rare class, and macro-F1 then cannot tell a good subset from noise.
    """
    if not data.n_classes:
        return "r2"
    ranks = all(
        e is None or hasattr(e, "predict_proba") or hasattr(e, "decision_function") for e in estimators
    )
    is_rare = (
        data.n_classes == 2
        and np.bincount(data.target, minlength=2).min() < constants.RARE_CLASS * data.n_rows / 2
    )
    return "roc_auc" if is_rare and ranks else "f1_macro"


def check_scoring(scoring: Any, data: Dataset, *estimators: Any) -> Any:
    """A scorer or its name; by default one that suits the target and all of the ``estimators``."""
    if data.is_multilabel and not callable(scoring):
        if scoring is not None and scoring not in LABEL_METRICS:
            raise InputError(
                f"The scoring {scoring!r} is not for several labels. Use one of {', '.join(LABEL_METRICS)}, "
                "or the task 'regression'."
            )
        return LabelScorer(scoring or DEFAULT_LABEL_SCORE)
    if scoring is None:
        return default_scoring(data, *estimators)
    if not callable(scoring) and scoring not in get_scorer_names():
        raise unknown("scoring", scoring, get_scorer_names())
    if callable(scoring):
        return scoring
    if not data.n_classes and not _FOR_NUMBERS.search(scoring):
        raise InputError(
            f"The scoring {scoring!r} is for classes, and the task is regression. "
            "Use 'r2' or another score for numbers, or the task 'classification'."
        )
    return _of_one_class(scoring, data) if scoring in _OF_ONE_CLASS else scoring


def _of_one_class(name: str, data: Dataset) -> Any:
    """The scorer for the class 1, as in scikit-learn. Without such a label, for the rarer class."""
    labels, counts = np.unique(data.y, return_counts=True)
    if len(labels) > 2 and name != "average_precision":
        raise InputError(f"The scoring {name!r} is for two classes, not {len(labels)}. Use '{name}_macro'.")
    if len(labels) > 2 or 1 in labels.tolist():
        return name
    positive = labels[counts.argmin()].item()
    response = ("decision_function", "predict_proba") if name == "average_precision" else "predict"
    scorer = metrics.make_scorer(
        getattr(metrics, f"{name}_score"), response_method=response, pos_label=positive
    )
    scorer.__name__ = f"{name} of {positive!r}"
    return scorer


def check_estimator(estimator: Any) -> None:
    if estimator is not None and (isinstance(estimator, type) or not hasattr(estimator, "fit")):
        raise InputError(f"estimator must be a scikit-learn estimator, such as SVC(), not {estimator!r}.")


def metric_name(scoring: Any) -> str:
    return scoring if isinstance(scoring, str) else getattr(scoring, "__name__", None) or repr(scoring)
