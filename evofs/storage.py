"""What stored files share: atomic writes, format versions, and settings as plain data."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from functools import partial
from inspect import signature
from pathlib import Path
from types import CodeType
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


def digest(*arrays: np.ndarray) -> str:
    """A short fingerprint of numeric arrays' values."""
    state = hashlib.sha256()
    for array in arrays:
        state.update(repr(array.shape).encode())
        step = max(1_000_000 * len(array) // max(array.size, 1), 1)
        for start in range(0, len(array), step):
            state.update(np.ascontiguousarray(array[start : start + step], dtype=float).data)
    return state.hexdigest()[:20]


def describe(value: Any, depth: int = 12) -> Any:
    """A setting as JSON data that is the same in every process, to record it or to compare it."""
    if isinstance(value, np.generic):
        value = value.item()
    if (
        value is None
        or isinstance(value, bool | int | str)
        or (isinstance(value, float) and np.isfinite(value))
    ):
        return value
    if depth == 0:
        return type(value).__name__
    inner = partial(describe, depth=depth - 1)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > 50:
        return f"array {digest(value)}"
    if isinstance(value, type):
        return value.__qualname__
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        return {str(key): inner(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(inner, value), key=str)
    if isinstance(value, list | tuple | range) or hasattr(value, "tolist"):
        return [inner(item) for item in value]
    if isinstance(value, partial):
        return inner([value.func, value.args, value.keywords])
    if hasattr(value, "get_params"):
        return {"class": type(value).__name__} | inner(_changed_parameters(value))
    if is_dataclass(value):
        return {"class": type(value).__name__} | {
            f.name: inner(getattr(value, f.name)) for f in fields(value)
        }
    if isinstance(value, CodeType):
        return [hashlib.sha256(value.co_code).hexdigest()[:20], inner(value.co_names), inner(value.co_consts)]
    if hasattr(value, "__code__"):
        return {"function": value.__qualname__, "digest": _function_digest(value, depth - 1)}
    if type(value).__repr__ is object.__repr__:
        public = {name: item for name, item in getattr(value, "__dict__", {}).items() if name[0] != "_"}
        return {"class": type(value).__name__} | describe(public, min(depth - 1, 3))
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _function_digest(function: Any, depth: int) -> str:
    """Covers the code and the values bound to it, but not lists and the like, which are often its logs."""
    bound = [cell.cell_contents for cell in function.__closure__ or ()]
    fixed = [item for item in bound if isinstance(item, int | float | str | tuple | np.ndarray)]
    parts = describe([function.__code__, function.__defaults__, function.__kwdefaults__, fixed], depth)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _changed_parameters(estimator: Any) -> dict[str, Any]:
    """Leaving defaults out keeps a description the same when a later release adds a parameter."""
    defaults = {name: item.default for name, item in signature(type(estimator)).parameters.items()}
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in ("n_jobs", "verbose") and repr(value) != repr(defaults.get(name, ...))
    }
