"""Results for the terminal. Users' text is never read as markup."""

from typing import TYPE_CHECKING

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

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
    front = run.front
    assert front.curve is not None
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("features, at most", f"held-out {metric_label(front.curve.metric)}"):
        table.add_column(printable(heading), justify="right")
    table.add_column()
    points = front.curve.to_frame()
    picked = int(front.curve.sizes.searchsorted(front.pick().sum()))
    if front.curve.pick is not None:
        if picked == len(points) - 1:  # All columns keep their own row.
            points = points.iloc[[*range(len(points)), picked]].reset_index(drop=True)
            points.loc[picked, "size"] = front.pick().sum()
        points.loc[picked, ["score", "se"]] = list(front.curve.pick)
    high = points["score"].max()
    for row, (size, score, se) in enumerate(points.itertuples(index=False)):
        if np.isnan(score):
            continue
        # From zero, or a difference within noise would look large.
        bar = "■" * round(_BAR_WIDTH * score / high) if score > 0 else ""
        label = f"all {size:,}" if row == len(points) - 1 else f"{size:,}"
        mark = " ← pick" if row == picked else ""
        table.add_row(label, f"{score:.3f} ± {se:.3f}", bar + mark, style="bold" if mark else None)
    return table
