"""LightGBM's held-out scores on each selector's subsets of at most 3, 5, 10 and 20 columns."""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from evofs import EvolutionarySelector
from experiments.harness import experiment, publish
from experiments.mixed import peers
from experiments.mixed.protocol import PARTS, SIZES, Fold, judge
from experiments.quality.protocol import cache, run

PEERS = {
    "forest": peers.forest,
    "gain": peers.gain,
    "RFE": peers.rfe,
    "SHAP": peers.shap_elimination,
    "CatBoost": peers.catboost,
}


def ours(fold: Fold) -> peers.Subsets:
    front = (
        EvolutionarySelector(max_features=max(SIZES), validation=None, random_state=0)
        .fit(fold.X, fold.y)
        .front_
    )
    return {size: np.flatnonzero(front.pick(max_features=size)) for size in SIZES}


@experiment
@click.option("--part", "parts", type=click.Choice(list(PARTS)), multiple=True, default=["twelve", "others"])
@click.option("--seed", default=1, help="Of the folds.")
def main(data: Path, out: Path, quick: bool, parts: tuple[str, ...], seed: int) -> None:
    others, cached = {"gain": peers.gain} if quick else PEERS, cache(out).cache(judge, ignore=["data"])
    for part, tables in (
        {"quick": ("credit_g",)} if quick else {part: PARTS[part] for part in parts}
    ).items():
        methods = [(name, cached, method) for name, method in ({"all": peers.all_columns} | others).items()]
        methods.append(("evofs", judge, ours))
        rows = run([(*method, table, seed) for method in methods for table in tables], data, quick)
        by_table = rows.pivot_table("score", "table", "method", sort=False)
        summary = pd.concat([by_table, by_table.mean().to_frame("mean").T])
        best = by_table[list(others)].mean().idxmax()
        summary[f"lead over {best}"] = summary["evofs"] - summary[best]
        publish(summary.round(2).reset_index(names="table"), out, f"mixed_equal_size_{part}")


if __name__ == "__main__":
    main()
