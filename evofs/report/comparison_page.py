"""What the page of a comparison shows, as plain data for its template and its script."""

from typing import Any

import numpy as np

from evofs.evaluation.comparison import Comparison
from evofs.report.words import metric_label
from evofs.runtime.storage import plain


def comparison_content(comparison: Comparison, about: dict[str, Any]) -> dict[str, Any]:
    """The template's variables. ``data`` goes on to the script."""
    notes = list(dict.fromkeys([*about["notes"], *comparison.notes]))
    tables = comparison_tables(comparison)
    label = f"Held-out {metric_label(comparison.metric)}"
    own = {name: getattr(comparison, name) for name in ("task", "seed", "split", "excluded")}
    return tables | {
        "summary": {"time": None, "weight": None} | about | own | {"notes": notes},
        "kept": {
            method: _kept(comparison, place) for place, method in enumerate(comparison.methods) if place
        },
        "data": {"methods": tables["methods"], "pairs": tables["pairs"], "label": label},
    }


def comparison_tables(comparison: Comparison) -> dict[str, Any]:
    """The verdict, a row for each method, and a row for each method and model."""
    return {
        "answer": comparison.verdict,
        "comparison": comparison,
        "methods": plain(comparison.by_method().to_dict("records")),
        "pairs": plain(comparison.to_frame().to_dict("records")),
    }


def _kept(comparison: Comparison, method: int) -> list[dict[str, Any]]:
    """Every feature that the method kept in some fold, most frequent first."""
    masks = comparison.masks[method]
    counts, n_folds = masks.sum(axis=0), masks.any(axis=1).sum()
    columns = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return [
        {"feature": comparison.feature_names[column], "frequency": counts[column] / n_folds, "picked": False}
        for column in columns
    ]
