"""What every reader takes, and what it returns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from evofs.errors import InputError

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Layout:
    """What a file cannot say about itself. :func:`evofs.read_table` describes the fields."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: int | None = None
    sheet: str | int | None = None
    transpose: bool = False
    labels: str | Path | None = None
    text: Sequence[str] = ()
    numbers: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _DELIMITERS.get(self.delimiter, self.delimiter))
            if len(self.delimiter) != 1 or not self.delimiter.isascii() or self.delimiter in '"\r\n':
                raise InputError(f"--delimiter is one character, 'tab' or 'space', not {self.delimiter!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise InputError(f"--header is a line number from 1, or 0 for no header, not {self.header!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}. Try cp1252 or utf-16.") from None


@dataclass(eq=False)
class Reading:
    """A table, and what was found on the way.

    Attributes
    ----------
    frame
        Every column, under unique names, with rows numbered from 0.
    original
        Gives the columns at some positions as the file holds them: for delimited text, as text.
    problems
        For each column that cannot be trusted, the message to stop with if it is used.
    remarks
        For a column that was read in one of two ways, what to say if it is used.
    notes
        What was skipped or assumed in the file as a whole.
    delimiter
        That of a delimited text file.
    joined
        The columns that came from a labels file.
    absent_is_zero
        Whether the format leaves out the last columns if they hold only zeros.
    weight
        The column of the rows' weights, if the format has them.
    """

    frame: pd.DataFrame
    original: Callable[[list[int]], pd.DataFrame]
    problems: dict[str, str] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    joined: list[str] = field(default_factory=list)
    absent_is_zero: bool = False
    weight: str | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Reading":
        """A table that needs no interpreting."""
        return cls(frame, lambda positions: frame.iloc[:, positions])

    def check(self, names: Collection[str]) -> None:
        """Stop at the first problem in these columns."""
        found = [message for name, message in self.problems.items() if name in names]
        if found:
            more = f" {len(found) - 1:,} more column(s) have problems." if len(found) > 1 else ""
            raise InputError(found[0] + more)

    def remarks_on(self, names: Collection[str]) -> list[str]:
        """The remarks on these columns, with equal ones merged."""
        columns: dict[str, list[str]] = {}
        for name, remark in self.remarks.items():
            if name in names:
                columns.setdefault(remark, []).append(name)
        return [f"In {listing(found)}, {remark}" for remark, found in columns.items()]


def listing(names: Iterable[object], most: int = 6) -> str:
    """The first few of ``names``, quoted, and a count of the others."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
