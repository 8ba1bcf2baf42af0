"""The selectors and models of a comparison, from names, objects or a dict of either."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from evofs.data.dataset import Dataset
from evofs.errors import InputError, unknown
from evofs.evaluation.comparison import ALL_COLUMNS
from evofs.evaluation.methods import METHODS
from evofs.evaluation.peers import PEERS, Peer
from evofs.models.collective import CollectiveClassifier
from evofs.models.families import is_large_and_sparse
from evofs.models.input_adapter import last_step
from evofs.models.registry import named_models

DEFAULT_METHODS = ("evolution", *PEERS)
#: One of each family, since a subset should serve whichever the user goes on to train.
DEFAULT_MODELS = {
    "classification": ("logit", "kernel-ridge", "random-forest", "boosting"),
    "regression": ("ridge", "kernel-ridge", "random-forest", "boosting"),
}


def check_selectors(
    given: Any, scoring: Any, limits: dict[str, int | None], max_loss: float | None
) -> dict[str, Any]:
    """The methods by name. The first is all columns, whose selector is None."""
    settings = {"scoring": scoring} | {name: limit for name, limit in limits.items() if limit is not None}
    known: dict[str, Any] = {
        name: method.build().set_params(**settings if method.is_search else {})
        for name, method in METHODS.items()
    } | {name: Peer(name) for name in PEERS}
    known["evolution"].set_params(max_loss=max_loss)
    named = _named(DEFAULT_METHODS if given is None else given, partial(_look_up, "method", known))
    for name, selector in named.items():
        if not (isinstance(selector, Peer | Pipeline) or _has(selector, "get_support")):
            raise InputError(f"The selector {name!r} must have get_support, as SelectKBest() does.")
    if max_loss is not None and not any(selector is known["evolution"] for selector in named.values()):
        raise InputError(
            "max_loss applies to the method 'evolution'. Add that, or set it on your own selector."
        )
    if ALL_COLUMNS in named or not named:
        raise InputError(f"Name one or more selectors. {ALL_COLUMNS!r} is always compared, so leave it out.")
    return {ALL_COLUMNS: None} | named


def check_models(given: Any, data: Dataset) -> dict[str, Any]:
    """The models by name, each checked against the task."""
    known = {name: row.model for name, row in named_models(data.task, data.y.ndim > 1).items()}
    if is_large_and_sparse(data):  # Centring would make it dense.
        for model in known.values():
            model.set_params(**{name: False for name in model.get_params() if name.endswith("__with_mean")})
    look_up = partial(_look_up, f"{data.task} model", known)
    named = _named(DEFAULT_MODELS[data.task] if given is None else given, look_up)
    for name, model in named.items():
        is_wrong_kind = is_regressor if data.n_classes else is_classifier
        if not _has(model, "predict") or (is_wrong_kind(model) and not data.is_multilabel):
            kind = "classifier, such as SVC()" if data.n_classes else "regressor, such as Ridge()"
            raise InputError(f"The task is {data.task}, so the model {name!r} must be a {kind}.")
    if not named:
        raise InputError("Name one or more estimators, or leave the parameter out.")
    return named


def first_estimator(given: Any) -> Any:
    """The first model that is given as an object, which tells the task where the target does not."""
    items = {} if given is None else _named(given, lambda item: item)
    return next((item for item in items.values() if _has(item, "predict")), None)


def _has(estimator: Any, method: str) -> bool:
    """Whether it is an instance with this method, which a meta-estimator may hide until it is fitted."""
    is_instance = hasattr(estimator, "get_params") and not isinstance(estimator, type)
    return is_instance and (hasattr(estimator, method) or hasattr(type(estimator), method))


def _look_up(kind: str, known: dict[str, Any], item: Any) -> Any:
    if isinstance(item, str) and item not in known:
        raise unknown(kind, item, known)
    return known[item] if isinstance(item, str) else item


def _named(given: Any, look_up: Callable[[Any], Any]) -> dict[str, Any]:
    """Names stand for themselves, and objects are called after their class, numbered where that recurs."""
    if isinstance(given, Mapping):
        given = given.items()
    elif isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable):
        given = [given]
    named: dict[str, Any] = {}
    for entry in given:
        stem, item = entry if isinstance(entry, tuple) and len(entry) == 2 else (_stem(entry), entry)
        name, count = str(stem), 1
        while name in named:
            count += 1
            name = f"{stem} {count}"
        named[name] = look_up(item)
    return named


def _stem(item: Any) -> str:
    if isinstance(item, CollectiveClassifier):
        return item.scheme
    return item if isinstance(item, str) else type(last_step(item)).__name__
