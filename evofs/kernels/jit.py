"""The decorators that compile evofs's kernels, and their cache on disk."""

import hashlib
import logging
import os
import pickle
import re
import shutil
import tempfile
import threading
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import numba
from numba import extending
from numba.core import event

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
#: What numba raises for a cache file that is empty, cut short or unwritable. No kernel raises these.
_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)
_LAST_ATTEMPT = 2
_lock = threading.Lock()


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile ``function`` on first use: serial, without the GIL, and cached on disk where possible.

    ``options`` go to ``numba.njit``. Kernels are serial because numba's own threads abort under Python
    threads or after a fork, and make sums depend on the thread count; ``evofs.runtime.threads.spread``
    supplies the parallelism.
    """
    if function is None:
        return partial(kernel, **options)
    jit_options: Any = _OPTIONS | options
    name = _cache_name(function)
    dispatchers: dict[int, Any] = {}
    n_failures = 0

    def dispatcher(attempt: int) -> Any:
        """The first attempt uses the cache, the second writes it afresh, and the last does without it."""
        with _lock:
            if attempt not in dispatchers:
                folder = _cache_folder(function, name, clear=attempt > 0) if attempt < _LAST_ATTEMPT else None
                dispatchers[attempt] = _compile(function, jit_options, folder)
            return dispatchers[attempt]

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        nonlocal n_failures
        while True:
            attempt = n_failures
            try:
                return (dispatchers.get(attempt) or dispatcher(attempt))(*arguments, **keywords)
            except _CACHE_ERRORS:
                if attempt == _LAST_ATTEMPT:
                    raise
                n_failures = max(n_failures, attempt + 1)

    # To other kernels, this one is a step.
    extending.overload(call, jit_options=jit_options, strict=False)(lambda *arguments, **keywords: function)
    return call


def step(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Let kernels call ``function``, which is compiled and cached as a part of each of them."""
    if function is None:
        return partial(step, **options)
    return extending.register_jitable(**_OPTIONS, **options)(function)


def _compile(function: Callable[..., Any], options: dict[str, Any], folder: Path | None) -> Any:
    if folder is None:
        return numba.njit(function, **options)
    # numba has no cache folder for each function, but reads NUMBA_CACHE_DIR's setting when it decorates one.
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return numba.njit(function, cache=True, **options)
    finally:
        config.CACHE_DIR = previous


def _cache_name(function: Callable[..., Any]) -> str | None:
    """A folder name that changes whenever the compiled code would, or ``None`` without a source file.

    numba itself notices neither a change to an imported step nor that bounds checks were switched on.
    """
    try:
        source = _source_hash(Path(function.__code__.co_filename))
    except OSError:
        return None
    key = function.__qualname__, source, getattr(numba.config, "BOUNDSCHECK", None)
    return f"evofs-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"


@cache
def _source_hash(file: Path) -> str:
    """A hash of this file, and of every file of kernels that it imports from, directly or not."""
    source = file.read_bytes()
    names = re.findall(rb"^from evofs\.kernels\.(\w+) import", source, re.MULTILINE)
    imported = [_source_hash(Path(__file__).with_name(f"{name.decode()}.py")) for name in names]
    return hashlib.sha256(source + repr(imported).encode()).hexdigest()


def _cache_folder(function: Callable[..., Any], name: str | None, clear: bool) -> Path | None:
    """The folder ``name`` in the first place that is writable, emptied if ``clear``."""
    if name is None:
        return None
    beside_source = Path(function.__code__.co_filename).with_name("__pycache__")
    of_user = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "evofs")
    for place in filter(None, [getattr(numba.config, "CACHE_DIR", None), beside_source, of_user]):
        try:
            folder = Path(place, name).expanduser()
            if clear:
                shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except (OSError, RuntimeError):  # The second means that there is no home folder.
            continue
        return folder
    return None


class _CompilationNotice(event.Listener):
    """Says once why a first run is slow. Loading from the cache raises no such event."""

    logged = False

    def on_start(self, compilation: Any) -> None:
        if not self.logged and (compilation.data["dispatcher"].__module__ or "").startswith("evofs."):
            self.logged = True
            notice = "Compiling the kernels that this run needs. They are cached for later runs."
            logging.getLogger("evofs").info(notice)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
