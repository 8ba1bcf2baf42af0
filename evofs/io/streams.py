"""Open a file that may be compressed."""

import bz2
import gzip
import io
import lzma
import re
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
        return archive.open(names[0])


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


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """Lines keep their own ends, so that a line break inside a quoted cell survives."""
    return io.TextIOWrapper(open_bytes(path), encoding=encoding or "utf-8-sig", newline="")


def read_utf8(path: Path, encoding: str | None) -> bytes:
    """A text file's content, without the marks that are no part of a cell."""
    with open_bytes(path) as file:
        text = file.read().decode(encoding or "utf-8-sig")
    # Joined files keep their byte order marks, and DOS ends a file with Ctrl-Z.
    if "\ufeff" in text or "\x1a" in text:
        text = re.sub("(?<![^\r\n])[\ufeff\x1a]+", "", text)
    return text.encode()


def table_suffix(path: Path) -> str:
    """The suffix in lower case, behind that of any compression."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()
