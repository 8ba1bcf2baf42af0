"""The progress of an evolutionary search."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from evofs.report.plots import style
from evofs.report.plots.sources import history_of

_LINE: dict[str, Any] = {"color": style.BLUE, "lw": 1.8, "marker": "o", "ms": 3}


def plot_convergence(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the front's hypervolume against the subsets scored. If it still climbs, search for longer.

    Parameters
    ----------
    result : fitted EvolutionarySelector, its ``history_``, or Run
        The source of the search's history.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    """
    history = history_of(result, "hypervolume")
    ax = style.axes(ax)
    ax.plot(history["evaluations"], history["hypervolume"], drawstyle="steps-post", **_LINE)
    ax.set(xlabel="Subsets scored", ylabel="Hypervolume of the search scores", xlim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.ticklabel_format(axis="y", useOffset=False)
    return ax


def plot_crossover_shares(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the share of each generation's offspring that each operator bred.

    Parameters
    ----------
    result : fitted EvolutionarySelector, its ``history_``, or Run
        The source of the search's history.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    """
    history = history_of(result, "share_")
    shares = history.filter(regex="^share_")
    ax = _by_generation(ax, "Share of the offspring")
    colours = [style.look(place)["color"] for place in range(shares.shape[1])]
    # Each generation is a step of width 1, so the last is given its right edge.
    edges = np.append(history["generation"], history["generation"].iloc[-1] + 1) - 0.5
    heights = np.vstack([shares, shares.tail(1)]).T
    bands = ax.stackplot(edges, heights, step="post", colors=colours, edgecolor="white", lw=0.8)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(0, 1))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    names = style.labels(name.removeprefix("share_").replace("_", " ") for name in shares)
    # In the order of the bands, so that it can be read without the colours.
    ax.legend(bands, names, reverse=True, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return ax


def plot_mutation_rate(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the mutation rate that bred each generation.

    Parameters
    ----------
    result : fitted EvolutionarySelector, its ``history_``, or Run
        The source of the search's history.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    """
    history = history_of(result, "mutation_rate")
    ax = _by_generation(ax, "Mutation rate")
    ax.plot(history["generation"], history["mutation_rate"], **_LINE)
    ax.set_ylim(bottom=0)
    return ax


def _by_generation(ax: Axes | None, label: str) -> Axes:
    ax = style.axes(ax)
    ax.set(xlabel="Generation", ylabel=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    return ax
