"""The best subset within each budget, beside the best that cross-validating every subset finds.

Both choose on two thirds of the rows, and one model scores both on the other third. With a linear model,
evofs gets it as its estimator. With LightGBM, evofs runs on its defaults and never sees it.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.cluster import FeatureAgglomeration
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from evofs import EvolutionarySelector, SubsetProblem
from experiments.harness import experiment, publish
from experiments.mixed import protocol

#: The budgets, as shares of what all groups cost.
SHARES = (0.05, 0.1, 0.2, 0.35, 0.5)
#: The ozone table's instruments, as a pattern and an invented price.
INSTRUMENTS = (
    *(("WSR.*", 15), (r"T(1?\d|2[0-3]|_..)", 10), (".*85", 40), (".*70", 45)),
    *((".*50", 50), ("KI|TT", 30), ("SLP.*", 5), ("Precp", 2)),
)
#: Each table's judge, and its number of splits.
CASES = (
    *(
        (name, "linear", 5)
        for name in ("ozone_days", "breast_cancer", "communities_crime", "polish_bankruptcy")
    ),
    *((name, "linear", 5) for name in ("ames", "caravan")),
    ("ozone_days", "LightGBM", 3),
)
_MOST_ROWS, _MOST_COLUMNS = 3000, 42


def priced_table(data: Path, name: str, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A numeric table, its target, each column's group, and each group's price."""
    if name == "breast_cancer":
        (X, y), groups = load_breast_cancer(return_X_y=True), np.arange(30) % 10
    else:
        frame, y = protocol.load(data, name, _MOST_ROWS)
        frame = frame.select_dtypes("number").astype(float)
        frame = frame.fillna(frame.median()).loc[:, frame.std() > 0]
        if name == "ozone_days":
            matches = [frame.columns.str.fullmatch(pattern) for pattern, _ in INSTRUMENTS]
            return (
                frame.to_numpy(),
                y,
                np.argmax(matches, axis=0),
                np.array([price for _, price in INSTRUMENTS]),
            )
        # Columns that correlate come from one source. A linear judge needs ranks for the heavy tails.
        X = frame.iloc[:, :: -(-frame.shape[1] // _MOST_COLUMNS)].rank().to_numpy()
        groups = FeatureAgglomeration(14).fit(scale(X)).labels_
    return X, y, groups, np.random.default_rng(seed).integers(1, 21, groups.max() + 1)


def judge_of(kind: str, regression: bool) -> Any:
    if kind == "LightGBM":
        return protocol.booster(regression, n_estimators=40, learning_rate=0.15, num_leaves=8, max_bin=15)
    model = Ridge(10) if regression else LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1)
    return make_pipeline(StandardScaler(), model)


def one_split(data: Path, name: str, kind: str, seed: int) -> Iterator[dict[str, Any]]:
    (X, y, groups, prices), regression = priced_table(data, name, seed), name in protocol.REGRESSION
    model, scoring = judge_of(kind, regression), "r2" if regression else "roc_auc"
    X, X_test, y, y_test = train_test_split(
        X, y, test_size=1 / 3, random_state=seed, stratify=None if regression else y
    )
    budgets = [max(round(share * prices.sum()), prices.min()) for share in SHARES]

    chosen = (np.arange(1, 2 ** len(prices))[:, None] >> np.arange(len(prices)) & 1).astype(bool)
    chosen = chosen[chosen @ prices <= max(budgets)]
    problem = SubsetProblem(X, y, ["wrapper"], estimator=model, scoring=scoring, random_state=seed)
    losses = problem.evaluate(chosen[:, groups])[:, 0]

    selector = EvolutionarySelector(
        model if kind == "linear" else None,
        scoring=scoring,
        validation=None,
        pick="knee",
        feature_groups=[f"group {group}" for group in groups],
        costs={f"group {group}": price for group, price in enumerate(prices)},
        random_state=seed,
    )

    def held_out(mask: np.ndarray) -> float:
        return 100 * get_scorer(scoring)(clone(model).fit(X[:, mask], y), X_test[:, mask], y_test)

    for share, budget in zip(SHARES, budgets, strict=True):
        front = selector.set_params(max_cost=budget).fit(X, y).front_
        best = chosen[np.where(chosen @ prices <= budget, losses, np.inf).argmin()]
        scores = {"evofs": held_out(front.pick("best")), "exhaustive": held_out(best[groups])}
        yield {"table": name, "judge": kind, "groups": len(prices), "seed": seed, "budget": share} | scores


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rows = pd.DataFrame(
            row
            for name, kind, n_splits in (
                [("breast_cancer", "linear", 1), ("ames", "linear", 1)] if quick else CASES
            )
            for seed in range(n_splits)
            for row in one_split(data, name, kind, seed)
        )
    rows["gain"] = rows["evofs"] - rows["exhaustive"]
    keys = ["table", "judge", "groups"]
    # One split's budgets share their test rows, so the standard error is over splits.
    splits = (
        rows.groupby([*keys, "seed"], sort=False)[["evofs", "exhaustive", "gain"]]
        .mean()
        .groupby(keys, sort=False)
    )
    publish(splits.mean().assign(se=splits["gain"].sem()).round(2).reset_index(), out, "max_cost")
    by_budget = rows.groupby("budget")[["evofs", "exhaustive", "gain"]].mean()
    publish(by_budget.round(2).reset_index(), out, "max_cost_by_budget")


if __name__ == "__main__":
    main()
