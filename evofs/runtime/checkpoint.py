"""Folders of finished work, from which an interrupted fit or comparison resumes."""

import logging
import os
import zipfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from evofs.errors import InputError
from evofs.runtime.fingerprints import describe
from evofs.runtime.score_cache import ScoreCache
from evofs.runtime.storage import atomic, make_folder, read_json, remove_partial_files, write_json


class CheckpointFolder:
    """A folder for one table and one set of settings, locked within a ``with`` block.

    With no path, nothing is kept. ``identity`` names the data and settings that the work belongs to.
    ``seed`` becomes the one that the folder was started with, so that unseeded work resumes too.
    ``failure`` says why a write failed; the work goes on, since its result is worth more than its copy.
    """

    #: The format's name and version, the manifest's file name, and the pattern of the other files' names.
    KIND: ClassVar[str]
    VERSION: ClassVar[int]
    MANIFEST: ClassVar[str]
    PARTS: ClassVar[str]
    #: What a message calls the work.
    WORK: ClassVar[str]

    def __init__(self, path: str | Path | None, identity: dict[str, Any], seed: int) -> None:
        if not isinstance(path, str | os.PathLike | None):
            raise InputError(f"checkpoint must be the path of a folder, not {path!r}.")
        self.folder = None if path is None else Path(path).expanduser()
        self.seed = seed
        self.failure: str | None = None
        self._identity = identity
        self._lock = ExitStack()

    def __enter__(self) -> Self:
        if self.folder is not None:
            from filelock import FileLock, Timeout

            make_folder(self.folder)
            with ExitStack() as stack:
                try:
                    stack.enter_context(FileLock(self.folder / ".lock", timeout=0))
                except Timeout as error:
                    raise InputError(
                        f"The checkpoint {self.folder} is in use by another {self.WORK}. "
                        "Wait for that to end, or name a new checkpoint."
                    ) from error
                self._open(self.folder, describe(self._identity))
                self._lock = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    def _fall_behind(self, error: InputError) -> None:
        if self.failure is None:
            self.failure = f"The checkpoint fell behind. {error}"
            logging.getLogger("evofs").warning(self.failure)

    def _open(self, folder: Path, identity: dict[str, Any]) -> None:
        manifest = folder / self.MANIFEST
        stored = read_json(manifest, self.KIND, self.VERSION) if manifest.exists() else None
        # With no scores there is nothing to protect, as after a run that ended on a mistyped setting.
        if not any(folder.glob(self.PARTS)):
            write_json(manifest, self.KIND, self.VERSION, {"seed": self.seed, "identity": identity})
        elif not (stored and isinstance(stored.get("identity"), dict) and type(stored.get("seed")) is int):
            raise InputError(f"{manifest} is missing or damaged. Name a new checkpoint.")
        elif differing := _differences(_upgraded(stored["identity"]), identity):
            raise InputError(
                f"The checkpoint {folder} belongs to a {self.WORK} with different {', '.join(differing)}. "
                "Go back to those, or name a new checkpoint."
            )
        else:
            self.seed = stored["seed"]
        remove_partial_files(folder, self.PARTS, self.MANIFEST)


def _upgraded(stored: Any) -> Any:
    """Earlier releases put two encoding steps before a named model, whose work the input adapter now does."""
    if not isinstance(stored, dict):
        return stored
    if isinstance(steps := stored.get("steps"), list) and "'_numbers_and_text'" in repr(steps[:1]):
        return stored | {"steps": steps[2:]}
    return {name: _upgraded(value) for name, value in stored.items()}


def _differences(stored: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """A setting that one release lacks counts as None, which is the default of every later one."""
    return [name for name in stored | current if stored.get(name) != current.get(name)]


class Checkpoint(CheckpointFolder):
    """The scores of one fit's searches, so that a rerun replays them instead of repeating their work.

    A search is a pure function of its seed and of the scores that it is told. A checkpoint therefore holds
    scores alone, and works for any algorithm. ``search-N.npz`` holds those of search number N.
    """

    KIND, VERSION = "evofs-checkpoint", 1
    MANIFEST, PARTS, WORK = "checkpoint.json", "search-*.npz", "run"

    def cache(self, search: int | str) -> ScoreCache:
        if self.folder is None:
            return ScoreCache()
        path = self.folder / f"search-{search}.npz"
        if not path.exists():
            return ScoreCache(partial(self._store, path))
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as record:
                return ScoreCache(partial(self._store, path), dict(record))
        except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it to redo that search.") from error

    def _store(self, path: Path, record: dict[str, Any]) -> None:
        try:
            with atomic(path) as temporary:
                np.savez(temporary, **record)
        except InputError as error:
            self._fall_behind(error)
