"""A front in the space of its objectives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from evofs.errors import InputError
from evofs.front.pareto import ParetoFront
from evofs.report import series
from evofs.report.plots import style
from evofs.report.plots.sources import front_of
from evofs.report.words import counted, objective_label, objective_name


def plot_objectives(result: Any, ax: Axes | None = None, *, objectives: Sequence[str] | None = None) -> Axes:
    """Draw every subset of a front by its search scores.

    Two objectives give points coloured by size, three give points coloured by the third, and more give a
    line for each subset across parallel axes.

    Parameters
    ----------
    result : ParetoFront, fitted selector or Run
        The source of the front.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    objectives : sequence of str, default=None
        Which to draw, in order. By default all, with size last among three or more.
    """
    front = front_of(result)
    names = list(objectives or front.objectives)
    if objectives is None and "size" in names:
        names = ["size", *series.criteria(front)] if len(names) == 2 else [*series.criteria(front), "size"]
    if len(set(names)) < max(len(names), 2):
        raise InputError(f"This plot needs two or more different objectives, not {names!r}.")
    series.objective_values(front, names)  # It refuses an unknown name before a figure is opened.
    ax = style.axes(ax, height=4.8)
    pick = (_draw_lines if len(names) > 3 else _draw_points)(ax, front, names)
    style.legend(ax, [(line, f"Pick: {counted(front.pick().sum(), 'feature')}") for line in pick])
    return ax


def _draw_points(ax: Axes, front: ParetoFront, names: list[str]) -> list[Any]:
    x, y = series.objective_values(front, names[:2]).to_numpy().T
    third = (*names, "size")[2]
    if third in names[:2]:
        ax.scatter(x, y, s=26, color=style.BLUE)
    else:
        shades = series.objective_values(front, [third])[third]
        _colour_bar(ax, ax.scatter(x, y, s=30, c=shades, cmap="viridis", ec=style.GREY, lw=0.3), third)
    ax.set(xlabel=_title(names[0]), ylabel=_title(names[1]))
    if names[0] == "size":
        style.size_axis(ax, front.sizes.tolist())
    row = series.picked_row(front)
    return [] if row is None else ax.plot(x[row], y[row], **style.star())


def _draw_lines(ax: Axes, front: ParetoFront, names: list[str]) -> list[Any]:
    values, scaled = series.objective_values(front, names), series.scaled_objectives(front, names).to_numpy()
    places = np.arange(len(names))
    segments = [np.column_stack([places, heights]) for heights in scaled]
    lines = LineCollection(segments, array=front.sizes, cmap="viridis", lw=1)
    _colour_bar(ax, lines, "size")
    lines.set_alpha(float(np.clip(40 / len(front), 0.25, 0.9)))
    ax.add_collection(lines)
    for place, name in enumerate(names):
        ax.vlines(place, 0, 1, color=style.GREY, lw=1)
        for height, value in ((-0.05, values[name].min()), (1.05, values[name].max())):
            ax.text(place, height, f"{value:z.4g}", ha="center", va="center", fontsize="small")
    titles = style.labels("features" if name == "size" else objective_name(name) for name in names)
    ax.set_xticks(places, [title.replace(" ", "\n") for title in titles], fontsize="small")
    ax.set(
        xlim=(-0.3, len(names) - 0.7), ylim=(-0.1, 1.1), yticks=[], ylabel="Search scores (lower is better)"
    )
    ax.grid(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    row = series.picked_row(front)
    return [] if row is None else ax.plot(places, scaled[row], **style.star(ls="-", lw=2.5))


def _colour_bar(ax: Axes, shaded: ScalarMappable, name: str) -> None:
    ticks = MaxNLocator(6, integer=name == "size")
    ax.figure.colorbar(shaded, ax=ax, label=_title(name), ticks=ticks, aspect=30, pad=0.02)


def _title(name: str) -> str:
    return style.literal(objective_label(name)).replace(" (lower", "\n(lower")
