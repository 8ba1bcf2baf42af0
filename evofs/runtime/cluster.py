"""What evofs adds to joblib's processes and Dask workers: one copy of the table, a stop, clear errors."""

import signal
import threading
import time
import uuid
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from evofs.errors import InputError
from evofs.runtime.threads import thread_count

_SECONDS_TO_CONNECT = 5
_SECONDS_BETWEEN_POLLS = 0.3

#: The futures that are in use, by the identities of their client and their value.
_futures: weakref.WeakValueDictionary[tuple[int, int], Any] = weakref.WeakValueDictionary()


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
            raise InputError(
                f"The Dask scheduler has no workers. Start some with `dask worker {address}`."
            ) from error
        yield


def dask_client() -> Any:
    """The client behind joblib's backend, if that is Dask. With one worker thread joblib works locally."""
    backend = get_active_backend()[0]
    client = getattr(backend, "client", None)
    return None if client is None or backend.effective_n_jobs(-1) == 1 else client


def worker_pool(n_jobs: int | None, **settings: Any) -> joblib.Parallel:
    """joblib's workers, which leave Ctrl-C to this process. A terminal sends it to each of them too."""
    backend = get_active_backend()[0]
    # Dask starts jobs that are sent within this time in any order. The first are those that a stop must keep.
    getattr(backend, "submit_kwargs", {}).setdefault("fifo_timeout", "0 ms")
    if "initializer" not in getattr(backend, "backend_kwargs", ()):
        settings |= {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    # Memory maps are read-only, so kernels would be compiled afresh for them, and they pile up on disk.
    return joblib.Parallel(n_jobs, max_nbytes=None, **settings)


def worker_count(n_jobs: int | None) -> int:
    """How many of joblib's jobs run at once."""
    return thread_count(n_jobs) if dask_client() is None else int(joblib.effective_n_jobs(-1))


def shared(value: Any) -> Any:
    """``value`` as an argument of many jobs. It goes to a cluster once, for as long as the result is held.

    joblib would scatter it anew for each batch, and scattered data is lost with its worker. The result of a
    task is not, since the scheduler runs the task again.
    """
    if (client := dask_client()) is None:
        return value
    import dask

    if (future := _futures.get((id(client), id(value)))) is None:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            future = client.submit(partial(_identity, value), key=f"evofs-table-{uuid.uuid4().hex}")
        _futures[id(client), id(value)] = future
    return future


def fetched(argument: Any) -> Any:
    """The value of ``shared``, within a job. Dask has resolved it, unless all workers but one just left."""
    return argument.result() if type(argument).__name__ == "Future" else argument


def _identity(value: Any) -> Any:
    return value


class StopSignal:
    """An event on the scheduler, by which the client stops running jobs. They poll it by calling it."""

    def __init__(self) -> None:
        self._name = f"evofs-stop-{uuid.uuid4().hex}"
        self._next_poll, self._is_set = 0.0, False

    def __call__(self) -> bool:
        from distributed import Event

        if not self._is_set and time.monotonic() > self._next_poll:
            self._next_poll = time.monotonic() + _SECONDS_BETWEEN_POLLS
            self._is_set = Event(self._name).is_set()
        return self._is_set

    @contextmanager
    def set_when(self, condition: Any) -> Iterator[None]:
        """Within the block, set the event as soon as ``condition()`` holds."""
        from distributed import Event

        event, ended = Event(self._name, dask_client()), threading.Event()

        def watch() -> None:
            while not condition():
                if ended.wait(_SECONDS_BETWEEN_POLLS) and not condition():
                    return
            event.set()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()


@contextmanager
def cluster_errors() -> Iterator[None]:
    """Say what went wrong with the cluster, if there is one, and how to go on."""
    if (client := getattr(get_active_backend()[0], "client", None)) is None:
        yield
        return
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        yield
    except KilledWorker as error:
        raise InputError(
            "Several Dask workers died on the same job. Their logs say why; most often they need more memory."
        ) from error
    except (Exception, CancelledError) as error:
        if client.status == "running":
            raise
        raise InputError(
            "The connection to the Dask scheduler was lost. Start it again; with a checkpoint, the same run "
            "resumes."
        ) from error
