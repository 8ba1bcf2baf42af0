"""Reading and writing each file format, beside the usual library call on the same table."""

import csv
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import arff
import numpy as np
import openpyxl  # noqa: F401  (or the first writer to run would pay for loading it)
import pandas as pd
from scipy.io import loadmat, savemat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from evofs.errors import EvofsWarning
from evofs.io.loading import load_table, read_table
from evofs.io.reading import Layout
from evofs.io.roles import Roles, assign_roles
from evofs.io.writers import write_table
from experiments.harness import experiment, publish

SHAPES = {"small": (150, 20), "tall": (12_000, 40), "wide": (150, 3000)}
LONG = (200_000, 40)
#: Spreadsheets are slow in any library, so they get this share of a large table's longer side.
SHEET_SHARE = 0.1
#: How the file is written, and what pandas must be told to read it. evofs is told nothing.
DIALECTS = {
    "plain": ({}, {}),
    "7 digits, as openSMILE": ({"float_format": "%.6e"}, {}),
    "quoted text, as R": ({"quoting": csv.QUOTE_NONNUMERIC}, {}),
    "semicolons and decimal commas": ({"sep": ";", "decimal": ","},) * 2,
}

Call = Callable[[], object]
#: What is done, to a table of which shape, our call, and the peer's name and call.
Job = tuple[str, tuple[int, ...], Call, str, Call]


def understand(path: Path) -> Roles:
    return assign_roles(load_table(path, Layout()), ["emotion"], "speaker")


def dialect_jobs(frame: pd.DataFrame, folder: Path) -> Iterator[Job]:
    path = folder / "table.csv"
    for dialect, (writing, reading) in DIALECTS.items():
        frame.to_csv(path, index=False, **writing)
        if (shape := understand(path).X.shape) != (len(frame), frame.shape[1] - 3):
            raise RuntimeError(f"{dialect} was read as {shape}.")
        peer = partial(pd.read_csv, path, **reading)
        yield f"read CSV and roles: {dialect}", frame.shape, partial(understand, path), "pandas", peer


def long_jobs(folder: Path) -> Iterator[Job]:
    """Tables long enough that finding the header, a few milliseconds, does not count."""
    random = np.random.default_rng(0)
    for name, values in (("floats", random.normal(size=LONG).round(4)), ("counts", random.poisson(3, LONG))):
        pd.DataFrame(values).add_prefix("c").to_csv(path := folder / "long.csv", index=False)
        yield f"read CSV of {name}", LONG, partial(read_table, path), "pandas", partial(pd.read_csv, path)


def load_arff(path: Path) -> pd.DataFrame:
    with path.open() as file:
        return pd.DataFrame(arff.load(file)["data"])


def format_jobs(shape: tuple[int, int], folder: Path) -> Iterator[Job]:
    """Floats at full precision, or counts, and a column of labels."""
    warnings.filterwarnings("ignore", "Skipped line", EvofsWarning)
    random = np.random.default_rng(0)
    X, y = random.normal(size=shape), random.integers(3, size=shape[0])
    frame = pd.DataFrame(X).add_prefix("c").assign(label=np.array(["red", "green", "blue"])[y])
    part = int(max(max(shape) * SHEET_SHARE, 150))
    sheet = frame.iloc[:part] if shape[0] > shape[1] else frame.iloc[:, -part:]

    def reading(name: str, path: Path, table: pd.DataFrame, peer: str, read: Callable[[Path], object]) -> Job:
        if (found := read_table(path).shape) != table.shape:
            raise RuntimeError(f"{name} was read as {found}.")
        return f"read {name}", table.shape, partial(read_table, path), peer, partial(read, path)

    for name, suffix, table, write, peer, read in (
        ("CSV", "csv", frame, frame.to_csv, "pandas", pd.read_csv),
        ("Parquet", "parquet", frame, frame.to_parquet, "pandas", pd.read_parquet),
        (
            "xlsx",
            "xlsx",
            sheet,
            sheet.to_excel,
            "pandas, calamine",
            partial(pd.read_excel, engine="calamine"),
        ),
    ):
        path = folder / f"table.{suffix}"
        ours, theirs = partial(write_table, table, path), partial(write, path, index=False)
        yield f"write {name}", table.shape, ours, "pandas", theirs
        yield reading(name, path, table, peer, read)

    counts = pd.DataFrame(random.poisson(3, shape)).add_prefix("c")
    counts.to_csv(path := folder / "counts.csv", index=False)
    yield reading("CSV of counts", path, counts, "pandas", pd.read_csv)
    frame.round(4).to_csv(path := folder / "quoted.csv", index=False, quoting=csv.QUOTE_NONNUMERIC)
    yield reading("CSV with quoted text", path, frame, "pandas", pd.read_csv)
    rounded = frame.round(4)
    lines = rounded.to_csv(index=False).splitlines(keepends=True)
    totals = ",".join(map(str, [*rounded.sum(numeric_only=True), "Total"]))
    (path := folder / "totals.csv").write_text("".join([*lines, totals]))
    yield reading("CSV with totals", path, frame, "pandas", pd.read_csv)
    (path := folder / "comments.csv").write_text("".join([*lines[:100], "# A pause\n\n", *lines[100:]]))
    yield reading("CSV with comments", path, frame, "pandas", partial(pd.read_csv, comment="#"))
    header = "".join(f"@attribute {name} numeric\n" for name in frame.columns[:-1])
    rows = (folder / "table.csv").read_text().split("\n", 1)[1]
    path = folder / "table.arff"
    path.write_text(f"@relation r\n{header}@attribute label {{red,green,blue}}\n@data\n{rows}")
    yield reading("ARFF", path, frame, "liac-arff", load_arff)
    dump_svmlight_file(X * (np.abs(X) > 1), y, str(path := folder / "table.svm"), zero_based=False)
    yield reading("LIBSVM", path, frame, "scikit-learn", load_svmlight_file)
    savemat(path := folder / "table.mat", {"X": X, "y": y}, do_compression=True)
    yield reading("MATLAB", path, frame, "SciPy", loadmat)


def clocks(function: Call) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    function()
    return time.perf_counter() - wall, time.process_time() - cpu


def measure(job: Job, quick: bool) -> dict[str, object]:
    """The best of three to five runs, in turns, so that a busy spell slows both."""
    name, shape, ours, peer, theirs = job
    times = [[*clocks(ours), *clocks(theirs)]]
    while not quick and len(times) < (5 if np.sum(times, axis=0)[[0, 2]].sum() < 0.5 else 3):
        times.append([*clocks(ours), *clocks(theirs)])
    seconds, cpu, peer_seconds, peer_cpu = np.min(times, axis=0)
    about = {"job": name, "shape": "{} × {}".format(*shape), "seconds": seconds, "peer": peer}
    return about | {
        "peer_seconds": peer_seconds,
        "ratio": seconds / peer_seconds,
        "cpu_ratio": cpu / peer_cpu,
    }


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    speech = pd.read_parquet(data / "emodb" / f"emodb_{'is09' if quick else 'emo_large'}.parquet")
    with tempfile.TemporaryDirectory() as folder:
        shapes = list(SHAPES.values())[: 1 if quick else None]
        sources = [
            *(format_jobs(shape, Path(folder)) for shape in shapes),
            *([] if quick else [long_jobs(Path(folder))]),
            dialect_jobs(speech, Path(folder)),
        ]
        rows = [measure(job, quick) for jobs in sources for job in jobs]
    publish(pd.DataFrame(rows), out, "reading")


if __name__ == "__main__":
    main()
