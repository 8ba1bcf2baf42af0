"""Remember every score, so that a rerun replays a search instead of repeating its work.

A search is a pure function of its seed and of the scores that it is told. A checkpoint therefore holds
scores alone, and works for any algorithm. It is a folder: ``checkpoint.json`` says which data and
settings it belongs to, and ``search-N.npz`` holds one search's scores under digests of their subsets.
"""

import logging
import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from evofs.errors import InputError
from evofs.runtime.checkpoint import CheckpointFolder
from evofs.runtime.score_cache import Record, ScoreCache
from evofs.runtime.storage import atomic


class Checkpoint(CheckpointFolder):
    """The remembered scores of one fit's searches."""

    KIND, VERSION = "evofs-checkpoint", 1
    MANIFEST, PARTS, WORK = "checkpoint.json", "search-*.npz", "run"

    def memory(self, search: int) -> ScoreCache:
        if self.folder is None:
            return ScoreCache()
        path, store = self._path(search), partial(self.store, search)
        if not path.exists():
            return ScoreCache(store)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as record:
                return ScoreCache(store, dict(record))
        except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it to redo that search.") from error

    def store(self, search: int, record: Record) -> None:
        try:
            with atomic(self._path(search)) as temporary:
                np.savez(temporary, allow_pickle=False, **record)
        except InputError as error:
            if self.failure is None:
                self._fall_behind(error)
                logging.getLogger("evofs").warning(self.failure)

    def _path(self, search: int) -> Path:
        assert self.folder is not None
        return self.folder / f"search-{search}.npz"
