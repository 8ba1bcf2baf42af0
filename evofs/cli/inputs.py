"""The options that name a table and its columns' roles, and the call that reads it."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evofs.cli.options import together
from evofs.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from evofs.io.roles import Roles

EXAMPLES = ("digits", "breast_cancer", "wine", "iris", "diabetes")

labelled_table = together(
    click.argument("data", required=False, type=click.Path(path_type=Path)),
    click.option(
        "--example", type=click.Choice(EXAMPLES), help="A table bundled with scikit-learn, in place of DATA."
    ),
    click.option(
        "--target", multiple=True, metavar="COL", help="The column to predict; repeat for several numbers."
    ),
    click.option(
        "--group", metavar="COL", help="Rows that share this value, such as a speaker, stay in one fold."
    ),
    click.option(
        "--ignore", multiple=True, metavar="COL", help="Leave a column out; repeat, or use * in a name."
    ),
    click.option(
        "--task",
        type=click.Choice(["auto", "classification", "regression"]),
        default="auto",
        help="By default the target's values decide.",
    ),
)


@dataclass(frozen=True)
class Inputs:
    """The values of ``labelled_table``."""

    data: Path | None
    example: str | None
    target: tuple[str, ...]
    group: str | None
    ignore: tuple[str, ...]
    task: str

    @classmethod
    def pop(cls, options: dict[str, Any]) -> "Inputs":
        """Take these options out of a command's."""
        return cls(**{field.name: options.pop(field.name) for field in fields(cls)})

    @property
    def source(self) -> str:
        return self.example or str(self.data)

    def read(self) -> tuple["Roles", str]:
        """Read the table and say what was understood. Returns its roles and the task."""
        if (self.data is None) == (self.example is None):
            raise InputError("Name either a data file or an --example, such as --example digits.")

        from evofs.data.target import infer_task
        from evofs.io.examples import example_table
        from evofs.io.roles import assign_roles
        from evofs.io.tables import read_table
        from evofs.report.understanding import show_understanding

        table = example_table(self.source) if self.data is None else read_table(self.data)
        roles = assign_roles(
            table, self.target or (("target",) if self.example else ()), self.group, self.ignore
        )
        task = infer_task(roles.y, self.task)
        show_understanding(self.source, roles, task)
        return roles, task


table_file = together(click.argument("data", type=click.Path(path_type=Path)))


@dataclass(frozen=True)
class TableFile:
    """The values of ``table_file``."""

    data: Path

    @classmethod
    def pop(cls, options: dict[str, Any]) -> "TableFile":
        """Take these options out of a command's."""
        return cls(options.pop("data"))

    def read(self) -> "pd.DataFrame":
        from evofs.io.tables import read_table

        return read_table(self.data)
