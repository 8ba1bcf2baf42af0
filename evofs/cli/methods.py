"""From the options of ``evofs select`` to a selector."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evofs
from evofs.cli.options import together
from evofs.errors import InputError

if TYPE_CHECKING:
    from evofs.io.roles import Roles
    from evofs.selectors.validated import Validated

MODELS = ("lda", "naive-bayes", "logit", "knn", "ridge", "rbf-svm", "random-forest", "boosting")


def _names(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    return text if text in (None, "auto") else [name.strip() for name in str(text).split(",")]


def _rule(context: click.Context, parameter: click.Parameter, text: str | None) -> str | int | None:
    return int(text) if text is not None and text.isdecimal() else text


search_options = together(
    click.option("--max-features", type=click.IntRange(1), metavar="K", help="The most columns to keep."),
    click.option("--keep", multiple=True, metavar="COL", help="A column for every subset; repeat for more."),
    click.option(
        "--feature-group",
        multiple=True,
        metavar="PATTERN",
        help="Columns that enter and leave together, as 'mfcc1_*' or 'sin,cos'; repeat for more groups.",
    ),
    click.option(
        "--feature-groups-by",
        metavar="REGEX",
        help="Group the columns by what the brackets capture in their names, as in '(.*)_'.",
    ),
    click.option(
        "--costs",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="A table of column names and their costs, to minimise in place of the size.",
    ),
    click.option(
        "--model", type=click.Choice(MODELS), help="Select for this model.  [default: a kernel ridge]"
    ),
    click.option("--objectives", callback=_names, metavar="A,B", help="[default: proxy,size]"),
    click.option("--algorithm", metavar="NAME", help="spea (default), spea-classic, nsga2 or spea2."),
    click.option("--pick", callback=_rule, metavar="RULE", help="one_se (default), best, knee or a size."),
    click.option(
        "--max-evaluations", type=click.IntRange(1), metavar="N", help="Subsets scored in a search."
    ),
    click.option(
        "--threshold", type=float, metavar="X", help="For mic-pcfs and pearson: the least relevance."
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


#: The public name of each method's selector.
METHODS = {
    "evolution": "EvolutionarySelector",
    "mic-pcfs": "MICPCFSSelector",
    "pearson": "PearsonSelector",
    "sffs": "SFFSSelector",
}
#: Options whose setting has another name.
_SETTINGS = {"feature_group": "feature_groups", "feature_groups_by": "feature_groups"}


def _with_constraints(given: dict[str, Any], roles: "Roles") -> dict[str, Any]:
    from evofs.io.constraints import check_candidates, feature_groups, read_costs

    check_candidates(roles, given.get("keep", ()), "--keep")
    settings = {name: value for name, value in given.items() if name not in _SETTINGS}
    if groups := feature_groups(roles, given.get("feature_group", ()), given.get("feature_groups_by")):
        settings["feature_groups"] = groups
    if "costs" in given:
        settings["costs"] = read_costs(given["costs"], roles)
    return settings


def build_selector(
    method: str,
    task: str,
    roles: "Roles",
    model: str | None,
    scoring: str | None,
    folds: int,
    max_time: float | None,
    checkpoint: Any,
    seed: int,
    jobs: int,
    **own: Any,
) -> "Validated":
    estimator = None
    if model is not None:
        from evofs.models.registry import model_to_wrap

        estimator = model_to_wrap(model, task, roles.X, len(roles.targets) > 1)
    shared = {
        "estimator": estimator,
        "task": task,
        "scoring": scoring,
        "validation": folds or None,
        "max_time": max_time,
        "checkpoint": checkpoint,
        "n_jobs": jobs,
        "random_state": seed,
        "verbose": True,
    }
    given = {name: value for name, value in own.items() if value not in (None, ())}
    selector = getattr(evofs, METHODS[method])()
    if unused := {name for name in given if _SETTINGS.get(name, name) not in selector.get_params()}:
        raise InputError(f"--{min(unused).replace('_', '-')} does not apply to --method {method}.")
    given = _with_constraints(given, roles)
    if method == "evolution":
        return selector.set_params(**shared, **given)
    # A baseline fits once, as published, so the outer folds go around it.
    inner = {
        name: shared[name]
        for name in ("estimator", "scoring", "n_jobs", "random_state")
        if name in selector.get_params()
    }
    return evofs.ValidatedSelector(selector.set_params(**inner, **given), **shared)
