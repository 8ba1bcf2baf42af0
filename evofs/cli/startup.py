"""Keep the garbage collector and idle BLAS threads from slowing the start and the end of a command."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def starting() -> Iterator[None]:
    """For the imports and the reading of a table, which make many objects and hardly any garbage.

    The collector pauses meanwhile, and afterwards passes over all that exists, at the exit too.
    """
    # evofs runs BLAS on one thread, and OpenBLAS's others would only spin while the libraries load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        click.get_current_context().call_on_close(gc.unfreeze)
        atexit.register(gc.freeze)
