"""Generated tables whose rows depend on each other in one way, each with new rows from the same source."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

WIDTH, NEW_ROWS = 10, 2000


class Sample(NamedTuple):
    """A table whose first ``n_seen`` rows go to the selector."""

    X: pd.DataFrame
    y: np.ndarray
    n_seen: int


def _frame(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")


def independent(rng: np.random.Generator, signal: bool, n_rows: int = 300, classes: bool = True) -> Sample:
    X = rng.normal(size=(n_rows + NEW_ROWS, WIDTH))
    y = signal * (X[:, 0] + X[:, 1]) + rng.normal(size=len(X))
    return Sample(_frame(X), y > 0 if classes else y, n_rows)


def _with_rows(sample: Sample, seen: np.ndarray) -> Sample:
    rows = np.concatenate([seen, np.arange(sample.n_seen, len(sample.y))])
    return Sample(sample.X.iloc[rows].reset_index(drop=True), sample.y[rows], len(seen))


def each_row_twice(rng: np.random.Generator, signal: bool) -> Sample:
    return _with_rows(independent(rng, signal, 200), rng.permutation(400) % 200)


def oversampled(rng: np.random.Generator, signal: bool) -> Sample:
    """A class of a fifth is drawn up to a half. The new rows are balanced too."""
    sample = independent(rng, signal, 1000)
    common, rare = (np.flatnonzero(sample.y[:1000] == label) for label in (False, True))
    return _with_rows(sample, rng.permutation(np.concatenate([common[:240], rng.choice(rare[:60], 240)])))


def subjects(rng: np.random.Generator, signal: bool, name: str) -> Sample:
    """80 subjects with 5 similar rows and one label each."""
    people = independent(rng, signal, 80)
    who = np.concatenate([rng.permutation(400) % 80, np.arange(80, len(people.y))])
    X = _frame(people.X.to_numpy()[who] + 0.3 * rng.normal(size=(len(who), WIDTH)))
    return Sample(X.assign(**{name: [f"s{number}" for number in who]}), people.y[who], 400)


def series(rng: np.random.Generator, signal: bool, memory: float) -> Sample:
    """400 days in a shuffled file, and the next 100. With a ``memory`` of 1 the columns are random walks."""
    walks = lfilter([1], [1, -memory], rng.normal(size=(500, WIDTH + 1)), axis=0)
    y = walks[:, 0] + walks[:, 1] + 0.2 * walks[:, -1] if signal else walks[:, -1]
    X = _frame(walks[:, :-1]).assign(date=pd.date_range("2020-01-01", periods=500))
    return _with_rows(Sample(X, y, 400), rng.permutation(400))


DEPENDENT: dict[str, Callable[[np.random.Generator, bool], Sample]] = {
    "each row twice": each_row_twice,
    "oversampled": oversampled,
    "named subjects": partial(subjects, name="customer_id"),
    "unnamed subjects": partial(subjects, name="code"),
    "autoregressive series": partial(series, memory=0.9),
    "random walks": partial(series, memory=1.0),
}


def independent_variety(rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Independent rows of a random shape: correlated, perhaps discrete, dated, with a postcode or sorted."""
    n_rows, width = rng.choice([60, 200, 1000]), rng.choice([5, 12, 40, 300])
    values = rng.normal(size=(n_rows, width)) + rng.uniform(0, 2) * rng.normal(size=(n_rows, 1))
    X = _frame([values, values > 0, values.round(), (10 * values).round()][rng.integers(4)].astype(float))
    y = X["x0"].to_numpy() / X["x0"].std() + rng.uniform(0.2, 2) * rng.normal(size=n_rows)
    if rng.random() < 0.5:
        X["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(rng.integers(900, size=n_rows)), "D")
    if rng.random() < 0.5:
        codes = rng.integers(n_rows // 8, size=n_rows)
        X["postcode"], y = [f"p{code}" for code in codes], y + rng.normal(size=n_rows)[codes]
    y = [y, y > np.median(y), y > np.quantile(y, 0.9)][rng.integers(3)]
    order = [np.arange(n_rows), np.argsort(y, kind="stable"), np.argsort(X["x1"].to_numpy())][rng.integers(3)]
    return X.iloc[order], y[order]
