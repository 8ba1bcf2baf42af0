"""The model and the score that stand in when the user names none."""

from typing import Any

from sklearn.metrics import get_scorer_names

from evofs.data.dataset import Dataset
from evofs.errors import InputError, unknown


def check_scoring(scoring: Any, data: Dataset) -> Any:
    """A scorer or its name; by default macro-F1 for classes and R² for numbers."""
    if scoring is None:
        return "f1_macro" if data.n_classes else "r2"
    if not callable(scoring) and scoring not in get_scorer_names():
        raise unknown("scoring", scoring, get_scorer_names())
    return scoring


def check_estimator(estimator: Any) -> None:
    if estimator is not None and (isinstance(estimator, type) or not hasattr(estimator, "fit")):
        raise InputError(f"estimator must be a scikit-learn estimator, such as SVC(), not {estimator!r}.")


def metric_name(scoring: Any) -> str:
    return scoring if isinstance(scoring, str) else getattr(scoring, "__name__", None) or repr(scoring)
