"""Beside sklearn-genetic-opt: the time of an LDA wrapper search, and the fits that an RBF SVM needs."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import f1_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn_genetic import GAFeatureSelectionCV
from threadpoolctl import threadpool_limits

from evofs import EvofsWarning, EvolutionarySelector
from experiments.harness import best_seconds, experiment, load, publish
from experiments.quality.own_size import GENETIC_TABLES
from experiments.quality.peers import CountingSVC, genetic_search
from experiments.quality.protocol import Fold, cache, folds


def lda_search(data: Path, generations: int) -> pd.DataFrame:
    table, y, _ = load(data, "emodb_is09")
    X, model = scale(table.to_numpy(float)), LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4)
    peer = GAFeatureSelectionCV(model, cv=5, scoring="accuracy", generations=generations, verbose=False)
    with threadpool_limits(1):  # BLAS threads only slow the peer's small fits down.
        peer_seconds = best_seconds(lambda: peer.fit(X, y), repeats=1)
    count = len(peer.fitness_cache)
    selector = EvolutionarySelector(
        model,
        objectives=("wrapper", "size"),
        scoring="accuracy",
        validation=None,
        max_evaluations=count,
        random_state=0,
    )
    rows = [("sklearn-genetic-opt", count, peer_seconds, max(peer.history["fitness_max"]))]
    for n_jobs in (1, 2):
        seconds = best_seconds(lambda n_jobs=n_jobs: selector.set_params(n_jobs=n_jobs).fit(X, y))
        rows.append(
            (f"evofs, n_jobs={n_jobs}", selector.n_evaluations_, seconds, selector.front_.merit.max())
        )
    table = pd.DataFrame(rows, columns=["search", "evaluations", "seconds", "best search score"])
    return table.assign(speed_up=peer_seconds / table["seconds"])


def evofs_search(fold: Fold) -> tuple[np.ndarray, int]:
    CountingSVC.fits = 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EvofsWarning)
        selector = EvolutionarySelector(CountingSVC(C=3), random_state=0).fit(
            fold.X, fold.y, groups=fold.groups
        )
    return np.flatnonzero(selector.support_), CountingSVC.fits


def svm_search(data: Path, out: Path) -> pd.DataFrame:
    rows = []
    for name in GENETIC_TABLES:
        outer = list(folds(data, name, 1))
        for label, search in (
            ("sklearn-genetic-opt", cache(out).cache(genetic_search)),
            ("evofs", evofs_search),
        ):
            subsets, fits = zip(*map(search, outer), strict=True)
            predictions = [
                SVC(C=3).fit(fold.X[:, columns], fold.y).predict(fold.X_test[:, columns])
                for fold, columns in zip(outer, subsets, strict=True)
            ]
            truth = np.concatenate([fold.y_test for fold in outer])
            score = 100 * f1_score(truth, np.concatenate(predictions), average="macro")
            rows.append((name, label, np.mean(fits), np.mean(list(map(len, subsets))), score))
    return pd.DataFrame(rows, columns=["table", "search", "fits", "kept", "held-out macro-F1"])


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    publish(lda_search(data, 1 if quick else 10), out, "genetic_lda")
    if not quick:
        publish(svm_search(data, out), out, "genetic_svm")


if __name__ == "__main__":
    main()
