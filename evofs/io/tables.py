"""Read a table from a file."""

from pathlib import Path

import pandas as pd

from evofs.errors import InputError
from evofs.storage import atomic


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a CSV or Parquet file."""
    path = Path(path)
    try:
        return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write ``frame`` in the format of the suffix, whole or not at all."""
    path = Path(path)
    with atomic(path) as temporary:
        if path.suffix == ".parquet":
            frame.to_parquet(temporary, index=False)
        else:
            frame.to_csv(temporary, index=False, sep="\t" if ".tsv" in path.suffixes else ",")
