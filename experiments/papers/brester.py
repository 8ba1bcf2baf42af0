"""Brester, Semenkina and Sidorov (2015): ten classifiers and three schemes, with and without selection.

python -m experiments.papers.brester DATA
python -m experiments.papers.brester . --table vam.csv --quadrants valence activation --ignore dominance
"""

from pathlib import Path
from typing import Any, Self

import click
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin

from evofs import Comparison, InputError, paper_classifiers
from evofs.report import plots
from experiments.harness import experiment
from experiments.papers.corpus import plain_errors, quadrant_labels, read_corpus, table_options
from experiments.papers.protocol import FILTER, WRAPPER, Study, against, only_models

SCHEMES = ["local", "vote", "hybrid"]
MEMBERS = ["mlp", "svm", "logit"]


class RandomHalf(SelectorMixin, BaseEstimator):
    """The control that the paper lacks: as many features as its search keeps, drawn blindly."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.support_ = np.random.default_rng(self.random_state).permutation(X.shape[1]) < X.shape[1] / 2
        return self

    def _get_support_mask(self) -> np.ndarray:
        return self.support_


def selectors(study: Study) -> dict[str, Any]:
    return {
        "SPEA filter": study.search(FILTER, "spea-classic"),
        "SPEA wrapper": study.search(WRAPPER, "spea-classic"),
        "random half": RandomHalf(),
        "MIC-PCFS": "mic-pcfs",
        "SFFS": "sffs",
        "evofs default": study.default_search(),
    }


def by_model(result: Comparison, measure: str) -> pd.DataFrame:
    """The paper's layout: a row for each model and a column for each feature set, in percent."""
    table = 100 * result.to_frame().pivot(index="model", columns="method", values=measure)
    return table.loc[result.models, result.methods].reset_index()


def report(study: Study, result: Comparison, folds: str) -> None:
    study.table(f"{folds}_f_score", by_model(result, "score"))
    study.table(f"{folds}_relative_gain", by_model(result, "relative_change"))
    parts = {"ten classifiers": list(paper_classifiers()), "members": MEMBERS, "schemes": SCHEMES}
    summary = {name: against(only_models(result, models), "all columns") for name, models in parts.items()}
    study.table(f"{folds}_summary", pd.concat(summary, names=["mean_of"]).reset_index("mean_of"))
    _, ax = plt.subplots(figsize=(7, 4.6), layout="constrained")
    study.figure(folds, plots.plot_comparison(only_models(result, MEMBERS), ax).figure)


@experiment
@table_options
@click.option("--target", help="The column of labels. By default 'emotion'.")
@click.option("--quadrants", nargs=2, metavar="VALENCE AROUSAL", help="Label by the quadrant of two ratings.")
@click.option("--neutral", default=0.0, help="The middle of those ratings' scale. By default 0.")
@click.option("--seed", default=0, type=click.IntRange(0), help="Of the folds, searches and classifiers.")
@plain_errors()
def main(
    data: Path,
    out: Path,
    quick: bool,
    table: Path | None,
    group: str | None,
    ignore: tuple[str, ...],
    target: str | None,
    quadrants: tuple[str, str] | None,
    neutral: float,
    seed: int,
) -> None:
    """Run Brester's experiment on Emo-DB or on your table, in mixed and in speaker-independent folds."""
    if target and quadrants:
        raise InputError("Give --target or --quadrants, not both.")
    path = data / (table or "emodb/emodb_is09.parquet")
    X, labels, speakers = read_corpus(path, quadrants or [target or "emotion"], group, ignore)
    y = quadrant_labels(labels, neutral) if quadrants else labels.iloc[:, 0].to_numpy()
    study = Study(out, f"brester-{path.stem}-seed{seed}", quick)
    models = ["svm", "logit", "vote"] if quick else [*paper_classifiers(), *SCHEMES]
    settings = {"selectors": selectors(study), "estimators": models, "random_state": seed}
    X = study.columns(X)
    report(study, study.compare(X, y, cv=study.n_folds, **settings), "mixed")
    if speakers is not None:
        n_folds = min(study.n_folds, len(pd.unique(speakers)))
        report(study, study.compare(X, y, speakers, cv=n_folds, **settings), "speakers")


if __name__ == "__main__":
    main()
