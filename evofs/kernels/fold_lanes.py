"""Solve a subset's penalised systems on several folds at once, one fold in each lane.

The covariances are stored with the folds side by side, so nothing is shuffled and no lane idles at the edge
of a triangle. A penalty makes nearly singular systems rare; those are left to :mod:`.cholesky`.

A *stack* is (n_columns + n_rhs + MARGIN, ., DOUBLES). It holds the lower triangle, then each right-hand side
as a further row, then a margin, and in its last two rows some scratch.
"""

from evofs.arrays import Floats
from evofs.kernels.jit import step
from evofs.kernels.simd import (
    DOUBLES,
    at_most,
    broadcast_double,
    divide,
    load,
    multiply,
    optimize_for_size,
    store,
    subtract_product,
)

#: Rows that are updated together.
_BLOCK = 4
#: The rows of a stack after its right-hand sides.
MARGIN = _BLOCK + 1


@step
def solve_stack(stack: Floats, size: int, n_rhs: int, n_lanes: int) -> bool:
    """Overwrite the right-hand sides with their solutions, by LDLᵀ.

    The last row holds each pivot's least value at first. Returns False if one is under that in a lane.
    """
    optimize_for_size()
    stride, in_use = stack.shape[1] * DOUBLES, (1 << n_lanes) - 1
    scaled, inverses = (len(stack) - 2) * stride, (len(stack) - 1) * stride
    for j in range(size):
        column = j * DOUBLES
        for at in range(0, column, DOUBLES):
            store(stack, scaled + at, multiply(load(stack, j * stride + at), load(stack, inverses + at)))
        for i in range(j, size + n_rhs, _BLOCK):
            _subtract_products(stack, i * stride + column, i * stride, DOUBLES, scaled, DOUBLES, j)
        pivot = load(stack, j * stride + column)
        if at_most(load(stack, inverses + column), pivot) & in_use != in_use:
            return False
        store(stack, inverses + column, divide(broadcast_double(1.0), pivot))
    for j in range(size - 1, -1, -1):
        column, last = j * DOUBLES, (size - 1) * DOUBLES
        for i in range(size, size + n_rhs, _BLOCK):
            # The latest solutions come last, so that the columns overlap in time.
            below = (size - 1) * stride + column
            _subtract_products(
                stack, i * stride + column, i * stride + last, -DOUBLES, below, -stride, size - 1 - j
            )
        for at in range(n_rhs):
            cell = (size + at) * stride + column
            store(stack, cell, multiply(load(stack, cell), load(stack, inverses + column)))
    return True


@step(forceinline=True)
def _subtract_products(
    stack: Floats, target: int, own: int, own_step: int, shared: int, shared_step: int, count: int
) -> None:
    """From the ``target`` cell of four rows, subtract ``count`` of their ``own`` times ``shared`` cells."""
    stride = stack.shape[1] * DOUBLES
    a, b = load(stack, target), load(stack, target + stride)
    c, d = load(stack, target + 2 * stride), load(stack, target + 3 * stride)
    for _ in range(count):
        factor = load(stack, shared)
        a = subtract_product(a, factor, load(stack, own))
        b = subtract_product(b, factor, load(stack, own + stride))
        c = subtract_product(c, factor, load(stack, own + 2 * stride))
        d = subtract_product(d, factor, load(stack, own + 3 * stride))
        own, shared = own + own_step, shared + shared_step
    store(stack, target, a)
    store(stack, target + stride, b)
    store(stack, target + 2 * stride, c)
    store(stack, target + 3 * stride, d)
