"""Score against size or cost, for one front or several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evofs.errors import InputError
from evofs.front.costs import cost_text
from evofs.front.pareto import ParetoFront
from evofs.report import series
from evofs.report.plots import style
from evofs.report.plots.objectives import plot_objectives
from evofs.report.plots.sources import front_of
from evofs.report.words import counted, objective_label, objective_name

_AXES: dict[str, Any] = {"size": style.size_axis, "cost": style.cost_axis}


def plot_front(result: Any, ax: Axes | None = None, *, search_score: bool = True) -> Axes:
    """Draw the held-out score against size, with a band of one standard error, all columns and the pick.

    A front with costs is drawn against cost. One without outer folds shows its search scores, and
    says so.

    Parameters
    ----------
    result : ParetoFront, fitted selector or Run
        The source of the front.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    search_score : bool, default=True
        Also draw the value that the search minimised. A wrapper's shares the held-out axis, so that the gap
        shows how much the search overfits; any other has its own axis on the right.
    """
    front = front_of(result)
    has_curve = (front.curve or front.inner_curve) is not None
    if not has_curve and len(series.criteria(front)) > 1:
        return plot_objectives(front, ax)
    ax, curve, n_picked = style.axes(ax), series.tradeoff(front), int(front.pick().sum())
    entries = []
    if len(curve.points):
        name = "Held out, ± 1 standard error" if curve.heldout else "Search score (not held out)"
        entries.append((_draw_curve(ax, curve, style.look(0), alpha=0.16), name))
    if np.isfinite(curve.baseline):
        line = ax.axhline(curve.baseline, **style.ALL_COLUMNS)
        n_columns = front.curve.n_features if front.curve else front.masks.shape[1]
        entries.append((line, f"All {counted(n_columns, 'column')}: {curve.baseline:.3f}"))
    if np.isnan(curve.pick_score):
        pick = ax.axvline(curve.pick_at, color=style.ORANGE, lw=1.5)
    else:
        pick = _draw_pick(ax, curve, style.ORANGE)
    figure = f", {curve.pick_score:.3f}" if curve.heldout and np.isfinite(curve.pick_score) else ""
    price = f" at a cost of {cost_text(curve.pick_at)}" if curve.axis == "cost" else ""
    entries.append((pick, f"Pick: {counted(n_picked, 'feature')}{price}{figure}"))
    places = [*curve.points[curve.axis], curve.pick_at]
    if search_score and curve.heldout and len(series.criteria(front)) == 1 and len(front) > 1:
        entries.append(_draw_search_score(ax, front, curve.axis, max(places)))
    ax.set_ylabel(style.literal(curve.label))
    if curve.points.empty and np.isnan(curve.baseline):
        ax.set_yticks([])
    _AXES[curve.axis](ax, places)
    style.legend(ax, entries, most_columns=2)
    return ax


def plot_fronts(
    results: Mapping[str, Any], ax: Axes | None = None, *, objectives: Sequence[str] | None = None
) -> Axes:
    """Draw several methods' fronts together, against cost if all have costs. A star marks each one's pick.

    Parameters
    ----------
    results : dict from a name to a ParetoFront, fitted selector or Run
        All need the same kind of score, as a search score beside a held-out one would mislead.
    ax : Axes, default=None
        Where to draw. None opens a new figure.
    objectives : two names, default=None
        Draw these objectives' values, in place of score against size.
    """
    if not isinstance(results, Mapping) or not results:
        raise InputError("Pass a dict from names to fronts, such as {'evolution': selector.front_}.")
    fronts = {name: front_of(result) for name, result in results.items()}
    if objectives is not None:
        return _plot_values(fronts, ax, list(objectives))
    curves = {name: series.tradeoff(front) for name, front in fronts.items()}
    if len({curve.label for curve in curves.values()}) > 1 or any(c.points.empty for c in curves.values()):
        kinds = "; ".join(f"{name!r} has {curve.label!r}" for name, curve in curves.items())
        raise InputError(
            f"These fronts cannot share an axis: {kinds}. "
            "Give each the same scoring and outer folds; ValidatedSelector adds those to a baseline."
        )
    axis = "cost" if all(curve.axis == "cost" for curve in curves.values()) else "size"
    for name, curve in curves.items():
        if curve.axis != axis:
            by_size = curve.points.sort_values("size")
            curves[name] = replace(curve, points=by_size, axis=axis, pick_at=fronts[name].pick().sum())
    ax, entries = style.axes(ax), []
    for place, (label, name) in enumerate(zip(style.labels(curves), curves, strict=True)):
        curve, look = curves[name], style.look(place)
        entries.append((_draw_curve(ax, curve, look, alpha=0.08), label))
        if curve.pick is not None and len(curve.points) > 1:
            _draw_pick(ax, curve, look["color"])
    # Other folds or another model give another score for all columns, and then each front has its own line.
    baselines = {
        round(curve.baseline, 9): place
        for place, curve in enumerate(curves.values())
        if np.isfinite(curve.baseline)
    }
    for baseline, place in baselines.items():
        own = {"color": style.look(place)["color"]} if len(baselines) > 1 else {}
        ax.axhline(baseline, **style.ALL_COLUMNS | own)
    if baselines:
        entries.append((Line2D([], [], **style.ALL_COLUMNS), "All columns"))
    entries.append((Line2D([], [], **style.star(color=style.GREY, ms=13)), "Pick"))
    ax.set_ylabel(style.literal(next(iter(curves.values())).label))
    _AXES[axis](ax, [place for curve in curves.values() for place in curve.points[axis]])
    style.legend(ax, entries, most_columns=4)
    return ax


def _plot_values(fronts: dict[str, ParetoFront], ax: Axes | None, names: list[str]) -> Axes:
    if len(names) != 2:
        raise InputError(f"objectives must be two names, such as ('size', 'proxy'), not {names!r}.")
    tables = [series.objective_values(front, names) for front in fronts.values()]
    ax = style.axes(ax)
    lines = [
        ax.plot(*table.to_numpy().T, ls="", ms=5, mfc="none", **style.look(place))[0]
        for place, table in enumerate(tables)
    ]
    ax.set(xlabel=style.literal(objective_label(names[0])), ylabel=style.literal(objective_label(names[1])))
    style.legend(ax, list(zip(lines, style.labels(fronts), strict=True)), most_columns=4)
    return ax


def _draw_curve(ax: Axes, curve: series.Tradeoff, look: dict[str, Any], alpha: float) -> Line2D:
    size, score, se = (curve.points[name].to_numpy() for name in (curve.axis, "score", "se"))
    if len(size) == 1:
        ax.vlines(size, score - se, score + se, color=look["color"])
    elif np.isfinite(se).all():
        ax.fill_between(size, score - se, score + se, color=look["color"], alpha=alpha, lw=0)
    return ax.plot(size, score, ms=8 if len(size) == 1 else 4, lw=1.8, **look)[0]


def _draw_pick(ax: Axes, curve: series.Tradeoff, colour: str) -> Line2D:
    return ax.plot(curve.pick_at, curve.pick_score, **style.star(color=colour))[0]


def _draw_search_score(ax: Axes, front: ParetoFront, axis: str, largest: float) -> tuple[Line2D, str]:
    (name,), points = series.criteria(front), series.search_scores(front)[0]
    points = points[points[axis] <= largest].sort_values(axis)
    dotted: dict[str, Any] = {"color": style.GREY, "ls": ":", "lw": 1.4}
    if name == "wrapper":
        return ax.plot(points[axis], -points["score"], **dotted)[0], "Search score (not held out)"
    twin: Any = ax.twinx()
    # Upside down, so that up is better on both axes.
    twin.invert_yaxis()
    twin.set_ylabel(style.literal(f"Search score: {objective_name(name)} (axis reversed)"), color=style.GREY)
    twin.tick_params(colors=style.GREY)
    twin.spines[["top", "left", "bottom"]].set_visible(False)
    twin.spines["right"].set(color=style.GREY, linestyle=":")
    return twin.plot(points[axis], points["score"], **dotted)[0], "Search score (right axis)"
