"""SIMD operations for kernels. This is the only LLVM code in evofs.

numba vectorises a loop over memory, but does not keep a block of running sums in registers, which is what
matrix products need. LLVM maps these portable instructions to whatever the processor has.

Arrays must be C-ordered, and are indexed as ``array.flat``. Under ``NUMBA_BOUNDSCHECK=1`` an access out of
bounds ends the process with an illegal instruction; otherwise nothing is checked.
"""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils

# Callers leave out an intrinsic's first parameter, which numba's own annotations do not express.
_intrinsic: Any = extending.intrinsic

#: The number of lanes in a vector of float32, of float64 and of int32.
WIDTH, DOUBLES, INTS = 16, 8, 8
_IS_FOR_HOST = not getattr(numba.config, "CPU_NAME", None)
#: Whether a vector is one register, so that twice as many sums fit. No result depends on it.
HAS_WIDE_REGISTERS = _IS_FOR_HOST and bool(binding.get_host_cpu_features().get("avx512f"))
#: Adding this to a float32 leaves the nearest integer in its last bits, for :func:`pack_pairs`.
ROUNDING = 1.5 * 2**23
#: For each bit that :func:`either_at_most` gives, its lane among the 2 × WIDTH.
LANE_OF_BIT = np.arange(2 * WIDTH).reshape(4, -1).T.flatten()

_I32, _I64 = ir.IntType(32), ir.IntType(64)
#: The bits of a float32 vector.
_BITS = ir.VectorType(_I32, WIDTH)


