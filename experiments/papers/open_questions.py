"""The questions that Brester et al. (2015) leave open, on Emo-DB.

    python -m experiments.papers.open_questions DATA

Which filter criteria select best? Does mixing them with a wrapper help? How many members does an
ensemble need, and which?
"""

from itertools import combinations
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from evofs import SpeaSettings, paper_classifiers
from evofs.report import plots
from experiments.harness import experiment, load
from experiments.papers.protocol import FILTER, WRAPPER, Study, against

SEED = 0
#: One limit for all, or the criteria that favour large subsets would win by size alone.
LIMIT = 40
#: With no prior, the labels steer a search only through its criteria.
UNINFORMED = SpeaSettings(start="coin-flip")
ALONE = ("inter_class", "class_correlation", "cfs", "laplacian", "entropy", "inconsistency")
OBJECTIVES = (
    WRAPPER,
    FILTER,
    *((name, "size") for name in ALONE),
    *((*FILTER, name) for name in ("laplacian", "entropy", "inconsistency")),
    ("wrapper", *FILTER),
    *(("wrapper", name, "size") for name in ("inter_class", "cfs")),
)


def label(objectives: tuple[str, ...]) -> str:
    return " + ".join(objectives).replace(" + ".join(FILTER), "distances")


def criteria(study: Study, X: pd.DataFrame, y: np.ndarray) -> None:
    limit = min(LIMIT, X.shape[1] // 3)
    selectors = {label(own): study.search(own, UNINFORMED, max_features=limit) for own in OBJECTIVES}
    result = study.compare(
        X,
        y,
        selectors=selectors | {"random": "random"},
        estimators=["svm"] if study.quick else ["mlp", "svm", "logit"],
        cv=study.n_folds,
        random_state=SEED,
    )
    study.table("criteria", against(result, label(FILTER)))
    study.table("criteria_against_wrapper", against(result, label(WRAPPER)))
    study.figure("criteria", plots.plot_comparison(result).figure)


def predict(model: Any, X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Out-of-fold predictions of the training rows, and predictions of the test rows."""
    inner = StratifiedKFold(3, shuffle=True, random_state=SEED)
    return cross_val_predict(model, X, y, cv=inner), clone(model).fit(X, y).predict(X_test)


def macro_f1(true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """In points, for each row of ``predicted``: scikit-learn's takes too long for a thousand ensembles."""
    classes = np.unique(true)
    actual, claimed = true[:, None] == classes, predicted[..., None] == classes
    hits = (actual & claimed).sum(axis=-2)
    return 100 * (2 * hits / (actual.sum(axis=0) + claimed.sum(axis=-2))).mean(axis=-1)


def vote(predictions: np.ndarray, members: np.ndarray, precedence: np.ndarray) -> np.ndarray:
    """Each ensemble's majority, (n_ensembles, n_rows), from class codes (n_models, n_rows).

    ``members`` is bool (n_ensembles, n_models). A tie goes to the member of the highest ``precedence``.
    """
    # The extras sum to less than one vote, and each outweighs all those below it.
    weights = 1 + 0.5 ** (1 + np.argsort(np.argsort(-precedence, kind="stable")))
    ballots = predictions[..., None] == np.arange(predictions.max() + 1)
    return np.tensordot(members * weights, ballots, 1).argmax(axis=-1)


def score_ensembles(study: Study, X: np.ndarray, y: np.ndarray, models: dict[str, Any]) -> pd.DataFrame:
    """A row for each fold and each set of members: its vote's ``inner`` and ``heldout`` F-scores."""
    sets = [chosen for size in range(len(models)) for chosen in combinations(models, size + 1)]
    members = np.array([[name in chosen for name in models] for chosen in sets])
    saved_predict, tables = study.memory.cache(predict), []
    folds = StratifiedKFold(study.n_folds, shuffle=True, random_state=SEED).split(X, y)
    for fold, (train, test) in enumerate(folds):
        pairs = [saved_predict(model, X[train], y[train], X[test]) for model in models.values()]
        inner, outer = map(np.array, zip(*pairs, strict=True))
        precedence = macro_f1(y[train], inner)
        scores = {
            "inner": macro_f1(y[train], vote(inner, members, precedence)),
            "heldout": macro_f1(y[test], vote(outer, members, precedence)),
        }
        tables.append(pd.DataFrame({"fold": fold, "members": sets, "size": members.sum(axis=1)} | scores))
    return pd.concat(tables, ignore_index=True)


def ensembles(study: Study, X: pd.DataFrame, y: np.ndarray) -> None:
    models = paper_classifiers(SEED)
    if study.quick:
        models = {name: models[name] for name in ("svm", "logit", "naive-bayes", "j48")}
    scores = score_ensembles(study, X.to_numpy(), np.unique(y, return_inverse=True)[1], models)
    means = scores.groupby(["size", "members"])["heldout"].mean()
    # The best ensemble by its held-out score would flatter, so each fold's training rows choose one.
    chosen = scores.loc[scores.groupby(["size", "fold"])["inner"].idxmax()]
    by_size = pd.DataFrame(
        {
            "chosen": chosen.groupby("size")["heldout"].mean(),
            "average": means.groupby("size").mean(),
            "worst": means.groupby("size").min(),
        }
    )
    study.table("ensemble_size", by_size.reset_index())

    trios, picked = means.loc[3], chosen.query("size == 3")["members"]
    rows = []
    for name in models:
        has = np.array([name in members for members in trios.index])
        rows.append(
            {
                "member": name,
                "alone": means.loc[1].to_dict()[name,],
                "trio_gain": trios[has].mean() - trios[~has].mean(),
                "in_chosen_trios": sum(name in members for members in picked),
            }
        )
    study.table("ensemble_members", pd.DataFrame(rows))
    named = means.reset_index().assign(members=lambda table: table["members"].str.join(" + "))
    named.to_csv(study.folder / "ensembles.csv", index=False)

    figure, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
    ax.plot(named["size"], named["heldout"], "_", color="grey", alpha=0.3, ms=14, label="Each ensemble")
    ax.plot(by_size["average"], "s--", color="#D55E00", label="Their average")
    ax.plot(by_size["chosen"], "o-", color="#0072B2", label="Chosen on the training rows")
    ax.set(xlabel="Members of the vote", ylabel="Held-out macro-F1 (%)", xticks=by_size.index)
    ax.legend(loc="lower right", frameon=False)
    study.figure("ensembles", figure)


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    """Compare filter criteria, their mixtures with a wrapper, and every ensemble of the ten classifiers."""
    study = Study(out, "open_questions", quick)
    X, y, _ = load(data, "emodb_is09")
    criteria(study, study.columns(X), y)
    ensembles(study, study.columns(X), y)


if __name__ == "__main__":
    main()
