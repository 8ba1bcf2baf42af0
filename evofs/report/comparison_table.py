"""A comparison for the terminal."""

from typing import Any

import numpy as np
from rich import box
from rich.table import Table

from evofs.evaluation.comparison import Comparison
from evofs.report.terminal import console
from evofs.report.words import metric_label, printable

_MARKS = {"better": " ▲", "worse": " ▼"}
#: More models than this get a row each, since they would not fit side by side.
_MOST_COLUMNS = 6


def show_comparison(comparison: Comparison) -> None:
    """Print each model's scores, their mean for each method, and the verdict last, where it stays in view."""
    out, metric = console(), printable(metric_label(comparison.metric))
    several = len(comparison.models) > 1
    if several:
        out.print(f"Held-out {metric} by model:")
        out.print("", _model_table(comparison), "")
    over = "the mean of the models" if several else f"with {printable(comparison.models[0])}"
    folds = f"{'up to ' if comparison.stopped_early else ''}{comparison.n_folds} folds"
    out.print(f"Held-out {metric} in {folds}, {over}:")
    out.print("", _method_table(comparison), "")
    out.print("± is a 95% interval. ▲ and ▼ differ from all columns; unmarked is within noise.")
    if comparison.split:
        out.print(printable(comparison.split))
    out.print(printable(comparison.verdict), style="bold")


def _method_table(comparison: Comparison) -> Table:
    table = _table("method", "size", "score", "95% range", "against all", "change", "stability", "time")
    for position, row in enumerate(comparison.by_method().to_dict("records")):
        cells = [
            _number(row["size"], ",.0f"),
            _number(row["score"], ".3f") or _absence(row),
            _span(row["score_low"], row["score_high"]),
            _difference(row) + _mark(row),
            _number(row["relative_change"], "+.1%"),
            _number(row["stability"], ".2f"),
            _number(row["seconds"], ".1f", "s"),
        ]
        style = "bold" if row["method"] == comparison.subject else None
        table.add_row(printable(row["method"]), *(cells if position else cells[:3]), style=style)
    return table


def _model_table(comparison: Comparison) -> Table:
    rows = comparison.to_frame().to_dict("records")
    texts = [(_number(row["score"], ".3f") or _absence(row)) + _mark(row) for row in rows]
    grid = np.reshape(texts, (len(comparison.methods), -1))
    corner, down, across = "method", comparison.methods, comparison.models
    if len(across) > max(_MOST_COLUMNS, len(down)):
        corner, down, across, grid = "model", across, down, grid.T
    table = _table(corner, *across)
    for name, cells in zip(down, grid.tolist(), strict=True):
        table.add_row(printable(name), *cells)
    return table


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(printable(heading), justify="right", overflow="fold")
    return table


def _number(value: float, form: str, unit: str = "") -> str:
    return "" if np.isnan(value) else format(value, form) + unit


def _span(low: float, high: float) -> str:
    return "" if np.isnan(low) else f"{low:.2f}{' to ' if low < 0 else '–'}{high:.2f}"


def _difference(row: dict[Any, Any]) -> str:
    mean, low, high = (row[f"difference{end}"] for end in ("", "_low", "_high"))
    if np.isnan(low):
        return _number(mean, "+.3f")
    # An interval that the metric's range has cut is no longer the same on both sides.
    even = np.isclose(mean - low, high - mean)
    return f"{mean:+.3f} ± {high - mean:.3f}" if even else f"{mean:+.3f} ({_span(low, high)})"


def _mark(row: dict[Any, Any]) -> str:
    return _MARKS.get(row["against_all"], "  ")


def _absence(row: dict[Any, Any]) -> str:
    return "failed" if row["error"] else "not run"
