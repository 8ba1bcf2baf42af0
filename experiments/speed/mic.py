"""MIC beside minepy on pairs of Emo-DB's features, and MIC-PCFS at the size of Li and Akagi's study.

minepy needs an environment of its own (``micromamba create -p DIR -c conda-forge minepy``). Set
``MINEPY_PYTHON`` to ``DIR/bin/python``.
"""

import json
import os
import subprocess
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd

from evofs import MICPCFSSelector, mic
from experiments.harness import best_seconds, experiment, load, publish

PEER = """
import json, sys, time
import minepy, numpy as np

left, right, estimator, repeats = json.load(sys.stdin)
times = []
for _ in range(repeats):
    start = time.perf_counter()
    values = minepy.cstats(np.array(left), np.array(right), est="mic_" + estimator)[0]
    times.append(time.perf_counter() - start)
json.dump([min(times), values.tolist()], sys.stdout)
"""


def minepy(python: str, left: np.ndarray, right: np.ndarray, estimator: str, repeats: int) -> tuple:
    """minepy's best time and its values for two tables, without its start-up."""
    given = json.dumps([left.T.tolist(), right.T.tolist(), estimator, repeats])
    return json.loads(subprocess.check_output([python, "-c", PEER], input=given, text=True))


def pair_by_pair(left: np.ndarray, right: np.ndarray, estimator: str) -> np.ndarray:
    return np.array([[mic(x, y, estimator=estimator) for y in right.T] for x in left.T])


def beside_minepy(python: str, X: np.ndarray, quick: bool) -> pd.DataFrame:
    count = 3 if quick else 20
    columns = np.random.default_rng(0).permutation(X.shape[1])
    left, right = X[:, columns[:count]], X[:, columns[count : 2 * count]]
    rows = []
    for estimator in ("approx", "e"):
        peer_seconds, expected = minepy(python, left, right, estimator, 1 if quick else 2)
        calls = {
            "table, 1 core": partial(mic, left, right, estimator=estimator),
            "table, 2 cores": partial(mic, left, right, estimator=estimator, n_jobs=2),
            "a call a pair": partial(pair_by_pair, left, right, estimator),
        }
        for name, call in calls.items():
            difference = np.abs(call() - expected).max()
            seconds = best_seconds(call, 5)
            rows.append(
                {
                    "estimator": estimator,
                    "call": name,
                    "ms_a_pair": 1000 * seconds / count**2,
                    "minepy_ms_a_pair": 1000 * peer_seconds / count**2,
                    "speed_up": peer_seconds / seconds,
                    "largest_difference": difference,
                }
            )
    return pd.DataFrame(rows)


def at_the_papers_size(X: np.ndarray, quick: bool) -> pd.DataFrame:
    """The listeners' ratings are not at hand, so each of 17 targets is a noisy mix of the main factors."""
    random = np.random.default_rng(0)
    X = X[random.permutation(len(X))[:200], : 100 if quick else None]
    ranks = pd.DataFrame(X).rank(pct=True).to_numpy()
    factors, strengths, _ = np.linalg.svd(ranks - ranks.mean(axis=0), full_matrices=False)
    Y = factors[:, :5] * strengths[:5] @ random.normal(size=(5, 17))
    Y = Y / Y.std(axis=0) + 0.3 * random.normal(size=Y.shape)
    rows = []
    for threshold in ("auto", 0.3):
        selector = MICPCFSSelector(threshold, n_jobs=-1)
        seconds = best_seconds(partial(selector.fit, X, Y), repeats=1)
        passing = (selector.relevance_ >= selector.threshold_[:, None]).sum(axis=1)
        rows.append(
            {
                "size": f"{X.shape[0]} x {X.shape[1]} x {Y.shape[1]}",
                "threshold": threshold,
                "seconds": seconds,
                "mean_relevant": passing.mean(),
                "mean_kept": np.mean([len(kept) for kept in selector.selected_]),
            }
        )
    return pd.DataFrame(rows)


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    X = load(data, "emodb_is09")[0].to_numpy(float)
    mic(X[:, 0], X[:, 1])  # Compiles, or loads the compiled code.
    if python := os.environ.get("MINEPY_PYTHON"):
        publish(beside_minepy(python, X, quick), out, "mic")
    else:
        click.echo("MINEPY_PYTHON is not set, so the comparison with minepy is left out.", err=True)
    publish(at_the_papers_size(load(data, "emodb_emo_large")[0].to_numpy(float), quick), out, "mic_pcfs")


if __name__ == "__main__":
    main()
