"""The estimators that ``--model`` names."""

from typing import Any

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
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from evofs.data.columns import MAX_LEVELS
from evofs.errors import InputError
from evofs.io.roles import Roles


def build_model(name: str, task: str, roles: Roles) -> Any:
    """The named model behind a scaler and, only if the table needs them, an imputer and an encoder.

    Without those two, the models that have kernels run compiled.
    """
    models = _classifiers() if task == "classification" else _regressors(len(roles.targets) > 1)
    if name not in models:
        raise InputError(f"--model {name} predicts classes. For numbers, choose from {', '.join(models)}.")
    if all(map(is_numeric_dtype, set(roles.X.dtypes))) and not roles.X.isna().to_numpy().any():
        return make_pipeline(StandardScaler(), models[name])
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_LEVELS, sparse_output=False)
    columns = make_column_transformer(
        (SimpleImputer(keep_empty_features=True), make_column_selector(dtype_include="number")),
        remainder=encoder,
    )
    return make_pipeline(FunctionTransformer(_numbers_and_text), columns, StandardScaler(), models[name])


def _classifiers() -> dict[str, Any]:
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


def _regressors(several: bool) -> dict[str, Any]:
    # An SVR's margin and penalty are in the target's units.
    svm = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
    single = {"rbf-svm": svm, "boosting": HistGradientBoostingRegressor()}
    return {"knn": KNeighborsRegressor(), "ridge": Ridge(), "random-forest": RandomForestRegressor()} | {
        name: MultiOutputRegressor(model) if several else model for name, model in single.items()
    }


def _numbers_and_text(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: _number_or_text(column) for name, column in table.items()})


def _number_or_text(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "mM":
        return column.astype("int64").where(column.notna()).astype(float)
    return column.astype(float) if is_numeric_dtype(column.dtype) else column.astype(str)
