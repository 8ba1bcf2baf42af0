"""A fit's searches as jobs on a Dask cluster.

Workers share no files with the client. Their progress and their checkpoint records come back through a
queue on the scheduler, and an event there tells them to stop.
"""

import io
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context, get_config

from evofs.arrays import Table
from evofs.data.dataset import Dataset
from evofs.errors import Stopped
from evofs.runtime.cluster import Cluster
from evofs.runtime.score_cache import Record, ScoreCache
from evofs.runtime.threads import serial_blas
from evofs.selectors.control import Clock, Control, RunContext

_SECONDS_BETWEEN_MESSAGES = 0.3
#: After a stop, how long the outer folds get to hand in what they have.
_SECONDS_OF_GRACE = 3


@dataclass(frozen=True, eq=False)
class _Order:
    """One search. Times are durations, since the machines' clocks may differ."""

    search: Callable[[Dataset, int, RunContext], Any]
    restore: Callable[[Table], Dataset]
    config: dict[str, Any]
    channel: str
    index: int = 0
    seed: int = 0
    share: float = 0
    seconds_left: float = 0
    record: Record | None = None


def run_on_cluster(
    cluster: Cluster,
    search: Callable[[Dataset, int, RunContext], Any],
    data: Dataset,
    count: int,
    seed: int,
    control: Control,
) -> dict[int, Any]:
    """``search(data, index, run)`` for each index that finishes before any stop."""
    from distributed import Event, Queue

    messages = Queue(client=cluster.client)
    stop = Event(messages.name, cluster.client)
    template = _Order(search, data.without_table(), get_config(), messages.name)
    results: dict[int, Any] = {}

    def order(index: int) -> tuple[_Order]:
        memory = control.checkpoint.memory(index)
        times: dict[str, Any] = {
            "share": control.share(index, cluster.n_threads),
            "seconds_left": control.seconds_left,
        }
        record = memory.record() if memory.lasting else None
        return (replace(template, index=index, seed=seed + index, record=record, **times),)

    def listen() -> None:
        for index, news in messages.get(batch=True):
            if isinstance(news, float):
                control.report(index, news)
            else:
                with np.load(io.BytesIO(news), allow_pickle=False) as record:
                    control.checkpoint.store(index, dict(record))

    patience = Clock(None)

    def tick() -> None:
        nonlocal patience
        listen()
        if control.seconds_left < 0:
            stop.set()
            if 0 in results and patience.seconds_left > _SECONDS_OF_GRACE:
                patience = Clock(_SECONDS_OF_GRACE)
            patience.check()

    try:
        for index, (result, stopped) in cluster.run(_search, count, order, tick):
            control.stopped |= stopped
            if result is not None:
                results[index] = result
    except Stopped:
        control.stopped = True
    except KeyboardInterrupt:
        control.interrupt()
    finally:
        if cluster.client.status == "running":
            if len(results) < count:
                stop.set()
            listen()
            messages.close()
    return results


class _Line(Clock):
    """A worker's clock, which also hears of a stop from the client, and its way to send news."""

    def __init__(self, order: _Order) -> None:
        from distributed import Event, Queue, get_client

        super().__init__(order.seconds_left)
        client = get_client()
        self._index = order.index
        self._messages, self._stop = Queue(order.channel, client), Event(order.channel, client)
        self._next_check = self._next_report = 0.0

    def check(self, deadline: float = np.inf) -> None:
        if time.monotonic() > self._next_check:
            self._next_check = time.monotonic() + _SECONDS_BETWEEN_MESSAGES
            if self._stop.is_set():
                self.interrupt()
        super().check(deadline)

    def report(self, done: float) -> None:
        if done == 1 or time.monotonic() > self._next_report:
            self._next_report = time.monotonic() + _SECONDS_BETWEEN_MESSAGES
            self._messages.put((self._index, float(done)))

    def store(self, record: Record) -> None:
        np.savez(file := io.BytesIO(), allow_pickle=False, **record)
        self._messages.put((self._index, file.getvalue()))

    def close(self) -> None:
        self._messages.close()


def _search(table: Table, order: _Order) -> tuple[Any, bool]:
    """Runs on a worker. Returns the result, if it came to one, and whether any work was cut short."""
    line, result = _Line(order), None
    memory = ScoreCache(None if order.record is None else line.store, order.record)
    run = line.start(order.share, order.seed, 1, memory, line.report)
    try:
        with suppress(Stopped), config_context(**order.config), serial_blas():
            result = order.search(order.restore(table), order.index, run)
    finally:
        memory.save()
        line.close()
    return result, line.stopped
