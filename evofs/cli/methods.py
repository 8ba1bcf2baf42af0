"""From the options of ``evofs select`` to a selector."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evofs
from evofs.cli import options
from evofs.errors import InputError
from evofs.evaluation.methods import METHODS

if TYPE_CHECKING:
    from evofs.io.roles import Roles
    from evofs.selectors.validated import Validated


def _names(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    return text if text in (None, "auto") else [name.strip() for name in str(text).split(",")]


def _rule(context: click.Context, parameter: click.Parameter, text: str | None) -> str | int | None:
    return int(text) if text is not None and text.isdecimal() else text


search_options = options.together(
    click.option("--max-features", type=click.IntRange(1), metavar="K", help="The most columns to keep."),
    options.min_features,
    options.max_loss,
    click.option("--keep", multiple=True, metavar="COL", help="Always select this column; repeat for more."),
    click.option(
        "--feature-group",
        multiple=True,
        metavar="PATTERN",
        help="Columns that enter and leave together, as 'mfcc1_*' or 'sin,cos'; repeat for more groups.",
    ),
    click.option(
        "--feature-groups-by",
        metavar="REGEX",
        help="Group the columns by what the parentheses capture in their names, as in '(.*)_'.",
    ),
    click.option(
        "--costs",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="A table of columns or feature groups and their costs, to minimise in place of the size.",
    ),
    options.max_cost,
    click.option(
        "--model",
        metavar="NAME",
        help=f"The model to select for and to score with: {options.MODEL_NAMES}  "
        "[default: chosen from the table]",
    ),
    click.option(
        "--objectives",
        callback=_names,
        metavar="A,B",
        help="What the search minimises.  [default: proxy,size]",
    ),
    click.option(
        "--algorithm",
        metavar="NAME",
        help="The search algorithm: spea, spea-classic, nsga2 or spea2.  [default: spea]",
    ),
    click.option(
        "--pick",
        callback=_rule,
        metavar="RULE",
        help="How to choose the size: one_se, best, knee or a number.  [default: one_se]",
    ),
    click.option(
        "--max-evaluations",
        type=click.IntRange(1),
        metavar="N",
        help="The subsets that one search scores.  [default: auto]",
    ),
    click.option(
        "--threshold",
        type=float,
        metavar="X",
        help="For mic-pcfs and pearson: the least relevance to keep.  [default: auto or 0.45]",
    ),
    options.scoring,
    click.option(
        "--folds",
        type=click.IntRange(0),
        default=5,
        metavar="N",
        help="Outer folds; 0 for no held-out score.  [default: 5]",
    ),
    click.option(
        "--max-time",
        type=float,
        metavar="SECONDS",
        help="Stop after this time, and keep the best result so far.",
    ),
)


#: Options whose setting has another name.
_SETTINGS = {"feature_group": "feature_groups", "feature_groups_by": "feature_groups"}


def _with_constraints(given: dict[str, Any], roles: "Roles") -> dict[str, Any]:
    from evofs.io.constraints import check_candidates, feature_groups, read_costs

    check_candidates(roles, given.get("keep", ()), "--keep")
    settings = {name: value for name, value in given.items() if name not in _SETTINGS}
    if "costs" in given:
        settings["costs"] = read_costs(given["costs"], roles)
    priced = settings.get("costs", {}).keys()
    if groups := feature_groups(
        roles, given.get("feature_group", ()), given.get("feature_groups_by"), priced
    ):
        # Groups need their names only for their prices, and checkpoints record them as a list.
        settings["feature_groups"] = groups if groups.keys() & priced else list(groups.values())
    return settings


def build_selector(
    method: str,
    task: str,
    roles: "Roles",
    model: str | None,
    scoring: str | None,
    folds: int,
    max_loss: float | None,
    max_time: float | None,
    checkpoint: Any,
    seed: int,
    jobs: int,
    **own: Any,
) -> "Validated":
    """The unfitted selector that the options describe. ``own`` holds those that only some methods take."""
    estimator = None
    if model is not None:
        from evofs.models.registry import model_to_wrap

        estimator = model_to_wrap(model, task, len(roles.targets) > 1)
    shared = {
        "estimator": estimator,
        "task": task,
        "scoring": scoring,
        "validation": folds or None,
        "max_loss": max_loss,
        "max_time": max_time,
        "checkpoint": checkpoint,
        "n_jobs": jobs,
        "random_state": seed,
        "verbose": True,
    }
    given = {name: value for name, value in own.items() if value not in (None, ())}
    named = METHODS[method]
    selector = named.build()
    accepted = selector.get_params().keys() - set(named.fixed)
    if unused := {name for name in given if _SETTINGS.get(name, name) not in accepted}:
        raise InputError(f"--{min(unused).replace('_', '-')} does not apply to --method {method}.")
    selector.set_params(**_with_constraints(given, roles))
    if method == "evolution":
        return selector.set_params(**shared)
    # A baseline fits once, as published, so the outer folds go around it.
    inner = {"scoring", "n_jobs", "random_state"} | ({"estimator"} if named.is_wrapper else set())
    selector.set_params(**{name: shared[name] for name in inner & accepted})
    return evofs.ValidatedSelector(selector, **shared)
