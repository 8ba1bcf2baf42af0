"""Write results that a spreadsheet will open."""

from pathlib import Path
from typing import Any

import pandas as pd

from evofs.storage import atomic


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table of results. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with atomic(path) as temporary:
        table.map(as_text).rename(columns=as_text).to_csv(temporary, index=False)


def as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
