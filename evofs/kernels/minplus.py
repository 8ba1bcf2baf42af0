"""The inner step of MIC's dynamic programme, which numba compiles badly by itself.

Like ``lanes``, this is portable LLVM code that works inside kernels only and checks no bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from evofs.kernels.lanes import intrinsic

# Several vectors of a width that processors have: LLVM takes one of 24 lanes apart at every step.
_WIDTH, _PARTS = 8, 3
LAYERS = _WIDTH * _PARTS
_INTEGER = ir.IntType(32)
_VECTOR = ir.VectorType(_INTEGER, _WIDTH)


@intrinsic
def relax(_: Any, out: Any, block: Any, table: Any, costs: Any, count: Any) -> Any:
    """``out[block] = (table[block, :count] + costs[:count, None]).min(axis=0)``.

    ``out`` is (n_blocks, LAYERS) and ``table`` (n_blocks, n_nodes, LAYERS). All arrays are C-ordered int32.
    """
    if not all(array.dtype == types.int32 and array.layout == "C" for array in (out, table, costs)):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, table, costs = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 3)
        )
        block, count = arguments[1], arguments[4]

        def parts(array: Any, row: Any) -> list[Any]:
            start = builder.gep(array.data, [builder.mul(row, row.type(LAYERS))])
            start = builder.bitcast(start, _VECTOR.as_pointer())
            return [builder.gep(start, [_INTEGER(part)]) for part in range(_PARTS)]

        first = builder.mul(block, builder.extract_value(table.shape, 1))
        minima = [cgutils.alloca_once_value(builder, _VECTOR([2**31 - 1] * _WIDTH)) for _ in range(_PARTS)]
        with cgutils.for_range(builder, count) as loop:
            cost = builder.load(builder.gep(costs.data, [loop.index]))
            cost = builder.insert_element(_VECTOR(None), cost, _INTEGER(0))
            cost = builder.shuffle_vector(cost, cost, _VECTOR(None))
            for least, part in zip(minima, parts(table, builder.add(first, loop.index)), strict=True):
                old, new = builder.load(least), builder.add(builder.load(part, align=4), cost)
                builder.store(builder.select(builder.icmp_signed("<", new, old), new, old), least)
        for least, part in zip(minima, parts(out, block), strict=True):
            builder.store(builder.load(least), part, align=4)

    return types.void(out, types.intp, table, costs, types.intp), emit
