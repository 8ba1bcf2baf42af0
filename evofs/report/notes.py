"""What a command says beside its result."""

import click

from evofs.report.words import printable


def note(text: str) -> None:
    click.echo(printable(text), err=True)
