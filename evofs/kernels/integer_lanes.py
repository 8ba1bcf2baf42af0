"""Operations like those of ``lanes``, on integers. Where they take float32 lanes, only the bits count."""

from typing import Any

from llvmlite import ir
from numba import types

from evofs.kernels.lanes import INTEGERS, LANES, VECTOR, WIDTH, binary, call, intrinsic, pick

#: The length of the lists that :func:`insert_sorted` works on.
RUN = 8


@binary()
def pack_pairs(builder: Any, a: Any, b: Any) -> Any:
    """float32 lanes whose bits are two int16 each: the last 16 bits of ``a`` and of ``b``."""
    low, high = (builder.bitcast(lanes, INTEGERS) for lanes in (a, b))
    low, high = builder.and_(low, INTEGERS([0xFFFF] * WIDTH)), builder.shl(high, INTEGERS([16] * WIDTH))
    return builder.bitcast(builder.or_(low, high), VECTOR)


@intrinsic
def add_pair_products(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a + b[0] * c[0] + b[1] * c[1]``, where the bits of ``a`` are int32, and of the others int16 pairs.

    x86 has one instruction for both products, so this does twice the work of a float32 multiply-add.
    """

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        short, wide = (ir.VectorType(ir.IntType(bits), 2 * WIDTH) for bits in (16, 32))
        products = builder.mul(*(builder.sext(builder.bitcast(pairs, short), wide) for pairs in given[1:]))
        sums = builder.add(*(pick(builder, products, range(first, 2 * WIDTH, 2)) for first in (0, 1)))
        return builder.bitcast(builder.add(builder.bitcast(given[0], INTEGERS), sums), VECTOR)

    return LANES(LANES, LANES, LANES), emit


@intrinsic
def from_integers(_: Any, lanes: Any) -> Any:
    """The values of lanes whose bits are int32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(builder.bitcast(arguments[0], INTEGERS), VECTOR)

    return LANES(LANES), emit


@intrinsic
def insert_sorted(_: Any, array: Any, start: Any, below: Any, value: Any) -> Any:
    """Insert ``value`` into the ascending int32 ``array[start:start + RUN]``, and drop the largest.

    In a longer list, ``below`` is what came before ``start``. Returns what was last, which is ``below`` for
    the next run.
    """

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector, zero = ir.VectorType(ir.IntType(32), RUN), ir.IntType(32)(0)
        data = context.make_array(signature.args[0])(context, builder, given[0]).data
        address = builder.bitcast(builder.gep(data, [given[1]]), vector.as_pointer())
        old = builder.load(address, align=4)
        shifted = builder.insert_element(pick(builder, old, [0, *range(RUN - 1)]), given[2], zero)
        values = pick(builder, builder.insert_element(vector(None), given[3], zero), [0] * RUN)
        raised = call(builder, f"llvm.smax.v{RUN}i32", vector, [shifted, values])
        builder.store(call(builder, f"llvm.smin.v{RUN}i32", vector, [old, raised]), address, align=4)
        return builder.extract_element(old, ir.IntType(32)(RUN - 1))

    is_buffer = array.dtype == types.int32 and array.layout == "C"
    return (types.int32(array, types.intp, types.int32, types.int32), emit) if is_buffer else None
