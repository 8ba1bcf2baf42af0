"""The tables, folds and judge of the benchmarks on mixed tables."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

from experiments.mixed.r_tables import SOURCES

SIZES = (3, 5, 10, 20)
MOST_ROWS = 12_000

#: The design was chosen on these.
TUNED = (
    *("ames", "appliances_energy", "caravan", "covertype"),
    *("hotel_cancellation", "lending_rate", "ozone_days", "polish_bankruptcy"),
)
#: These were set aside until it was fixed.
SET_ASIDE = ("diabetes_readmission", "nsl_kdd", "support_death", "vehicle_fraud")
#: Four more, which are not in ``mixed/``: each one's file and target.
OTHERS = {
    "blogfeedback": ("tables/blogfeedback.parquet", "target"),
    "communities_crime": ("tables/communities_crime.parquet", "target"),
    "credit_g": ("files/weka_credit-g.arff", "class"),
    "dota2": ("tables/dota2.parquet", "target"),
}
#: No tuning saw these, which ``r_tables.py`` writes.
UNSEEN = {name: (f"packages/{name}.parquet", "target") for name in SOURCES}
PARTS = {"twelve": TUNED + SET_ASIDE, "others": tuple(OTHERS), "unseen": tuple(UNSEEN)}
REGRESSION = (
    *("ames", "appliances_energy", "lending_rate", "blogfeedback", "communities_crime"),
    *("check_times", "deliveries", "doctor_visits", "hotel_rates", "wages"),
)


@dataclass(frozen=True)
class Fold:
    """One outer fold. Selectors see ``X`` and ``y``."""

    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    regression: bool


#: Maps a fold to column positions, for each size or under one label of its own.
Method = Callable[[Fold], dict[int | str, np.ndarray]]


def load(data: Path, name: str, most_rows: int | None = MOST_ROWS) -> tuple[pd.DataFrame, np.ndarray]:
    """A table without its ``time`` column, with text as ``category``."""
    file, target = (OTHERS | UNSEEN).get(name, (f"mixed/{name}.parquet", "target"))
    if file.endswith(".parquet"):
        frame = pd.read_parquet(data / file).drop(columns="time", errors="ignore")
    else:
        from evofs import read_table

        frame = read_table(data / file)
    if most_rows is not None and len(frame) > most_rows:
        frame = frame.sample(most_rows, random_state=0)
    y = frame.pop(target).to_numpy()
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    X = frame.astype(dict.fromkeys(text, "category")).reset_index(drop=True)
    X.columns = X.columns.str.replace(r"\W", "_", regex=True)  # LightGBM refuses other characters.
    return X, y.astype(float) if name in REGRESSION else np.unique(y, return_inverse=True)[1]


def folds(data: Path, name: str, seed: int) -> Iterator[Fold]:
    (X, y), regression = load(data, name), name in REGRESSION
    for train, test in (KFold if regression else StratifiedKFold)(3, shuffle=True, random_state=seed).split(
        X, y
    ):
        yield Fold(X.iloc[train], y[train], X.iloc[test], y[test], regression)


def booster(regression: bool, **changes: object) -> LGBMClassifier | LGBMRegressor:
    """The judge."""
    settings = {"n_estimators": 150, "learning_rate": 0.05, "num_leaves": 15, "max_bin": 63, "reg_lambda": 1}
    quiet = {"n_jobs": 1, "verbose": -1, "random_state": 0, "importance_type": "gain"}
    return (LGBMRegressor if regression else LGBMClassifier)(**settings | quiet | changes)


def score(fold: Fold, columns: np.ndarray) -> float:
    """100 × the judge's R², or its ROC AUC (one class against the rest), on the fold's test rows."""
    columns = np.sort(columns)
    model, X_test = (
        booster(fold.regression).fit(fold.X.iloc[:, columns], fold.y),
        fold.X_test.iloc[:, columns],
    )
    if fold.regression:
        return 100 * r2_score(fold.y_test, model.predict(X_test))
    probabilities = model.predict_proba(X_test)
    probabilities = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
    return 100 * roc_auc_score(fold.y_test, probabilities, multi_class="ovr")


def judge(method: Method, data: Path, name: str, seed: int) -> pd.DataFrame:
    """A row for each fold and size."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rows = [
            (name, seed, size, len(columns), fold.X.shape[1], score(fold, columns))
            for fold in folds(data, name, seed)
            for size, columns in method(fold).items()
        ]
    return pd.DataFrame(rows, columns=["table", "seed", "size", "kept", "columns", "score"])
