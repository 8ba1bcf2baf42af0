"""A comparison's finished tasks, kept so that a rerun does only the others.

The checkpoint is a folder: ``cells.json`` says which data and settings it belongs to, and
``cell-M-F.json`` holds method number M on fold F. Under a split that evofs found by itself, the name is
``cell-KEY-M-F.json``, with the ``key`` of the outer folds.
"""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from evofs.data.dataset import Dataset
from evofs.data.identity import identity
from evofs.errors import InputError
from evofs.evaluation.tasks import TaskResult
from evofs.runtime.checkpoint import CheckpointFolder
from evofs.runtime.storage import read_json, write_json


class Defaults(NamedTuple):
    """What stands in for the settings that a call leaves out. None is today's default."""

    selectors: tuple[str, ...] | None = None
    estimators: tuple[str, ...] | None = None
    scoring: str | None = None


#: Earlier defaults. A comparison that was started with them resumes with them.
_FIRST_METHODS = "evolution", "random", "f-test", "mrmr", "rfe"
_FIRST_DEFAULTS = {
    "classification": Defaults(_FIRST_METHODS, ("logit", "kernel-ridge", "random-forest"), "f1_macro"),
    "regression": Defaults(_FIRST_METHODS, ("ridge", "kernel-ridge", "random-forest"), "r2"),
}


def started_with(path: Any, task: str) -> Defaults:
    """The earlier defaults among the settings of the checkpoint at ``path``, if it holds any work."""
    if not isinstance(path, str | os.PathLike):
        return Defaults()
    manifest = Path(path).expanduser() / TaskStore.MANIFEST
    if not (manifest.exists() and any(manifest.parent.glob(TaskStore.PARTS))):
        return Defaults()
    try:
        stored = read_json(manifest, TaskStore.KIND, TaskStore.VERSION)["identity"]
        methods, models = (tuple(name for name, _ in stored[part]) for part in ("selectors", "estimators"))
        used = methods[1:], models, stored["scoring"]
    except (KeyError, TypeError, ValueError):
        return Defaults()  # Opening the checkpoint reports the damage.
    pairs = zip(_FIRST_DEFAULTS[task], used, strict=True)
    return Defaults._make(first if first == own else None for first, own in pairs)


class TaskStore(CheckpointFolder):
    """The checkpoint of a comparison."""

    KIND, VERSION = "evofs-comparison-checkpoint", 1
    MANIFEST, PARTS, WORK = "cells.json", "cell-*.json", "comparison"

    def __init__(self, path: str | Path | None, data: Dataset, settings: dict[str, Any], seed: int) -> None:
        super().__init__(path, {} if path is None else identity(data) | settings, seed)
        self._shape = data.n_columns, len(settings["estimators"])

    def load(self, key: str, method: int, fold: int, size: int | None) -> TaskResult | None:
        """The saved result, unless it is a peer's that was cut to another size."""
        path = self._path(key, method, fold)
        if path is None or not path.exists():
            return None
        content = read_json(path, self.KIND, self.VERSION)
        n_columns, n_models = self._shape
        try:
            result = TaskResult(**content["cell"])
            whole = len(result.scores) == len(result.errors) == n_models and max(result.columns) < n_columns
        except (KeyError, TypeError, ValueError):
            whole = False
        if not whole or (result.method, result.fold) != (method, fold):
            raise InputError(f"{path} is damaged. Delete it to redo that part of the comparison.")
        return result if result.size == size else None

    def save(self, key: str, result: TaskResult) -> None:
        """A selection that failed is left out, so that a rerun tries it again."""
        if (path := self._path(key, result.method, result.fold)) is not None and result.columns:
            try:
                write_json(path, self.KIND, self.VERSION, {"cell": asdict(result)})
            except InputError as error:
                self._fall_behind(error)

    def _path(self, key: str, method: int, fold: int) -> Path | None:
        return self.folder and self.folder / f"cell-{key and f'{key}-'}{method}-{fold}.json"