class _Vector(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.llvm = ir.VectorType(element, count)
        super().__init__(f"Vector({count} x {element})")


@extending.register_model(_Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


_FLOATS: Any = _Vector(ir.FloatType(), WIDTH)
_DOUBLES: Any = _Vector(ir.DoubleType(), DOUBLES)
_INTS: Any = _Vector(_I32, INTS)
_VECTOR_OF = {types.float32: _FLOATS, types.float64: _DOUBLES, types.int32: _INTS}


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call of the LLVM intrinsic ``name``."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments)


def _shuffle(builder: Any, lanes: Any, first: Any, second: Any = None) -> Any:
    """Emit the vector of these ``lanes`` of one vector, or of two end to end."""
    return builder.shuffle_vector(first, second or first, ir.VectorType(_I32, len(lanes))(list(lanes)))


def _permute(builder: Any, vector: Any, lanes: Any) -> Any:
    """Emit the ``lanes`` of a vector, modulo its length. For one register, that is one instruction."""
    lanes, result = builder.and_(lanes, _every(lanes.type, vector.type.count - 1)), vector
    for lane in map(_I32, range(vector.type.count)):
        value = builder.extract_element(vector, builder.extract_element(lanes, lane))
        result = builder.insert_element(result, value, lane)
    return result


def _splat(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
    return _shuffle(builder, [0] * count, first)


def _on_values(signature: Any, build: Callable[..., Any]) -> Any:
    """The intrinsic whose code is ``build(builder, *arguments)``."""
    return signature, lambda context, builder, signature, arguments: build(builder, *arguments)


def _on_array(signature: Any, build: Callable[..., Any]) -> Any:
    """The same where the first argument is an array. In its place ``build`` gets a function ``address``.

    ``address(count, *offsets)`` points to the ``count`` cells from the sum of the offsets on.
    """
    kind = signature.args[0]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = cgutils.create_struct_proxy(kind)(context, builder, value=arguments[0])

        def address(count: int, *offsets: Any) -> Any:
            # llvmlite skips a plain cast from numba's typed pointer to an opaque one. LLVM folds this one.
            pointer, start = builder.inttoptr(builder.ptrtoint(array.data, _I64), ir.PointerType()), _I64(0)
            for offset in offsets:
                pointer = builder.gep(pointer, [offset], source_etype=ir.IntType(kind.dtype.bitwidth))
                start = builder.add(start, offset)
            if getattr(numba.config, "BOUNDSCHECK", None):
                beyond = builder.icmp_signed(">", builder.add(start, _I64(count)), array.nitems)
                with builder.if_then(builder.or_(builder.icmp_signed("<", start, _I64(0)), beyond)):
                    _call(builder, "llvm.trap", ir.VoidType())
            return pointer

        return build(builder, address, *arguments[1:])

    return (signature, emit) if kind.layout == "C" else None


@_intrinsic
def optimize_for_size(_: Any) -> Any:
    """Keep LLVM from inlining, unrolling or vectorising the calling function, which is slow to compile.

    For code that seldom runs, whose loops are short, or that is written in vectors already.
    """

    def build(builder: Any) -> None:
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noinline")

    return _on_values(types.void(), build)


@_intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The vector from ``array.flat[start]`` on."""
    vector = _VECTOR_OF[array.dtype]

    def build(builder: Any, address: Any, start: Any) -> Any:
        return builder.load(address(vector.llvm.count, start), align=4, typ=vector.llvm)

    return _on_array(vector(array, types.intp), build)


@_intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write ``vector`` from ``array.flat[start]`` on."""

    def build(builder: Any, address: Any, start: Any, vector: Any) -> None:
        builder.store(vector, address(vector.type.count, start), align=4)

    return _on_array(types.void(array, types.intp, _VECTOR_OF[array.dtype]), build)


@_intrinsic
def load_doubles(_: Any, array: Any, start: Any) -> Any:
    """The DOUBLES floats from ``array.flat[start]`` on, as float64."""
    kind = ir.VectorType(_VECTOR_OF[array.dtype].llvm.element, DOUBLES)

    def build(builder: Any, address: Any, start: Any) -> Any:
        return builder.fpext(builder.load(address(DOUBLES, start), align=4, typ=kind), _DOUBLES.llvm)

    return _on_array(_DOUBLES(array, types.intp), build)


@_intrinsic
def bits_at(_: Any, array: Any, index: Any) -> Any:
    """``array.view(np.int32).flat[index]`` of a float32 array."""

    def build(builder: Any, address: Any, index: Any) -> Any:
        return builder.load(address(1, index), typ=_I32)

    return _on_array(types.int32(array, types.intp), build)


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring ``array.flat[index]`` into the processor's cache."""

    def build(builder: Any, address: Any, index: Any) -> None:
        for_reading, into_every_cache, as_data = map(_I32, (0, 3, 1))
        _call(
            builder,
            "llvm.prefetch.p0",
            ir.VoidType(),
            address(1, index),
            for_reading,
            into_every_cache,
            as_data,
        )

    return _on_array(types.void(array, types.intp), build)


@_intrinsic
def look_up(_: Any, table: Any, base: Any, offset: Any) -> Any:
    """``table.flat[base + offset]``, in a way that keeps the loop around it scalar.

    LLVM vectorises a loop of table look-ups by moving each value into a lane, which takes about twice as
    long as the plain loop. It leaves a loop with an atomic load alone.
    """
    n_bits = table.dtype.bitwidth
    cell = _VECTOR_OF[table.dtype].llvm.element if table.dtype in _VECTOR_OF else ir.IntType(n_bits)

    def build(builder: Any, address: Any, base: Any, offset: Any) -> Any:
        return builder.load_atomic(address(1, base, offset), "unordered", n_bits // 8, typ=cell)

    return _on_array(table.dtype(table, types.intp, types.intp), build)


@_intrinsic
def look_up_lanes(_: Any, places: Any, start: Any, table: Any) -> Any:
    """The lanes of a float32 vector that the bytes from ``places[start]`` on name, modulo WIDTH."""

    def build(builder: Any, address: Any, start: Any, table: Any) -> Any:
        octets = builder.load(address(WIDTH, start), align=1, typ=ir.VectorType(ir.IntType(8), WIDTH))
        chosen = builder.zext(octets, _BITS)
        if HAS_WIDE_REGISTERS:
            return _permute(builder, table, chosen)
        halves = range(INTS), range(INTS, WIDTH)
        parts = [_shuffle(builder, half, chosen) for half in halves]
        low, high = (
            _shuffle(
                builder, range(WIDTH), *(_permute(builder, _shuffle(builder, half, table), p) for p in parts)
            )
            for half in halves
        )
        is_high = builder.icmp_unsigned("!=", builder.and_(chosen, _every(_BITS, INTS)), _BITS(None))
        return builder.select(is_high, high, low)

    return _on_array(_FLOATS(places, types.intp, _FLOATS), build)


def _broadcast(scalar: Any) -> Any:
    vector = _VECTOR_OF[scalar]

    def broadcast(_: Any, value: Any) -> Any:
        return _on_values(vector(scalar), lambda builder, value: _splat(builder, value, vector.llvm.count))

    return _intrinsic(broadcast)


#: A vector of float32, of float64 or of int32 with one value in every lane.
broadcast, broadcast_double, broadcast_int = map(_broadcast, (types.float32, types.float64, types.int32))


@_intrinsic
def lanes(_: Any, array: Any) -> Any:
    """The number of lanes in a vector of this array's type."""
    return _on_values(types.intp(array), lambda builder, _: _I64(_VECTOR_OF[array.dtype].llvm.count))


@_intrinsic
def broadcast_as(_: Any, array: Any, value: Any) -> Any:
    """A vector of this array's type, with one value in every lane."""
    vector = _VECTOR_OF[array.dtype]
    signature = vector(array, array.dtype)
    return _on_values(signature, lambda builder, _, value: _splat(builder, value, vector.llvm.count))


def _binary(build: Callable[..., Any], result: Any = None) -> Any:
    """Make ``build(builder, a, b)`` an operation on two vectors, which gives a third or a ``result``."""
    return _intrinsic(lambda _, a, b: _on_values((result or a)(a, a), build))


def _ternary(build: Callable[..., Any]) -> Any:
    """Make ``build(builder, a, b, c)`` an operation on three vectors."""
    return _intrinsic(lambda _, a, b, c: _on_values(a(a, a, a), build))


def _add_product(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{a.type.count}{a.type.element.intrinsic_name}", a.type, b, c, a)


def _extreme(builder: Any, name: str, a: Any, b: Any) -> Any:
    """One of LLVM's integer minima and maxima, of the bits of two vectors with 32-bit lanes."""
    bits = ir.VectorType(_I32, a.type.count)
    pair = builder.bitcast(a, bits), builder.bitcast(b, bits)
    return builder.bitcast(_call(builder, f"llvm.{name}.v{bits.count}i32", bits, *pair), a.type)


def _bitmask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _I64)


add = _binary(ir.IRBuilder.fadd)
subtract = _binary(ir.IRBuilder.fsub)
multiply = _binary(ir.IRBuilder.fmul)
divide = _binary(ir.IRBuilder.fdiv)
#: ``a + b * c``, ``a - b * c`` and ``a + b * b``.
add_product = _ternary(_add_product)
subtract_product = _ternary(lambda builder, a, b, c: _add_product(builder, a, builder.fneg(b), c))
add_square = _binary(lambda builder, a, b: _add_product(builder, a, b, b))
#: For float32 values that are not negative. Those sort as their bits do, with NaN last. Integers are the
#: faster way: LLVM turns a float minimum into masked stores, which are slow on AMD.
minimum = _binary(lambda builder, a, b: _extreme(builder, "umin", a, b))
maximum = _binary(lambda builder, a, b: _extreme(builder, "umax", a, b))
#: For floats of any sign.
signed_maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
#: The sums of lanes 0 and 1, 2 and 3 and so on, of ``a`` and then of ``b``.
add_adjacent = _binary(
    lambda builder, a, b: builder.fadd(
        *(_shuffle(builder, range(i, 2 * a.type.count, 2), a, b) for i in (0, 1))
    )
)
#: ``min(a, b + c)`` in int32.
min_plus = _ternary(lambda builder, a, b, c: _extreme(builder, "smin", a, builder.add(b, c)))
#: An integer whose bit ``i`` says whether ``a <= b`` in lane ``i``.
at_most = _binary(lambda builder, a, b: _bitmask(builder, builder.fcmp_ordered("<=", a, b)), types.int64)


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes, in float64."""

    def build(builder: Any, a: Any) -> Any:
        a = a if vector is _DOUBLES else builder.fpext(a, ir.VectorType(ir.DoubleType(), WIDTH))
        while half := a.type.count // 2:
            a = builder.fadd(*(_shuffle(builder, range(first, first + half), a) for first in (0, half)))
        return builder.extract_element(a, _I32(0))

    return _on_values(types.float64(vector), build)


def _every(kind: Any, value: float) -> Any:
    """The constant vector of this LLVM type."""
    return kind([value] * kind.count)


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    """Emit Horner's rule. The constant term comes first."""
    result = _every(x.type, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = _add_product(builder, _every(x.type, coefficient), result, x)
    return result


def _float_format(vector: Any) -> tuple[Any, int]:
    """The LLVM type of a float vector's bits, and how many of those hold the fraction."""
    return (ir.VectorType(_I64, DOUBLES), 52) if vector is _DOUBLES else (_BITS, 23)


@_intrinsic
def exp(_: Any, vector: Any) -> Any:
    """The exponential of values within ±80, as 2ⁿ times a polynomial of what is left."""
    bits, n_fraction = _float_format(vector)
    degree, half = 11 if vector is _DOUBLES else 5, math.log(2) / 2
    # A fit at Chebyshev nodes needs two terms fewer than Taylor's series. The first two stay exact.
    nodes = half * np.polynomial.chebyshev.chebpts1(2 * degree)
    higher = np.polynomial.polynomial.polyfit(nodes, np.expm1(nodes) - nodes, range(2, degree + 1))
    series = [1.0, 1.0, *higher[2:].tolist()]

    def build(builder: Any, x: Any) -> Any:
        whole = _every(
            x.type, 1.5 * 2**n_fraction
        )  # Adding this leaves the nearest integer in the last bits.
        rounded = _add_product(builder, whole, x, _every(x.type, 1 / math.log(2)))
        rest = _add_product(builder, x, builder.fsub(rounded, whole), _every(x.type, -math.log(2)))
        exponent = builder.shl(builder.bitcast(rounded, bits), _every(bits, n_fraction))
        result = builder.add(builder.bitcast(_polynomial(builder, rest, series), bits), exponent)
        return builder.bitcast(result, x.type)

    return _on_values(vector(vector), build)


@_intrinsic
def log(_: Any, vector: Any) -> Any:
    """The logarithm of positive values, as n ln 2 + 2 artanh((m - 1) / (m + 1)) for 2ⁿ m with m near 1."""
    bits, n_fraction = _float_format(vector)
    series = [2 / (2 * power + 1) for power in range(10 if vector is _DOUBLES else 5)]

    def build(builder: Any, x: Any) -> Any:
        own, least = (builder.bitcast(value, bits) for value in (x, _every(x.type, math.sqrt(0.5))))
        shift, one = _every(bits, n_fraction), _every(x.type, 1.0)
        n = builder.ashr(builder.sub(own, least), shift)
        m = builder.bitcast(builder.sub(own, builder.shl(n, shift)), x.type)
        ratio = builder.fdiv(builder.fsub(m, one), builder.fadd(m, one))
        rest = builder.fmul(ratio, _polynomial(builder, builder.fmul(ratio, ratio), series))
        return _add_product(builder, rest, builder.sitofp(n, x.type), _every(x.type, math.log(2)))

    return _on_values(vector(vector), build)


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    return _on_values(types.int64(types.int64), lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)))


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
    sums = builder.add(*(_shuffle(builder, range(first, 2 * WIDTH, 2), products) for first in (0, 1)))
    return builder.bitcast(builder.add(builder.bitcast(a, _BITS), sums), a.type)


@_intrinsic
def from_integers(_: Any, vector: Any) -> Any:
    """The values of a float32 vector whose bits are int32."""
    return _on_values(_FLOATS(_FLOATS), lambda builder, a: builder.sitofp(builder.bitcast(a, _BITS), a.type))


@_intrinsic
def insert_sorted(_: Any, array: Any, start: Any, below: Any, value: Any) -> Any:
    """Insert ``value`` into the ascending ``array[start:start + INTS]``, and drop the largest.

    The array is float32, and the other values are their bits as int32. In a longer list, ``below`` is what
    came before ``start``. Returns what was last, which is ``below`` for the next part of the list.
    """

    def build(builder: Any, address: Any, start: Any, below: Any, value: Any) -> Any:
        old = builder.load(pointer := address(INTS, start), align=4, typ=_INTS.llvm)
        shifted = builder.insert_element(_shuffle(builder, [0, *range(INTS - 1)], old), below, _I32(0))
        raised = _extreme(builder, "smax", shifted, _splat(builder, value, INTS))
        builder.store(_extreme(builder, "smin", old, raised), pointer, align=4)
        return builder.extract_element(old, _I32(INTS - 1))

    return _on_array(types.int32(array, types.intp, types.int32, types.int32), build)


@_intrinsic
def either_at_most(_: Any, a: Any, a_limit: Any, b: Any, b_limit: Any) -> Any:
    """A bit for each lane of ``a`` and of ``b``, set where it is at most its limit. See ``LANE_OF_BIT``.

    Bits in the order of the lanes would take more instructions than the comparisons do.
    """

    def build(builder: Any, *given: Any) -> Any:
        octets, quarters = ir.VectorType(ir.IntType(8), 2 * WIDTH), []
        for pair in given[:2], given[2:]:
            within = builder.sext(builder.fcmp_ordered("<=", *pair), _BITS)
            quarters += [builder.bitcast(_shuffle(builder, range(i, i + 8), within), octets) for i in (0, 8)]

        def interleave(one: Any, other: Any, step: int) -> Any:
            return _shuffle(builder, [i + i // step % 2 * 2 * WIDTH for i in range(2 * WIDTH)], one, other)

        # A comparison fills all four bytes of its lane, so the quarters can each give one.
        merged = interleave(
            interleave(quarters[0], quarters[2], 2), interleave(quarters[1], quarters[3], 2), 1
        )
        return _bitmask(builder, builder.icmp_signed("<", merged, octets(None)))

    return _on_values(types.int64(_FLOATS, _FLOATS, _FLOATS, _FLOATS), build)


@_intrinsic
def minimum_with_transpose(_: Any, array: Any, start: Any, other: Any) -> Any:
    """``a = minimum(a, b.T)``, for the WIDTH × WIDTH float32 blocks at ``start`` and ``other``."""

    def build(builder: Any, address: Any, start: Any, other: Any) -> None:
        for top, left in product(range(0, WIDTH, INTS), repeat=2):  # A quarter fits in the registers.
            sources = [address(INTS, other, _I64((left + i) * WIDTH + top)) for i in range(INTS)]
            rows = [builder.load(source, align=4, typ=_INTS.llvm) for source in sources]
            # Each round swaps one bit of the row's number with the same bit of the lane's.
            for bit in 1, 2, 4:
                low = [INTS + lane - bit if lane & bit else lane for lane in range(INTS)]
                orders = low, [lane + bit for lane in low]
                rows = [
                    _shuffle(builder, orders[i & bit > 0], rows[i & ~bit], rows[i | bit]) for i in range(INTS)
                ]
            for i, row in enumerate(rows):
                target = address(INTS, start, _I64((top + i) * WIDTH + left))
                old = builder.load(target, align=4, typ=_INTS.llvm)
                builder.store(_extreme(builder, "umin", old, row), target, align=4)

    return _on_array(types.void(array, types.intp, types.intp), build)
