"""Remember every score, so that a rerun replays a search instead of repeating its work.

A search is a pure function of its seed and of the scores that it is told. A checkpoint therefore holds
scores alone, and works for any algorithm. It is a folder: ``checkpoint.json`` says which data and
settings it belongs to, and ``search-N.npz`` holds one search's scores under digests of their subsets.
"""

import hashlib
import logging
import os
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evofs.data.dataset import Dataset
from evofs.errors import InputError
from evofs.selectors.memory import Memory, Record
from evofs.storage import atomic, describe, digest, make_folder, read_json, remove_partial_files, write_json

KIND, VERSION = "evofs-checkpoint", 1


class Checkpoint:
    """A folder of remembered scores for one table and one set of settings; with no path, none is kept.

    ``seed`` is the one that the folder was started with, so that an unseeded fit resumes too.
    ``failure`` says why a write failed; the fit goes on, since its result is worth more than its copy.
    """

    def __init__(self, path: str | Path | None, data: Dataset, settings: dict[str, Any], seed: int) -> None:
        if not isinstance(path, str | os.PathLike | None):
            raise InputError(f"checkpoint must be the path of a folder, not {path!r}.")
        self.folder = None if path is None else Path(path).expanduser()
        self.seed = seed
        self.failure: str | None = None
        if self.folder is not None:
            self._open(self.folder, fingerprint(data) | describe(settings))

    def memory(self, search: int) -> Memory:
        if self.folder is None:
            return Memory()
        path, store = self._path(search), partial(self.store, search)
        if not path.exists():
            return Memory(store)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as record:
                return Memory(store, dict(record))
        except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it to redo that search.") from error

    def store(self, search: int, record: Record) -> None:
        try:
            with atomic(self._path(search)) as temporary:
                np.savez(temporary, allow_pickle=False, **record)
        except InputError as error:
            if self.failure is None:
                self.failure = f"The checkpoint fell behind. {error}"
                logging.getLogger("evofs").warning(self.failure)

    def _path(self, search: int) -> Path:
        assert self.folder is not None
        return self.folder / f"search-{search}.npz"

    def _open(self, folder: Path, identity: dict[str, Any]) -> None:
        make_folder(folder)
        manifest = folder / "checkpoint.json"
        stored = read_json(manifest, KIND, VERSION) if manifest.exists() else None
        # With no scores there is nothing to protect, as after a run that ended on a mistyped setting.
        if not any(folder.glob("search-*.npz")):
            write_json(manifest, KIND, VERSION, {"seed": self.seed, "identity": identity})
        elif not (stored and isinstance(stored.get("identity"), dict) and type(stored.get("seed")) is int):
            raise InputError(f"{manifest} is missing or damaged. Name a new checkpoint.")
        elif differing := [name for name, value in stored["identity"].items() if identity.get(name) != value]:
            raise InputError(
                f"The checkpoint {folder} belongs to a run with different {', '.join(differing)}. "
                "Go back to those, or name a new checkpoint."
            )
        else:
            self.seed = stored["seed"]
        remove_partial_files(folder, "search-*.npz", manifest.name)


def fingerprint(data: Dataset) -> dict[str, Any]:
    """Digests of the parts of a dataset, under names that a message can show."""
    values = data.values
    arrays = [values.data, values.indices, values.indptr] if sparse.issparse(values) else [values]
    if not data.numeric.all():  # The user's estimator sees the text itself, not its indicators.
        text = pd.DataFrame(data.X).iloc[:, ~data.numeric].astype(str)
        arrays.append(pd.util.hash_pandas_object(text, index=False).to_numpy())
    return {
        "data (X)": digest(*arrays),
        "data (column names)": hashlib.sha256("\0".join(data.names).encode()).hexdigest()[:20],
        "data (target y)": digest(data.target),
        "data (groups)": None if data.groups is None else digest(data.groups),
    }
