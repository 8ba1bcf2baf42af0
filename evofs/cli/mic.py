"""``evofs mic``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evofs.cli import options
from evofs.cli.inputs import TableFile, table_file
from evofs.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Names = tuple[str, ...]


@click.command()
@table_file
@click.option(
    "--target", multiple=True, metavar="COL", help="Score the others against this; repeat for more."
)
@click.option(
    "--ignore", multiple=True, metavar="COL", help="Leave a column out; repeat, or use * in a name."
)
@click.option("--feature", multiple=True, metavar="COL", help="Score it, though it looks like an identifier.")
@click.option(
    "--estimator", type=click.Choice(["approx", "e"]), default="approx", show_default=True, help="e is MICe."
)
@click.option("--alpha", default=0.6, show_default=True, help="Grids have up to rows^alpha cells.")
@click.option("--c", default=15.0, show_default=True, help="Candidate edges for each bin.")
@options.jobs
@click.option(
    "--top", type=click.IntRange(1), default=20, metavar="N", help="Pairs in the table.  [default: 20]"
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write every pair as CSV."
)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@click.option("--json", "as_json", is_flag=True, help="Print every pair as JSON in place of the table.")
def mic(
    target: Names,
    ignore: Names,
    feature: Names,
    jobs: int,
    top: int,
    out: Path | None,
    force: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Rank columns by their maximal information coefficient with a target, or with each other."""
    from evofs.evaluation.pairs import rank_pairs
    from evofs.io.spreadsheet import write_csv
    from evofs.objectives.ranks import MICSettings
    from evofs.report.pairs import show_pairs
    from evofs.report.terminal import note
    from evofs.storage import json_text

    source = TableFile.pop(settings)
    MICSettings(**settings)  # A mistake in them is found before a large file is read.
    if out is not None:
        _prepare(out, source, force)
    table, targets, left_out = _read(source, target, ignore, feature)
    pairs = rank_pairs(table, targets, n_jobs=jobs, verbose=True, **settings)

    # Shown first, so that a full disk does not lose the result.
    if as_json:
        about = {"n_rows": len(table), "targets": targets, "left_out": left_out}
        click.echo(json_text("evofs-mic", 1, settings | about | {"pairs": pairs.to_dict("records")}))
    else:
        show_pairs(pairs, top, len(table))
    if out is not None:
        write_csv(pairs, out)
        note(f"Wrote {out}.")


def _prepare(out: Path, source: TableFile, force: bool) -> None:
    from evofs.storage import make_folder

    if out.exists() and any(path.exists() and out.samefile(path) for path in source.paths):
        raise InputError(f"{out} is the input, which would be lost. Name another --out.")
    if out.exists() and not force:
        raise InputError(f"{out} already exists. Name another file, or add --force.")
    if out.suffix.lower() != ".csv":
        raise InputError(f"--out writes CSV, so name a file that ends in .csv, not {out.name!r}.")
    make_folder(out.parent)


def _read(
    source: TableFile, target: Names, ignore: Names, feature: Names
) -> tuple["pd.DataFrame", list[str], dict[str, str]]:
    """The columns to score, the targets among them, and why the others are left out. Says all that."""
    from evofs.io.identifiers import trusted_identifiers
    from evofs.io.names import find_name, find_names
    from evofs.io.reading import listing
    from evofs.objectives.mic import is_ordered
    from evofs.report.terminal import note

    reading = source.load()
    names = list(reading.frame.columns)
    targets = list(dict.fromkeys(find_name(name, names) for name in target))
    wanted = {*targets, *find_names(feature, names)}
    identifiers = {name: why for name, why in trusted_identifiers(reading).items() if name not in wanted}
    left_out = identifiers | {name: "ignored" for name in find_names(ignore, names) if name not in targets}
    used = set(names) - set(left_out)
    reading.check(used)
    table = reading.frame.drop(columns=list(left_out))
    if empty := [name for name in targets if table[name].nunique() < 2]:
        raise InputError(f"The target {listing(empty)} is empty or constant. Name another with --target.")

    note(f"{source.data}: {len(table):,} rows, {table.shape[1]:,} columns to score.")
    for text in (*reading.notes, *reading.remarks_on(used)):
        note(text)
    for name, why in identifiers.items():
        note(f"Left out {name!r}: {why}. To score it, add --feature {name!r}.")
    if classes := [name for name, column in table.items() if not is_ordered(column)]:
        note(f"Taken as classes, which have no order: {listing(classes)}.")
    return table, targets, left_out
