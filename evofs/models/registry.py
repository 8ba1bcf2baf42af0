"""The models that users ask for by name, in ``evofs select --model`` and in ``compare``."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import Ridge, RidgeClassifier, RidgeCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from evofs.errors import InputError, unknown
from evofs.models.collective import SCHEMES, CollectiveClassifier
from evofs.models.families import default_model
from evofs.models.input_adapter import last_step
from evofs.models.paper_classifiers import paper_classifiers, scaled

DEFAULT_MODEL = "kernel-ridge"


class NamedModel(NamedTuple):
    """A row of the table. Checkpoints record these estimators' settings, so a change stops them resuming.

    ``model`` is fed by the input adapter, and scales the columns if it depends on units.
    ``in_search``, if given, replaces it behind the scaler when a search refits it on many small subsets.
    """

    model: Any
    in_search: Any = None


class PerTargetSVR(MultiOutputRegressor):
    """An ``SVR`` for each target. Checkpoints record it as one ``SVR``."""

    def __init__(self) -> None:
        super().__init__(SVR())


def named_models(task: str, several_targets: bool = False) -> dict[str, NamedModel]:
    """The table of new, unfitted models for a task."""
    table = {DEFAULT_MODEL: NamedModel(default_model("kernel", task))}
    return table | (_classifiers() if task == "classification" else _regressors(several_targets))


def _classifiers() -> dict[str, NamedModel]:
    models = {
        "lda": scaled(LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4)),
        "knn": scaled(KNeighborsClassifier()),
        "ridge": scaled(RidgeClassifier()),
        "rbf-svm": scaled(SVC()),
        "boosting": scaled(HistGradientBoostingClassifier()),
        **paper_classifiers(),
        **{scheme: CollectiveClassifier(scheme=scheme) for scheme in SCHEMES},
    }
    return {name: NamedModel(model) for name, model in models.items()}


def _regressors(several_targets: bool) -> dict[str, NamedModel]:
    def per_target(model: Any) -> Any:
        return MultiOutputRegressor(model) if several_targets else model

    svm = scaled(SVR()).set_params(svr=PerTargetSVR() if several_targets else SVR())
    return {
        "knn": NamedModel(scaled(KNeighborsRegressor())),
        # On all columns a fixed penalty is too weak; in a search, it lets the model run compiled.
        "ridge": NamedModel(scaled(RidgeCV(np.logspace(-2, 4, 13))), in_search=Ridge()),
        "rbf-svm": NamedModel(_on_scaled_target(svm), in_search=per_target(_on_scaled_target(SVR()))),
        "boosting": NamedModel(scaled(per_target(HistGradientBoostingRegressor()))),
        # On all columns, a forest that tries each of them at every split is slow.
        "random-forest": NamedModel(
            RandomForestRegressor(max_features="sqrt"), in_search=RandomForestRegressor()
        ),
    }


def model_to_wrap(name: str, task: str, several_targets: bool) -> Any:
    """The named model as a selector's ``estimator``, which is None for the default model.

    It stands behind a scaler. The input adapter sees to missing values and categorical columns.
    """
    table = named_models(task, several_targets)
    if name not in table:
        if name in _classifiers():
            raise InputError(
                f"--model {name} predicts classes. For regression, choose from {', '.join(table)}."
            )
        raise unknown(f"{task} model", name, table)
    if name == DEFAULT_MODEL:
        return None
    model, in_search = table[name]
    return scaled(last_step(model) if in_search is None else in_search)


def _on_scaled_target(svm: Any) -> TransformedTargetRegressor:
    """An SVR's margin and penalty are in the target's units."""
    return TransformedTargetRegressor(svm, transformer=StandardScaler())
