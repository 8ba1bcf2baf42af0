"""Sixteen float32 values, or eight float64 values, that a kernel keeps in vector registers.

numba vectorises a loop over memory, but does not keep a block of running sums in registers, which
is what matrix products need. These operations are portable LLVM vector instructions: LLVM maps
them to whatever the processor has. They work inside kernels only, and check no bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

from evofs.kernels.jit import intrinsic

#: The number of lanes in float32 and in float64.
WIDTH, DOUBLES = 16, 8
VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _Lanes(types.Type):
    vector: Any = VECTOR


@extending.register_model(_Lanes)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.vector)


LANES: Any = _Lanes("Lanes")
_DOUBLES: Any = _Lanes("DoubleLanes")
_DOUBLES.vector = ir.VectorType(ir.DoubleType(), DOUBLES)


def _lanes_of(array: Any) -> Any:
    """The kind of lanes that an array holds, or ``None``."""
    is_buffer = isinstance(array, types.Array) and array.layout == "C"
    return {types.float32: LANES, types.float64: _DOUBLES}.get(array.dtype) if is_buffer else None


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(
        builder.gep(data, [arguments[1]]), _lanes_of(signature.args[0]).vector.as_pointer()
    )


def call(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    """Emit a call of the LLVM intrinsic ``name``."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, kind, name), arguments
    )


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes of a C-ordered float array from ``array.flat[start]`` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_lanes_of(array)(array, types.intp), emit) if _lanes_of(array) else None


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Set the lanes of a C-ordered float array from ``array.flat[start]`` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, lanes), emit) if _lanes_of(array) == lanes else None


def pick(builder: Any, vector: Any, lanes: Any) -> Any:
    """Emit the vector of these ``lanes`` of another."""
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))


def _repeat(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = signature.return_type.vector
    first = builder.insert_element(vector(None), arguments[0], ir.IntType(32)(0))
    return pick(builder, first, [0] * vector.count)


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    """``value`` in every float32 lane."""
    return LANES(types.float32), _repeat


@intrinsic
def repeat_double(_: Any, value: Any) -> Any:
    """``value`` in every float64 lane."""
    return _DOUBLES(types.float64), _repeat


def binary(result: Any = None) -> Callable[[Callable[..., Any]], Any]:
    """Make ``build(builder, a, b)`` an operation on two sets of lanes, which gives lanes or a ``result``."""

    def decorate(build: Callable[..., Any]) -> Any:
        def define(_: Any, a: Any, b: Any) -> Any:
            return (result or a)(a, a), lambda context, builder, signature, pair: build(builder, *pair)

        define.__name__, define.__doc__ = build.__name__, build.__doc__
        return intrinsic(define)

    return decorate


@binary()
def add(builder: Any, a: Any, b: Any) -> Any:
    """``a + b``."""
    return builder.fadd(a, b)


@binary()
def subtract(builder: Any, a: Any, b: Any) -> Any:
    """``a - b``."""
    return builder.fsub(a, b)


@binary()
def multiply(builder: Any, a: Any, b: Any) -> Any:
    """``a * b``."""
    return builder.fmul(a, b)


@binary()
def divide(builder: Any, a: Any, b: Any) -> Any:
    """``a / b``."""
    return builder.fdiv(a, b)


def _add_product(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{a.type.count}{a.type.element.intrinsic_name}", a.type, [b, c, a])


@intrinsic
def add_product(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a + b * c``."""
    return a(a, a, a), lambda context, builder, signature, given: _add_product(builder, *given)


@intrinsic
def subtract_product(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a - b * c``."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _add_product(builder, given[0], builder.fneg(given[1]), given[2])

    return a(a, a, a), emit


@binary()
def add_square(builder: Any, a: Any, b: Any) -> Any:
    """``a + b * b``."""
    return _add_product(builder, a, b, b)


def _as_integers(builder: Any, name: str, a: Any, b: Any) -> Any:
    """Floats that are not negative sort as their bits do, with NaN last.

    Integers are the faster way: LLVM turns a float minimum into masked stores, which are slow on AMD.
    """
    bits = [builder.bitcast(lanes, INTEGERS) for lanes in (a, b)]
    return builder.bitcast(call(builder, f"llvm.{name}.v{WIDTH}i32", INTEGERS, bits), VECTOR)


@binary()
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """The smaller of each pair of float32 values that are not negative. NaN counts as the largest."""
    return _as_integers(builder, "umin", a, b)


@binary()
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger of each pair of float32 values that are not negative. NaN counts as the largest."""
    return _as_integers(builder, "umax", a, b)


@binary()
def signed_maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger of each pair of numbers of any sign."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@binary(types.int64)
def at_most(builder: Any, a: Any, b: Any) -> Any:
    """An integer whose bit ``i`` says whether ``a <= b`` in lane ``i``."""
    bits = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(a.type.count))
    return builder.zext(bits, ir.IntType(64))


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit
