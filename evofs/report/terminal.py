"""Results for the terminal. Users' text is never read as markup."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from evofs.front.costs import cost_text
from evofs.front.curve import Curve
from evofs.front.pareto import ParetoFront
from evofs.report.series import tradeoff
from evofs.report.words import answer, metric_label, printable

if TYPE_CHECKING:
    from evofs.io.run_folder import Run

_BAR_WIDTH = 24


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def show_run(run: "Run") -> None:
    """Print the held-out curve, the recommended features, and the answer last, where it stays in view."""
    out, summary = console(), run.summary
    if run.front.curve is not None:
        out.print(_curve_table(run))
        out.print(
            "± is a standard error. Any row but the pick is optimistic if you choose it for its score.\n"
        )
    picked = np.flatnonzero(run.front.pick())
    if len(picked) <= run.front.sizes.max():
        validated = np.isfinite(run.frequency).all()
        out.print(
            "Recommended features" + (", and the share of outer folds that chose each:" if validated else ":")
        )
        for column in picked[np.argsort(-run.frequency[picked], kind="stable")]:
            share = f"{run.frequency[column]:5.0%}" if validated else ""
            out.print(f"{share}  {printable(run.front.feature_names[column])}")
        out.print()
    if summary["split"] and summary["heldout_score"] is not None:
        out.print(printable(summary["split"]))
    out.print(printable(answer(summary)), style="bold")
    if summary["stability"] is not None:
        out.print(
            f"Scored with {summary['model']}. Stability {summary['stability']:.2f} (1: all folds agree)."
        )


def _curve_table(run: "Run") -> Table:
    curve = run.front.curve
    assert curve is not None
    headings = ["cost", "features"] if curve.by_cost else ["features, at most"]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in (*headings, f"held-out {metric_label(curve.metric)}"):
        table.add_column(printable(heading), justify="right")
    table.add_column()
    rows = [
        row
        for row in (_rows_by_cost if curve.by_cost else _rows_by_size)(run.front, curve)
        if np.isfinite(row.score)
    ]
    high = max((row.score for row in rows), default=0)
    for labels, score, se, is_pick in rows:
        # From zero, or a difference within noise would look large.
        bar = "■" * round(_BAR_WIDTH * score / high) if score > 0 else ""
        mark = " ← pick" if is_pick else ""
        table.add_row(*labels, f"{score:.3f} ± {se:.3f}", bar + mark, style="bold" if mark else None)
    return table


class _Row(NamedTuple):
    labels: list[str]
    score: float
    se: float
    is_pick: bool


def _rows_by_size(front: ParetoFront, curve: Curve) -> list[_Row]:
    points = curve.to_frame()
    picked = int(curve.sizes.searchsorted(front.pick().sum()))
    if curve.pick is not None:
        if picked == len(points) - 1:  # All columns keep their own row.
            points = points.iloc[[*range(len(points)), picked]].reset_index(drop=True)
            points.loc[picked, "size"] = front.pick().sum()
        points.loc[picked, ["score", "se"]] = list(curve.pick)
    return [
        _Row([f"all {size:,}" if row == len(points) - 1 else f"{size:,}"], score, se, row == picked)
        for row, (size, score, se) in enumerate(points.itertuples(index=False))
    ]


def _rows_by_cost(front: ParetoFront, curve: Curve) -> list[_Row]:
    line = tradeoff(front)
    points = line.points.drop(index=[] if line.pick is None else line.pick)[["cost", "size", "score", "se"]]
    listed = [(*point, False) for point in points.itertuples(index=False)]
    listed.append((line.pick_at, front.pick().sum(), line.pick_score, line.pick_se, True))
    rows = [_Row([cost_text(cost), f"{size:,}"], *rest) for cost, size, *rest in sorted(listed)]
    return [*rows, _Row(["", f"all {curve.n_features:,}"], line.baseline, line.baseline_se, False)]
