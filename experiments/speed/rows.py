"""What weights, groups and time add to the default fit, on a small, a wide, a tall and a mixed table."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from evofs import EvofsWarning, EvolutionarySelector
from experiments.harness import best_seconds, experiment, publish
from experiments.mixed.protocol import load

SHAPES = {"small": (150, 20), "wide": (150, 3000), "tall": (12_000, 40)}


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    warnings.simplefilter("ignore", EvofsWarning)
    tables = {
        name: make_classification(*shape, n_informative=6, random_state=0) for name, shape in SHAPES.items()
    }
    tables = {"small": tables["small"]} if quick else tables | {"mixed": load(data, "support_death")}
    fit, rng, rows = EvolutionarySelector(n_jobs=-1, random_state=0).fit, np.random.default_rng(0), []
    fit(*make_classification(100 if quick else 600, 14, random_state=0))  # Loads the compiled code.
    for name, (X, y) in tables.items():
        options = {
            "plain": {},
            "weights": {"sample_weight": rng.uniform(0.2, 3, len(y))},
            "groups": {"groups": np.arange(len(y)) // 5},
            "time": {"time": np.arange(len(y))},
        }
        seconds = {label: best_seconds(partial(fit, X, y, **given), 1) for label, given in options.items()}
        rows.append({"table": name} | seconds)
    publish(pd.DataFrame(rows), out, "rows")


if __name__ == "__main__":
    main()
