"""The inner step of a shortest-path dynamic programme, for many layers at once in vector registers.

numba would keep the running minima in memory. Like ``lanes``, this is portable LLVM vector code that
works inside kernels only and checks no bounds; delete the ``__pycache__`` beside it after an edit.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from evofs.kernels.lanes import intrinsic

LAYERS = 24
_INTEGER = ir.IntType(32)
_VECTOR = ir.VectorType(_INTEGER, LAYERS)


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

        def row(array: Any, index: Any) -> Any:
            start = builder.gep(array.data, [builder.mul(index, index.type(LAYERS))])
            return builder.bitcast(start, _VECTOR.as_pointer())

        first = builder.mul(block, builder.extract_value(table.shape, 1))
        least = cgutils.alloca_once_value(builder, _VECTOR([2**31 - 1] * LAYERS))
        with cgutils.for_range(builder, count) as loop:
            cost = builder.load(builder.gep(costs.data, [loop.index]))
            cost = builder.insert_element(_VECTOR(None), cost, _INTEGER(0))
            total = builder.add(
                builder.load(row(table, builder.add(first, loop.index)), align=4),
                builder.shuffle_vector(cost, cost, _VECTOR(None)),
            )
            before = builder.load(least)
            builder.store(builder.select(builder.icmp_signed("<", total, before), total, before), least)
        builder.store(builder.load(least), row(out, block), align=4)

    return types.void(out, types.intp, table, costs, types.intp), emit
