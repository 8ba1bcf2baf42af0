"""``evofs compare``."""

from pathlib import Path
from typing import Any

import click

from evofs.cli import options
from evofs.cli.inputs import Inputs, labelled_table
from evofs.cli.results import Results, command_line
from evofs.cli.startup import starting
from evofs.errors import InputError


def _names(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    names = [name.strip().lower() for text in texts for name in text.split(",")]
    return list(dict.fromkeys(filter(None, names))) or None


@click.command()
@labelled_table
@click.option(
    "--methods",
    multiple=True,
    callback=_names,
    metavar="A,B",
    help="From evolution, random, f-test, mrmr, rfe, gain, forest (the default seven), sffs, mic-pcfs, "
    "pearson and spea-classic. All columns are always compared.",
)
@click.option(
    "--models",
    "--classifiers",
    multiple=True,
    callback=_names,
    metavar="A,B",
    help=f"The models to score with: {options.MODEL_NAMES}  "
    "[default: logit or ridge, kernel-ridge, random-forest, boosting]",
)
@click.option("--max-features", type=click.IntRange(1), metavar="K", help="The most columns to select.")
@options.min_features
@options.max_loss
@options.scoring
@click.option("--folds", type=click.IntRange(2), default=5, metavar="N", help="Outer folds.  [default: 5]")
@options.running
@options.results
def compare(out: Path | None, force: bool, as_json: bool, **settings: Any) -> None:
    """Score selectors and models on the same held-out folds, beside all columns."""
    with starting():
        from evofs.evaluation.compare import compare_checked
        from evofs.io.comparison_folder import about_comparison, save_comparison, summarise
        from evofs.report.comparison_table import show_comparison

    inputs, results = Inputs.pop(settings), Results(out, force, as_json)
    data, roles = inputs.read(settings["folds"])
    results.prepare()
    result = compare_checked(
        data,
        selectors=settings["methods"],
        estimators=settings["models"],
        cv=settings["folds"],
        n_jobs=settings["jobs"],
        random_state=settings["seed"],
        scoring=settings["scoring"],
        max_features=settings["max_features"],
        min_features=settings["min_features"],
        max_loss=settings["max_loss"],
        checkpoint=settings["checkpoint"],
        verbose=True,
    )
    if result.to_frame()["score"].isna().all():
        cause = next(error for errors in result.errors for error in errors if error)
        raise InputError(
            f"Nothing could be scored. Try other --models or --scoring. The first cause: {cause}"
        )

    about = about_comparison(roles, inputs.source, command_line())
    results.deliver(
        summarise(result, about),
        lambda: show_comparison(result),
        lambda folder: save_comparison(result, about, folder),
    )
