"""Remember every score, so that a rerun replays a search instead of repeating its work.

A search is a pure function of its seed and of the scores that it is told. A checkpoint therefore holds
scores alone, and works for any algorithm. It is a folder: ``checkpoint.json`` says which data and
settings it belongs to, and ``search-N.npz`` holds one search's scores under digests of their subsets.
"""

import hashlib
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from evofs.arrays import Bools, Floats
from evofs.data.dataset import Dataset
from evofs.errors import InputError
from evofs.storage import atomic, describe, digest, read_json, write_json

KIND, VERSION = "evofs-checkpoint", 1
_SECONDS_BETWEEN_WRITES = 1.0
#: Slow scores are asked for in parts of about this length, which is the most work that a stop loses.
_SECONDS_A_PART = 0.5


class Memory:
    """The scores of one search, by topic and subset. With a path, they outlive the process."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._topics: dict[str, dict[bytes, Floats]] = {}
        self._parts: dict[str, int] = {}
        self._next_write = time.monotonic()
        if path is not None and path.exists():
            self._load(path)

    def recall(self, topic: str, masks: Bools, width: int) -> Floats:
        """The remembered scores (n_masks, width); NaN for subsets that have none."""
        known, missing = self._topics.get(topic, {}), np.full(width, np.nan)
        return np.array([known.get(key, missing) for key in _keys(masks)]).reshape(len(masks), width)

    def score(
        self, topic: str, function: Callable[[Bools], Floats], masks: Bools, at_least: int = 1
    ) -> Floats:
        """``function(masks)`` as (n_masks, width), calling it only for new subsets, ``at_least`` a time."""
        known, keys = self._topics.setdefault(topic, {}), _keys(masks)
        new = list({key: row for row, key in enumerate(keys) if key not in known}.values())
        while new:
            size = max(self._parts.get(topic, 1), at_least)
            part, new = new[:size], new[size:]
            start = time.monotonic()
            scores = function(masks[part]).reshape(len(part), -1)
            known.update(zip((keys[row] for row in part), scores, strict=True))
            fitting = len(part) * _SECONDS_A_PART / max(time.monotonic() - start, 1e-6)
            self._parts[topic] = int(min(fitting, 4 * size))
            if time.monotonic() > self._next_write:
                self.save()
        return np.array([known[key] for key in keys])

    def save(self) -> None:
        if self.path is None:
            return
        start, arrays = time.monotonic(), {}
        for topic, known in self._topics.items():
            arrays[f"{topic}.subsets"] = np.frombuffer(b"".join(known), np.uint8).reshape(-1, 16)
            arrays[f"{topic}.scores"] = np.array(list(known.values()))
        with atomic(self.path) as temporary:
            np.savez(temporary, allow_pickle=False, **arrays)
        self._next_write = start + max(_SECONDS_BETWEEN_WRITES, 20 * (time.monotonic() - start))

    def _load(self, path: Path) -> None:
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                for topic in {name.rpartition(".")[0] for name in arrays}:
                    keys = map(bytes, arrays[f"{topic}.subsets"])
                    self._topics[topic] = dict(zip(keys, arrays[f"{topic}.scores"], strict=True))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it to redo that search.") from error


class Checkpoint:
    """A folder of remembered scores for one table and one set of settings; with no path, none is kept.

    ``seed`` is the one that the folder was started with, so that an unseeded fit resumes too.
    """

    def __init__(self, path: str | Path | None, data: Dataset, settings: dict[str, Any], seed: int) -> None:
        self.folder = None if path is None else Path(path)
        self.seed = seed
        if self.folder is not None:
            self._open(self.folder, fingerprint(data) | describe(settings))

    def memory(self, search: int) -> Memory:
        return Memory(None if self.folder is None else self.folder / f"search-{search}.npz")

    def _open(self, folder: Path, identity: dict[str, Any]) -> None:
        manifest = folder / "checkpoint.json"
        if manifest.exists():
            stored = read_json(manifest, KIND, VERSION)
            if differing := [
                name for name, value in stored["identity"].items() if identity.get(name) != value
            ]:
                raise InputError(
                    f"The checkpoint {folder} belongs to a run with different {', '.join(differing)}. "
                    "Go back to those, or name a new checkpoint."
                )
            self.seed = stored["seed"]
            return
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the checkpoint folder {folder}: {error.strerror}.") from error
        if any(folder.glob("search-*.npz")):
            raise InputError(f"The checkpoint {folder} has lost its checkpoint.json. Name a new checkpoint.")
        write_json(manifest, KIND, VERSION, {"seed": self.seed, "identity": identity})


def fingerprint(data: Dataset) -> dict[str, Any]:
    """Digests of the parts of a dataset, under names that a message can show."""
    values = data.values
    arrays = (values.data, values.indices, values.indptr) if sparse.issparse(values) else (values,)
    return {
        "data (X)": digest(*arrays),
        "data (column names)": hashlib.sha256("\0".join(data.names).encode()).hexdigest()[:20],
        "data (target y)": digest(data.target),
        "data (groups)": None if data.groups is None else digest(data.groups),
    }


def _keys(masks: Bools) -> list[bytes]:
    return [hashlib.blake2b(row.tobytes(), digest_size=16).digest() for row in np.packbits(masks, axis=1)]
