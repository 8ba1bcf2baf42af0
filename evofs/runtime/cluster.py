"""Jobs on the Dask cluster that joblib is set to use, with the table sent to each worker once.

joblib's own dispatch would send the table again with every batch. A broadcast does not last either, since
Dask drops copies that are idle for two seconds, and then loses the last one with its worker. So each
worker gets a copy under a key of its own, and the jobs that use it are pinned to that worker.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from evofs import __version__
from evofs.arrays import Table
from evofs.errors import InputError
from evofs.runtime.threads import thread_count

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 60
_SECONDS_A_TICK = 0.2
#: A job that outlives this many workers is probably what kills them.
_MOST_LOSSES = 3

_shared: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Make the Dask scheduler at ``address`` joblib's backend."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A cluster needs Dask. In the evofs folder, run: pip install ".[dask]"') from error
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=_SECONDS_TO_CONNECT))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Start one with `dask scheduler`, "
                "and give the address that it prints."
            ) from error
        stack.enter_context(joblib.parallel_config(backend="dask"))
        try:
            client.wait_for_workers(1, timeout=2 * _SECONDS_TO_CONNECT)
        except TimeoutError as error:
            raise InputError(_no_workers(address)) from error
        yield


def dask_client() -> Any:
    """The client behind joblib's backend, if that is Dask."""
    return getattr(get_active_backend()[0], "client", None)


def cluster_for(table: Table) -> "Cluster | None":
    """The cluster for jobs on ``table``. There is none inside a worker, whose job is already one of many."""
    if (client := dask_client()) is None:
        return None
    from distributed import get_worker

    with suppress(ValueError):
        get_worker()
        return None
    shared = _shared.get()
    return shared if shared and shared.table is table and shared.client is client else Cluster(client, table)


def fits_at_once(table: Table, n_jobs: int | None, local: bool) -> int:
    """How many fits on ``table`` run side by side. ``local`` ones never go to a cluster."""
    cluster = None if local else cluster_for(table)
    return thread_count(n_jobs) if cluster is None else cluster.n_threads


@contextmanager
def sharing(table: Table) -> Iterator[None]:
    """Let all jobs on ``table`` within this block use the same copies of it."""
    token = _shared.set(cluster_for(table))
    try:
        yield
    finally:
        _shared.reset(token)


class Cluster:
    """The workers of one client, and their copies of one table, which last as long as this object."""

    def __init__(self, client: Any, table: Table) -> None:
        self.client, self.table = client, table
        self._copies: dict[str, Any] = {}
        self._threads: dict[str, int] = {}
        self._next_look = 0.0

    @property
    def n_threads(self) -> int:
        """How many jobs run at once."""
        with self._reaching():
            return max(sum(self._workers().values()), 1)

    def run(
        self,
        function: Callable[..., Any],
        count: int,
        arguments: Callable[[int], tuple[Any, ...]],
        tick: Callable[[], None],
    ) -> Iterator[tuple[int, Any]]:
        """Yield ``(job, function(table, *arguments(job)))`` for ``count`` jobs, as they finish.

        ``arguments`` is called as a job starts, and again if its worker is lost. ``tick`` is called
        several times a second, and ends the run by raising.
        """
        waiting, losses = deque(range(count)), Counter[int]()
        running: dict[int, tuple[str, Any]] = {}
        news, last_busy = threading.Event(), time.monotonic()
        with self._reaching():
            while waiting or running:
                tick()
                busy = Counter(worker for worker, _ in running.values())
                for worker, threads in self._workers().items():
                    while waiting and busy[worker] < threads and (copy := self._copy_on(worker)):
                        job = waiting.popleft()
                        future = self.client.submit(
                            _call, __version__, function, copy, _Opaque(arguments(job)),
                            workers=[worker], pure=False,
                        )  # fmt: skip
                        future.add_done_callback(lambda _: news.set())
                        running[job] = worker, future
                        busy[worker] += 1
                if running:
                    last_busy = time.monotonic()
                elif time.monotonic() > last_busy + _SECONDS_WITHOUT_WORKERS:
                    raise InputError(_no_workers(self.client.scheduler.address))
                news.wait(_SECONDS_A_TICK)
                news.clear()
                for job, (worker, future) in list(running.items()):
                    if not future.done() and worker in self._workers():
                        continue
                    del running[job]
                    if (outcome := _outcome(future)) is not None:
                        yield job, outcome.get()
                        continue
                    self._copies.pop(worker, None)
                    self._next_look = 0
                    waiting.appendleft(job)
                    losses[job] += 1
                    if losses[job] >= _MOST_LOSSES:
                        raise InputError(
                            f"{_MOST_LOSSES} Dask workers died on the same job. Their logs say why; "
                            "most often they need more memory."
                        )

    def _workers(self) -> dict[str, int]:
        if time.monotonic() > self._next_look:
            self._threads = self.client.nthreads()
            self._next_look = time.monotonic() + _SECONDS_A_TICK
        return self._threads

    def _copy_on(self, worker: str) -> Any:
        """The worker's copy of the table; None if the worker went away while it was sent."""
        if worker not in self._copies or self._copies[worker].status != "finished":
            try:
                (self._copies[worker],) = self.client.scatter(
                    [self.table], workers=[worker], hash=False, timeout=1
                )
            except (OSError, KeyError):
                return None
        return self._copies[worker]

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.client.status == "running":
                raise
            raise InputError(
                "The connection to the Dask scheduler was lost. Start it again; with a checkpoint, the "
                "same run resumes."
            ) from error


class _Opaque:
    """Keeps Dask from searching a job's arguments for tasks and futures."""

    def __init__(self, value: Any = None, error: Exception | None = None) -> None:
        self.value, self.error = value, error

    def get(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.value


def _call(version: str, function: Callable[..., Any], table: Table, arguments: _Opaque) -> _Opaque:
    """Runs on a worker. A job's own error comes back as a value, to tell it from the cluster's."""
    try:
        if version != __version__:
            raise InputError(f"A Dask worker has evofs {__version__}, not {version}. Install the same one.")
        return _Opaque(function(table, *arguments.get()))
    except Exception as error:
        return _Opaque(error=error)


def _outcome(future: Any) -> _Opaque | None:
    """What a job returned; None if it was lost with its worker."""
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        return future.result() if future.done() else None
    except (CancelledError, KilledWorker):
        return None
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"The Dask cluster cannot load a job ({str(error).strip().splitlines()[0]}). The scheduler and "
            "the workers need the same evofs, libraries and modules of your own as this machine."
        ) from error


def _no_workers(address: str) -> str:
    return f"The Dask scheduler has no workers. Start some with `dask worker {address}`."
