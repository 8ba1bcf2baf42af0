"""``evofs select``."""

from pathlib import Path
from typing import Any

import click

from evofs.cli import options
from evofs.cli.inputs import Inputs, labelled_table
from evofs.cli.methods import build_selector, search_options
from evofs.cli.results import Results, command_line
from evofs.cli.startup import starting
from evofs.evaluation.methods import METHODS
from evofs.report.notes import note


@click.command()
@labelled_table
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default="evolution",
    show_default=True,
    help="How to select. spea-classic is the filter search of Brester et al.",
)
@search_options
@options.running
@options.results
def select(method: str, out: Path | None, force: bool, as_json: bool, **settings: Any) -> None:
    """Search for good subsets of many sizes, and recommend one by held-out score."""
    inputs, results = Inputs.pop(settings), Results(out, force, as_json)
    with starting():
        from evofs.io.run_folder import Run

        data, roles = inputs.read(settings["folds"], settings["keep"])
        selector = build_selector(method, data.task, roles, **settings)
    results.prepare()
    selector.select_on(data)

    run = Run.of(selector, roles, inputs.source, method, command_line())
    for text in selector.notes_:
        note(f"Warning: {text}")

    def show() -> None:
        from evofs.report.terminal import show_run

        show_run(run)

    results.deliver(run.summary, show, run.save)
