"""SIMD operations for kernels, written as LLVM code.

numba vectorises a loop over memory, but does not keep a block of running sums in registers, which is what
matrix products need. LLVM maps these portable instructions to whatever the processor has.

Arrays must be C-ordered, and are indexed as ``array.flat``. Under ``NUMBA_BOUNDSCHECK=1`` an access out of
bounds ends the process with an illegal instruction; otherwise nothing is checked.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types

from evofs.kernels.codegen import (
    DOUBLE_VECTOR,
    DOUBLES,
    FLOAT_VECTOR,
    I32,
    I64,
    INT_VECTOR,
    INTS,
    TILE_OF,
    VECTOR_OF,
    WIDTH,
    call,
    every,
    fused_add,
    intrinsic,
    on_array,
    on_values,
    shuffle,
    splat,
)
from evofs.kernels.jit import step

_IS_FOR_HOST = not getattr(numba.config, "CPU_NAME", None)
#: Whether a vector is one register, so that twice as many sums fit. No result depends on it.
HAS_WIDE_REGISTERS = _IS_FOR_HOST and bool(binding.get_host_cpu_features().get("avx512f"))
#: Adding this to a float32 leaves the nearest integer in its last bits, for :func:`pack_pairs`.
ROUNDING = 1.5 * 2**23
#: For each bit that :func:`either_at_most` gives, its lane among the 2 × WIDTH.
LANE_OF_BIT = np.arange(2 * WIDTH).reshape(4, -1).T.flatten()

#: The bits of a float32 vector.
_BITS = ir.VectorType(I32, WIDTH)


def _permute(builder: Any, vector: Any, lanes: Any) -> Any:
    """Emit the ``lanes`` of a vector, modulo its length. For one register, that is one instruction."""
    lanes, result = builder.and_(lanes, every(lanes.type, vector.type.count - 1)), vector
    for lane in map(I32, range(vector.type.count)):
        value = builder.extract_element(vector, builder.extract_element(lanes, lane))
        result = builder.insert_element(result, value, lane)
    return result


@intrinsic
def optimize_for_size(_: Any) -> Any:
    """Keep LLVM from inlining, unrolling or vectorising the calling function, which is slow to compile.

    For code that seldom runs, whose loops are short, or that is written in vectors already. A step
    with ``forceinline`` is still inlined.
    """

    def build(builder: Any) -> None:
        builder.function.attributes.add("optsize")
        if "alwaysinline" not in builder.function.attributes:
            builder.function.attributes.add("noinline")

    return on_values(types.void(), build)


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.uintp), emit


@step(forceinline=True)
def borrow(array: Any) -> Any:
    """A view of a C-ordered array, without a count of references.

    numba updates that count atomically whenever a step is given an array, and in a long function it fails to
    cancel the updates. Borrow only an argument, which the caller keeps alive, and do not return the result.
    """
    return numba.carray(_pointer(array.ctypes.data), array.shape, array.dtype)


def _load(vector_of: dict[Any, Any]) -> Any:
    def load(_: Any, array: Any, start: Any) -> Any:
        vector = vector_of[array.dtype]

        def build(builder: Any, address: Any, start: Any) -> Any:
            return builder.load(address(vector.llvm.count, start), align=4, typ=vector.llvm)

        return on_array(vector(array, types.intp), build)

    return intrinsic(load)


#: The vector, or the tile, from ``array.flat[start]`` on.
load, load_tile = map(_load, (VECTOR_OF, TILE_OF))


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector or a tile from ``array.flat[start]`` on."""

    def build(builder: Any, address: Any, start: Any, vector: Any) -> None:
        builder.store(vector, address(vector.type.count, start), align=4)

    fits = vector in (VECTOR_OF[array.dtype], TILE_OF[array.dtype])
    return on_array(types.void(array, types.intp, vector), build) if fits else None


@intrinsic
def load_doubles(_: Any, array: Any, start: Any) -> Any:
    """The DOUBLES floats from ``array.flat[start]`` on, as float64."""
    kind = ir.VectorType(VECTOR_OF[array.dtype].llvm.element, DOUBLES)

    def build(builder: Any, address: Any, start: Any) -> Any:
        return builder.fpext(builder.load(address(DOUBLES, start), align=4, typ=kind), DOUBLE_VECTOR.llvm)

    return on_array(DOUBLE_VECTOR(array, types.intp), build)


