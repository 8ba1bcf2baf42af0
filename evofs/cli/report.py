"""``evofs report``."""

from pathlib import Path

import click


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
def report(run: Path) -> None:
    """Write RUN/report.html, a page that works offline.

    RUN is a folder made by `evofs select --out` or `evofs compare --out`.
    """
    from evofs.report.page import write_report
    from evofs.report.words import printable

    click.echo(printable(write_report(run)))
