"""The default fit on each mixed table, and against RFECV around LightGBM on one of them."""

import warnings
from functools import partial
from pathlib import Path

import click
import pandas as pd
from sklearn.feature_selection import RFECV

from evofs import EvofsWarning, EvolutionarySelector
from experiments.harness import best_seconds, experiment, publish
from experiments.mixed import protocol

AGAINST_RFECV = "polish_bankruptcy"


@experiment
@click.option(
    "--part", "parts", type=click.Choice(["rfecv", "tables"]), multiple=True, default=["rfecv", "tables"]
)
def main(data: Path, out: Path, quick: bool, parts: tuple[str, ...]) -> None:
    warnings.simplefilter("ignore", EvofsWarning)
    X, y = protocol.load(data, AGAINST_RFECV, 600 if quick else None)
    X, booster = X.iloc[:, :6] if quick else X, protocol.booster(regression=False)
    selector = partial(EvolutionarySelector, n_jobs=1 if quick else -1, random_state=0)
    selector(booster, validation=2, max_evaluations=20).fit(
        X[::4], y[::4]
    )  # Compiles, and starts the workers.
    if "rfecv" in parts:
        fits = {
            "RFECV": RFECV(booster, scoring="roc_auc", n_jobs=1 if quick else -1),
            "evofs": selector(),
            "evofs with the booster": selector(booster),
        }
        seconds = pd.Series({name: best_seconds(partial(fit.fit, X, y), 1) for name, fit in fits.items()})
        kept = [fit.support_.sum() for fit in fits.values()]
        table = pd.DataFrame({"seconds": seconds, "speed-up": seconds["RFECV"] / seconds, "kept": kept})
        publish(table.reset_index(names="method"), out, "mixed_rfecv")
    if "tables" in parts and not quick:
        rows = []
        for name in protocol.TUNED + protocol.SET_ASIDE:
            X, y = protocol.load(data, name, None)
            rows.append((name, *X.shape, best_seconds(partial(selector().fit, X, y), 1)))
        publish(pd.DataFrame(rows, columns=["table", "rows", "columns", "seconds"]), out, "mixed_seconds")


if __name__ == "__main__":
    main()
