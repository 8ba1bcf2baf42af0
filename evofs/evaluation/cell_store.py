"""A comparison's finished cells, kept so that a rerun does only the others.

The checkpoint is a folder: ``cells.json`` says which data and settings it belongs to, and
``cell-M-F.json`` holds method number M on fold F.
"""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from evofs.data.dataset import Dataset
from evofs.errors import InputError
from evofs.evaluation.cells import Cell
from evofs.selectors.checkpoint import fingerprint
from evofs.storage import describe, make_folder, read_json, remove_partial_files, write_json

KIND, VERSION = "evofs-comparison-checkpoint", 1


class CellStore:
    """With no path, nothing is kept.

    ``seed`` is the one that the folder was started with, so that an unseeded comparison resumes too.
    ``failure`` says why a write failed; the comparison goes on, since its result is worth more than its copy.
    """

    def __init__(self, path: str | Path | None, data: Dataset, settings: dict[str, Any], seed: int) -> None:
        if path is not None and not isinstance(path, str | os.PathLike):
            raise InputError(f"checkpoint must be the path of a folder, not {path!r}.")
        self._folder = None if path is None else Path(path).expanduser()
        self._shape = data.n_columns, len(settings["estimators"])
        self.seed = seed
        self.failure: str | None = None
        if self._folder is not None:
            self._open(self._folder, fingerprint(data) | describe(settings))

    def load(self, method: int, fold: int, size: int | None) -> Cell | None:
        """The saved cell, unless it is a peer's that was cut to another size."""
        path = self._path(method, fold)
        if path is None or not path.exists():
            return None
        content = read_json(path, KIND, VERSION)
        n_columns, n_models = self._shape
        try:
            cell = Cell(**content["cell"])
            whole = len(cell.scores) == len(cell.errors) == n_models and max(cell.columns) < n_columns
        except (KeyError, TypeError, ValueError):
            whole = False
        if not whole or (cell.method, cell.fold) != (method, fold):
            raise InputError(f"{path} is damaged. Delete it to redo that part of the comparison.")
        return cell if cell.size == size else None

    def save(self, cell: Cell) -> None:
        """A selection that failed is left out, so that a rerun tries it again."""
        if (path := self._path(cell.method, cell.fold)) is not None and cell.columns:
            try:
                write_json(path, KIND, VERSION, {"cell": asdict(cell)})
            except InputError as error:
                self.failure = self.failure or f"The checkpoint fell behind. {error}"

    def _path(self, method: int, fold: int) -> Path | None:
        return self._folder and self._folder / f"cell-{method}-{fold}.json"

    def _open(self, folder: Path, identity: dict[str, Any]) -> None:
        make_folder(folder)
        manifest = folder / "cells.json"
        remove_partial_files(folder, "cell*.json")
        stored = read_json(manifest, KIND, VERSION) if manifest.exists() else {}
        if not any(folder.glob("cell-*.json")):
            write_json(manifest, KIND, VERSION, {"seed": self.seed, "identity": identity})
            return
        if not isinstance(stored.get("identity"), dict) or type(stored.get("seed")) is not int:
            raise InputError(f"{manifest} is missing or damaged. Name a new checkpoint.")
        if differing := [name for name in identity if stored["identity"].get(name) != identity[name]]:
            raise InputError(
                f"The checkpoint {folder} belongs to a comparison with different {', '.join(differing)}. "
                "Go back to those, or name a new checkpoint."
            )
        self.seed = stored["seed"]
