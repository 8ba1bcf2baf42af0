"""``evofs apply``."""

from pathlib import Path
from typing import Any

import click

from evofs.cli.inputs import TableFile, table_file
from evofs.cli.options import max_cost, max_loss, min_features
from evofs.cli.startup import starting
from evofs.report.notes import note
from evofs.report.words import counted


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@table_file
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A .csv, .tsv, .parquet or .xlsx file.",
)
@click.option(
    "--max-features",
    type=click.IntRange(1),
    metavar="K",
    help="Take the best subset of at most K columns that the run found, not the recommended one.",
)
@min_features
@max_loss
@max_cost
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def apply(run: Path, out: Path, force: bool, **options: Any) -> None:
    """Write the columns of DATA that a saved RUN chose, with its identifiers, group and target."""
    with starting():
        from evofs.io.chosen_columns import chosen_columns
        from evofs.io.run_folder import Run
        from evofs.io.streams import table_suffix
        from evofs.io.writers import check_format, is_text, write_table
        from evofs.runtime.storage import check_replaceable

    source = TableFile.pop(options)
    check_format(out)
    check_replaceable(out, source.paths, force)
    saved = Run.load(run)
    names = saved.front.feature_names
    features = names[saved.front.pick(**options)].tolist()
    reading = source.load()
    table = chosen_columns(reading, features, set(names), saved.summary, is_text(out))
    # Semicolons go with decimal commas, and with the spreadsheets that expect both.
    write_table(table, out, ";" if reading.delimiter == ";" and table_suffix(out) == ".csv" else None)
    for text in reading.notes:
        note(text)
    chosen, others = counted(len(features), "chosen column"), counted(table.shape[1] - len(features), "other")
    note(f"Wrote {out}: {counted(len(table), 'row')}, {chosen} and {others}.")
