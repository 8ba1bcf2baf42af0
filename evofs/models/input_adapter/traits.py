"""What an estimator can take, read from its parts.

Classes are known by their names, so that a fit waits for no import of those that it does not use.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

ENCODERS = ("ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
#: Meta-estimators that hand the table, with all of its columns, to the estimators inside them.
_WRAPPERS = (
    *("CalibratedClassifierCV", "FixedThresholdClassifier", "TunedThresholdClassifierCV"),
    *("GridSearchCV", "RandomizedSearchCV", "SelectFromModel"),
    *("MultiOutputRegressor", "OneVsRestClassifier", "TransformedTargetRegressor"),
    *("StackingClassifier", "StackingRegressor", "VotingClassifier", "VotingRegressor"),
)
#: Meta-estimators that pass any argument of ``fit`` on, and have no use of their own for weights.
_FORWARDERS = ("RFE", "SelectFromModel", "TransformedTargetRegressor")


@dataclass(frozen=True)
class Traits:
    """Read once for all the fits of an estimator, since listing its parameters is slow.

    Attributes
    ----------
    encodes
        It has an encoder of its own.
    is_opaque
        It holds code that is not scikit-learn's or a booster's, whose tags may not say what it takes.
    is_native
        Only boosters read the table, so categories can reach them as such.
    needs_codes
        It takes only the classes 0, 1, 2 and so on.
    weight_argument
        The argument of ``fit`` by which weights reach the model, if there is one.
    """

    encodes: bool
    imputes: bool
    is_opaque: bool
    is_native: bool
    takes_missing: bool
    takes_sparse: bool
    needs_codes: bool
    weight_argument: str | None

    @classmethod
    def of(cls, estimator: Any) -> "Traits":
        every = list(parts(estimator))
        return cls(
            encodes=any(is_a(part, *ENCODERS) for part in every),
            imputes=any(map(is_imputer, every)),
            is_opaque=any(map(_is_opaque, every)),
            is_native=all(map(booster_library, readers(estimator))),
            takes_missing=_takes_missing(estimator),
            takes_sparse=_tag(estimator, "input_tags.sparse"),
            needs_codes=any(booster_library(part) == "xgboost" for part in every),
            weight_argument=_weight_argument(estimator),
        )


def is_a(estimator: Any, *names: str) -> bool:
    """``isinstance`` for the scikit-learn classes of these names."""
    return not _class_names(type(estimator)).isdisjoint(names)


def _class_names(kind: type) -> set[str]:
    return {base.__name__ for base in kind.__mro__ if base.__module__.startswith("sklearn.")}


def booster_library(estimator: Any) -> str | None:
    """``"lightgbm"``, ``"xgboost"``, ``"catboost"`` or ``"sklearn"`` for their boosters; else None."""
    return _library(type(estimator))  # type: ignore[arg-type]


@cache
def _library(kind: type) -> str | None:
    if _class_names(kind) & {"HistGradientBoostingClassifier", "HistGradientBoostingRegressor"}:
        return "sklearn"
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    return next((name for name in ("lightgbm", "xgboost", "catboost") if name in packages), None)


def claims_several_targets(estimator: Any) -> bool:
    """Whether its tags say that it takes several targets."""
    return _tag(estimator, "target_tags.multi_output")


def is_imputer(part: Any) -> bool:
    """By its package, since ``IterativeImputer`` cannot be imported until the user enables it."""
    return any(kind.__module__.startswith("sklearn.impute") for kind in type(part).__mro__)


def parts(estimator: Any) -> Iterator[Any]:
    """The estimator and all those inside it."""
    yield estimator
    for value in estimator.get_params().values():
        if hasattr(value, "fit") and not isinstance(value, type):
            yield value


def steps(pipeline: Pipeline) -> list[Any]:
    return [step for _, step in pipeline.steps if hasattr(step, "fit")]


def last_step(estimator: Any) -> Any:
    """The model at the end of a pipeline, however nested, or else the estimator itself."""
    return last_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def wrapped(estimator: Any) -> list[Any]:
    """The estimators to which a meta-estimator hands its whole table."""
    return _inner(estimator) if is_a(estimator, *_WRAPPERS) else []


def readers(estimator: Any) -> list[Any]:
    """The estimators to which the table goes as it is. A scaler before a booster has no effect."""
    if isinstance(estimator, Pipeline) and (len(steps(estimator)) == 1 or is_scaled_booster(estimator)):
        return readers(steps(estimator)[-1])
    return [reader for inner in wrapped(estimator) for reader in readers(inner)] or [estimator]


def is_scaled_booster(estimator: Any) -> bool:
    if not isinstance(estimator, Pipeline) or len(chain := steps(estimator)) != 2:
        return False
    return type(chain[0]) is StandardScaler and all(
        booster_library(reader) and getattr(reader, "booster", None) != "gblinear"
        for reader in readers(chain[1])
    )


def _inner(estimator: Any) -> list[Any]:
    members = getattr(estimator, "estimators", None)
    found = [member[1] for member in members if isinstance(member, tuple)] if type(members) is list else []
    found += [getattr(estimator, name, None) for name in ("estimator", "regressor")]
    return [inner for inner in found if hasattr(inner, "fit")]


def _is_opaque(part: Any) -> bool:
    if isinstance(part, FunctionTransformer) or hasattr(part, "select_on"):
        return True
    return type(part).__module__.partition(".")[0] not in ("sklearn", "evofs") and not booster_library(part)


def _tag(estimator: Any, path: str) -> bool:
    try:
        return bool(attrgetter(path)(get_tags(estimator)))
    except AttributeError:  # It does not derive from BaseEstimator.
        return False


def _takes_missing(estimator: Any) -> bool:
    """Pipelines and most meta-estimators do not report this tag of their parts."""
    if isinstance(estimator, Pipeline):
        return all(map(_takes_missing, steps(estimator)))
    if inner := wrapped(estimator):
        return all(map(_takes_missing, inner))
    return _tag(estimator, "input_tags.allow_nan")


def _weight_argument(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        argument = _weight_argument(last) if hasattr(last, "fit") else None
        return argument and f"{name}__{argument}"
    inner = [_weight_argument(part) for part in _inner(estimator)]
    if inner and type(estimator).__name__ in _FORWARDERS:
        return inner[0]
    # One-vs-rest takes further arguments only under metadata routing.
    passes_on = bool(wrapped(estimator)) and not is_a(estimator, "OneVsRestClassifier")
    takes = passes_on or has_fit_parameter(estimator, "sample_weight")
    return "sample_weight" if takes and all(argument == "sample_weight" for argument in inner) else None
