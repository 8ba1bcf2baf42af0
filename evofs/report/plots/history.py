"""The course of an evolutionary search. Each plot takes a fitted selector, its ``history_``, or a Run."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from evofs.report.plots import style
from evofs.report.plots.sources import history_of


def plot_convergence(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the front's hypervolume against the subsets scored. If it still climbs, search for longer."""
    history = history_of(result, "hypervolume")
    ax = style.axes(ax)
    ax.plot(history["evaluations"], history["hypervolume"], drawstyle="steps-post", **_line(0, len(history)))
    ax.set(xlabel="Subsets scored", ylabel="Hypervolume of the search scores", xlim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.ticklabel_format(axis="y", useOffset=False)
    return ax


def plot_crossover_shares(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the share of each generation's offspring that each operator bred."""
    history = history_of(result, "share_")
    shares = history.filter(regex="^share_")
    ax = _by_generation(ax, "Share of the offspring")
    lines = [
        ax.plot(history["generation"], shares[name], **_line(place, len(history)))[0]
        for place, name in enumerate(shares)
    ]
    ax.set_ylim(0, 1.08 * shares.max(axis=None))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    names = style.labels(name.removeprefix("share_").replace("_", " ") for name in shares)
    style.legend(ax, list(zip(lines, names, strict=True)), most_columns=5)
    return ax


def plot_mutation_rate(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the mutation rate that bred each generation."""
    history = history_of(result, "mutation_rate")
    ax = _by_generation(ax, "Mutation rate")
    ax.plot(history["generation"], history["mutation_rate"], **_line(0, len(history)))
    ax.set_ylim(bottom=0)
    return ax


def _by_generation(ax: Axes | None, label: str) -> Axes:
    ax = style.axes(ax)
    ax.set(xlabel="Generation", ylabel=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    return ax


def _line(place: int, n_points: int) -> dict[str, Any]:
    """A dozen markers a line, staggered so that lines which coincide can still be told apart."""
    step = max(n_points // 12, 1)
    return style.look(place) | {"ms": 5, "markevery": (place % step, step)}
