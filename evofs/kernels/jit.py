"""The one way in which evofs compiles a function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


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
