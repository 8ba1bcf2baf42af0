"""What the default pick costs LightGBM, against all columns."""

from pathlib import Path

import click
import numpy as np

from evofs import EvolutionarySelector
from experiments.harness import experiment, publish
from experiments.mixed import peers
from experiments.mixed.protocol import PARTS, Fold, judge
from experiments.quality.protocol import cache, run


def default_pick(fold: Fold) -> peers.Subsets:
    return {"own": np.flatnonzero(EvolutionarySelector(random_state=0).fit(fold.X, fold.y).support_)}


@experiment
@click.option("--part", type=click.Choice(list(PARTS)), default="twelve")
def main(data: Path, out: Path, quick: bool, part: str) -> None:
    tables = ("credit_g",) if quick else PARTS[part]
    methods = (
        ("all", cache(out).cache(judge, ignore=["data"]), peers.all_columns),
        ("evofs", judge, default_pick),
    )
    rows = run([(*method, table, 1) for method in methods for table in tables], data, quick)
    scores, kept = (rows.pivot_table(value, "table", "method") for value in ("score", "kept"))
    table = scores.assign(
        loss=scores["all"] - scores["evofs"],
        kept=kept["evofs"],
        percent_kept=100 * kept["evofs"] / kept["all"],
    )
    table.loc["median", ["loss", "percent_kept"]] = table[["loss", "percent_kept"]].median()
    publish(table.round(2).reset_index(), out, "mixed_own_size")


if __name__ == "__main__":
    main()
