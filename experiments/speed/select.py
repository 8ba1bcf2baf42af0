"""The whole default ``evofs select`` on Emo-DB, start-up and validation included, beside RFECV."""

import json
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from experiments.harness import best_seconds, experiment, load, publish


def command(*arguments: object) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "evofs", *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, done.stdout


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    path = data / "emodb" / "emodb_is09.parquet"
    arguments = ("select", path, "--target", "emotion", "--group", "speaker", "--json")
    if not quick:
        command(*arguments)  # Fills the cache of compiled code.
    rows = []
    for seed in range(1 if quick else 5):
        seconds, output = command(*arguments, "--seed", seed)
        found = json.loads(output)
        scores = {name: found[name] for name in ("heldout_score", "baseline_score")}
        rows.append(
            {"run": f"evofs select --seed {seed}", "seconds": seconds, "kept": len(found["selected"])}
            | scores
        )

    X, y, groups = load(data, "emodb_is09")
    peer = RFECV(LogisticRegression(), step=100 if quick else 1, cv=StratifiedGroupKFold(5), n_jobs=-1)
    # More BLAS threads than one a worker would only fight over the cores.
    with warnings.catch_warnings(), threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        seconds = best_seconds(lambda: peer.fit(scale(X.to_numpy(float)), y, groups=groups), repeats=1)
    rows.append({"run": "RFECV on all cores, without start-up", "seconds": seconds, "kept": peer.n_features_})
    table = pd.DataFrame(rows).assign(speed_up=lambda table: seconds / table["seconds"])
    table.loc[len(table), ["run", "seconds"]] = "evofs --help", min(command("--help")[0] for _ in range(3))
    publish(table, out, "select")


if __name__ == "__main__":
    main()
