"""``evofs compare``."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

import evofs
from evofs.cli import options
from evofs.cli.inputs import Inputs, labelled_table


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
    help="From evolution, random, f-test, mrmr, rfe (the default five), sffs, mic-pcfs, pearson and "
    "spea-classic. All columns are always compared.",
)
@click.option(
    "--models",
    "--classifiers",
    multiple=True,
    callback=_names,
    metavar="A,B",
    help="From logit or ridge, kernel-ridge, random-forest (the default three), rbf-svm and knn; for classes "
    "also mlp, svm, rbf-network, naive-bayes, j48, bagging, logitboost, one-r, and the collective schemes "
    "local, vote and hybrid.",
)
@click.option("--max-features", type=click.IntRange(1), metavar="K", help="The most columns a search keeps.")
@click.option("--scoring", metavar="NAME", help="A scikit-learn scorer.  [default: f1_macro or r2]")
@click.option("--folds", type=click.IntRange(2), default=5, metavar="N", help="Outer folds.  [default: 5]")
@options.running
@options.results
def compare(out: Path | None, force: bool, as_json: bool, **settings: Any) -> None:
    """Score selectors and models on the same held-out folds, beside all columns."""
    from evofs.io.comparisons import about_comparison, save_comparison, summarise
    from evofs.io.runs import prepare_folder
    from evofs.report.comparison_table import show_comparison
    from evofs.report.terminal import note

    inputs = Inputs.pop(settings)
    roles, task = inputs.read()
    if out is not None:
        prepare_folder(out, force)
    result = evofs.compare(
        roles.X,
        roles.y,
        roles.groups,
        selectors=settings["methods"],
        estimators=settings["models"],
        cv=settings["folds"],
        n_jobs=settings["jobs"],
        random_state=settings["seed"],
        task=task,
        scoring=settings["scoring"],
        max_features=settings["max_features"],
        checkpoint=settings["checkpoint"],
        verbose=True,
    )

    about = about_comparison(roles, inputs.source, shlex.join(["evofs", *sys.argv[1:]]))
    # A full disk must not keep the result from the screen, nor a closed pipe from the disk.
    try:
        if as_json:
            click.echo(json.dumps(summarise(result, about), indent=1))
        else:
            show_comparison(result)
    finally:
        if out is not None:
            from evofs.report.page import write_report

            prepare_folder(out, force)  # Another run may have finished there meanwhile.
            save_comparison(result, about, out)
            note(f"Saved in {out}.")
            note(f"The report is {write_report(out)}.")
