"""In a table with a column for each sample, find the columns that describe the rows instead."""

import re
from collections.abc import Mapping

from evofs.io.reading import listing

#: These may hold numbers, as in the output of featureCounts.
_NAMES = re.compile(
    r"chr(?:om(?:osome)?)?|seqnames?|strand|(?:gene|effective)?[\W_]?length|entrez.*|gene[\W_]?id",
    re.IGNORECASE,
)
#: These could name samples, so they count only beside another annotation.
_POSITIONS = re.compile(r"(?:gene)?[\W_]?(?:start|end|stop|width|pos(?:ition)?)", re.IGNORECASE)
#: The shares of numbers from which a column is a sample, and up to which it is text.
_NUMERIC, _TEXTUAL = 0.7, 0.2


def find_annotations(columns: Mapping[int, tuple[str, float]], notes: list[str]) -> list[int]:
    """The positions of the annotations. ``columns`` has each one's name and the share of numbers in it."""
    has_samples = sum(share >= _NUMERIC for _, share in columns.values()) > 1
    found = {
        p
        for p, (name, share) in columns.items()
        if _NAMES.fullmatch(name) or (has_samples and share <= _TEXTUAL)
    }
    if found:
        found |= {p for p, (name, _) in columns.items() if _POSITIONS.fullmatch(name)}
        names = listing(columns[position][0] for position in sorted(found))
        notes.append(f"Set aside {names}: annotations of the file's rows, not samples.")
    return sorted(found)
