"""Pairs of columns and their MIC, for the terminal."""

import pandas as pd
from rich import box
from rich.table import Table

from evofs.io.pair_roles import PairRoles
from evofs.io.reading import listing
from evofs.report.notes import note
from evofs.report.terminal import console
from evofs.report.words import printable
from evofs.stats.mic import is_ordered


def show_pair_roles(source: str, roles: PairRoles) -> None:
    """Say on standard error what was read."""
    note(f"{source}: {len(roles.table):,} rows, {roles.table.shape[1]:,} columns to score.")
    for text in roles.notes:
        note(text)
    if classes := [name for name, column in roles.table.items() if not is_ordered(column)]:
        note(f"Treated as categorical, with no order: {listing(classes)}.")


def show_pairs(pairs: pd.DataFrame, top: int, n_rows: int) -> None:
    """Print the first ``top`` ranked pairs, with their rows if some have fewer than ``n_rows``."""
    shown = pairs.head(top)
    incomplete = bool((shown["rows"] < n_rows).any())
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("MIC", "rows") if incomplete else ("MIC",):
        table.add_column(heading, justify="right", no_wrap=True)
    for heading in ("x", "y"):
        table.add_column(heading, overflow="fold")
    for x, y, score, rows in shown.itertuples(index=False):
        table.add_row(f"{score:.3f}", *([f"{rows:,}"] if incomplete else []), printable(x), printable(y))
    console().print(table)
    if incomplete:
        note("A pair uses the rows that have both values. With fewer rows, MIC is higher by chance.")
    if len(pairs) > top:
        note(f"These are the first {top:,} of {len(pairs):,} pairs. For more, use --top, --out or --json.")
