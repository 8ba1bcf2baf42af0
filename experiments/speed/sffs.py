"""Floating forward selection to 10 features with LDA on Emo-DB, beside mlxtend's, each on one core."""

from pathlib import Path

import numpy as np
import pandas as pd
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from evofs import SFFSSelector
from experiments.harness import best_seconds, experiment, load, publish


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    frame, labels, _ = load(data, "emodb_is09")
    X, y = scale(frame.to_numpy(float))[:, : 20 if quick else None], pd.factorize(labels, sort=True)[0]
    size = 3 if quick else 10
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4)
    shared = {"scoring": "accuracy", "cv": StratifiedKFold(5, shuffle=True, random_state=0)}
    ours = SFFSSelector(model, max_features=size, **shared)
    peer = SequentialFeatureSelector(model, k_features=size, floating=True, **shared)
    with threadpool_limits(1):
        seconds = [best_seconds(lambda: ours.fit(X, y), 4), best_seconds(lambda: peer.fit(X, y), 1)]
    subsets = [np.flatnonzero(ours.front_.masks[-1]), list(peer.k_feature_idx_)]
    table = pd.DataFrame(
        {
            "selector": ["evofs", "mlxtend"],
            "seconds": seconds,
            "speed_up": seconds[1] / np.array(seconds),
            "size": [len(subset) for subset in subsets],
            "search_accuracy": [cross_val_score(model, X[:, s], y, **shared).mean() for s in subsets],
        }
    )
    publish(table, out, "sffs")


if __name__ == "__main__":
    main()
