"""``evofs report``."""

from pathlib import Path

import click

from evofs.cli.startup import starting
from evofs.report.words import printable


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
def report(run: Path) -> None:
    """Write RUN/report.html, a page that works offline.

    RUN is a folder made by `evofs select --out` or `evofs compare --out`.
    """
    with starting():
        from evofs.report.page import write_report

    click.echo(printable(write_report(run)))
