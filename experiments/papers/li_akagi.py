"""Li and Akagi (2018): selectors in the three-layer model, and the same selectors on 6,552 features.

    python -m experiments.papers.li_akagi DATA
    python -m experiments.papers.li_akagi . --table rated.csv --primitives bright,dark,high

Their listeners' ratings are not available, so the default table is film music. Its results are no
reproduction of their figures.
"""

from pathlib import Path
from typing import Any

import click
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evofs import InputError, MICPCFSSelector, PearsonSelector, SFFSSelector, ThreeLayerRegressor
from evofs.report import plots
from experiments.harness import experiment, load
from experiments.papers.corpus import plain_errors, read_corpus, table_options
from experiments.papers.protocol import Study, against

MEASURES = ["cc", "mae", "cc_pooled", "mae_pooled"]


def models(study: Study) -> dict[str, ThreeLayerRegressor]:
    """The paper's model under four selectors, then evofs's own default and a reference with no selection."""
    selectors = {
        "MIC-PCFS": MICPCFSSelector(random_state=None),
        "P-CCFS": PearsonSelector(),
        "SFFS": SFFSSelector(),
        # Outer folds for each primitive in each fold would cost six times the searches.
        "evolution": study.default_search().set_params(validation=None),
    }
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 4, 13)))
    return {name: ThreeLayerRegressor(selector) for name, selector in selectors.items()} | {
        "default model": ThreeLayerRegressor(),
        "ridge on all": ThreeLayerRegressor(SelectKBest(f_regression, k="all"), ridge),
    }


def three_layers(study: Study, arguments: dict[str, Any], seeds: list[int]) -> None:
    """Write the paper's two tables, with a column for each measure and selector, as means over ``seeds``."""
    evaluate = study.memory.cache(_evaluate)
    results = {
        (name, seed): evaluate(model.set_params(random_state=seed), arguments)
        for name, model in models(study).items()
        for seed in seeds
    }
    scores = pd.concat({key: result.scores for key, result in results.items()}, names=["method", "seed"])
    for layer, part in scores.groupby("layer", sort=False):
        table = part.pivot_table(MEASURES, "target", "method", sort=False, dropna=False)
        table.columns = [" ".join(column) for column in table.columns]
        study.table(f"{layer}s", table.reset_index())

    summary = []
    for (name, seed), result in results.items():
        means = result.scores.groupby("layer")["cc_pooled"].mean().add_suffix("_cc_pooled").to_dict()
        sizes = {
            "per_primitive": np.mean([len(kept) for fold in result.features for kept in fold.values()]),
            "in_all": np.mean([len(set().union(*fold.values())) for fold in result.features]),
        }
        summary.append({"method": name, "seed": seed} | means | sizes)
    study.table("by_seed", pd.DataFrame(summary))

    if arguments["Y"].shape[1] > 1:
        true = arguments["Y"].iloc[:, :2]
        figure, axes = plt.subplots(2, 2, figsize=(11, 10), sharex=True, sharey=True, layout="constrained")
        for ax, name in zip(axes.flat, models(study), strict=False):
            estimated = results[name, seeds[0]].dimensions[true.columns]
            plots.plot_valence_arousal(true.loc[estimated.index], estimated, ax)
            ax.set_title(name, loc="right")
        study.figure("dimensions", figure)


def _evaluate(model: ThreeLayerRegressor, arguments: dict[str, Any]) -> Any:
    return model.evaluate(**arguments, verbose=True)


def emo_large(study: Study, data: Path, seed: int) -> None:
    """The selectors on the paper's features, against the emotion labels and with speakers held out."""
    X, y, speakers = load(data, "emodb_emo_large")
    selectors = {"MIC-PCFS": "mic-pcfs", "P-CCFS": "pearson", "SFFS": "sffs"}
    result = study.compare(
        study.columns(X),
        y,
        speakers,
        selectors=selectors | {"evofs default": study.default_search()},
        estimators=["svm", "logit"],
        cv=min(study.n_folds, 5),
        random_state=seed,
    )
    study.table("emo_large", against(result, "all columns"))
    study.figure("emo_large", plots.plot_comparison(result).figure)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


@experiment
@table_options
@click.option("--primitives", help="With --table: the middle layer's columns, separated by commas.")
@click.option("--dimensions", default="valence,arousal", help="With --table; by default valence,arousal.")
@click.option("--folds", type=click.IntRange(2), help="With --table; by default one speaker is left out.")
@click.option("--seed", "seeds", type=click.IntRange(0), multiple=True, help="May be repeated.")
@plain_errors()
def main(
    data: Path,
    out: Path,
    quick: bool,
    table: Path | None,
    group: str | None,
    ignore: tuple[str, ...],
    primitives: str | None,
    dimensions: str,
    folds: int | None,
    seeds: tuple[int, ...],
) -> None:
    """Compare selectors in the three-layer model, on film music or on your table of features and ratings."""
    if (table is None) != (primitives is None):
        raise InputError("--table and --primitives go together.")
    path = data / (table or "ratings/soundtracks.parquet")
    if table is None:
        primitives, dimensions = "anger,fear,happy,sad,tender", "valence,energy,tension"
        # Seeds 0 and 1 chose the three-layer model's defaults on this table.
        group, folds, seeds = group or "album", folds or 5, seeds or (2, 3, 4)
    middle, top = _names(primitives), _names(dimensions)
    if len({*middle, *top}) < len(middle) + len(top):
        raise InputError("Name each rating once, in either --primitives or --dimensions.")
    X, ratings, groups = read_corpus(path, [*middle, *top], group, ignore)
    study = Study(out, f"li_akagi-{path.stem}", quick)
    arguments = {"X": study.columns(X), "Y": ratings[top], "primitives": ratings[middle], "groups": groups}
    chosen = list(seeds or [0])[: 1 if quick else None]
    three_layers(study, arguments | {"cv": 2 if quick else folds}, chosen)
    if table is None:
        emo_large(study, data, chosen[0])


if __name__ == "__main__":
    main()
