"""The model and the score that stand in when the user names none."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.metrics import get_scorer_names

from evofs import constants
from evofs.data.dataset import Dataset
from evofs.errors import InputError, unknown
from evofs.models.input_adapter import last_step, takes_one_target
from evofs.objectives.label_scores import DEFAULT_LABEL_SCORE, LABEL_METRICS, LabelScorer

_REGRESSION_SCORES = re.compile("r2|error|deviance|variance|pinball|tweedie")
#: Those that take only one target, or only positive ones.
_RESTRICTED_SCORES = re.compile("max_error|log_error|deviance")
_OF_ONE_CLASS = ("f1", "precision", "recall", "jaccard", "average_precision")
#: The scores for two classes only, and what to use for more.
_BINARY_SCORES = {name: f"{name}_macro" for name in ("f1", "precision", "recall", "jaccard")} | {
    "roc_auc": "roc_auc_ovr",
    "positive_likelihood_ratio": "balanced_accuracy",
    "neg_negative_likelihood_ratio": "balanced_accuracy",
}
#: The functions of these scores, which must be told the positive one of two text labels.
_BRIER_SCORES = {"neg_brier_score": metrics.brier_score_loss, "d2_brier_score": metrics.d2_brier_score}
_RANKING_METHODS = "decision_function", "predict_proba"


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
    """A scorer or its name; by default one that suits the target and all of the ``estimators``.

    What could score no subset is refused here, since a search would find that out only at its end.
    """
    if estimators and all(takes_one_target(estimator, data) for estimator in estimators):
        raise InputError(
            f"{type(last_step(estimators[0])).__name__} takes one target, and there are {data.y.shape[1]}. "
            f"Wrap it in MultiOutput{'Classifier' if is_classifier(estimators[0]) else 'Regressor'}, or "
            "select for one target at a time."
        )
    if callable(scoring):
        return scoring
    if data.is_multilabel:
        if scoring is not None and scoring not in LABEL_METRICS:
            raise InputError(
                f"The scoring {scoring!r} is not for several labels. Use one of {', '.join(LABEL_METRICS)}, "
                "or the task 'regression'."
            )
        return LabelScorer(scoring or DEFAULT_LABEL_SCORE)
    if scoring is None:
        return default_scoring(data, *estimators)
    if scoring not in get_scorer_names():
        raise unknown("scoring", scoring, get_scorer_names())
    return _for_classes(scoring, data) if data.n_classes else _for_regression(scoring, data)


def _for_regression(name: str, data: Dataset) -> str:
    if not _REGRESSION_SCORES.search(name):
        raise InputError(
            f"The scoring {name!r} is for classes, and the task is regression. "
            "Use 'r2' or another regression score, or the task 'classification'."
        )
    if _RESTRICTED_SCORES.search(name):
        try:
            metrics.get_scorer(name)(DummyRegressor().fit(data.y, data.y), data.y, data.y)
        except ValueError as error:
            raise InputError(
                f"The scoring {name!r} does not suit this target: {str(error).rstrip('.')}. Use another."
            ) from error
    return name


def _for_classes(name: str, data: Dataset) -> Any:
    is_text = isinstance(data.y[0], str)
    if is_text and _REGRESSION_SCORES.search(name):
        raise InputError(
            f"The scoring {name!r} is for regression, and the target holds classes. Use another."
        )
    if name.endswith("_samples"):
        raise InputError(
            f"The scoring {name!r} is for several labels. Use {name.replace('_samples', '_macro')!r}."
        )
    if name not in (*_BINARY_SCORES, *_OF_ONE_CLASS, *_BRIER_SCORES):
        return name
    labels, counts = (values.tolist() for values in np.unique(data.y, return_counts=True))
    if len(labels) > 2 and name in _BINARY_SCORES:
        raise InputError(
            f"The scoring {name!r} is for two classes, not {len(labels)}. Use {_BINARY_SCORES[name]!r}."
        )
    if name == "average_precision" and len(labels) > 2 and 1 not in labels:
        return _named_scorer(name, _mean_average_precision, response_method=_RANKING_METHODS)
    if len(labels) > 2 or 1 in labels:
        return name
    # scikit-learn scores the class 1. Without such a label, the rarer class takes its place.
    positive = labels[np.argmin(counts)]
    if name in _OF_ONE_CLASS:
        response = _RANKING_METHODS if name == "average_precision" else "predict"
        return _named_scorer(
            f"{name} of {positive!r}",
            getattr(metrics, f"{name}_score"),
            response_method=response,
            pos_label=positive,
        )
    if name in _BRIER_SCORES and is_text:  # Either class gives the same score.
        settings = {"response_method": "predict_proba", "greater_is_better": not name.startswith("neg_")}
        return _named_scorer(name, _BRIER_SCORES[name], pos_label=positive, **settings)
    return name


def _mean_average_precision(y: np.ndarray, scores: np.ndarray, sample_weight: Any = None) -> float:
    """Without ``pos_label``, which scikit-learn 1.8 looks for even among three classes or more."""
    return float(metrics.average_precision_score(y, scores, sample_weight=sample_weight))


def _named_scorer(name: str, function: Callable[..., float], **settings: Any) -> Any:
    scorer = metrics.make_scorer(function, **settings)
    scorer.__name__ = name
    return scorer


def check_estimator(estimator: Any) -> None:
    if estimator is not None and (isinstance(estimator, type) or not hasattr(estimator, "fit")):
        raise InputError(f"estimator must be a scikit-learn estimator, such as SVC(), not {estimator!r}.")


def metric_name(scoring: Any) -> str:
    return scoring if isinstance(scoring, str) else getattr(scoring, "__name__", None) or repr(scoring)
