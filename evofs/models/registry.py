"""The models that users ask for by name, in ``evofs select --model`` and in ``compare``."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, RidgeCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from evofs.data.columns import MAX_LEVELS
from evofs.errors import InputError
from evofs.models.collective import SCHEMES, CollectiveClassifier
from evofs.models.kernel_ridge import default_model
from evofs.models.paper_classifiers import paper_classifiers, scaled


def model_to_wrap(name: str, task: str, X: pd.DataFrame, several_targets: bool) -> Any:
    """The named model behind a scaler and, only if the table needs them, an imputer and an encoder.

    Without those two, the models that have kernels run compiled.
    """
    models = _models(task, several_targets)
    if name not in models:
        raise InputError(f"--model {name} predicts classes. For numbers, choose from {', '.join(models)}.")
    if all(map(is_numeric_dtype, set(X.dtypes))) and not X.isna().to_numpy().any():
        return scaled(models[name])
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_LEVELS, sparse_output=False)
    columns = make_column_transformer(
        (SimpleImputer(keep_empty_features=True), make_column_selector(dtype_include="number")),
        remainder=encoder,
    )
    return make_pipeline(FunctionTransformer(_numbers_and_text), columns, StandardScaler(), models[name])


def models_to_compare(task: str, several_targets: bool) -> dict[str, Any]:
    """New models by name, for tables of numbers with no gaps. Those that depend on units scale them."""
    models = {"kernel-ridge": default_model(task)}
    models |= {name: scaled(model) for name, model in _models(task, several_targets).items()}
    if task == "classification":
        return models | paper_classifiers() | {name: CollectiveClassifier(scheme=name) for name in SCHEMES}
    return models | {
        # These also meet all columns, where a fixed penalty is too weak and a full forest is slow.
        "ridge": scaled(RidgeCV(np.logspace(-2, 4, 13))),
        "random-forest": RandomForestRegressor(max_features="sqrt"),
        "rbf-svm": _on_scaled_target(scaled(SVR())),
    }


def _models(task: str, several_targets: bool) -> dict[str, Any]:
    if task == "classification":
        return {
            "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4),
            "naive-bayes": GaussianNB(),
            "logit": LogisticRegression(max_iter=1000),
            "knn": KNeighborsClassifier(),
            "ridge": RidgeClassifier(),
            "rbf-svm": SVC(),
            "random-forest": RandomForestClassifier(),
            "boosting": HistGradientBoostingClassifier(),
        }
    single = {"rbf-svm": _on_scaled_target(SVR()), "boosting": HistGradientBoostingRegressor()}
    return {"knn": KNeighborsRegressor(), "ridge": Ridge(), "random-forest": RandomForestRegressor()} | {
        name: MultiOutputRegressor(model) if several_targets else model for name, model in single.items()
    }


def _on_scaled_target(svm: Any) -> TransformedTargetRegressor:
    """An SVR's margin and penalty are in the target's units."""
    return TransformedTargetRegressor(svm, transformer=StandardScaler())


def _numbers_and_text(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: _number_or_text(column) for name, column in table.items()})


def _number_or_text(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "mM":
        return column.astype("int64").where(column.notna()).astype(float)
    return column.astype(float) if is_numeric_dtype(column.dtype) else column.astype(str)
