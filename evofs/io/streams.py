"""Open a file that may be compressed."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from evofs.errors import InputError


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"The archive holds {len(names)} files. Unpack it, and name the table.")
        if archive.getinfo(names[0]).flag_bits & 1:
            raise InputError("The archive is encrypted. Unpack it with its password, and name the table.")
        try:
            return archive.open(names[0])
        except NotImplementedError as error:
            raise InputError(f"{error}. Unpack the archive, and name the table.") from error


COMPRESSIONS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": lambda path: pa.input_stream(str(path), compression="zstd"),
}


def open_bytes(path: Path) -> IO[bytes]:
    opener = COMPRESSIONS.get(path.suffix.lower())
    return opener(path) if opener else path.open("rb")


def table_suffix(path: Path) -> str:
    """The suffix in lower case, behind that of any compression."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()
