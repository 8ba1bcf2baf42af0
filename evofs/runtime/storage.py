"""What stored files share: atomic writes, and JSON with a format version."""

import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from evofs.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which becomes ``path`` only once it is whole and on disk.

    Its name ends with the name of ``path``, for writers that go by the suffix.
    """
    target = Path(os.path.realpath(path))  # A link stays a link.
    temporary = target.parent / f".partial-{uuid.uuid4().hex[:8]}-{path.name[-50:]}"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_partial_files(folder: Path, *patterns: str) -> None:
    """Clear away what a process left that was killed while it wrote files of these names."""
    for pattern in patterns:
        for path in folder.glob(f".partial-*-{pattern}"):
            with suppress(OSError):
                path.unlink()


def check_replaceable(out: Path, inputs: Iterable[Path], force: bool) -> None:
    """Refuse to write over one of ``inputs`` or, without ``force``, over any file."""
    if not out.exists():
        return
    if any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is the input, which would be lost. Name another --out.")
    if not force:
        raise InputError(f"{out} already exists. Name another file, or add --force.")


def make_folder(folder: Path) -> None:
    """Make sure, before any long work, that ``folder`` exists and takes files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(65536))
    except FileExistsError as error:
        raise InputError(f"{folder} is a file. Name a folder.") from error
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Name another folder.") from error


def plain(value: Any) -> Any:
    """``value`` with arrays as lists and NaN as None, which is what JSON can hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def json_text(kind: str, version: int, content: dict[str, Any]) -> str:
    return json.dumps({"format": kind, "version": version} | content, indent=1, allow_nan=False)


def write_json(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    with atomic(path) as temporary:
        temporary.write_text(json_text(kind, version, content), encoding="utf-8")


def read_json(path: Path, kind: str, newest: int) -> dict[str, Any]:
    """The content of a file that ``write_json`` wrote, in any version up to ``newest``."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    if (
        not isinstance(content, dict)
        or content.get("format") != kind
        or type(content.get("version")) is not int
    ):
        raise InputError(f"{path} is not an {kind} file.")
    if content["version"] > newest:
        raise InputError(
            f"{path} has format version {content['version']}, from a newer evofs. Upgrade evofs."
        )
    return content
