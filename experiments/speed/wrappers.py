"""Compiled wrapper scores beside ``cross_val_score``: 30 of Emo-DB's 384 features, on 5 folds.

    python -m experiments.speed.wrappers DATA

Every evofs timing builds a new ``SubsetProblem``, so it includes checking the table and all set-up.
The regressors predict one feature from the others.
"""

import time
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evofs import SubsetProblem
from evofs.runtime.threads import serial_blas
from experiments.harness import best_seconds, experiment, load, publish

SIZE = 30
SHRUNK = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4)

#: Each model with its scorer, and how many times as fast as ``cross_val_score`` it is meant to be.
CASES = {
    "LDA, shrinkage 0.4": (SHRUNK, "accuracy", 400),
    "scaler + LDA, shrinkage 0.4": (make_pipeline(StandardScaler(), SHRUNK), "f1_macro", 400),
    "LDA, svd": (LinearDiscriminantAnalysis(), "neg_log_loss", 100),
    "5-NN": (KNeighborsClassifier(), "accuracy", 50),
    "5-NN regressor": (KNeighborsRegressor(), "r2", 100),
    "GaussianNB": (GaussianNB(), "f1_macro", 100),
    "RidgeClassifier": (RidgeClassifier(), "balanced_accuracy", 100),
    "Ridge": (Ridge(), "r2", 100),
    "LinearRegression": (LinearRegression(), "neg_mean_absolute_error", 100),
}


def evaluate(X: np.ndarray, y: np.ndarray, masks: np.ndarray, **settings: Any) -> np.ndarray:
    """Mean fold scores from a new problem."""
    return -SubsetProblem(X, y, objectives=("wrapper", "size"), **settings).evaluate(masks)[:, 0]


def time_peer(X: np.ndarray, y: np.ndarray, masks: np.ndarray, **settings: Any) -> tuple[np.ndarray, float]:
    """``cross_val_score``'s mean fold scores, and its median seconds a subset.

    It gets one thread, its fastest setting on a table this small.
    """
    scores, seconds = [], []
    with serial_blas():
        for mask in masks:
            start = time.perf_counter()
            scores.append(cross_val_score(X=X[:, mask], y=y, **settings).mean())
            seconds.append(time.perf_counter() - start)
    return np.array(scores), float(np.median(seconds))


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    """Time every recognised model, and check that its scores equal scikit-learn's."""
    frame, emotions, _ = load(data, "emodb_is09")
    table = StandardScaler().fit_transform(frame.to_numpy(float))
    classes = np.unique(emotions, return_inverse=True)[1]
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(table, classes))
    n_masks, n_checked, repeats = (40, 2, 1) if quick else (2000, 20, 3)
    rows = []
    for name, (estimator, scoring, target) in CASES.items():
        X, y = (table, classes) if is_classifier(estimator) else (table[:, 1:], table[:, 0])
        masks = np.random.default_rng(0).random((n_masks, X.shape[1])).argsort(axis=1) < SIZE
        settings = {"estimator": estimator, "scoring": scoring, "cv": folds}
        expected, peer = time_peer(X, y, masks[:n_checked], **settings)
        difference = np.abs(evaluate(X, y, masks[:n_checked], **settings) - expected).max()
        row = {"model": name, "scoring": scoring, "difference": difference, "peer_ms": 1e3 * peer}
        for n_jobs in (1, 2):
            seconds = (
                best_seconds(partial(evaluate, X, y, masks, n_jobs=n_jobs, **settings), repeats) / n_masks
            )
            row |= {f"us_{n_jobs}_threads": 1e6 * seconds, f"ratio_{n_jobs}_threads": peer / seconds}
        short = best_seconds(partial(evaluate, X, y, masks[:20], **settings), repeats) / 20
        rows.append(row | {"target": target, "ratio_first_20": peer / short})
    results = pd.DataFrame(rows)
    publish(results, out, "wrappers")
    if unequal := results.loc[~(results["difference"] < 1e-6), "model"].tolist():
        raise click.ClickException(f"Scores differ from scikit-learn's for {', '.join(unequal)}.")


if __name__ == "__main__":
    main()
