"""Compiled wrapper scores beside ``cross_val_score``: 30 of Emo-DB's 384 features, on 5 folds.

    python -m experiments.speed.wrappers DATA

Every evofs timing builds a new ``SubsetProblem``, so it includes checking the table and all set-up.
The regressors predict one feature from the others, and the two classes are anger and the rest.
A second table times a whole fit of plain LDA on spectra, which have more columns than rows.
"""

import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from evofs import EvolutionarySelector, SubsetProblem
from experiments.harness import best_seconds, experiment, load, publish

SIZE = 30
SHRUNK = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4)
LOGISTIC = LogisticRegression()


class Case(NamedTuple):
    """A model, its scorer, and how many times as fast as ``cross_val_score`` two threads are meant to be."""

    estimator: Any
    scoring: str
    target: float = np.nan
    tolerance: float = 1e-6
    two_classes: bool = False
    missing: bool = False


CASES = {
    "LogisticRegression": Case(LOGISTIC, "accuracy", 100, 0.002),
    "LDA, shrinkage 0.4": Case(SHRUNK, "accuracy", 1000),
    "5-NN": Case(KNeighborsClassifier(), "accuracy", 150),
    "LogisticRegression, two classes": Case(LOGISTIC, "average_precision", 100, 0.002, two_classes=True),
    "LogisticRegression, balanced": Case(
        LogisticRegression(class_weight="balanced"), "f1", tolerance=0.002, two_classes=True
    ),
    "imputer + scaler + LDA, shrinkage 0.4": Case(
        make_pipeline(SimpleImputer(), StandardScaler(), SHRUNK), "matthews_corrcoef", missing=True
    ),
    "scaler + LDA, shrinkage 0.4": Case(make_pipeline(StandardScaler(), SHRUNK), "f1_macro"),
    "LDA, svd": Case(LinearDiscriminantAnalysis(), "neg_log_loss"),
    "5-NN regressor": Case(KNeighborsRegressor(), "r2"),
    "GaussianNB": Case(GaussianNB(), "f1_macro"),
    "RidgeClassifier": Case(RidgeClassifier(), "balanced_accuracy"),
    "Ridge": Case(Ridge(), "r2"),
    "LinearRegression": Case(LinearRegression(), "neg_mean_absolute_error"),
}


def evaluate(X: np.ndarray, y: np.ndarray, masks: np.ndarray, **settings: Any) -> np.ndarray:
    """Mean fold scores from a new problem."""
    return -SubsetProblem(X, y, objectives=("wrapper", "size"), **settings).evaluate(masks)[:, 0]


def time_peer(X: np.ndarray, y: np.ndarray, masks: np.ndarray, **settings: Any) -> tuple[np.ndarray, float]:
    """``cross_val_score``'s mean fold scores, and its median seconds a subset at its best on two cores.

    It is timed with two jobs, with two threads of BLAS and OpenMP, and with one thread.
    """
    medians = []
    for n_jobs, n_threads in (2, 1), (1, 2), (1, 1):
        scores, seconds = [], []
        with threadpool_limits(n_threads):
            for mask in masks:
                start = time.perf_counter()
                scores.append(cross_val_score(X=X[:, mask], y=y, n_jobs=n_jobs, **settings).mean())
                seconds.append(time.perf_counter() - start)
        medians.append(float(np.median(seconds)))
    return np.array(scores), min(medians)


def time_case(case: Case, X: np.ndarray, y: np.ndarray, folds: list, quick: bool) -> dict[str, float]:
    """One row of the table."""
    n_masks, n_checked, repeats = (40, 2, 1) if quick else (2000, 20, 3)
    if isinstance(case.estimator, LogisticRegression):
        n_masks //= 4
    random = np.random.default_rng(0)
    masks = random.random((n_masks, X.shape[1])).argsort(axis=1) < SIZE
    X = np.where(random.random(X.shape) < 0.05, np.nan, X) if case.missing else X
    settings = {"estimator": case.estimator, "scoring": case.scoring, "cv": folds}
    expected, peer = time_peer(X, y, masks[:n_checked], **settings)
    difference = np.abs(evaluate(X, y, masks[:n_checked], **settings) - expected).max()
    row = {"difference": difference, "peer_ms": 1e3 * peer}
    for n_jobs in (1, 2):
        seconds = best_seconds(partial(evaluate, X, y, masks, n_jobs=n_jobs, **settings), repeats) / n_masks
        row |= {f"us_{n_jobs}_threads": 1e6 * seconds, f"ratio_{n_jobs}_threads": peer / seconds}
    short = best_seconds(partial(evaluate, X, y, masks[:20], **settings), repeats) / 20
    return row | {"target": case.target, "ratio_first_20": peer / short}


def time_spectra(path: Path) -> pd.DataFrame:
    """The default fit with plain LDA, after a fit that loads the compiled code."""
    X = pd.read_csv(path)
    y = X.pop("Coffee Type")
    selector = EvolutionarySelector(LinearDiscriminantAnalysis(), random_state=0).fit(X, y)
    seconds = best_seconds(partial(selector.fit, X, y), 1)
    return pd.DataFrame([{"table": path.name, "seconds": seconds, "target": 10}])


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    """Time every recognised model, and check that its scores equal scikit-learn's."""
    frame, emotions, _ = load(data, "emodb_is09")
    table = StandardScaler().fit_transform(frame.to_numpy(float))
    classes = np.unique(emotions, return_inverse=True)[1]
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(table, classes))
    rows = []
    for name, case in CASES.items():
        labels = (classes == 0).astype(int) if case.two_classes else classes
        X, y = (table, labels) if is_classifier(case.estimator) else (table[:, 1:], table[:, 0])
        rows.append({"model": name, "scoring": case.scoring} | time_case(case, X, y, folds, quick))
    publish(pd.DataFrame(rows), out, "wrappers")
    if not quick:
        publish(time_spectra(data / "files" / "nir_coffee.csv"), out, "wrappers_spectra")
    if unequal := [row["model"] for row in rows if not row["difference"] <= CASES[row["model"]].tolerance]:
        raise click.ClickException(f"Scores differ from scikit-learn's for {', '.join(unequal)}.")


if __name__ == "__main__":
    main()
