"""The scores that one search has computed, so that none is computed twice."""

import hashlib
import time
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from evofs.arrays import Bools, Floats

#: ``TOPIC.subsets`` holds digests (n, 16) and ``TOPIC.scores`` their scores; ``result`` is JSON in bytes.
Record: TypeAlias = dict[str, np.ndarray]

#: The least time between two writes, in seconds and as a multiple of the time that the last one took.
_SECONDS_BETWEEN_WRITES, _WAIT_FACTOR = 1.0, 20
#: Slow scores are asked for in parts of about this length, which is the most work that a stop loses.
_SECONDS_A_PART = 0.5
#: A part is at most this many times as large as the last, whose time may have been unusually short.
_PART_GROWTH = 4


class ScoreCache:
    """Scores by topic and subset. With ``store``, which is handed them now and then, they outlive the search.

    A baseline leaves its whole ``result`` here once it has finished.
    """

    def __init__(self, store: Callable[[Record], None] | None = None, record: Record | None = None) -> None:
        self._store = store
        self._topics: dict[str, dict[bytes, Floats]] = {}
        self._parts: dict[str, int] = {}
        self._next_write = time.monotonic()
        self._unsaved = False
        self.result: bytes | None = None
        self._load(record or {})

    def _load(self, record: Record) -> None:
        self.result = record["result"].tobytes() if "result" in record else None
        for topic in {name.rpartition(".")[0] for name in record if name != "result"}:
            keys = map(bytes, record[f"{topic}.subsets"])
            self._topics[topic] = dict(zip(keys, record[f"{topic}.scores"], strict=True))

    @property
    def persistent(self) -> bool:
        return self._store is not None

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
            self._unsaved = True
            fitting = len(part) * _SECONDS_A_PART / max(time.monotonic() - start, 1e-6)
            self._parts[topic] = int(min(fitting, _PART_GROWTH * size))
            if time.monotonic() > self._next_write:
                self.save()
        return np.array([known[key] for key in keys])

    def keep_result(self, result: bytes) -> None:
        """Keep a finished selection, in place of the scores that led to it."""
        self._topics.clear()
        self.result, self._unsaved = result, True
        self.save()

    def detached(self) -> "ScoreCache":
        """A copy for another process, which writes nothing. ``absorb`` takes its scores back."""
        return ScoreCache(_discard, self.record()) if self.persistent else ScoreCache()

    def absorb(self, record: Record) -> None:
        """Add the scores of a ``detached`` copy, and store them."""
        known = self._size()
        self._load(record)
        self._unsaved |= self._size() > known
        self.save()

    def _size(self) -> int:
        return sum(map(len, self._topics.values())) + (self.result is not None)

    def record(self) -> Record:
        """Failures are left out: a rerun meets them again and can name their cause, or finds them cured."""
        record: Record = {} if self.result is None else {"result": np.frombuffer(self.result, np.uint8)}
        for topic, known in self._topics.items():
            scores = np.array(list(known.values()))
            if known and (good := np.isfinite(scores).all(axis=1)).any():
                record[f"{topic}.subsets"] = np.frombuffer(b"".join(known), np.uint8).reshape(-1, 16)[good]
                record[f"{topic}.scores"] = scores[good]
        return record

    def save(self) -> None:
        if self._store is None or not self._unsaved:
            return
        start = time.monotonic()
        if record := self.record():
            self._store(record)
        self._unsaved = False
        self._next_write = start + max(_SECONDS_BETWEEN_WRITES, _WAIT_FACTOR * (time.monotonic() - start))


def _discard(record: Record) -> None:
    """The store of a detached cache."""


def _keys(masks: Bools) -> list[bytes]:
    return [hashlib.blake2b(row.tobytes(), digest_size=16).digest() for row in np.packbits(masks, axis=1)]
