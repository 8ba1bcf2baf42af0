"""``evofs mic``."""

from pathlib import Path
from typing import Any

import click

from evofs.cli import options
from evofs.cli.inputs import TableFile, table_file
from evofs.cli.startup import starting
from evofs.errors import InputError
from evofs.report.notes import note

Names = tuple[str, ...]


@click.command()
@table_file
@click.option(
    "--target", multiple=True, metavar="COL", help="Score the others against this; repeat for more."
)
@options.ignore
@click.option(
    "--feature", multiple=True, metavar="COL", help="Score this column, though it looks like an identifier."
)
@click.option(
    "--estimator",
    type=click.Choice(["approx", "e"]),
    default="approx",
    show_default=True,
    help="The original approximation, or MICe.",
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
    with starting():
        from evofs.evaluation.pairs import rank_pairs
        from evofs.io.pair_roles import assign_pair_roles
        from evofs.io.spreadsheet import write_csv
        from evofs.report.pairs import show_pair_roles, show_pairs
        from evofs.runtime.storage import check_replaceable, json_text, make_folder
        from evofs.stats.mic_pairs import MICSettings

    source = TableFile.pop(settings)
    MICSettings(**settings)  # A mistake in them is found before a large file is read.
    if out is not None:
        check_replaceable(out, source.paths, force)
        if out.suffix.lower() != ".csv":
            raise InputError(f"--out writes CSV, so name a file that ends in .csv, not {out.name!r}.")
        make_folder(out.parent)
    roles = assign_pair_roles(source.load(), target, ignore, feature)
    show_pair_roles(str(source.data), roles)
    pairs = rank_pairs(roles.table, roles.targets, n_jobs=jobs, verbose=True, **settings)

    # Shown first, so that a full disk does not lose the result.
    if as_json:
        about = {"n_rows": len(roles.table), "targets": roles.targets, "left_out": roles.left_out}
        click.echo(json_text("evofs-mic", 1, settings | about | {"pairs": pairs.to_dict("records")}))
    else:
        show_pairs(pairs, top, len(roles.table))
    if out is not None:
        write_csv(pairs, out)
        note(f"Wrote {out}.")
