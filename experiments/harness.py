"""What every experiment shares: its command line, its tables, its clock and its output."""

import platform
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import joblib
import numpy as np
import pandas as pd


def experiment(function: Callable[..., None]) -> click.Command:
    """Make ``function(data, out, quick)`` the command ``python -m experiments.NAME DATA``."""
    folder = click.Path(file_okay=False, path_type=Path)
    for decorate in (
        click.option("--quick", is_flag=True, help="A run of seconds that checks the code, not the claim."),
        click.option("--out", type=folder, default="results", help="The folder for tables and figures."),
        click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path)),
    ):
        function = decorate(function)
    return click.command()(function)


def load(data: Path, name: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
    """Features, target and groups of ``emodb/NAME.parquet`` or ``tables/NAME.parquet``."""
    if name.startswith("emodb"):
        frame = pd.read_parquet(data / "emodb" / f"{name}.parquet").drop(columns="file")
        frame = frame.rename(columns={"emotion": "target", "speaker": "group"})
    else:
        frame = pd.read_parquet(data / "tables" / f"{name}.parquet")
    groups = frame.pop("group").to_numpy() if "group" in frame else None
    target = frame.pop("target").to_numpy()
    return frame, target, groups


def best_seconds(function: Callable[[], Any], repeats: int = 3) -> float:
    """The shortest wall time of ``repeats`` calls. Warm compiled code up first if ``repeats`` is 1."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def publish(table: pd.DataFrame, out: Path, name: str) -> None:
    """Print ``table`` with the machine that made it, and save it as ``OUT/NAME.csv``."""
    out.mkdir(parents=True, exist_ok=True)
    table.to_csv(out / f"{name}.csv", index=False)
    libraries = ", ".join(f"{library} {version(library)}" for library in ("numpy", "numba", "scikit-learn"))
    machine = f"{joblib.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    click.echo(f"\n{name} ({machine}, {libraries})")
    click.echo(table.to_string(index=False, float_format="{:.4g}".format))
