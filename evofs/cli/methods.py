"""From the options of ``evofs select`` to a selector."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from evofs.cli.options import together

if TYPE_CHECKING:
    from evofs.selectors.validated import Validated


def _names(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    return text if text in (None, "auto") else [name.strip() for name in str(text).split(",")]


def _rule(context: click.Context, parameter: click.Parameter, text: str | None) -> str | int | None:
    return int(text) if text is not None and text.isdecimal() else text


search_options = together(
    click.option("--max-features", type=click.IntRange(1), metavar="K", help="The most columns to keep."),
    click.option("--keep", multiple=True, metavar="COL", help="A column for every subset; repeat for more."),
    click.option("--objectives", callback=_names, metavar="A,B", help="[default: proxy,size]"),
    click.option("--algorithm", metavar="NAME", help="spea (default), spea-classic, nsga2 or spea2."),
    click.option("--pick", callback=_rule, metavar="RULE", help="one_se (default), best, knee or a size."),
    click.option(
        "--max-evaluations", type=click.IntRange(1), metavar="N", help="Subsets scored in a search."
    ),
    click.option("--scoring", metavar="NAME", help="A scikit-learn scorer.  [default: f1_macro or r2]"),
    click.option(
        "--folds",
        type=click.IntRange(0),
        default=5,
        metavar="N",
        help="Outer folds; 0 for no held-out score.  [default: 5]",
    ),
    click.option("--max-time", type=float, metavar="SECONDS", help="Stop then, and keep the best so far."),
)


def _evolution(shared: dict[str, Any], own: dict[str, Any]) -> "Validated":
    from evofs.selectors.evolutionary import EvolutionarySelector

    return EvolutionarySelector(**shared, **own)


#: Each takes the settings of the validation, and the method's own that the user gave.
METHODS: dict[str, Callable[[dict[str, Any], dict[str, Any]], "Validated"]] = {"evolution": _evolution}


def build_selector(
    method: str,
    task: str,
    scoring: str | None,
    folds: int,
    max_time: float | None,
    checkpoint: Any,
    seed: int,
    jobs: int,
    **own: Any,
) -> "Validated":
    shared = {
        "task": task,
        "scoring": scoring,
        "validation": folds or None,
        "max_time": max_time,
        "checkpoint": checkpoint,
        "n_jobs": jobs,
        "random_state": seed,
        "verbose": True,
    }
    return METHODS[method](shared, {name: value for name, value in own.items() if value not in (None, ())})
