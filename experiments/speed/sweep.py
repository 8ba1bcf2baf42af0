"""Time the public functions on small, wide and tall generated tables, each beside its usual peer."""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import RFECV, SelectKBest, SequentialFeatureSelector, mutual_info_classif
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeClassifier

import evofs
from experiments.harness import experiment, publish

SHAPES = {"small": (150, 20), "wide": (150, 3000), "tall": (12_000, 40)}
CRITERIA = (
    "proxy",
    "intra_class",
    "inter_class",
    "class_correlation",
    "cfs",
    "laplacian",
    "entropy",
    "inconsistency",
)
MODELS = (
    LinearDiscriminantAnalysis(),
    GaussianNB(),
    RidgeClassifier(),
    KNeighborsClassifier(),
    DecisionTreeClassifier(),
)

Call = Callable[[], Any]


def jobs(X: np.ndarray, y: np.ndarray, folder: Path) -> Iterator[tuple[str, Call, str, Call | None]]:
    """Each job's name and call, then its peer's. Set-up is part of every call."""
    rng = np.random.default_rng(0)
    masks = rng.random((100, X.shape[1])).argsort(axis=1) < 10
    few, lda = masks[: 2 if len(X) > 1000 else 10], MODELS[0]
    for name in CRITERIA:
        yield (
            f"100 subsets by {name}",
            lambda n=name: evofs.SubsetProblem(X, y, [n]).evaluate(masks),
            "",
            None,
        )
    for model in MODELS:
        yield (
            f"{len(few)} subsets by {type(model).__name__}",
            lambda m=model: evofs.SubsetProblem(X, y, ["wrapper"], estimator=m).evaluate(few),
            "cross_val_score",
            lambda m=model: [cross_val_score(m, X[:, mask], y, scoring="f1_macro") for mask in few],
        )
    selector = evofs.EvolutionarySelector(random_state=0)
    rfecv = RFECV(LogisticRegression(), step=max(X.shape[1] // 100, 1))
    yield (
        "EvolutionarySelector",
        lambda: selector.fit(X, y),
        "RFECV, 1% a step, no held-out score",
        lambda: rfecv.fit(X, y),
    )
    once = evofs.EvolutionarySelector(validation=None, random_state=0)
    yield "the same, validation=None", lambda: once.fit(X, y), "RFECV, 1% a step", lambda: rfecv.fit(X, y)
    some, forward = X[:, :100], SequentialFeatureSelector(lda, n_features_to_select=2, scoring="f1_macro")
    floating = evofs.SFFSSelector(lda, max_features=2)
    yield (
        "SFFS to 2 of 100",
        lambda: floating.fit(some, y),
        "SequentialFeatureSelector",
        lambda: forward.fit(some, y),
    )
    yield (
        "PearsonSelector",
        lambda: evofs.PearsonSelector().fit(X, y),
        "SelectKBest",
        lambda: SelectKBest().fit(X, y),
    )
    yield "mic", lambda: evofs.mic(X, y.astype(str)), "mutual_info_classif", lambda: mutual_info_classif(X, y)
    yield "MICPCFSSelector", lambda: evofs.MICPCFSSelector().fit(X, y), "", None
    rows, labels = some[:1000], y[:1000]
    collective = evofs.CollectiveClassifier(scheme="vote", random_state=0).fit(rows[:50], labels[:50])
    vote = VotingClassifier([(str(place), member) for place, member in enumerate(collective.estimators_)])
    yield (
        "CollectiveClassifier, vote",
        lambda: collective.fit(rows, labels),
        "VotingClassifier",
        lambda: vote.fit(rows, labels),
    )
    inputs, number = X[:, :10], np.sin(X[:, 0]) + X[:, 1]
    yield (
        "ANFIS, 10 inputs",
        lambda: evofs.ANFISRegressor().fit(inputs, number),
        "MLPRegressor",
        lambda: MLPRegressor().fit(inputs, number),
    )
    path = folder / "table.csv"
    pd.DataFrame(X).add_prefix("c").to_csv(path, index=False)
    yield "read_table", lambda: evofs.read_table(path), "pandas", lambda: pd.read_csv(path)
    yield (
        "front_.plot",
        lambda: selector.front_.plot(Figure().subplots()).figure.savefig(folder / "front.png"),
        "",
        None,
    )


def seconds(call: Call | None) -> float:
    if call is None:
        return np.nan
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    warnings.simplefilter("ignore")
    rows = []
    # The first pass loads the libraries and the compiled code, and is not reported.
    for label, shape in [("", (80, 14)), *list(SHAPES.items())[: 1 if quick else None]]:
        X, y = make_classification(*shape, n_informative=6, n_classes=3, random_state=0)
        with tempfile.TemporaryDirectory() as folder:
            rows += [
                (job, label, seconds(ours), name, seconds(peer))
                for job, ours, name, peer in jobs(X, y, Path(folder))
            ]
    table = pd.DataFrame(rows, columns=["job", "shape", "seconds", "peer", "peer_seconds"]).query(
        "shape != ''"
    )
    table["speed_up"] = table["peer_seconds"] / table["seconds"]
    publish(table.sort_values("speed_up"), out, "sweep")


if __name__ == "__main__":
    main()
