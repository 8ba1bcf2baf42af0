"""Which columns of a table ``evofs mic`` scores, and against which."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from evofs.data.patterns import find_name, find_names
from evofs.errors import InputError
from evofs.io.identifiers import trusted_identifiers
from evofs.io.reading import Reading, listing


@dataclass(frozen=True, eq=False)
class PairRoles:
    """The columns to score, the targets among them, and why each other column is left out."""

    table: pd.DataFrame
    targets: list[str]
    left_out: dict[str, str]
    notes: list[str]


def assign_pair_roles(
    reading: Reading, targets: Sequence[str], ignore: Sequence[str], features: Sequence[str]
) -> PairRoles:
    """There may be no ``targets``. ``features`` are scored even if they look like identifiers."""
    names = list(reading.frame.columns)
    targets = list(dict.fromkeys(find_name(name, names) for name in targets))
    wanted = {*targets, *find_names(features, names)}
    identifiers = {name: why for name, why in trusted_identifiers(reading).items() if name not in wanted}
    left_out = identifiers | {name: "ignored" for name in find_names(ignore, names) if name not in targets}
    used = set(names) - set(left_out)
    reading.check(used)
    table = reading.frame.drop(columns=list(left_out))
    if empty := [name for name in targets if table[name].nunique() < 2]:
        raise InputError(f"The target {listing(empty)} is empty or constant. Name another with --target.")
    notes = [*reading.notes, *reading.remarks_on(used)]
    notes += [
        f"Left out {name!r}: {why}. To score it, add --feature {name!r}." for name, why in identifiers.items()
    ]
    return PairRoles(table, targets, left_out, notes)