@intrinsic
def bits_at(_: Any, array: Any, index: Any) -> Any:
    """``array.view(np.int32).flat[index]`` of a float32 array."""

    def build(builder: Any, address: Any, index: Any) -> Any:
        return builder.load(address(1, index), typ=I32)

    return on_array(types.int32(array, types.intp), build)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring ``array.flat[index]`` into the processor's cache."""

    def build(builder: Any, address: Any, index: Any) -> None:
        for_reading, into_every_cache, as_data = map(I32, (0, 3, 1))
        call(
            builder,
            "llvm.prefetch.p0",
            ir.VoidType(),
            address(1, index),
            for_reading,
            into_every_cache,
            as_data,
        )

    return on_array(types.void(array, types.intp), build)


@intrinsic
def look_up(_: Any, table: Any, base: Any, offset: Any) -> Any:
    """``table.flat[base + offset]``, in a way that keeps the loop around it scalar.

    LLVM vectorises a loop of table look-ups by moving each value into a lane, which takes about twice as
    long as the plain loop. It leaves a loop with an atomic load alone.
    """
    n_bits = table.dtype.bitwidth
    cell = VECTOR_OF[table.dtype].llvm.element if table.dtype in VECTOR_OF else ir.IntType(n_bits)

    def build(builder: Any, address: Any, base: Any, offset: Any) -> Any:
        return builder.load_atomic(address(1, base, offset), "unordered", n_bits // 8, typ=cell)

    return on_array(table.dtype(table, types.intp, types.intp), build)


@intrinsic
def look_up_lanes(_: Any, places: Any, start: Any, table: Any) -> Any:
    """The lanes of a float32 vector that the bytes from ``places[start]`` on name, modulo WIDTH."""

    def build(builder: Any, address: Any, start: Any, table: Any) -> Any:
        octets = builder.load(address(WIDTH, start), align=1, typ=ir.VectorType(ir.IntType(8), WIDTH))
        chosen = builder.zext(octets, _BITS)
        if HAS_WIDE_REGISTERS:
            return _permute(builder, table, chosen)
        halves = range(INTS), range(INTS, WIDTH)
        parts = [shuffle(builder, half, chosen) for half in halves]
        low, high = (
            shuffle(
                builder, range(WIDTH), *(_permute(builder, shuffle(builder, half, table), p) for p in parts)
            )
            for half in halves
        )
        is_high = builder.icmp_unsigned("!=", builder.and_(chosen, every(_BITS, INTS)), _BITS(None))
        return builder.select(is_high, high, low)

    return on_array(FLOAT_VECTOR(places, types.intp, FLOAT_VECTOR), build)


def _broadcast(scalar: Any) -> Any:
    vector = VECTOR_OF[scalar]

    def broadcast(_: Any, value: Any) -> Any:
        return on_values(vector(scalar), lambda builder, value: splat(builder, value, vector.llvm.count))

    return intrinsic(broadcast)


#: A vector of float32, of float64 or of int32 with one value in every lane.
broadcast, broadcast_double, broadcast_int = map(_broadcast, (types.float32, types.float64, types.int32))


@intrinsic
def lanes(_: Any, array: Any) -> Any:
    """The number of lanes in a vector of this array's type."""
    return on_values(types.intp(array), lambda builder, _: I64(VECTOR_OF[array.dtype].llvm.count))


def _broadcast_as(vector_of: dict[Any, Any]) -> Any:
    def broadcast_as(_: Any, array: Any, value: Any) -> Any:
        vector = vector_of[array.dtype]
        signature = vector(array, array.dtype)
        return on_values(signature, lambda builder, _, value: splat(builder, value, vector.llvm.count))

    return intrinsic(broadcast_as)


#: A vector, or a tile, of this array's type with one value in every lane.
broadcast_as, broadcast_tile = map(_broadcast_as, (VECTOR_OF, TILE_OF))


def _binary(build: Callable[..., Any], result: Any = None) -> Any:
    """Make ``build(builder, a, b)`` an operation on two vectors, which gives a third or a ``result``."""
    return intrinsic(lambda _, a, b: on_values((result or a)(a, a), build))


def _ternary(build: Callable[..., Any]) -> Any:
    """Make ``build(builder, a, b, c)`` an operation on three vectors."""
    return intrinsic(lambda _, a, b, c: on_values(a(a, a, a), build))


def _extreme(builder: Any, name: str, a: Any, b: Any) -> Any:
    """One of LLVM's integer minima and maxima, of the bits of two vectors with 32-bit lanes."""
    bits = ir.VectorType(I32, a.type.count)
    pair = builder.bitcast(a, bits), builder.bitcast(b, bits)
    return builder.bitcast(call(builder, f"llvm.{name}.v{bits.count}i32", bits, *pair), a.type)


def _bitmask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), I64)


