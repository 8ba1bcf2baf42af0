"""The one way in which evofs compiles a function."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.core import event


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile ``function`` on first use: serial, without the GIL, and cached on disk where possible.

    Kernels are serial because numba's own threads abort under Python threads or after a fork, and
    make sums depend on the thread count; ``evofs.parallel.spread`` supplies the parallelism.

    A kernel calls only kernels of its own file: numba does not notice that a cached function is
    stale when a helper in another file changes.
    """
    if function is None:
        return partial(kernel, **options)
    compile_ = partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return compile_(cache=True)(function)
    except RuntimeError:  # Neither the install nor the home folder is writable.
        return compile_()(function)


class _FirstCompilation(event.Listener):
    """Says once why a first run is slow. Loading from the cache raises no such event."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith("evofs."):
            self.said = True
            logging.getLogger("evofs").info("Compiling the kernels for this machine; later runs skip this.")

    def on_end(self, compilation: Any) -> None:
        """Only the start is announced."""


event.register("numba:compile", _FirstCompilation())
