"""The one way in which evofs compiles a function."""

import gc
import logging
import re
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba import extending, types
from numba.core import compiler, event

# Callers leave out an intrinsic's first parameter, which numba's own annotations do not express.
intrinsic: Any = extending.intrinsic

_compile: Any = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


class _RoomyCompiler(compiler.Compiler):
    """numba's own compiler, with all its Python frames in one block of memory.

    CPython keeps frames in blocks of 16 KB, and maps and unmaps one at each call that crosses a block's end,
    which the compiler's deep recursion does all the time. A huge frame gets a block with as much to spare.
    """

    def compile_extra(self, func: Any) -> Any:
        return super().compile_extra(func)

    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=2**16)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile ``function`` on first use: serial, without the GIL, and cached on disk where possible.

    Kernels are serial because numba's own threads abort under Python threads or after a fork, and
    make sums depend on the thread count; ``evofs.runtime.threads.spread`` supplies the parallelism.
    """
    if function is None:
        return partial(kernel, **options)
    options["pipeline_class"] = _RoomyCompiler
    try:
        # numba sees only a function's own file change, but names the cached code after the function.
        function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename)):x}"
        return _compile(function, cache=True, **options)
    except (OSError, RuntimeError):  # There is no source file, or no writable folder.
        return _compile(function, **options)


#: Compiles a part of a kernel. It needs no entry point for Python, and is cached within its callers.
allocating_step: Any = partial(_compile, no_cpython_wrapper=True, _nrt=True)
#: The same for a part that neither creates nor returns an array, and so need not count references to any.
step: Any = partial(_compile, no_cpython_wrapper=True, _nrt=False)


@intrinsic
def keep_loops_plain(_: Any) -> Any:
    """Keep LLVM from unrolling or vectorising the calling function, which is most of the cost of compiling.

    For code that seldom runs, whose loops are short, or that is written in lanes already.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noinline")

    return types.void(), emit


@cache
def _checksum(file: Path) -> int:
    """Changes with this file, and with every file of kernels that it imports from."""
    source = file.read_bytes()
    names = re.findall(rb"^from evofs\.kernels\.(\w+) import", source, re.MULTILINE)
    imported = [_checksum(Path(__file__).with_name(f"{name.decode()}.py")) for name in names]
    return zlib.crc32(source + repr(imported).encode())


class _Compilations(event.Listener):
    """Says once why a first run is slow, and shortens it. Loading from the cache raises no such event.

    The compiler makes so many objects that the cycle collector would search the whole heap again and again,
    so the collector waits until a kernel is done. numba compiles on one thread at a time.
    """

    said = False
    paused_for: Any = None

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        if not (dispatcher.py_func.__module__ or "").startswith("evofs."):
            return
        if not self.said:
            self.said = True
            logging.getLogger("evofs").info("Compiling the kernels for this machine; later runs skip this.")
        if gc.isenabled():
            self.paused_for = dispatcher
            gc.disable()

    def on_end(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _Compilations())
