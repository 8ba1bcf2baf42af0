"""``max`` and ``min`` of two numbers, for kernels.

numba compiles the built-in ones as functions of their own, once for each pair of types and set of options.
These give the same results from two instructions in place.
"""

import operator
from typing import Any

from numba import types

from evofs.kernels.jit import intrinsic


def _second_if(beats: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        first, second = pair
        compare = context.get_function(beats, types.boolean(kind, kind))
        return builder.select(compare(builder, (second, first)), second, first)

    return kind(kind, kind), emit


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """``max(a, b)``, which is ``a`` if either is NaN."""
    return _second_if(operator.gt, typing.unify_types(a, b))


@intrinsic
def smaller(typing: Any, a: Any, b: Any) -> Any:
    """``min(a, b)``, which is ``a`` if either is NaN."""
    return _second_if(operator.lt, typing.unify_types(a, b))
