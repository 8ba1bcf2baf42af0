"""Results as HTML for Jupyter. There is no script in it, so a saved notebook shows it anywhere."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import Any

from matplotlib.figure import Figure

from evofs.evaluation.comparison import Comparison
from evofs.front.costs import cost_text
from evofs.front.pareto import ParetoFront
from evofs.report.comparison_page import comparison_tables
from evofs.report.plots import plot_comparison, plot_front
from evofs.report.plots.style import HEIGHT, WIDTH, height_for
from evofs.report.rendering import render
from evofs.report.series import tradeoff
from evofs.report.words import counted, score_text


def front_html(front: ParetoFront) -> str:
    """The front's picture, its recommended features, and the best subset found at each size."""
    curve, picked = tradeoff(front), front.feature_names[front.pick()].tolist()
    rows = [
        {
            "at_most": cost_text(place) if curve.axis == "cost" else place,
            "score": score_text(
                *((curve.pick_score, curve.pick_se) if position == curve.pick else (score, se))
            ),
            "names": front.feature_names[front.masks[row]].tolist(),
            "picked": position == curve.pick,
        }
        for position, (place, score, se, row) in enumerate(
            curve.points[[curve.axis, "score", "se", "row"]].itertuples(index=False)
        )
    ]
    heading = (
        f"A front of {counted(len(front), 'subset')}. "
        f"The pick keeps {len(picked):,} of {counted(len(front.feature_names), 'feature')}."
    )
    picture = _picture(plot_front, front, HEIGHT)
    return render(
        "notebook_front.html", heading=heading, picture=picture, curve=curve, picked=picked, rows=rows
    )


def comparison_html(comparison: Comparison) -> str:
    """The verdict, the table of methods, and its chart."""
    picture = _picture(plot_comparison, comparison, height_for(2 * len(comparison.methods)))
    return render("notebook_comparison.html", picture=picture, **comparison_tables(comparison))


def _picture(plot: Callable[..., Any], result: Any, height: float) -> str:
    # Not through pyplot, which would show the figure a second time at the end of the cell.
    figure = Figure((WIDTH, height), layout="constrained")
    plot(result, figure.subplots())
    figure.savefig(png := BytesIO(), format="png", dpi=120)
    return b64encode(png.getvalue()).decode()
