"""Ways for a kernel to lay out and read memory that numba does not offer. They check no bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from evofs.kernels.lanes import call, intrinsic

_CACHE_LINE = 64


def _allocation(shape: Any, dtype: Any, is_cleared: bool) -> Any:
    is_vector, element = isinstance(shape, types.Integer), dtype.instance_type if dtype else types.float64
    kind = types.Array(element, 1 if is_vector else len(shape), "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sides = [arguments[0]] if is_vector else cgutils.unpack_tuple(builder, arguments[0])
        strides = [context.get_constant(types.intp, element.bitwidth // 8)]
        for side in reversed(sides):
            strides.insert(0, builder.mul(strides[0], side))
        n_bytes = strides.pop(0)
        block = context.nrt.meminfo_alloc_aligned(builder, n_bytes, _CACHE_LINE)
        data, array = context.nrt.meminfo_data(builder, block), context.make_array(kind)(context, builder)
        if is_cleared:
            cgutils.memset(builder, data, n_bytes, 0)
        data = builder.bitcast(data, array.data.type)
        context.populate_array(
            array, data=data, shape=sides, strides=strides, itemsize=strides[-1], meminfo=block
        )
        return array._getvalue()

    return kind(types.intp if is_vector else types.UniTuple(types.intp, kind.ndim), dtype or types.none), emit


@intrinsic
def empty(_: Any, shape: Any, dtype: Any = None) -> Any:
    """``np.empty`` from the start of a cache line, so that no lanes straddle two. No side may be negative.

    numba compiles its own as a function apart, once for each type, number of axes and set of options.
    """
    return _allocation(shape, dtype, is_cleared=False)


@intrinsic
def zeros(_: Any, shape: Any, dtype: Any = None) -> Any:
    """The same as :func:`empty`, filled with 0."""
    return _allocation(shape, dtype, is_cleared=True)


@intrinsic
def bits_at(_: Any, array: Any, index: Any) -> Any:
    """``array.view(np.int32).flat[index]`` of a C-ordered float32 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.bitcast(builder.load(builder.gep(data, [arguments[1]])), ir.IntType(32))

    is_buffer = array.dtype == types.float32 and array.layout == "C"
    return (types.int32(array, types.intp), emit) if is_buffer else None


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
    """``table.flat[base + offset]`` of a C-ordered array, in a way that keeps the loop around it scalar.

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
