"""The types and helpers from which ``simd`` and ``elementary`` build LLVM code."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# Callers leave out an intrinsic's first parameter, which numba's own annotations do not express.
intrinsic: Any = extending.intrinsic

#: The number of lanes in a vector of float32, of float64 and of int32.
WIDTH, DOUBLES, INTS = 16, 8, 8
I32, I64 = ir.IntType(32), ir.IntType(64)


class _Vector(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.llvm = ir.VectorType(element, count)
        super().__init__(f"Vector({count} x {element})")


@extending.register_model(_Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


FLOAT_VECTOR: Any = _Vector(ir.FloatType(), WIDTH)
DOUBLE_VECTOR: Any = _Vector(ir.DoubleType(), DOUBLES)
INT_VECTOR: Any = _Vector(I32, INTS)
VECTOR_OF = {types.float32: FLOAT_VECTOR, types.float64: DOUBLE_VECTOR, types.int32: INT_VECTOR}
#: A *tile* is two vectors, which a loop works on side by side.
TILE_OF = {kind: _Vector(one.llvm.element, 2 * one.llvm.count) for kind, one in VECTOR_OF.items()}


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call of the LLVM intrinsic ``name``."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments)


def shuffle(builder: Any, lanes: Any, first: Any, second: Any = None) -> Any:
    """Emit the vector of these ``lanes`` of one vector, or of two end to end."""
    return builder.shuffle_vector(first, second or first, ir.VectorType(I32, len(lanes))(list(lanes)))


def every(kind: Any, value: float) -> Any:
    """The constant vector of this LLVM type."""
    return kind([value] * kind.count)


def fused_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Emit ``a + b * c``."""
    return call(builder, f"llvm.fmuladd.v{a.type.count}{a.type.element.intrinsic_name}", a.type, b, c, a)


def splat(builder: Any, value: Any, count: int) -> Any:
    """Emit a vector with one value in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, I32(0))
    return shuffle(builder, [0] * count, first)


def on_values(signature: Any, build: Callable[..., Any]) -> Any:
    """The intrinsic whose code is ``build(builder, *arguments)``."""
    return signature, lambda context, builder, signature, arguments: build(builder, *arguments)


def on_array(signature: Any, build: Callable[..., Any]) -> Any:
    """The same where the first argument is an array. In its place ``build`` gets a function ``address``.

    ``address(count, *offsets)`` points to the ``count`` cells from the sum of the offsets on.
    """
    kind = signature.args[0]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = cgutils.create_struct_proxy(kind)(context, builder, value=arguments[0])

        def address(count: int, *offsets: Any) -> Any:
            # llvmlite skips a plain cast from numba's typed pointer to an opaque one. LLVM folds this one.
            pointer, start = builder.inttoptr(builder.ptrtoint(array.data, I64), ir.PointerType()), I64(0)
            for offset in offsets:
                pointer = builder.gep(pointer, [offset], source_etype=ir.IntType(kind.dtype.bitwidth))
                start = builder.add(start, offset)
            if getattr(numba.config, "BOUNDSCHECK", None):
                beyond = builder.icmp_signed(">", builder.add(start, I64(count)), array.nitems)
                with builder.if_then(builder.or_(builder.icmp_signed("<", start, I64(0)), beyond)):
                    call(builder, "llvm.trap", ir.VoidType())
            return pointer

        return build(builder, address, *arguments[1:])

    return (signature, emit) if kind.layout == "C" else None
