"""Reading 535 × 6,552 from CSV, roles included, beside ``pandas.read_csv`` on the same file."""

import csv
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from evofs.io.reading import Layout
from evofs.io.roles import Roles, assign_roles
from evofs.io.tables import load_table
from experiments.harness import experiment, publish

#: How the file is written, and what pandas must be told to read it. evofs is told nothing.
DIALECTS = {
    "plain": ({}, {}),
    "7 digits, as openSMILE": ({"float_format": "%.6e"}, {}),
    "quoted text, as R": ({"quoting": csv.QUOTE_NONNUMERIC}, {}),
    "semicolons and decimal commas": ({"sep": ";", "decimal": ","},) * 2,
}


def understand(path: Path) -> Roles:
    return assign_roles(load_table(path, Layout()), ["emotion"], "speaker")


def clocks(function: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    function()
    return time.perf_counter() - wall, time.process_time() - cpu


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    frame = pd.read_parquet(data / "emodb" / f"emodb_{'is09' if quick else 'emo_large'}.parquet")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for dialect, (writing, reading) in DIALECTS.items():
            frame.to_csv(path, index=False, **writing)
            shape = understand(path).X.shape
            if shape != (len(frame), frame.shape[1] - 3):
                raise RuntimeError(f"{dialect} was read as {shape}.")
            readers = partial(understand, path), partial(pd.read_csv, path, **reading)
            # In turns, so that a busy spell slows both.
            times = [[*clocks(readers[0]), *clocks(readers[1])] for _ in range(1 if quick else 3)]
            ours, our_cpu, theirs, their_cpu = pd.DataFrame(times).min()
            rows.append(
                {"file": dialect, "evofs_seconds": ours, "pandas_seconds": theirs}
                | {"ratio": ours / theirs, "cpu_ratio": our_cpu / their_cpu}
            )
    publish(pd.DataFrame(rows), out, "reading")


if __name__ == "__main__":
    main()