add = _binary(ir.IRBuilder.fadd)
subtract = _binary(ir.IRBuilder.fsub)
multiply = _binary(ir.IRBuilder.fmul)
divide = _binary(ir.IRBuilder.fdiv)
#: ``a + b * c``, ``a - b * c`` and ``a + b * b``.
add_product = _ternary(fused_add)
subtract_product = _ternary(lambda builder, a, b, c: fused_add(builder, a, builder.fneg(b), c))
add_square = _binary(lambda builder, a, b: fused_add(builder, a, b, b))
#: For float32 values that are not negative. Those sort as their bits do, with NaN last. Integers are the
#: faster way: LLVM turns a float minimum into masked stores, which are slow on AMD.
minimum = _binary(lambda builder, a, b: _extreme(builder, "umin", a, b))
maximum = _binary(lambda builder, a, b: _extreme(builder, "umax", a, b))
#: For floats of any sign.
signed_maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
#: The sums of lanes 0 and 1, 2 and 3 and so on, of ``a`` and then of ``b``.
add_adjacent = _binary(
    lambda builder, a, b: builder.fadd(
        *(shuffle(builder, range(i, 2 * a.type.count, 2), a, b) for i in (0, 1))
    )
)
#: ``min(a, b + c)`` in int32.
min_plus = _ternary(lambda builder, a, b, c: _extreme(builder, "smin", a, builder.add(b, c)))
#: An integer whose bit ``i`` says whether ``a <= b`` in lane ``i``.
at_most = _binary(lambda builder, a, b: _bitmask(builder, builder.fcmp_ordered("<=", a, b)), types.int64)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes, in float64."""

    def build(builder: Any, a: Any) -> Any:
        a = a if vector is DOUBLE_VECTOR else builder.fpext(a, ir.VectorType(ir.DoubleType(), WIDTH))
        while half := a.type.count // 2:
            a = builder.fadd(*(shuffle(builder, range(first, first + half), a) for first in (0, half)))
        return builder.extract_element(a, I32(0))

    return on_values(types.float64(vector), build)


@intrinsic
def where_equal(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``np.where(a == b, then, otherwise)``."""

    def build(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("==", a, b), then, otherwise)

    return on_values(a(a, a, a, a), build)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    return on_values(types.int64(types.int64), lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)))


@_binary
def pack_pairs(builder: Any, a: Any, b: Any) -> Any:
    """A float32 vector whose lanes hold two int16 each: the last 16 bits of ``a`` and of ``b``."""
    low = builder.and_(builder.bitcast(a, _BITS), _BITS([0xFFFF] * WIDTH))
    high = builder.shl(builder.bitcast(b, _BITS), _BITS([16] * WIDTH))
    return builder.bitcast(builder.or_(low, high), a.type)


@_ternary
def add_pair_products(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """``a + b[0] * c[0] + b[1] * c[1]``, where the bits of ``a`` are int32, and of the others int16 pairs.

    x86 has one instruction for both products, so this does twice the work of a float32 multiply-add.
    """
    short, wide = (ir.VectorType(ir.IntType(bits), 2 * WIDTH) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(pairs, short), wide) for pairs in (b, c)))
    sums = builder.add(*(shuffle(builder, range(first, 2 * WIDTH, 2), products) for first in (0, 1)))
    return builder.bitcast(builder.add(builder.bitcast(a, _BITS), sums), a.type)


