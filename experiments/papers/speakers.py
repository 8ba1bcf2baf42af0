"""What the default pick loses on Emo-DB under Brester's protocol, over ten seeds."""

import warnings
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from evofs import compare
from experiments.harness import experiment, load, publish

MODELS = ["mlp", "svm", "logit"]


def trial(data: Path, unseen: bool, seed: int, n_folds: int) -> dict[str, object]:
    X, y, speakers = load(data, "emodb_is09")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = compare(
            X, y, speakers if unseen else None, ["evolution"], MODELS, n_folds, random_state=seed
        )
    losses = 100 * (result.scores[0] - result.scores[1]).mean(axis=1)
    return {
        "speakers": "unseen" if unseen else "mixed",
        "features": result.sizes[1].mean(),
        "loss": losses.mean(),
    } | dict(zip(MODELS, losses, strict=True))


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    n_seeds, n_folds = (1, 2) if quick else (10, 6)
    calls = [delayed(trial)(data, unseen, s, n_folds) for unseen in (False, True) for s in range(n_seeds)]
    table = pd.DataFrame(Parallel(1 if quick else -1)(calls)).groupby("speakers").agg(["mean", "sem"])
    table.columns = [name if figure == "mean" else f"{name} se" for name, figure in table.columns]
    publish(table.round(2).reset_index(), out, "speakers")


if __name__ == "__main__":
    main()
