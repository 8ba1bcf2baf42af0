"""Plots with a row for each feature."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evofs.errors import InputError
from evofs.report import series
from evofs.report.plots import style
from evofs.report.plots.sources import frequency_of, front_of, importances_of
from evofs.report.words import metric_label

#: The characters that the substitutes of one feature may take.
_LINE = 64


def plot_entries(result: Any, ax: Axes | None = None, *, top: int = 25) -> Axes:
    """Draw which features are in the front's subset at each size, in the order in which they enter.

    Parameters
    ----------
    result : ParetoFront, fitted selector or Run
        The source of the front.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    top : int, default=25
        The most features to show.
    """
    front = front_of(result)
    every = series.entries(front)
    table = every.head(_checked(top))
    ax = style.axes(ax, style.height_for(len(table)), grid="y")
    rows, columns = np.nonzero(table.to_numpy())
    ax.scatter(columns, rows, s=42, marker="s", color=style.BLUE, lw=0)
    if series.picked_row(front) is not None:
        place = list(table).index(front.pick().sum())
        style.legend(
            ax,
            [(ax.axvspan(place - 0.5, place + 0.5, color=style.ORANGE, alpha=0.2, lw=0, zorder=0), "Pick")],
        )
    style.name_rows(ax, style.labels(table.index))
    sizes = [f"{size:,}" for size in table]
    ax.set_xticks(range(len(sizes)), sizes, fontsize="small", rotation=90 if len(sizes) > 14 else 0)
    shown = f"\n(the first {len(table):,} of {len(every):,} to enter)" if len(every) > len(table) else ""
    ax.set(xlim=(-0.6, len(sizes) - 0.4), xlabel=f"Features in the subset{shown}")
    return ax


def plot_frequency(result: Any, ax: Axes | None = None, *, top: int = 25) -> Axes:
    """Draw the share of the outer folds that picked each feature. Solid bars are the recommended ones.

    Parameters
    ----------
    result : selector fitted with validation, or Run
        The source of the selection frequencies.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    top : int, default=25
        The most features to show.
    """
    every = series.frequencies(frequency_of(result), front_of(result))
    table = every.head(_checked(top))
    ax, entries = style.axes(ax, style.height_for(len(table)), grid="x"), []
    for picked, fill, label in ((True, style.BLUE, "Recommended"), (False, "none", "Not recommended")):
        if len(part := table[table["picked"] == picked]):
            entries.append((ax.barh(part.index, part["frequency"], 0.65, fc=fill, ec=style.BLUE), label))
    style.name_rows(ax, style.labels(table["feature"]))
    shown = (
        f"\n(the top {len(table):,} of {len(every):,}; {(every['frequency'] == 1).sum():,} are in every fold)"
    )
    shown = shown if len(every) > len(table) else ""
    ax.set(xlim=(0, 1.02), xlabel=f"Outer folds that picked the feature{shown}")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax, entries)
    return ax


def plot_importances(result: Any, ax: Axes | None = None, *, top: int = 15) -> Axes:
    """Draw the held-out score that is lost without each selected feature, with its substitutes beneath.

    Parameters
    ----------
    result : selector fitted with validation, or Run
        The source of the table of features.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    top : int, default=15
        The most features to show.
    """
    every, metric = importances_of(result)
    table = every.head(_checked(top))
    ax, rows = style.axes(ax, style.height_for(round(1.6 * len(table))), grid="x"), np.arange(len(table))
    whiskers = {"ecolor": "#333333", "elinewidth": 1, "capsize": 2}
    ax.barh(rows, table["importance"], 0.4, xerr=table["importance_se"], color=style.BLUE, error_kw=whiskers)
    ax.axvline(0, color=style.GREY, lw=0.8)
    ax.use_sticky_edges = bool((table["importance"] - table["importance_se"].fillna(0)).min() >= 0)
    for row, names in enumerate(table["substitutes"]):
        if names:
            place: dict[str, Any] = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
            text = ax.annotate(
                _alternatives(names), (0, row + 0.39), size="x-small", color="#444444", **place
            )
            text.set_in_layout(False)
    style.name_rows(ax, style.labels(table.index))
    ax.set_ylim(len(table) - 0.2, -0.6)
    ax.locator_params(axis="x", nbins=5)  # Long names leave little room, and the ticks have many digits.
    remarks = [f"the top {len(table):,} of {len(every):,}"] * (len(every) > len(table))
    remarks += ["“or” names substitutes"] * any(table["substitutes"])
    shown = f"\n({'; '.join(remarks)})" if remarks else ""
    ax.set_xlabel(f"Held-out {style.literal(metric_label(metric))} lost without it, ± SE{shown}")
    return ax


def _alternatives(names: list[str]) -> str:
    """As many substitutes as fit on a line, and the number of the others."""
    labels = style.labels(names)
    count = max(int(np.sum(np.cumsum([len(label) + 2 for label in labels]) <= _LINE - 12)), 1)
    more = f" and {len(labels) - count} more" if count < len(labels) else ""
    return f"or {', '.join(labels[:count])}{more}"


def _checked(top: int) -> int:
    if not isinstance(top, int | np.integer) or top < 1:
        raise InputError(f"top must be a number of features from 1 up, not {top!r}.")
    return top
