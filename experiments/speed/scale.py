"""Time and peak memory of the default fit on wide, tall and sparse tables, each in a process of its own."""

import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from evofs import EvofsWarning, EvolutionarySelector
from experiments.harness import experiment, load, publish


class Shape(NamedTuple):
    """A generated table. With ``levels``, its first useful column is categorical."""

    rows: int
    columns: int
    classes: int = 2
    levels: int = 0
    is_sparse: bool = False


#: The second table of each pair has ten times the columns, rows, classes or levels of the first.
PAIRS = (
    (Shape(300, 5_000), Shape(300, 50_000)),
    (Shape(30_000, 100), Shape(300_000, 100)),
    (Shape(10_000, 40, classes=3), Shape(10_000, 40, classes=30)),
    (Shape(30_000, 40, levels=500), Shape(30_000, 40, levels=5000)),
)
QUICK_PAIRS = ((Shape(300, 20), Shape(300, 200)),)
SPARSE = Shape(20_000, 200_000, is_sparse=True)
REAL = ("emodb_emo_large", "pcmac", "dota2", "blogfeedback")
N_PLANTED = 5


def planted(shape: Shape) -> tuple[Any, np.ndarray, np.ndarray]:
    """A table, classes that the sum of a few of its columns decides, and those columns."""
    rng = np.random.default_rng(0)
    useful = np.arange(N_PLANTED) * (shape[1] // N_PLANTED)
    if shape.is_sparse:
        counts = rng.poisson(1, (shape[0], N_PLANTED)).astype(float)
        rest = sparse.random_array((shape[0], shape[1] - N_PLANTED), density=100 / shape[1], rng=rng)
        X, useful = sparse.hstack([counts, rest], format="csr"), np.arange(N_PLANTED)
        signal = counts.sum(axis=1) - N_PLANTED
    else:
        X = rng.normal(size=shape[:2])
        signal = X[:, useful].sum(axis=1)
    if shape.levels:
        towns, effects = rng.integers(shape.levels, size=shape.rows), rng.normal(size=shape.levels)
        signal += effects[towns] - X[:, 0]
        X = pd.DataFrame(X).add_prefix("c").assign(c0=pd.Categorical(towns))
    labels = pd.qcut(signal + 0.3 * rng.normal(size=shape.rows), shape.classes, labels=False)
    return X, labels.astype(str), useful


def measure(case: Any, data: Path) -> dict[str, Any]:
    """One default fit on all cores. The peak is the whole process's, with its libraries and the table."""
    useful = groups = None
    if isinstance(case, str):
        X, y, groups = load(data, case)
    else:
        X, y, useful = planted(case)
    start, cpu_start = time.perf_counter(), time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EvofsWarning)
        selector = EvolutionarySelector(n_jobs=-1, random_state=0).fit(X, y, groups=groups)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "table": case if isinstance(case, str) else repr(case),
        "rows": X.shape[0],
        "columns": X.shape[1],
        "seconds": time.perf_counter() - start,
        "cpu_seconds": time.process_time() - cpu_start,
        "peak_gb": peak / 1e9,
        "kept": selector.support_.sum(),
        "planted_found": np.nan if useful is None else selector.support_[useful].sum(),
        "heldout": selector.heldout_score_,
        "all_columns": selector.baseline_score_,
    }


def in_new_process(*arguments: Any) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    rows = []
    if not quick:
        in_new_process(Shape(600, 20), data)  # Fills the cache of compiled code.
    for pair in QUICK_PAIRS if quick else PAIRS:
        small, large = (in_new_process(shape, data) for shape in pair)
        growth = {f"{name}_growth": large[name] / small[name] for name in ("seconds", "peak_gb")}
        rows += [small, large | growth]
    if not quick:
        rows += [in_new_process(SPARSE, data), *(in_new_process(name, data) for name in REAL)]
    publish(pd.DataFrame(rows), out, "scale")


if __name__ == "__main__":
    main()
