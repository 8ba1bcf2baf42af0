"""The accuracy that evofs reports on pure noise, where any honest figure is 0.5."""

import warnings
from pathlib import Path

import click
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from evofs import EvofsWarning, EvolutionarySelector
from experiments.harness import experiment, publish


def trial(pick: str | int, seed: int) -> dict[str, object]:
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(60, 100)), rng.permutation(60) % 2
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EvofsWarning)
        selector = EvolutionarySelector(scoring="accuracy", pick=pick, random_state=seed).fit(X, y)
    return {
        "pick": str(pick),
        "reported": selector.heldout_score_,
        "best point of the curve": selector.front_.curve.scores.mean(axis=0).max(),
        "warned": any("chance" in note for note in selector.notes_),
    }


@experiment
@click.option(
    "--pick", "rules", multiple=True, default=["one_se", "best", "knee", "10"], help="Repeat for several."
)
@click.option("--first-seed", default=0, help="The first of the 50 seeds.")
def main(data: Path, out: Path, quick: bool, rules: tuple[str, ...], first_seed: int) -> None:
    picks = [int(rule) if rule.isdecimal() else rule for rule in rules]
    seeds = range(first_seed, first_seed + (1 if quick else 50))
    rows = Parallel(1 if quick else -1)(delayed(trial)(pick, seed) for pick in picks for seed in seeds)
    publish(pd.DataFrame(rows).groupby("pick", sort=False).mean().reset_index(), out, "noise")


if __name__ == "__main__":
    main()
