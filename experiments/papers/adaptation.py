"""Does self-adaptation pay? Variants of SPEA, and pymoo's algorithms, on Emo-DB.

    python -m experiments.papers.adaptation DATA

Each seed draws one split of the rows, on which every variant searches. The two problems are the paper's
filter criteria, and a wrapper against size.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import wilcoxon
from sklearn.model_selection import train_test_split

from evofs import EvolutionarySelector, SpeaSettings, SubsetProblem
from evofs.report import plots
from experiments.harness import experiment, load
from experiments.papers.protocol import FILTER, LDA, WRAPPER, Study

PROBLEMS = {"filter": FILTER, "wrapper": WRAPPER}
CROSSOVERS = ("one_point", "two_point", "uniform")
#: What ``algorithm="spea-classic"`` stands for.
CLASSIC = SpeaSettings(
    start="coin-flip", operators=CROSSOVERS, mutation="flip", per_size=0, tournament_size=2
)
MEASURES = ("search", "heldout")


def variants(n_features: int) -> dict[tuple[str, str], Any]:
    """Algorithms by the SPEA that they are compared with, and by their own name."""
    changes: dict[str, dict[str, Any]] = {
        f"{name.replace('_', '-')} only": {"operators": (name,)} for name in CROSSOVERS
    }
    changes["equal shares"] = {"penalty": 0}
    rates = {"1/d": 1 / n_features, "0.01": 0.01, "0.03": 0.03}
    changes |= {f"mutation {name}": {"mutation_rate": rate} for name, rate in rates.items()}
    found: dict[tuple[str, str], Any] = {}
    for name, settings in {"spea-classic": CLASSIC, "spea": SpeaSettings()}.items():
        found[name, name] = name
        found |= {(name, label): replace(settings, **change) for label, change in changes.items()}
        found |= {(name, "NSGA-II"): "nsga2", (name, "SPEA2"): "spea2"}
    # pymoo's algorithms get the sparse start, so this tells the start's part from the loop's.
    found["spea-classic", "sparse start"] = replace(CLASSIC, start="sparse")
    return found


def hypervolume(points: np.ndarray) -> float:
    """The area between a staircase of two losses, (n, 2) in rising order of the second, and (1, 1).

    For a front this is its hypervolume. A point that is dominated on held-out rows still counts, since
    dropping it would let those rows choose among the subsets.
    """
    return float(np.diff(points[:, 1], append=1) @ (1 - points[:, 0]))


def run(selector: EvolutionarySelector, X: pd.DataFrame, y: np.ndarray, seed: int) -> dict[str, Any]:
    """Search on two thirds of the rows, and measure the front's objectives on those and on the rest."""
    train, test = train_test_split(np.arange(len(y)), test_size=1 / 3, stratify=y, random_state=seed)
    front = selector.set_params(random_state=seed).fit(X.iloc[train], y[train]).front_
    order = np.argsort(front.values[:, 1])
    masks = front.masks[order]
    if front.objectives == WRAPPER:
        heldout = SubsetProblem(X, y, WRAPPER, estimator=LDA, cv=[(train, test)]).evaluate(masks)
        losses = [values / [1, X.shape[1]] + [1, 0] for values in (front.values[order], heldout)]
    else:
        # Both distances are largest on all columns, which scales them to 0..1.
        problems = [SubsetProblem(X.iloc[rows], y[rows], FILTER) for rows in (train, test)]
        everything = np.ones((1, X.shape[1]), bool)
        losses = [p.evaluate(masks) / np.abs(p.evaluate(everything)) + [0, 1] for p in problems]
    return dict(zip(MEASURES, map(hypervolume, losses), strict=True)) | {"history": selector.history_}


def holm(p_values: pd.Series) -> pd.Series:
    """P-values adjusted for their number (Holm 1979)."""
    rising = p_values.dropna().sort_values()
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Mean hypervolumes, and each variant's gain over its SPEA with Wilcoxon's test, paired by seed."""
    tables = []
    for (problem, reference), part in runs.groupby(["problem", "reference"], sort=False):
        table = pd.DataFrame({"problem": problem, "reference": reference}, pd.unique(part["variant"]))
        for measure in MEASURES:
            values = part.pivot(index="seed", columns="variant", values=measure)
            gains = values.drop(columns=reference).sub(values[reference], axis=0)
            table[measure], table[f"{measure}_gain"] = values.mean(), gains.mean()
            table[f"{measure}_p"] = holm(gains.apply(lambda gain: wilcoxon(gain).pvalue if gain.any() else 1))
        tables.append(table.rename_axis("variant").reset_index())
    return pd.concat(tables)


def draw(runs: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(2, 2, figsize=(10, 8), sharey="row", layout="constrained")
    for ax, ((reference, problem), part) in zip(
        axes.flat, runs.groupby(["reference", "problem"], sort=False), strict=True
    ):
        rows, names = pd.factorize(part["variant"])
        ax.plot(part["search"], rows - 0.15, "o", ms=4, mfc="none", color="grey", label="Search rows")
        ax.plot(part["heldout"], rows + 0.15, "o", ms=4, alpha=0.6, color="#0072B2", label="Held-out rows")
        ax.set_yticks(range(len(names)), names)
        ax.set(ylim=(len(names) - 0.5, -0.5), title=f"{reference} and its rivals: {problem}")
        ax.grid(axis="x", alpha=0.3)
    figure.supxlabel("Hypervolume; a point for each seed")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return figure


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    """Compare self-adaptive SPEA with fixed operators, fixed rates, NSGA-II and SPEA2."""
    study = Study(out, "adaptation", quick)
    X, y, _ = load(data, "emodb_is09")
    X, saved_run = study.columns(X), study.memory.cache(run)
    records = []
    for (reference, variant), algorithm in variants(X.shape[1]).items():
        for problem, objectives in PROBLEMS.items():
            for seed in range(2 if quick else 10):
                selector = study.search(objectives, algorithm, cv=3, pick="knee")
                labels = {"problem": problem, "reference": reference, "variant": variant, "seed": seed}
                records.append(labels | saved_run(selector, X, y, seed))
    runs = pd.DataFrame(records)
    study.table("hypervolume", summarise(runs))
    runs.drop(columns="history").to_csv(study.folder / "runs.csv", index=False)
    study.figure("hypervolume", draw(runs))

    figure, axes = plt.subplots(2, 2, figsize=(12, 7), layout="constrained")
    first = runs.query("variant == reference and seed == 0")
    for ax, row in zip(axes.flat, first.itertuples(), strict=True):
        plots.plot_crossover_shares(row.history, ax).set_title(f"{row.variant}: {row.problem}")
    study.figure("shares", figure)


if __name__ == "__main__":
    main()