@intrinsic
def from_integers(_: Any, vector: Any) -> Any:
    """The values of a float32 vector whose bits are int32."""
    return on_values(
        FLOAT_VECTOR(FLOAT_VECTOR), lambda builder, a: builder.sitofp(builder.bitcast(a, _BITS), a.type)
    )


@intrinsic
def insert_sorted(_: Any, array: Any, start: Any, below: Any, value: Any) -> Any:
    """Insert ``value`` into the ascending ``array[start:start + INTS]``, and drop the largest.

    The array is float32, and the other values are their bits as int32. In a longer list, ``below`` is what
    came before ``start``. Returns what was last, which is ``below`` for the next part of the list.
    """

    def build(builder: Any, address: Any, start: Any, below: Any, value: Any) -> Any:
        old = builder.load(pointer := address(INTS, start), align=4, typ=INT_VECTOR.llvm)
        shifted = builder.insert_element(shuffle(builder, [0, *range(INTS - 1)], old), below, I32(0))
        raised = _extreme(builder, "smax", shifted, splat(builder, value, INTS))
        builder.store(_extreme(builder, "smin", old, raised), pointer, align=4)
        return builder.extract_element(old, I32(INTS - 1))

    return on_array(types.int32(array, types.intp, types.int32, types.int32), build)


@intrinsic
def either_at_most(_: Any, a: Any, a_limit: Any, b: Any, b_limit: Any) -> Any:
    """A bit for each lane of ``a`` and of ``b``, set where it is at most its limit. See ``LANE_OF_BIT``.

    Bits in the order of the lanes would take more instructions than the comparisons do.
    """

    def build(builder: Any, *given: Any) -> Any:
        octets, quarters = ir.VectorType(ir.IntType(8), 2 * WIDTH), []
        for pair in given[:2], given[2:]:
            within = builder.sext(builder.fcmp_ordered("<=", *pair), _BITS)
            quarters += [builder.bitcast(shuffle(builder, range(i, i + 8), within), octets) for i in (0, 8)]

        def interleave(one: Any, other: Any, step: int) -> Any:
            return shuffle(builder, [i + i // step % 2 * 2 * WIDTH for i in range(2 * WIDTH)], one, other)

        # A comparison fills all four bytes of its lane, so the quarters can each give one.
        merged = interleave(
            interleave(quarters[0], quarters[2], 2), interleave(quarters[1], quarters[3], 2), 1
        )
        return _bitmask(builder, builder.icmp_signed("<", merged, octets(None)))

    return on_values(types.int64(FLOAT_VECTOR, FLOAT_VECTOR, FLOAT_VECTOR, FLOAT_VECTOR), build)


@intrinsic
def minimum_with_transpose(_: Any, array: Any, start: Any, other: Any) -> Any:
    """``a = minimum(a, b.T)``, for the WIDTH × WIDTH float32 blocks at ``start`` and ``other``."""

    def build(builder: Any, address: Any, start: Any, other: Any) -> None:
        for top, left in product(range(0, WIDTH, INTS), repeat=2):  # A quarter fits in the registers.
            sources = [address(INTS, other, I64((left + i) * WIDTH + top)) for i in range(INTS)]
            rows = [builder.load(source, align=4, typ=INT_VECTOR.llvm) for source in sources]
            # Each round swaps one bit of the row's number with the same bit of the lane's.
            for bit in 1, 2, 4:
                low = [INTS + lane - bit if lane & bit else lane for lane in range(INTS)]
                orders = low, [lane + bit for lane in low]
                rows = [
                    shuffle(builder, orders[i & bit > 0], rows[i & ~bit], rows[i | bit]) for i in range(INTS)
                ]
            for i, row in enumerate(rows):
                target = address(INTS, start, I64((top + i) * WIDTH + left))
                old = builder.load(target, align=4, typ=INT_VECTOR.llvm)
                builder.store(_extreme(builder, "umin", old, row), target, align=4)

    return on_array(types.void(array, types.intp, types.intp), build)
