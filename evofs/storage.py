"""What stored files share: atomic writes, format versions, and settings as plain data."""

import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from evofs.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which becomes ``path`` only once it is whole and on disk.

    Its name ends with the name of ``path``, for writers that go by the suffix.
    """
    temporary = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if temporary.exists():
            temporary.unlink()


def write_json(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    with atomic(path) as temporary:
        text = json.dumps({"format": kind, "version": version} | content, indent=1, allow_nan=False)
        temporary.write_text(text, encoding="utf-8")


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
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        return {str(key): inner(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(inner, value), key=str)
    if isinstance(value, list | tuple | range) or hasattr(value, "tolist"):
        return [inner(item) for item in value]
    if isinstance(value, type):
        return value.__qualname__
    if hasattr(value, "get_params"):
        return {"class": type(value).__name__} | inner(_changed_parameters(value))
    if is_dataclass(value):
        return {"class": type(value).__name__} | {
            f.name: inner(getattr(value, f.name)) for f in fields(value)
        }
    if (code := getattr(value, "__code__", None)) is not None:
        constants = [item for item in code.co_consts if isinstance(item, int | float)]
        return {"function": value.__qualname__, "uses": [*code.co_names, *map(inner, constants)]}
    if type(value).__repr__ is object.__repr__:
        public = {name: item for name, item in getattr(value, "__dict__", {}).items() if name[0] != "_"}
        return {"class": type(value).__name__} | describe(public, min(depth - 1, 3))
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _changed_parameters(estimator: Any) -> dict[str, Any]:
    """Leaving defaults out keeps a description the same when a later release adds a parameter."""
    defaults = {name: item.default for name, item in signature(type(estimator)).parameters.items()}
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in ("n_jobs", "verbose") and repr(value) != repr(defaults.get(name, ...))
    }
