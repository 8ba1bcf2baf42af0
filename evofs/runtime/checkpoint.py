"""What every checkpoint is: a folder of finished work, and a manifest that says whose work it is."""

import hashlib
import os
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from scipy import sparse

from evofs.data.dataset import Dataset
from evofs.errors import InputError
from evofs.runtime.fingerprints import describe, digest
from evofs.runtime.storage import make_folder, read_json, remove_partial_files, write_json


class CheckpointFolder:
    """A folder for one table and one set of settings; with no path, nothing is kept.

    ``seed`` is the one that the folder was started with, so that unseeded work resumes too.
    ``failure`` says why a write failed; the work goes on, since its result is worth more than its copy.
    """

    #: The format's name and version, the manifest's file name, and the pattern of the other files' names.
    KIND: ClassVar[str]
    VERSION: ClassVar[int]
    MANIFEST: ClassVar[str]
    PARTS: ClassVar[str]
    #: What a message calls the work.
    WORK: ClassVar[str]

    def __init__(self, path: str | Path | None, data: Dataset, settings: dict[str, Any], seed: int) -> None:
        if not isinstance(path, str | os.PathLike | None):
            raise InputError(f"checkpoint must be the path of a folder, not {path!r}.")
        self.folder = None if path is None else Path(path).expanduser()
        self.seed = seed
        self.failure: str | None = None
        if self.folder is not None:
            self._open(self.folder, _fingerprint(data) | describe(settings))

    def _fall_behind(self, error: InputError) -> None:
        self.failure = self.failure or f"The checkpoint fell behind. {error}"

    def _open(self, folder: Path, identity: dict[str, Any]) -> None:
        make_folder(folder)
        manifest = folder / self.MANIFEST
        stored = read_json(manifest, self.KIND, self.VERSION) if manifest.exists() else None
        # With no scores there is nothing to protect, as after a run that ended on a mistyped setting.
        if not any(folder.glob(self.PARTS)):
            write_json(manifest, self.KIND, self.VERSION, {"seed": self.seed, "identity": identity})
        elif not (stored and isinstance(stored.get("identity"), dict) and type(stored.get("seed")) is int):
            raise InputError(f"{manifest} is missing or damaged. Name a new checkpoint.")
        elif differing := [name for name, value in stored["identity"].items() if identity.get(name) != value]:
            raise InputError(
                f"The checkpoint {folder} belongs to a {self.WORK} with different {', '.join(differing)}. "
                "Go back to those, or name a new checkpoint."
            )
        else:
            self.seed = stored["seed"]
        remove_partial_files(folder, self.PARTS, self.MANIFEST)


def _fingerprint(data: Dataset) -> dict[str, Any]:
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
