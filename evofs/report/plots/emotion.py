"""Estimates of emotion in the plane of valence and arousal."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from evofs.arrays import Floats
from evofs.errors import InputError
from evofs.report.plots import style

_MOST_CATEGORIES = 12


def plot_valence_arousal(
    true: Any, estimated: Any, ax: Axes | None = None, *, categories: Any = None
) -> Axes:
    """Draw each estimate, with a line to its true value.

    Parameters
    ----------
    true, estimated : (n_rows, 2)
        Valence, then arousal. The columns of a DataFrame name the axes, and those of two DataFrames are
        matched by name.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    categories : (n_rows,), default=None
        Each row's emotion. The lines then join each category's true and estimated centres.
    """
    names = list(getattr(true, "columns", ["Valence", "Arousal"]))
    if isinstance(estimated, pd.DataFrame) and set(estimated.columns) == set(names):
        estimated = estimated[names]
    true, estimated = _pairs(true, "true"), _pairs(estimated, "estimated")
    if len(true) != len(estimated):
        raise InputError(
            f"true has {len(true):,} rows and estimated has {len(estimated):,}; they must match."
        )
    members = None if categories is None else _members(categories, len(true))
    ax = style.axes(ax, height=6.0)
    entries = (
        _draw_rows(ax, true, estimated) if members is None else _draw_centres(ax, true, estimated, members)
    )
    errors = np.nanmean(np.abs(true - estimated), axis=0)
    x, y = (
        f"{name} (mean absolute error {error:.3g})"
        for name, error in zip(style.labels(names), errors, strict=True)
    )
    ax.set(xlabel=x, ylabel=y)
    style.legend(ax, entries, most_columns=5)
    return ax


def _draw_rows(ax: Axes, true: Floats, estimated: Floats) -> list[tuple[Any, str]]:
    fade = float(np.clip(100 / len(true), 0.15, 0.6))
    errors = list(np.stack([true, estimated], axis=1))
    ax.add_collection(LineCollection(errors, color=style.GREY, lw=0.6, alpha=fade, zorder=1))
    return [
        (ax.plot(*true.T, "o", ms=4, mfc="none", color=style.GREY)[0], "True"),
        (ax.plot(*estimated.T, "o", ms=4, color=style.BLUE)[0], "Estimated"),
    ]


def _draw_centres(
    ax: Axes, true: Floats, estimated: Floats, members: dict[Any, Any]
) -> list[tuple[Any, str]]:
    entries = []
    for place, (label, rows) in enumerate(zip(style.labels(members), members.values(), strict=True)):
        look: dict[str, Any] = style.look(place) | {"ls": ""}
        ax.plot(*estimated[rows].T, ms=4, alpha=0.45, mew=0, **look)
        start, end = (np.nanmean(values[rows], axis=0) for values in (true, estimated))
        ax.plot(*np.column_stack([start, end]), color=look["color"], lw=1.5, zorder=3)
        ax.plot(*start, ms=10, mfc="white", mew=1.8, zorder=4, **look)
        entries.append((ax.plot(*end, ms=10, mec="black", mew=0.8, zorder=5, **look)[0], label))
    key = "Large markers are centres:\nhollow for true, solid for estimated"
    ax.text(1, 0.01, key, transform=ax.transAxes, ha="right", va="bottom", fontsize="small", color=style.GREY)
    return entries


def _pairs(table: Any, name: str) -> Floats:
    try:
        values = np.asarray(table, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from error
    if values.ndim != 2 or values.shape[1] != 2 or not len(values):
        raise InputError(
            f"{name} needs rows of two columns, valence and arousal; its shape is {values.shape}."
        )
    return values


def _members(categories: Any, n_rows: int) -> dict[Any, Any]:
    """The rows of each category."""
    if np.shape(categories) != (n_rows,):
        raise InputError(f"categories needs one value for each of the {n_rows:,} rows.")
    names = pd.Series(list(map(str, categories)))
    if names.nunique() > _MOST_CATEGORIES:
        raise InputError(
            f"{names.nunique():,} categories cannot be told apart; the most is {_MOST_CATEGORIES}."
        )
    return dict(names.groupby(names).indices)
