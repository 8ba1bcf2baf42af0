"""The reported score and its interval, against the score on rows that the fit never saw."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from evofs import EvofsWarning, EvolutionarySelector
from evofs.data.dataset import Dataset
from evofs.data.splitting import plan_split
from evofs.runtime.evaluator import RunContext
from evofs.validation.scorer import Scorer
from experiments.harness import experiment, load, publish
from experiments.honesty.tables import DEPENDENT, Sample, independent, independent_variety

TIMED = ("appliances_energy", "hotel_cancellation", "ozone_days", "vehicle_fraud")
#: Of a real table with a time, this many rows are drawn.
MOST_ROWS = 4000


def trial(sample: Sample, seed: int, time: Any = None, **settings: Any) -> tuple[Any, float]:
    """A fitted selector, and the score on the new rows of its model with its columns."""
    X, y, n_seen = sample
    selector = EvolutionarySelector(random_state=seed, **settings).fit(X[:n_seen], y[:n_seen], time=time)
    fold = np.arange(n_seen), np.arange(n_seen, len(y))
    scorer = Scorer(None, selector.metric_, selector.family_)
    scores = scorer.on(Dataset.build(X, y, task=selector.task_), [fold], RunContext(seed))
    return selector, float(scores.scores(selector.support_[None])[0, 0])


def dependent_rows(n_seeds: int) -> Iterator[dict[str, Any]]:
    for kind, make in DEPENDENT.items():
        for signal in False, True:
            runs = [trial(make(np.random.default_rng(seed), signal), seed) for seed in range(n_seeds)]
            reported, new = np.array([(selector.heldout_score_, score) for selector, score in runs]).T
            yield {
                "table": kind,
                "signal": signal,
                "split changed": np.mean(["at random" not in selector.split_ for selector, _ in runs]),
                "reported": reported.mean(),
                "new rows": new.mean(),
                "gap": np.mean(reported - new),
                # R² has no lower bound, and a few wild extrapolations decide its mean.
                "gap, scores cut at 0": np.mean(reported.clip(0) - new.clip(0)),
            }


def coverage(n_seeds: int) -> Iterator[dict[str, Any]]:
    for n_rows in 60, 200, 2000:
        for classes in True, False:
            samples = (independent(np.random.default_rng(s), True, n_rows, classes) for s in range(n_seeds))
            runs = [trial(sample, seed) for seed, sample in enumerate(samples)]
            low, high, new = np.array([(*selector.heldout_interval_, score) for selector, score in runs]).T
            covered = np.mean((low <= new) & (new <= high))
            yield {
                "rows": n_rows,
                "metric": runs[0][0].metric_,
                "covered": covered,
                "width": np.mean(high - low),
            }


def permuted_labels(data: Path, n_seeds: int) -> Iterator[dict[str, Any]]:
    X, y, _ = load(data, "colon")
    silent = 0
    for seed in range(n_seeds):
        selector = EvolutionarySelector(scoring="roc_auc", max_features=10, random_state=seed)
        selector.fit(X, np.random.default_rng(seed).permutation(y))
        silent += not any("chance" in note for note in selector.notes_)
    yield {"table": "colon", "runs": n_seeds, "with no warning": silent}


def _change(X: pd.DataFrame, y: Any) -> str:
    """How the split differs from shuffled folds; empty if it does not."""
    data = plan_split(Dataset.build(X, y), [5], np.zeros(X.shape[1], bool))
    assert data.split is not None
    return data.split.sentence if data.split.found_groups or data.split.found_time else ""


def changed_splits(data: Path, n_tables: int) -> Iterator[dict[str, Any]]:
    count = sum(bool(_change(*independent_variety(np.random.default_rng(seed)))) for seed in range(n_tables))
    yield {"table": "generated, independent", "split": f"Changed on {count} of {n_tables}."}
    for path in sorted([*data.glob("tables/*.parquet"), *data.glob("mixed/*.parquet")]):
        table = pd.read_parquet(path)
        if change := _change(table.drop(columns="target"), table["target"]):
            yield {"table": path.stem, "split": change}


def last_fifth(data: Path, most_rows: int) -> Iterator[dict[str, Any]]:
    for path in filter(Path.exists, (data / "mixed" / f"{name}.parquet" for name in TIMED)):
        table = pd.read_parquet(path)
        table = table.sample(min(most_rows, len(table)), random_state=0).sort_values("time", kind="stable")
        time, y = table.pop("time").to_numpy(), table.pop("target").to_numpy()
        sample = Sample(table, y, int(time.searchsorted(time[len(time) * 4 // 5])))
        selector, new = trial(sample, 0, time[: sample.n_seen])
        shuffled, _ = trial(sample, 0, validation=KFold(5, shuffle=True))
        low, high = selector.heldout_interval_
        figures = {"reported": selector.heldout_score_, "low": low, "high": high, "last fifth": new}
        yield (
            {"table": path.stem, "metric": selector.metric_} | figures | {"shuffled": shuffled.heldout_score_}
        )


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    """Compare reported scores with those on new subjects and later rows."""
    warnings.simplefilter("ignore", EvofsWarning)
    parts = {
        "changed_splits": changed_splits(data, 5 if quick else 400),
        "dependent_rows": dependent_rows(1 if quick else 20),
        "coverage": coverage(1 if quick else 20),
        "permuted_labels": permuted_labels(data, 1 if quick else 80),
        "last_fifth": last_fifth(data, 300 if quick else MOST_ROWS),
    }
    for name, rows in parts.items():
        publish(pd.DataFrame(rows), out, name)


if __name__ == "__main__":
    main()
