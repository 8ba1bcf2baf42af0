"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

#: The names of ``evofs.models.registry``, which is too slow to import for the help. A test compares them.
MODEL_NAMES = (
    "kernel-ridge, ridge, random-forest, boosting, rbf-svm or knn; for classification also logit, lda, "
    "naive-bayes, mlp, svm, rbf-network, j48, bagging, logitboost, one-r, local, vote or hybrid."
)


def together(*decorators: Decorator) -> Decorator:
    """Several of click's decorators as one, in the order of the help."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


jobs = click.option("--jobs", type=int, default=-1, metavar="N", help="Cores to use.  [default: all]")
ignore = click.option(
    "--ignore", multiple=True, metavar="COL", help="Leave a column out; repeat, or use * in a name."
)
scoring = click.option(
    "--scoring",
    metavar="NAME",
    help="A scikit-learn scorer.  [default: f1_macro; roc_auc for a rare class of two; r2 for regression]",
)
max_loss = click.option(
    "--max-loss",
    type=float,
    metavar="SHARE",
    help="Take the smallest subset within this share of the score of all columns, as 0.01 for 1%.",
)
min_features = click.option(
    "--min-features",
    type=click.IntRange(1),
    metavar="K",
    help="The fewest columns to keep; with the same --max-features, exactly K.",
)
max_cost = click.option(
    "--max-cost", type=click.FloatRange(0), metavar="X", help="The most that the columns may cost together."
)


def _connect(context: click.Context, parameter: click.Parameter, address: str | None) -> None:
    if address is not None and not context.resilient_parsing:
        from evofs.runtime.cluster import connected

        context.with_resource(connected(address))


running = together(
    click.option(
        "--seed", type=click.IntRange(0, 2**31), default=0, metavar="N", help="The random seed.  [default: 0]"
    ),
    jobs,
    click.option(
        "--checkpoint",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Save progress here, and resume from it.",
    ),
    click.option(
        "--dask",
        callback=_connect,
        expose_value=False,
        metavar="ADDRESS",
        help="Run on the Dask cluster whose scheduler is at this address.",
    ),
)

results = together(
    click.option(
        "--out", type=click.Path(path_type=Path), metavar="DIR", help="Write the results to this folder."
    ),
    click.option("--force", is_flag=True, help="Replace the results that are in that folder."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of the summary."),
)
