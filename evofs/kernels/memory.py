"""Ways for a kernel to lay out and read memory that numba does not offer. They check no bounds."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from evofs.arrays import Floats
from evofs.kernels.jit import allocating_step
from evofs.kernels.lanes import WIDTH, call, intrinsic


@allocating_step
def aligned(size: int) -> Floats:
    """Room for ``size`` float32 values from the start of a cache line, so that no lanes straddle two."""
    room = np.empty(size + WIDTH, np.float32)
    start = -np.int64(room.ctypes.data) // 4 % WIDTH
    return room[start : start + size]


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring ``array.flat[index]`` of a C-ordered array into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        for_reading, into_every_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, for_reading, into_every_cache, as_data])

    return (types.void(array, types.intp), emit) if array.layout == "C" else None


@intrinsic
def look_up(_: Any, table: Any, base: Any, offset: Any) -> Any:
    """``table[base + offset]`` of a contiguous vector, in a way that keeps the loop around it scalar.

    LLVM vectorises a loop of table look-ups by moving each value into a register lane, which takes
    about twice as long as the plain loop. It leaves a loop with an atomic load alone.
    """
    if table.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.gep(builder.gep(data, [arguments[1]]), [arguments[2]])
        return builder.load_atomic(address, "unordered", table.dtype.bitwidth // 8)

    return table.dtype(table, types.intp, types.intp), emit
