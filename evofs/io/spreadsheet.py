"""Keep text from being run as a formula when a spreadsheet opens a CSV file."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from evofs.runtime.storage import atomic

#: Text that a spreadsheet would run. A signed number or word, such as -1e-5 or +ve, is harmless.
_FORMULA = re.compile(r"\s*(?:=|[-+@](?=.*\w).*(?:[(|!&*/^=<>]|(?<![0-9.,][eE])[-+])).", re.DOTALL)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table of results. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with atomic(path) as temporary:
        table.map(as_text).rename(columns=as_text).to_csv(temporary, index=False)


def as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def is_formula(cell: Any) -> bool:
    return isinstance(cell, str) and _FORMULA.match(cell) is not None


def unguarded(cell: str) -> str:
    """The text that ``as_text`` was given, if it was a formula."""
    return cell[1:] if cell.startswith("'") and is_formula(cell[1:]) else cell
