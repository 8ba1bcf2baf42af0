"""Importances and substitutes against planted effects, swaps on real tables, and their share of a fit."""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

from evofs import EvolutionarySelector
from experiments import harness
from experiments.mixed import protocol

EFFECTS = (3.0, 2.2, 1.5, 1.0)
#: The noise in a near copy, which is a true substitute, and in a relative, which is a false one.
NEAR, FAR = (0.05, 0.1), (0.6, 1.0)
#: Rows, noise columns, whether the target is classes, and whether the effects are steps.
KINDS = {
    "regression": (600, 40, False, False),
    "classes": (1500, 120, True, False),
    "wide": (200, 1000, False, False),
    "steps": (3000, 10, False, True),
}
MIXED = ("polish_bankruptcy", "ozone_days", "ames")
NUMERIC = ("musk1", "urban_land_cover", "communities_crime")
MOST_SWAPS, RESAMPLES = 8, 30


class Timed(EvolutionarySelector):
    """Records the processor time of the whole fit, and of its table and predictions."""

    def fit(self, *arguments: Any) -> "Timed":  # type: ignore[override]
        start = time.process_time()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            super().fit(*arguments)
        self.added = self.table_seconds / (time.process_time() - start - self.table_seconds)
        return self

    def _answer(self, *arguments: Any) -> None:
        start = time.process_time()
        super()._answer(*arguments)
        self.table_seconds = time.process_time() - start


def generate(kind: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Effect i is in the columns ``true i`` and ``near i``, and blurred in those named ``far i``."""
    n_rows, n_noise, classes, steps = KINDS[kind]
    rng, columns = np.random.default_rng(seed), {}
    signals = rng.normal(size=(len(EFFECTS), n_rows))
    for effect, signal in enumerate(signals):
        for name, spreads in ("true", [0]), ("near", NEAR), ("far", FAR):
            columns |= {f"{name} {effect} {s}": signal + s * rng.normal(size=n_rows) for s in spreads}
    columns |= {f"noise - {number}": rng.normal(size=n_rows) for number in range(n_noise)}
    y = np.array(EFFECTS) @ (1.3 * np.tanh(2 * signals) if steps else signals) + rng.normal(size=n_rows)
    return pd.DataFrame(columns).sample(frac=1, axis=1, random_state=seed), y > 0 if classes else y


def planted(kind: str, seed: int) -> dict[str, Any]:
    """The counts for one generated table.

    If two selected columns carry one effect, next to nothing is lost without either. The true order is
    therefore that of the effects with one column, and then those with more.
    """
    selector = Timed(random_state=seed).fit(*generate(kind, seed))
    table = selector.feature_table_
    effect_of = pd.Series(
        {name: name.split()[1] for name in table.index if name.startswith(("true", "near"))}
    )
    chosen, out = (effect_of[table["selected"][effect_of.index] == side] for side in (True, False))
    importance = table["importance"][chosen.index].groupby(chosen).max()
    true = {(own, other) for own, effect in chosen.items() for other in out.index[out == effect]}
    listed = {(own, other) for own, others in table["substitutes"].items() for other in others}
    is_doubled = chosen.value_counts()[importance.index] > 1
    in_order = [*importance[~is_doubled], max(importance[is_doubled], default=0)]
    return {
        "kind": kind,
        "tables": 1,
        "in_true_order": all(first > second for first, second in pairwise(in_order)),
        "effects_missed": len(EFFECTS) - len(importance),
        "effects_doubled": is_doubled.sum(),
        "true": len(true),
        "found": len(true & listed),
        "listed": len(listed),
        "false": len(listed - true),
    }


def swaps(data: Path, name: str) -> Iterator[dict[str, Any]]:
    """Select on two thirds of a table. LightGBM scores each swap on the rest, which the fit never saw."""
    if name in NUMERIC:
        X, y, _ = harness.load(data, name)
        X.columns = [f"x{at}" for at in range(X.shape[1])]
        y = y if name in protocol.REGRESSION else np.unique(y, return_inverse=True)[1]
    else:
        X, y = protocol.load(data, name)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=1 / 3, random_state=0)
    fold = protocol.Fold(X_train, y_train, X_test, y_test, name in protocol.REGRESSION)
    selector = Timed(random_state=0).fit(fold.X, fold.y)
    own, table = np.flatnonzero(selector.support_), selector.feature_table_.sort_values("rank")
    whole, listed = scores(fold, own), table["substitutes"][table["substitutes"].map(len) > 0]
    yield {"table": name, "added": selector.added}
    for column, others in listed.head(MOST_SWAPS).items():
        rest = own[own != X.columns.get_loc(column)]
        # The last substitute is the least alike, and so the hardest test.
        loss, *resampled = whole - scores(fold, np.append(rest, X.columns.get_loc(others[-1])))
        yield {"table": name, "loss": loss, "clear": int(loss > 2 * np.std(resampled))}


def scores(fold: protocol.Fold, columns: np.ndarray) -> np.ndarray:
    """100 × LightGBM's R² or ROC AUC on the test rows, then under fixed bootstrap weights."""
    model = protocol.booster(fold.regression).fit(fold.X.iloc[:, np.sort(columns)], fold.y)
    X, y = fold.X_test.iloc[:, np.sort(columns)], fold.y_test
    weights = [np.ones(len(y)), *np.random.default_rng(0).exponential(size=(RESAMPLES, len(y)))]
    if fold.regression:
        score = partial(r2_score, y, model.predict(X))
    else:
        score = partial(roc_auc_score, np.eye(len(model.classes_))[y], model.predict_proba(X))
    return 100 * np.array([score(sample_weight=sample) for sample in weights])


@harness.experiment
def main(data: Path, out: Path, quick: bool) -> None:
    kinds = list(KINDS)[: 2 if quick else None]
    rows = [planted(kind, seed) for kind in kinds for seed in range(10, 11 if quick else 15)]
    harness.publish(pd.DataFrame(rows).groupby("kind", sort=False, as_index=False).sum(), out, "planted")
    found = pd.DataFrame(
        row for name in (NUMERIC[:2] if quick else NUMERIC + MIXED) for row in swaps(data, name)
    )
    summary = found.groupby("table", sort=False, as_index=False).agg(
        swaps=("loss", "count"),
        mean_points_lost=("loss", "mean"),
        most_points_lost=("loss", "max"),
        clear_losses=("clear", "sum"),
        share_added_to_fit=("added", "first"),
    )
    harness.publish(summary, out, "swaps")


if __name__ == "__main__":
    main()
