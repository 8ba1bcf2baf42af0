"""The wait on a first run ever: how long each family of kernels takes to compile.

    python -m experiments.speed.compiling DATA

A fresh process with an empty cache uses each family in turn, on a small generated table. The first also
pays for numba's own start, and a kernel that two families share counts for the earlier. No run needs them
all. ``--quick`` compiles only the first family.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numba.core import event
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from evofs import EvolutionarySelector, SubsetProblem, mic
from evofs.objectives.filters import FILTERS
from experiments.harness import experiment, publish

X = np.random.default_rng(0).normal(size=(60, 40))
CLASSES = np.arange(60) % 3


class Clock(event.Listener):
    """Adds up the CPU and wall time during which numba compiles."""

    def __init__(self) -> None:
        self.depth, self.seconds = 0, np.zeros(2)

    def on_start(self, _: Any) -> None:
        self.depth += 1
        if self.depth == 1:
            self.seconds -= time.process_time(), time.perf_counter()

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += time.process_time(), time.perf_counter()


def score(objectives: Any, y: np.ndarray = CLASSES, **settings: Any) -> None:
    """Score enough subsets to reach every kernel of these objectives."""
    SubsetProblem(X, y, objectives, **settings).evaluate(np.tri(X.shape[1]))


def search() -> None:
    """Both SPEAs, for long enough to cluster an archive and to outgrow the table of seen subsets."""
    settings = {"objectives": ("intra_class", "inter_class"), "validation": None, "pick": "knee"}
    for algorithm in ("spea", "spea-classic"):
        selector = EvolutionarySelector(algorithm=algorithm, max_evaluations=3000, random_state=0, **settings)
        selector.fit(X, CLASSES)


def neighbours() -> None:
    """Both kinds of prediction, with weights."""
    score(["wrapper"], estimator=KNeighborsClassifier(weights="distance"))
    score(["wrapper"], X[:, 0], estimator=KNeighborsRegressor())


def metrics() -> None:
    """The scorers that the other families have not used."""
    for scoring in ("neg_log_loss", "roc_auc_ovr"):
        score(["wrapper"], estimator=GaussianNB(), scoring=scoring)


FAMILIES: dict[str, Callable[[], Any]] = {
    "the tree proxy": partial(score, ["trees"]),
    "the rest of the default fit": partial(EvolutionarySelector(random_state=0).fit, X, X[:, 0] > 0),
    "filter criteria": partial(score, list(FILTERS)),
    "the rest of the search": search,
    "GaussianNB": partial(score, ["wrapper"], estimator=GaussianNB()),
    "linear models": partial(score, ["wrapper"], estimator=LinearDiscriminantAnalysis()),
    "logistic regression": partial(score, ["wrapper"], estimator=LogisticRegression()),
    "nearest neighbours": neighbours,
    "other scorers": metrics,
    "MIC": partial(mic, X[:, 0], X[:, 1]),
}


def compile_families(count: int) -> None:
    """Use the first ``count`` families, and print their times as CSV."""
    for name, use in list(FAMILIES.items())[:count]:
        with event.install_listener("numba:compiler_lock", clock := Clock()):
            use()
        sys.stdout.write(f"{name},{clock.seconds[0]},{clock.seconds[1]}\n")


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    """Time the first compilation of every family of kernels."""
    code = f"from experiments.speed.compiling import *; compile_families({1 if quick else len(FAMILIES)})"
    with tempfile.TemporaryDirectory() as cache:
        clone, environment = Path(__file__).parents[2], os.environ | {"NUMBA_CACHE_DIR": cache}
        lines = subprocess.check_output([sys.executable, "-c", code], cwd=clone, env=environment, text=True)
    table = pd.read_csv(StringIO(lines), names=["family", "cpu_seconds", "seconds"])
    table.loc[len(table)] = ["all", table["cpu_seconds"].sum(), table["seconds"].sum()]
    publish(table, out, "compiling")


if __name__ == "__main__":
    main()
