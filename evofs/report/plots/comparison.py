"""The table of a comparison as a chart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evofs.errors import InputError
from evofs.evaluation.comparison import Comparison
from evofs.report.plots import style
from evofs.report.words import counted, metric_label


def plot_comparison(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Draw each method's held-out score with its 95% interval, and below it each model's own score.

    Parameters
    ----------
    comparison : Comparison
        The result of ``evofs.compare``.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    """
    if not isinstance(comparison, Comparison):
        raise InputError(f"Pass the result of evofs.compare, not a {type(comparison).__name__}.")
    methods, pairs = comparison.by_method(), comparison.to_frame()
    rows = np.arange(len(methods))
    ax = style.axes(ax, style.height_for(2 * len(rows)), grid="x")
    ax.hlines(rows, methods["score_low"], methods["score_high"], color=style.BLUE, lw=2)
    entries: list[tuple[Any, str]] = [
        (ax.plot(methods["score"], rows, "o", color=style.BLUE, ms=8)[0], "Mean, 95% interval")
    ]
    if np.isfinite(methods["score"][0]):
        ax.axvline(methods["score"][0], **style.ALL_COLUMNS)
    if len(comparison.models) > 1:
        scores = pairs["score"].to_numpy().reshape(len(rows), -1)
        for place, model in enumerate(style.labels(comparison.models)):
            look = style.look(place + 1)
            entries.append((ax.plot(scores[:, place], rows + 0.3, ls="", ms=5, mfc="none", **look)[0], model))
    names = style.labels(methods["method"])
    style.name_rows(
        ax, [f"{name}\n{_standing(row)}" for name, row in zip(names, methods.to_dict("records"), strict=True)]
    )
    ax.set_xlabel(style.literal(f"Held-out {metric_label(comparison.metric)}"))
    style.legend(ax, entries)
    return ax


def _standing(row: dict[str, Any]) -> str:
    if np.isnan(row["score"]):
        return "failed" if row["error"] else "not scored"
    return ", ".join(filter(None, [counted(round(row["size"]), "feature"), row["against_all"]]))
