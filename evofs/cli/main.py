"""The ``evofs`` command. Subcommands import the library only when they run, so that help is instant."""

import codecs
import io
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from evofs import __version__
from evofs.errors import EvofsWarning, InputError
from evofs.report.notes import note
from evofs.report.words import printable

#: Each is the function of that name in the module of that name.
_COMMANDS = ("select", "compare", "apply", "report", "mic", "extract")


#: What stands for the command's own symbols where the output's encoding lacks them.
_PLAIN_SYMBOLS = str.maketrans(
    {
        "−": "-",
        "–": "-",
        "×": "x",
        "±": "+/-",
        "²": "2",
        "←": "<",
        "■": "#",
        "…": "...",
        "≤": "<=",
        "≥": ">=",
    }
)


def _spell_plainly(error: UnicodeError) -> tuple[str, int]:
    """Other characters, as in a column's name, become escapes, so that names stay distinct."""
    assert isinstance(error, UnicodeEncodeError)
    plain = error.object[error.start : error.end].translate(_PLAIN_SYMBOLS)
    return plain.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error("evofs.plain", _spell_plainly)


class _Mistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Turns a user's mistake into a sentence, and a warning into a plain line."""

    def main(self, *args: Any, **settings: Any) -> Any:
        # Windows gives redirected output an encoding such as cp1252.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="evofs.plain")
        return super().main(*args, **settings)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"evofs.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", EvofsWarning)
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            try:
                return super().invoke(ctx)
            except InputError as error:
                raise _Mistake(printable(" ".join(str(error).split("\n")))) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="evofs")
def main() -> None:
    """Which few columns do you need, and what do you lose by dropping the rest?

    Try: evofs select --example digits
    """
