"""What ``max_loss=0.01`` loses against all columns on a third of the rows that the fit never saw.

The loss is in percent of the score of all columns: for the selector's own model and metric, which is what
the parameter speaks of, and for LightGBM.
"""

import warnings
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from evofs import EvolutionarySelector
from evofs.data.dataset import Dataset
from evofs.runtime.evaluator import RunContext
from evofs.validation.scorer import Scorer
from experiments.harness import experiment, publish
from experiments.mixed import protocol

MAX_LOSS, MOST_ROWS = 0.01, 6000
TABLES = (*protocol.TUNED, *protocol.SET_ASIDE, "communities_crime", "credit_g", "blogfeedback")


def one_table(data: Path, name: str) -> dict[str, Any]:
    (X, y), regression = protocol.load(data, name, MOST_ROWS), name in protocol.REGRESSION
    task = "regression" if regression else "classification"
    train, test = map(np.sort, train_test_split(np.arange(len(y)), test_size=1 / 3, random_state=0))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        selector = EvolutionarySelector(max_loss=MAX_LOSS, task=task, random_state=0).fit(
            X.iloc[train], y[train]
        )
        masks = np.array([selector.support_, ~X.columns.isin(list(selector.excluded_))])
        scorer = Scorer(None, selector.metric_, selector.family_)
        own = scorer.on(Dataset.build(X, y, task=task), [(train, test)], RunContext()).scores(masks)[:, 0]
        fold = protocol.Fold(X.iloc[train], y[train], X.iloc[test], y[test], regression)
        boosted = [protocol.score(fold, np.flatnonzero(mask)) for mask in masks]
    return {
        "table": name,
        "metric": selector.metric_,
        "columns": masks[1].sum(),
        "kept": masks[0].sum(),
        "score_of_all": own[1],
        "loss_percent": 100 * (own[1] - own[0]) / abs(own[1]),
        "lightgbm_loss_percent": 100 * (boosted[1] - boosted[0]) / abs(boosted[1]),
    }


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    jobs = (joblib.delayed(one_table)(data, name) for name in (("credit_g",) if quick else TABLES))
    table = pd.DataFrame(joblib.Parallel(1 if quick else -1)(jobs)).set_index("table")
    table.loc["median"] = table.drop(columns=["metric", "score_of_all"]).median()
    publish(table.round(3).reset_index(), out, "max_loss")


if __name__ == "__main__":
    main()
