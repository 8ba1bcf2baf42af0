"""Sixteen float32 values that a kernel keeps in vector registers.

numba vectorises a loop over memory, but does not keep a block of running sums in registers, which
is what distance kernels need. These operations are portable LLVM vector instructions: LLVM maps
them to whatever the processor has. They work inside kernels only, and check no bounds.

They are compiled into their callers, so delete the ``__pycache__`` beside this file after editing it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

# Callers leave out an intrinsic's first parameter, which numba's own annotations do not express.
intrinsic: Any = extending.intrinsic

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _Lanes(types.Type):
    pass


@extending.register_model(_Lanes)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES: Any = _Lanes("Lanes")


def _is_buffer(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, kind, name), arguments
    )


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """``array.flat[start:start + WIDTH]`` of a C-ordered float32 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_LANES(array, types.intp), emit) if _is_buffer(array) else None


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Set ``array.flat[start:start + WIDTH]`` of a C-ordered float32 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, _LANES), emit) if _is_buffer(array) else None


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    """``value`` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return _LANES(types.float32), emit


def _binary(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make ``build(builder, a, b)`` an operation on two sets of lanes."""

    def decorate(build: Callable[..., Any]) -> Any:
        def define(_: Any, a: Any, b: Any) -> Any:
            return result(_LANES, _LANES), lambda context, builder, signature, pair: build(builder, *pair)

        define.__name__, define.__doc__ = build.__name__, build.__doc__
        return intrinsic(define)

    return decorate


@_binary(_LANES)
def add(builder: Any, a: Any, b: Any) -> Any:
    """``a + b``."""
    return builder.fadd(a, b)


@_binary(_LANES)
def subtract(builder: Any, a: Any, b: Any) -> Any:
    """``a - b``."""
    return builder.fsub(a, b)


@_binary(_LANES)
def multiply(builder: Any, a: Any, b: Any) -> Any:
    """``a * b``."""
    return builder.fmul(a, b)


@intrinsic
def add_product(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a + b * c``."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTOR, [given[1], given[2], given[0]])

    return _LANES(_LANES, _LANES, _LANES), emit


@_binary(_LANES)
def add_square(builder: Any, a: Any, b: Any) -> Any:
    """``a + b * b``."""
    return _call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTOR, [b, b, a])


def _as_integers(builder: Any, name: str, a: Any, b: Any) -> Any:
    """Floats that are not negative sort as their bits do, with NaN last.

    Integers are the faster way: LLVM turns a float minimum into masked stores, which are slow on AMD.
    """
    bits = [builder.bitcast(lanes, _INTEGERS) for lanes in (a, b)]
    return builder.bitcast(_call(builder, f"llvm.{name}.v{WIDTH}i32", _INTEGERS, bits), _VECTOR)


@_binary(_LANES)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """The smaller of each pair of values that are not negative. NaN counts as the largest."""
    return _as_integers(builder, "umin", a, b)


@_binary(_LANES)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger of each pair of values that are not negative. NaN counts as the largest."""
    return _as_integers(builder, "umax", a, b)


@_binary(types.int64)
def at_most(builder: Any, a: Any, b: Any) -> Any:
    """An integer whose bit ``i`` says whether ``a <= b`` in lane ``i``."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(WIDTH)), ir.IntType(64))


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda context, builder, signature, given: builder.ctpop(given[0])


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of an integer that is not 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit
