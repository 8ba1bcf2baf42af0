"""The look that the plots share. No series is told from another by its colour alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

from evofs.front.costs import cost_text
from evofs.report.series import cost_ticks, size_ticks
from evofs.report.words import printable

WIDTH, HEIGHT = 7.0, 4.2
#: Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], "#666666"
MARKERS = "os^DvPXph"
ALL_COLUMNS: dict[str, Any] = {"color": "#333333", "ls": "--", "lw": 1.1, "zorder": 1.8}
_LONGEST = 40


def axes(ax: Axes | None, height: float = HEIGHT, grid: Any = "both") -> Axes:
    """``ax``, or that of a new figure, with a light grid on the axis named by ``grid``."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(WIDTH, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    ax.grid(axis=grid, color=GREY, alpha=0.16)
    return ax


def height_for(n_rows: int) -> float:
    return 1.5 + 0.22 * n_rows


def look(place: int) -> dict[str, Any]:
    """The colour and marker of the series in that place."""
    return {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)]}


def star(**changes: Any) -> dict[str, Any]:
    """How the pick is marked."""
    return {"marker": "*", "ms": 17, "color": ORANGE, "mec": "white", "ls": "", "zorder": 5} | changes


def literal(text: object) -> str:
    """``text`` as Matplotlib must get it so as not to typeset it as mathematics."""
    return printable(text).replace("$", r"\$")


def labels(names: Iterable[object]) -> list[str]:
    """Users' names, cut in the middle if long, and numbered where that makes two alike."""
    half = _LONGEST // 2
    short = [
        f"{name[: half - 1]}…{name[-half:]}" if len(name) > _LONGEST else name for name in map(str, names)
    ]
    counts = Counter(short)
    return [
        literal(name) + (f" ({place})" if counts[name] > 1 else "") for place, name in enumerate(short, 1)
    ]


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label the rows 0, 1, ... from the top down."""
    ax.set_yticks(range(len(names)), names, fontsize="small")
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def size_axis(ax: Axes, sizes: Sequence[int]) -> None:
    """A logarithmic axis, as the first few features matter most."""
    ticks = size_ticks(min(sizes), max(sizes))
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.set_xticks([], minor=True)
    ax.set(xlim=(min(sizes) / 1.15, max(sizes) * 1.15), xlabel="Features")


def cost_axis(ax: Axes, costs: Sequence[float]) -> None:
    ax.set_xlabel("Cost")
    if (ticks := cost_ticks(costs)) is not None:
        ax.set_xscale("log")
        ax.set_xticks(ticks, list(map(cost_text, ticks)))
        ax.set_xticks([], minor=True)
        ax.set_xlim(min(costs) / 1.15, max(costs) * 1.15)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], most_columns: int = 3) -> None:
    """A legend of (artist, label) pairs above the axes, where it hides no data."""
    if not entries:
        return
    handles, texts = zip(*entries, strict=True)
    n_columns = max(min(most_columns, 72 // (max(map(len, texts)) + 5)), 1)
    # Before Matplotlib 3.10, a label that starts with an underscore is dropped.
    shown = [f" {text}" if text.startswith("_") else text for text in texts]
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2}
    ax.legend(handles, shown, ncols=n_columns, frameon=False, fontsize="small", columnspacing=1.4, **place)
