"""``evofs select``."""

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evofs.cli import options
from evofs.cli.inputs import Inputs, labelled_table
from evofs.cli.methods import METHODS, build_selector, search_options

if TYPE_CHECKING:
    from evofs.io.runs import Run


@click.command()
@labelled_table
@click.option("--method", type=click.Choice(list(METHODS)), default="evolution", show_default=True)
@search_options
@options.running
@options.results
def select(method: str, out: Path | None, force: bool, as_json: bool, **settings: Any) -> None:
    """Find the best subset of each size, and recommend one by its held-out score."""
    from evofs.io.runs import Run, prepare_folder
    from evofs.report.terminal import show_run

    inputs = Inputs.pop(settings)
    roles, task = inputs.read()
    selector = build_selector(method, task, roles, **settings)
    if out is not None:
        prepare_folder(out, force)
    selector.fit(roles.X, roles.y, groups=roles.groups)

    run = Run.of(selector, roles, inputs.source, method, shlex.join(["evofs", *sys.argv[1:]]))
    # A full disk must not keep the result from the screen, nor a closed pipe from the disk.
    try:
        if as_json:
            click.echo(json.dumps(run.summary, indent=1))
        else:
            show_run(run)
    finally:
        if out is not None:
            _save(run, out, force)


def _save(run: "Run", out: Path, force: bool) -> None:
    from evofs.io.runs import prepare_folder
    from evofs.report.page import write_report
    from evofs.report.terminal import note

    prepare_folder(out, force)  # Another run may have finished there meanwhile.
    run.save(out)
    note(f"Saved in {out}.")
    note(f"The report is {write_report(out)}.")
