"""How near each kernel runs to this machine's limit, on one thread and on Emo-DB.

    python -m experiments.speed.limits DATA

First the limits are measured: multiply-adds in registers, reads from each level of memory, and look-ups in
a small table. Then each kernel's work is counted from the shape of its problem, and its share is the time
that this work takes at the limit over the time that the kernel takes. Only the main work is counted, and
an objective's time includes the Python around it, so no share can be expected to reach 100%.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale

from evofs import SubsetProblem, mic
from evofs.data.dataset import Dataset
from evofs.kernels import genomes
from evofs.kernels.strength import keep_medoids, strength_fitness
from evofs.objectives.context import Context
from evofs.objectives.proxy.loss import Proxy
from evofs.runtime.threads import serial_blas
from experiments.harness import best_seconds, experiment, load, publish
from experiments.speed import peaks
from experiments.speed.wrappers import CASES, SIZE

N_FOLDS, POPULATION = 5, 100


class Job(NamedTuple):
    """``run`` handles ``count`` of ``item``, each of which needs ``work`` of what ``limit`` measures."""

    kernel: str
    item: str
    run: Callable[[], Any]
    count: int
    work: float
    limit: str


def draw_masks(count: int, n_columns: int, size: int = SIZE) -> np.ndarray:
    """Random subsets of one size."""
    return np.random.default_rng(0).random((count, n_columns)).argsort(axis=1) < size


def solving(n_rhs: int) -> float:
    """The multiply-adds of one Cholesky factorisation, and of both substitutions for each side."""
    return SIZE**3 / 6 + n_rhs * SIZE**2


def wrapper_jobs(table: np.ndarray, classes: np.ndarray, count: int) -> Iterator[Job]:
    """The recognised models, once the columns' statistics and covariances are cached."""
    n_rows, n_classes = len(table), classes.max() + 1
    folds = list(StratifiedKFold(N_FOLDS, shuffle=True, random_state=0).split(table, classes))
    n_pairs = sum(len(train) * len(test) for train, test in folds) / 2  # Each distance serves two folds.
    work = {
        "5-NN regressor": (n_pairs * SIZE, peaks.INT16),
        "GaussianNB": (2 * n_rows * SIZE * n_classes, peaks.FLOAT64),
        "LDA, shrinkage 0.4": (
            N_FOLDS * solving(n_classes - 1) + n_rows * SIZE * (n_classes - 1),
            peaks.FLOAT64,
        ),
        "Ridge": (N_FOLDS * solving(1) + n_rows * SIZE, peaks.FLOAT64),
    }
    for name, (amount, limit) in work.items():
        estimator, scoring, *_ = CASES[name]
        X, y = (table, classes) if is_classifier(estimator) else (table[:, 1:], table[:, 0])
        problem = SubsetProblem(X, y, ["wrapper"], estimator=estimator, scoring=scoring, cv=folds)
        run = partial(problem.evaluate, draw_masks(count, X.shape[1]))
        yield Job(name, "subset", run, count, amount, limit)
    # Ridge does so little with each cell that reading its columns and covariances is the nearer limit.
    yield Job("Ridge", "subset", run, count, 8 * (n_rows * SIZE + N_FOLDS * SIZE**2 / 2), peaks.FAR_CACHE)


def proxy_jobs(table: np.ndarray, classes: np.ndarray, count: int) -> Iterator[Job]:
    """The default objective's two losses. The vote has at most 512 queries."""
    (n_rows, n_columns), n_classes = table.shape, classes.max() + 1
    proxy, masks = Proxy(Context(Dataset.build(table, classes), [])), draw_masks(count, n_columns)
    linear, vote = solving(n_classes) + n_rows * SIZE * n_classes, min(n_rows, 512) * n_rows * SIZE
    yield Job("proxy, linear", "subset", partial(proxy.linear, masks), count, linear, peaks.FLOAT32)
    yield Job("proxy, vote", "subset", partial(proxy.vote, masks), count, vote, peaks.FLOAT32)


