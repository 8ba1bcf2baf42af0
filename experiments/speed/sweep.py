"""Time the public functions and commands on small, wide and tall generated tables, each beside a peer.

A peer whose name starts with "limit" does only the part of the job that nothing can avoid.
"""

import re
import resource
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from experiments.harness import experiment, publish
from experiments.speed.sweep_jobs import Bench, Call

SHAPES = {"small": (150, 20), "wide": (150, 3000), "tall": (12_000, 40)}
#: It loads the libraries and the compiled code, and is all that ``--quick`` runs.
WARM_UP = {"tiny": (80, 14)}
COLUMNS = ["job", "shape", "seconds", "cpu_seconds", "peer", "peer_seconds", "peer_cpu_seconds"]


def clocks() -> np.ndarray:
    """The wall time, and the CPU time of this process and of the commands that it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime])


def seconds(call: Call | None) -> np.ndarray:
    if call is None:
        return np.full(2, np.nan)
    start = clocks()
    call()
    return clocks() - start


@experiment
@click.option("--only", default="", metavar="REGEX", help="Run only the jobs whose name holds a match.")
def main(data: Path, out: Path, quick: bool, only: str) -> None:
    rows = []
    for label, shape in (WARM_UP if quick else WARM_UP | SHAPES).items():
        X, y = make_classification(*shape, n_informative=6, n_classes=3, random_state=0)
        reported = quick or label in SHAPES
        peer_seconds = cache(seconds)  # Some jobs share a peer.
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            for job in Bench(X, y, Path(folder), label).jobs():
                if re.search(only, job.name, re.IGNORECASE) and (reported or job.warms_up):
                    job.prepare()
                    row = job.name, label, *seconds(job.ours), job.peer_name, *peer_seconds(job.peer)
                    rows += [row] if reported else []
    if not rows:
        raise click.UsageError(f"No job's name matches {only!r}.")
    table = pd.DataFrame(rows, columns=COLUMNS)
    table["speed_up"] = table["peer_seconds"] / table["seconds"]
    publish(table.sort_values("speed_up"), out, "sweep")


if __name__ == "__main__":
    main()
