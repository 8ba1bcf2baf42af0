"""How a command read a table, printed before any long work."""

from collections import defaultdict

from evofs.io.reading import listing
from evofs.io.roles import Roles
from evofs.report.notes import note


def show_understanding(source: str, roles: Roles, task: str) -> None:
    """Say on standard error what was read."""
    is_one = roles.y.ndim == 1
    kind = f"classification, {roles.y.nunique()} classes" if task == "classification" and is_one else task
    grouped = "" if roles.groups is None else f"; {roles.groups.nunique()} groups by {roles.group!r}"
    note(f"{source}: {roles.n_rows:,} rows, {roles.n_candidates:,} candidate columns.")
    note(f"Target {listing(roles.targets)}: {kind}{grouped}.")
    if is_one and roles.y.dtype.kind in "iuf" and roles.y.nunique() > 2 and (roles.y % 1 == 0).all():
        other = "regression" if task == "classification" else "classification"
        note(f"An integer target can suit either task; --task {other} changes this.")
    if text := [
        name for name, dtype in roles.X.dtypes.items() if dtype.kind == "O" and name not in roles.excluded
    ]:
        note(f"Read as categories: {listing(text)}.")
    by_reason = defaultdict(list)
    for name, reason in (roles.left_out | roles.excluded).items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        note(f"Left out ({reason}): {listing(names)}.")
    if by_reason.keys() - {"ignored"}:
        note("To use a column that was left out as a feature, add --feature COL.")
    for remark in roles.notes:
        note(remark)
