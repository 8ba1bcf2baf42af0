"""What a command made of a table, said before any long work."""

from collections import defaultdict

from evofs.io.roles import Roles
from evofs.report.terminal import note

_MOST_NAMES = 6


def show_understanding(source: str, roles: Roles, task: str) -> None:
    """Say on standard error what was read, before any long work."""
    kind = f"classification, {roles.y.nunique()} classes" if task == "classification" else task
    grouped = "" if roles.groups is None else f"; {roles.groups.nunique()} groups by {roles.group!r}"
    note(f"{source}: {len(roles.X):,} rows, {roles.X.shape[1]:,} candidate columns.")
    note(f"Target {', '.join(map(repr, roles.targets))}: {kind}{grouped}.")
    by_reason = defaultdict(list)
    for name, reason in roles.left_out.items():
        by_reason[reason].append(repr(name))
    for reason, names in by_reason.items():
        more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        note(f"Left out ({reason}): {', '.join(names[:_MOST_NAMES])}{more}.")
    for text in roles.notes:
        note(text)
