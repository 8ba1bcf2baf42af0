"""A comparison's finished outcomes, kept so that a rerun does only the others.

The checkpoint is a folder: ``cells.json`` says which data and settings it belongs to, and
``cell-M-F.json`` holds method number M on fold F.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from evofs.data.dataset import Dataset
from evofs.data.identity import identity
from evofs.errors import InputError
from evofs.evaluation.tasks import TaskResult
from evofs.runtime.checkpoint import CheckpointFolder
from evofs.runtime.storage import read_json, write_json


class TaskStore(CheckpointFolder):
    """The checkpoint of a comparison."""

    KIND, VERSION = "evofs-comparison-checkpoint", 1
    MANIFEST, PARTS, WORK = "cells.json", "cell-*.json", "comparison"

    def __init__(self, path: str | Path | None, data: Dataset, settings: dict[str, Any], seed: int) -> None:
        super().__init__(path, {} if path is None else identity(data) | settings, seed)
        self._shape = data.n_columns, len(settings["estimators"])

    def load(self, method: int, fold: int, size: int | None) -> TaskResult | None:
        """The saved outcome, unless it is a peer's that was cut to another size."""
        path = self._path(method, fold)
        if path is None or not path.exists():
            return None
        content = read_json(path, self.KIND, self.VERSION)
        n_columns, n_models = self._shape
        try:
            outcome = TaskResult(**content["cell"])
            whole = (
                len(outcome.scores) == len(outcome.errors) == n_models and max(outcome.columns) < n_columns
            )
        except (KeyError, TypeError, ValueError):
            whole = False
        if not whole or (outcome.method, outcome.fold) != (method, fold):
            raise InputError(f"{path} is damaged. Delete it to redo that part of the comparison.")
        return outcome if outcome.size == size else None

    def save(self, outcome: TaskResult) -> None:
        """A selection that failed is left out, so that a rerun tries it again."""
        if (path := self._path(outcome.method, outcome.fold)) is not None and outcome.columns:
            try:
                write_json(path, self.KIND, self.VERSION, {"cell": asdict(outcome)})
            except InputError as error:
                self._fall_behind(error)

    def _path(self, method: int, fold: int) -> Path | None:
        return self.folder and self.folder / f"cell-{method}-{fold}.json"
