"""The options that name a table and its columns' roles, and the call that reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evofs.cli import options
from evofs.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from evofs.data.dataset import Dataset
    from evofs.io.reading import Reading
    from evofs.io.roles import Roles

EXAMPLES = ("digits", "breast_cancer", "wine", "iris", "diabetes")

_layout = options.together(
    click.option(
        "--labels", type=click.Path(path_type=Path), metavar="FILE", help="A table of labels, joined by id."
    ),
    click.option("--transpose", is_flag=True, help="The file has a column for each sample."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, or a MATLAB file's matrix."),
    click.option(
        "--header", type=click.IntRange(0), metavar="N", help="The line with the names; 0 if there is none."
    ),
    click.option("--delimiter", metavar="CHAR", help="The field separator: a character, tab or space."),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        metavar="MARK",
        help="The decimal mark: a point or a comma.",
    ),
    click.option(
        "--encoding", metavar="NAME", help="The file's encoding if it is not UTF-8, such as cp1252."
    ),
    click.option(
        "--text", multiple=True, metavar="COL", help="Read this column as categorical, with NA as a level."
    ),
    click.option("--numbers", multiple=True, metavar="COL", help="Read this column as numeric: 007 is 7."),
)
_LAYOUT = ("labels", "transpose", "sheet", "header", "delimiter", "decimal", "encoding", "text", "numbers")

table_file = options.together(click.argument("data", type=click.Path(path_type=Path)), _layout)

labelled_table = options.together(
    click.argument("data", required=False, type=click.Path(path_type=Path)),
    click.option(
        "--example", type=click.Choice(EXAMPLES), help="A table bundled with scikit-learn, in place of DATA."
    ),
    click.option(
        "--target",
        multiple=True,
        metavar="COL",
        help="The column to predict; repeat, or use * in a name, for several numbers or 0/1 labels.",
    ),
    click.option(
        "--group", metavar="COL", help="Rows that share this value, such as a speaker, stay in one fold."
    ),
    click.option(
        "--time", metavar="COL", help="Every fold tests on rows later than it trains on, by this column."
    ),
    click.option("--weight", metavar="COL", help="How much each row counts; 0 leaves it out."),
    click.option(
        "--shuffle",
        is_flag=True,
        help="Split at random, even if rows repeat, share a subject or run in time.",
    ),
    options.ignore,
    click.option(
        "--feature",
        multiple=True,
        metavar="COL",
        help="Use this column as a feature, though it looks like an identifier.",
    ),
    click.option(
        "--task",
        type=click.Choice(["auto", "classification", "regression"]),
        default="auto",
        help="The kind of target.  [default: auto, inferred from its values]",
    ),
    _layout,
)


@dataclass(frozen=True)
class TableFile:
    """The values of ``table_file``."""

    data: Path
    layout: dict[str, Any]

    @classmethod
    def pop(cls, values: dict[str, Any]) -> "TableFile":
        """Take these options out of a command's."""
        return cls(values.pop("data"), {name: values.pop(name) for name in _LAYOUT})

    @property
    def paths(self) -> list[Path]:
        """The files that are read."""
        return [path.expanduser() for path in (self.data, self.layout["labels"]) if path is not None]

    def load(self) -> "Reading":
        """The table, with its columns' problems still to be checked."""
        from evofs.io.loading import load_table
        from evofs.io.reading import Layout

        return load_table(self.data, Layout(**self.layout))

    def read(self, ignore: Sequence[str] = ()) -> "pd.DataFrame":
        """The table without the columns to ``ignore``, whose problems then stop nothing."""
        from evofs.io.loading import checked_frame

        return checked_frame(self.load(), ignore)


@dataclass(frozen=True)
class Inputs:
    """The values of ``labelled_table``."""

    file: TableFile
    example: str | None
    target: tuple[str, ...]
    group: str | None
    time: str | None
    weight: str | None
    shuffle: bool
    ignore: tuple[str, ...]
    feature: tuple[str, ...]
    task: str

    @classmethod
    def pop(cls, values: dict[str, Any]) -> "Inputs":
        """Take these options out of a command's."""
        return cls(TableFile.pop(values), *(values.pop(field.name) for field in fields(cls)[1:]))

    @property
    def data(self) -> Path | None:
        return self.file.data

    @property
    def source(self) -> str:
        return self.example or str(self.data)

    def read(self, n_folds: int, keep: Sequence[str] = ()) -> tuple["Dataset", "Roles"]:
        """Read the table, plan its split, and say what was understood."""
        if (self.data is None) == (self.example is None):
            raise InputError("Name either a data file or an --example, such as --example digits.")
        if self.shuffle and self.time is not None:
            raise InputError("--shuffle and --time ask for different folds. Leave one out.")

        from evofs.data.target import infer_task
        from evofs.io.roles import assign_roles, planned_dataset
        from evofs.report.understanding import show_understanding

        table = self._example_table() if self.data is None else self.file.load()
        targets = self.target or (("target",) if self.example else ())
        roles = assign_roles(
            table,
            targets,
            self.group,
            self.ignore,
            self.feature,
            self.file.layout["text"],
            self.time,
            self.weight,
        )
        task = infer_task(roles.y, self.task, X=roles.X)
        data, roles = planned_dataset(roles, task, [*self.feature, *keep], n_folds, self.shuffle)
        show_understanding(self.source, roles, data.task_name)
        return data, roles

    def _example_table(self) -> "pd.DataFrame":
        from evofs.io.examples import example_table

        return example_table(self.source)
