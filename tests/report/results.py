"""Small results with known figures, built without a search."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evofs.evaluation.comparison import Comparison
from evofs.front.curve import Curve
from evofs.front.pareto import ParetoFront
from evofs.io.comparison_folder import save_comparison
from evofs.io.run_folder import Run
from evofs.selectors.feature_table import feature_table
from evofs.validation.explanation import Importances

NAMES = ["$a_b$", "</script><b>x", "=1+1", "_[red]", r"$\nosuch$", "long_name_" * 12, "unused", "spare"]
SUBSETS = [[1], [0, 2], [0, 2, 3], [0, 2, 3, 4, 5]]
MEANS = [0.5, 0.7, 0.8, 0.79, 0.81]


def masks_of(subsets, n_features=8):
    return np.array([np.isin(np.arange(n_features), subset) for subset in subsets])


def front(**changes):
    """Sizes 1, 2, 3 and 5, with 3 recommended. Every standard error is 0.02, and all columns score 0.82."""
    masks, losses = masks_of(SUBSETS), np.array([0.6, 0.4, 0.2, 0.1])
    scores = np.array(MEANS) + np.array([[-0.02], [0.02]])
    curve = Curve(np.arange(1, 6), scores, np.array([0.8, 0.84]), 8, "f1_macro", "a model")
    values = np.column_stack([losses, masks.sum(axis=1)])
    return replace(ParetoFront(masks, values, ["proxy", "size"], NAMES, -losses, masks[2], curve), **changes)


def criteria_front(n_objectives=2):
    """Rows 1 and 2 have the same size, and row 1 has the higher merit."""
    masks = masks_of([[1], [0, 2], [1, 3], [0, 2, 3]])
    values = np.array([[1, -1, 5, 2], [2, -3, 4, 2], [3, -4, 1, 2], [5, -9, 3, 2]])[:, :n_objectives]
    names = ["intra_class", "inter_class", "$mine$", "cfs"][:n_objectives]
    return ParetoFront(masks, values, names, NAMES, [0.1, 0.5, 0.4, 0.6], masks[3])


def about():
    return {
        "source": "<i>table</i>.csv",
        "target": "<i>target",
        "group": None,
        "n_rows": 100,
        "n_features": 8,
        "left_out": {"<i>id": "an identifier"},
        "notes": ["A <i>note</i>."],
        "command": "evofs select '<i>table</i>.csv' --seed 7",
        "versions": {"numpy": "2.9.9"},
    }


def run(of=None, **changes):
    of = front() if of is None else of
    scored = {"heldout_score": 0.78, "heldout_se": 0.03, "baseline_score": 0.82, "stability": 0.47}
    frequency = np.array([1, 0.5, 0.5, 1, 0, 0, 0, 0])
    if of.curve is None:
        scored, frequency = dict.fromkeys(scored), np.full(8, np.nan)
    summary = about() | scored
    summary |= {"method": "evolution", "task": "classification", "metric": "f1_macro", "model": "a model"}
    summary |= {"selected": of.feature_names[of.pick()].tolist(), "n_evaluations": 250, "seed": 7}
    summary |= {"settings": {"keep": ["<i>kept"]}, "stopped_early": False}
    history = {
        "generation": [0, 1, 2],
        "evaluations": [100, 200, 250],
        "hypervolume": [0.5, 0.6, 0.65],
        "mutation_rate": [np.nan, 0.1, 0.05],
        "share_one_point": [0.5, 0.4, 0.25],
        "share_uniform": [0.5, 0.6, 0.75],
    }
    return Run(summary | changes, of, frequency, pd.DataFrame(history))


def explained(n_columns=8):
    """A run with a table of features and its folds. Columns beyond the first eight are useless."""
    names, base = [*NAMES, *(f"gene_{at}" for at in range(8, n_columns))], front()
    masks = masks_of(SUBSETS, n_columns)
    wide = replace(base, masks=masks, feature_names=names, recommended=masks[2])
    frequency = np.pad(run().frequency, (0, n_columns - 8))
    importances = Importances.unknown(n_columns)
    importances.mean[SUBSETS[2]], importances.se[SUBSETS[2]] = [0.2, -0.01, 0.05], [0.02, 0.015, 0.01]
    reasons = np.array(["adds nothing"] * n_columns, object)
    reasons[[1, 4, 5]] = f"covered by {NAMES[0]}"
    ranks = np.array([1, 4, 3, 2, *range(5, n_columns + 1)])
    table = feature_table(
        np.array(names, object), masks[2], ranks, reasons, frequency, importances, {0: [1, 4, 5]}
    )
    folds = [
        {"fold": number, "n_train": 50, "n_test": 50, "size": 3, "score": score, "baseline": baseline}
        for number, score, baseline in ((1, 0.75, 0.8), (2, 0.81, 0.84))
    ]
    more = {"loss": 0.04, "loss_interval": [-0.01, 0.09], "class_counts": {"<b>yes": 30, "no": 70}}
    return replace(
        run(wide, folds=folds, n_features=n_columns, **more), frequency=frequency, feature_table=table
    )


def comparison():
    """All columns score 0.75 and the first selector 0.85; the second failed."""
    scores = np.array([0.7, 0.8, np.nan])[:, None, None] + np.array([0, 0.1])[:, None]
    scores = scores + np.array([[-0.01, 0, 0.01], [0.01, -0.01, 0], [0, 0, 0]])[:, None]
    masks = np.array([masks_of([range(8)] * 3), masks_of([[0, 1], [0, 1], [1, 2]]), masks_of([[]] * 3)])
    methods, errors = ["all columns", "<b>$a_b$", "broken"], [["", ""], ["", ""], ["<i>No</i>"] * 2]
    parts = np.array(NAMES, object), scores, masks, np.ones((3, 3)), errors
    return Comparison(methods, ["knn", "<b>svm"], *parts, "classification", "f1_macro", 0.5, methods[1])


def saved(result, folder):
    folder.mkdir(exist_ok=True)
    if isinstance(result, Run):
        result.save(folder)
    else:
        save_comparison(result, about(), folder)
    return folder
