"""Threads for compiled code, and the limit on BLAS threads that keeps results reproducible."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from os import getpid
from typing import Any

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from evofs.errors import InputError


def check_jobs(n_jobs: Any) -> None:
    """Refuse an ``n_jobs`` that is no number of cores."""
    if n_jobs is not None and (n_jobs == 0 or not isinstance(n_jobs, Integral)):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")


def thread_count(n_jobs: int | None) -> int:
    """The number of local threads that ``n_jobs`` asks for, by scikit-learn's convention."""
    if n_jobs is None or n_jobs == 1:
        return 1
    cores = _cores()
    return min(n_jobs, cores) if n_jobs > 0 else max(cores + 1 + n_jobs, 1)


def spread(function: Callable[[np.ndarray], np.ndarray], items: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Apply ``function`` to interleaved parts of ``items`` on threads, and return its rows in order.

    ``function`` maps an array to one result a row, releases the GIL, and treats rows independently,
    so that the result does not depend on ``n_jobs``. Interleaving evens out batches sorted by cost.
    """
    parts = min(thread_count(n_jobs), len(items))
    if parts <= 1:
        return function(items)
    pool = _pool(getpid())
    futures = [pool.submit(function, np.ascontiguousarray(items[i::parts])) for i in range(1, parts)]
    first = function(np.ascontiguousarray(items[::parts]))
    results = np.empty((len(items), *first.shape[1:]), first.dtype)
    results[::parts] = first
    for i, future in enumerate(futures, start=1):
        results[i::parts] = future.result()
    return results


class _BlasLimit:
    """The limit is process-wide, so the first of several threads sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._limit = _controller().limit(limits=1, user_api="blas")
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._limit.restore_original_limits()


#: A context in which BLAS runs on one thread, so that its sums do not vary with the core count.
serial_blas = _BlasLimit()


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy loads a BLAS of its own, which must be found too)

    return ThreadpoolController()


@cache
def _cores() -> int:
    return int(joblib.cpu_count())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits the parent's pool without its threads."""
    return ThreadPoolExecutor(_cores(), thread_name_prefix="evofs")