def filter_jobs(table: np.ndarray, classes: np.ndarray, count: int) -> Iterator[Job]:
    """The compiled criteria, on half the columns as in the paper's search."""
    n_rows, n_columns = table.shape
    size = n_columns // 2
    work = {
        "intra_class": (4 * n_rows * size, peaks.NEAR_CACHE),
        # With a row for each class there is next to nothing to add up: the work is to find the columns.
        "inter_class": (n_columns, peaks.LOOK_UPS),
        "cfs": (size * (size - 1) / 2, peaks.LOOK_UPS),
        # Columns of five levels part the rows after log n / log 5 steps, each with five look-ups a row.
        "inconsistency": (5 * n_rows * np.log(n_rows) / np.log(5), peaks.LOOK_UPS),
    }
    masks = draw_masks(count, n_columns, size)
    for name, (amount, limit) in work.items():
        run = partial(SubsetProblem(table, classes, [name]).evaluate, masks)
        yield Job(name, "subset", run, count, amount, limit)


def mic_job(table: np.ndarray, count: int) -> Job:
    """MIC, against the look-ups of optimising every grid. Its bounds spare it many of those."""
    n_rows = len(table)
    rows = np.arange(2, int(n_rows**0.6 / 2) + 1)
    clumps = np.minimum(15 * (n_rows**0.6 // rows), n_rows * (1 - 1 / rows))
    work = 2 * np.sum(clumps**2 / 2 * (rows + 1))
    return Job("MIC", "pair", partial(mic, table[:, 1 : count + 1], table[:, 0]), count, work, peaks.LOOK_UPS)


def search_jobs(n_columns: int, count: int) -> Iterator[Job]:
    """SPEA's steps on one generation, each called ``count`` times. A value that is read is a look-up."""
    rng, n_words = np.random.default_rng(0), -(-n_columns // 64)
    archive, population = rng.random((2, POPULATION, 2))
    parents = np.packbits(draw_masks(POPULATION, 64 * n_words), axis=1).view(np.uint64)
    prior, state = np.full(64 * n_words, 1 / (64 * n_words)), np.zeros(1, np.uint64)
    rules = np.ones(len(prior), np.int64), prior, prior.cumsum(), 1, len(prior)
    ones, sizes = np.ones(POPULATION, np.int64), np.empty(POPULATION, np.int64)

    def move() -> None:
        genomes.move(parents.copy(), ones, ones, rules, state)

    def admit() -> None:
        genomes.admit(parents, 0, np.zeros(1024, np.uint64), rules, state, sizes)

    def cluster() -> None:
        keep_medoids(archive, POPULATION // 2, np.zeros(POPULATION, bool))

    listing = POPULATION * (n_words + 2 * SIZE)  # A genome's words, and each set bit's position and weight.
    steps = {
        "strength fitness": (partial(strength_fitness, archive, population), 3 * POPULATION**2),
        "clustering": (cluster, 6 * POPULATION**2),
        "genomes, swap a bit": (move, listing + POPULATION * np.log2(n_columns)),
        "genomes, admit": (admit, listing + POPULATION * n_words),
    }
    for name, (function, work) in steps.items():
        yield Job(name, "generation", partial(repeat, function, count), count, work, peaks.LOOK_UPS)


def repeat(function: Callable[[], Any], count: int) -> None:
    """Call a function that is too quick to time once."""
    for _ in range(count):
        function()


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    """Measure the machine's limits, and each kernel's share of its own."""
    frame, emotions, _ = load(data, "emodb_is09")
    table, classes = scale(frame.to_numpy(float)), np.unique(emotions, return_inverse=True)[1]
    count, repeats = (10, 1) if quick else (500, 7)
    rates, rows = peaks.measure(quick), []
    with serial_blas():
        jobs = [*wrapper_jobs(table, classes, count), *proxy_jobs(table, classes, count)]
        jobs += [*filter_jobs(table, classes, count), mic_job(table, count // 5)]
        for job in [*jobs, *search_jobs(table.shape[1], count)]:
            job.run()
            seconds = best_seconds(job.run, repeats) / job.count
            row = {"kernel": job.kernel, "each": job.item, "us": 1e6 * seconds, "work": round(job.work)}
            rows.append(
                row | {"in": job.limit, "percent_of_limit": 100 * job.work / rates[job.limit] / seconds}
            )
    publish(
        pd.DataFrame({"limit": list(rates), "billions_a_second": np.array([*rates.values()]) / 1e9}),
        out,
        "peaks",
    )
    publish(pd.DataFrame(rows), out, "limits")


if __name__ == "__main__":
    main()
