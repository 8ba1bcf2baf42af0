"""Operations like those of ``lanes``, on integers. Where they take float32 lanes, only the bits count."""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from evofs.kernels.lanes import INTEGERS, LANES, VECTOR, WIDTH, binary, call, intrinsic, pick

#: The length of the lists that :func:`insert_sorted` works on.
RUN = 8
#: For each bit that :func:`either_at_most` gives, its lane among the 2 × WIDTH.
LANE_OF_BIT = np.arange(2 * WIDTH).reshape(4, -1).T.flatten()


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
    """Insert ``value`` into the ascending ``array[start:start + RUN]``, and drop the largest.

    The array is float32, and the other values are their bits as int32. In a longer list, ``below`` is what
    came before ``start``. Returns what was last, which is ``below`` for the next run.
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

    is_buffer = array.dtype == types.float32 and array.layout == "C"
    return (types.int32(array, types.intp, types.int32, types.int32), emit) if is_buffer else None


@intrinsic
def either_at_most(_: Any, a: Any, a_limit: Any, b: Any, b_limit: Any) -> Any:
    """A bit for each lane of ``a`` and of ``b``, set where it is at most its limit. See ``LANE_OF_BIT``.

    Bits in the order of the lanes would take more instructions than the comparisons do.
    """

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        octets, quarters = ir.VectorType(ir.IntType(8), 2 * WIDTH), []
        for pair in given[:2], given[2:]:
            within = builder.sext(builder.fcmp_ordered("<=", *pair), INTEGERS)
            quarters += [builder.bitcast(pick(builder, within, range(i, i + 8)), octets) for i in (0, 8)]

        def blend(one: Any, other: Any, step: int) -> Any:
            order = [i + i // step % 2 * 2 * WIDTH for i in range(2 * WIDTH)]
            return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), 2 * WIDTH)(order))

        # A comparison fills all four bytes of its lane, so the quarters can each give one.
        merged = blend(blend(quarters[0], quarters[2], 2), blend(quarters[1], quarters[3], 2), 1)
        bits = builder.bitcast(builder.icmp_signed("<", merged, octets(None)), ir.IntType(2 * WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(LANES, LANES, LANES, LANES), emit


@intrinsic
def lower_to_transposed(_: Any, array: Any, start: Any, other: Any) -> Any:
    """``a = minimum(a, b.T)``, for the WIDTH × WIDTH squares at ``start`` and ``other`` of ``array``."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        vector = ir.VectorType(ir.IntType(32), RUN)
        data = context.make_array(signature.args[0])(context, builder, given[0]).data

        def address(first: Any, row: int, column: int) -> Any:
            cell = builder.gep(data, [builder.add(first, first.type(row * WIDTH + column))])
            return builder.bitcast(cell, vector.as_pointer())

        for top, left in product(range(0, WIDTH, RUN), repeat=2):  # A quarter fits in the registers.
            rows = [builder.load(address(given[2], left + i, top), align=4) for i in range(RUN)]
            # Each round swaps one bit of the row's number with the same bit of the lane's.
            for bit in 1, 2, 4:
                low = [RUN + lane - bit if lane & bit else lane for lane in range(RUN)]
                orders = vector(low), vector([lane + bit for lane in low])
                rows = [
                    builder.shuffle_vector(rows[i & ~bit], rows[i | bit], orders[i & bit > 0])
                    for i in range(RUN)
                ]
            for i, row in enumerate(rows):
                old = builder.load(place := address(given[1], top + i, left), align=4)
                builder.store(call(builder, f"llvm.umin.v{RUN}i32", vector, [old, row]), place, align=4)

    is_buffer = array.dtype == types.float32 and array.layout == "C"
    return (types.void(array, types.intp, types.intp), emit) if is_buffer else None
