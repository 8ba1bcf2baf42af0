"""Data and settings in a short form that is the same in every process, to record or to compare them."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from inspect import signature
from types import CodeType
from typing import Any

import numpy as np

#: Checkpoints of format version 1 record these classes under other names.
_RECORDED_AS = {
    "KernelRidgeClassifier": "BlendClassifier",
    "KernelRidgeRegressor": "BlendRegressor",
    "PerTargetSVR": "SVR",
}


#: Cells that are hashed at a time, and the most that a description lists one by one.
_HASHED_CELLS, _LISTED_CELLS = 1_000_000, 50


def digest(*arrays: np.ndarray) -> str:
    """A short fingerprint of numeric arrays' values."""
    state = hashlib.sha256()
    for array in arrays:
        state.update(repr(array.shape).encode())
        step = max(_HASHED_CELLS * len(array) // max(array.size, 1), 1)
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
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > _LISTED_CELLS:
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
        name = type(value).__name__
        return {"class": _RECORDED_AS.get(name, name)} | inner(_changed_parameters(value))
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
