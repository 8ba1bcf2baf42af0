"""Solve one small symmetric system in float64, and notice when it is nearly singular.

A *system* is a C-ordered array whose first ``size`` rows hold the matrix's upper triangle, and then the
right-hand sides as further columns. Around those lies a margin for the blocked loops; see :func:`shape_of`.
"""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import step
from evofs.kernels.simd import (
    DOUBLES,
    add,
    broadcast_double,
    load,
    multiply,
    optimize_for_size,
    store,
    subtract_product,
)

#: Rows of the factor that are found in one pass over those above them.
_ROWS = 4


@step
def shape_of(size: int, n_rhs: int) -> tuple[int, int]:
    """The shape of a system, margins included."""
    return size + _ROWS, ((size + DOUBLES - 1) // DOUBLES + (n_rhs + DOUBLES - 1) // DOUBLES) * DOUBLES


@step
def factorise(
    system: Floats, n_rhs: int, inverses: Floats, limits: Floats, table: Floats, columns: Ints
) -> bool:
    """Cholesky in place, which also forward-substitutes the right-hand sides.

    The matrix holds the covariances of some ``columns`` of ``table`` (n_columns, a multiple of DOUBLES).
    A column that is constant, or that earlier ones explain on every row, gets no weight: that predicts what
    the minimum-norm solution does. Returns False if a direction is neither clearly kept nor that.

    ``inverses`` gets the reciprocals of the factor's diagonal.

    ``limits`` is (size, 3): for each column, the eigenvalue above which a direction is kept, the one
    under which the solver discards it, and the unexplained variance under which the column is redundant.
    """
    optimize_for_size()
    size, stride, rank = len(columns), system.shape[1], 0
    for j in range(size):
        if j % _ROWS == 0:
            _eliminate(system, j, size + n_rhs)
        # Up to three rows of this block are still to be subtracted.
        one, two, three = max(j - 1, 0) * stride, max(j - 2, 0) * stride, max(j - 3, 0) * stride
        x = system[np.uintp(j - 1), j] if j % _ROWS > 0 else 0.0
        y = system[np.uintp(j - 2), j] if j % _ROWS > 1 else 0.0
        z = system[np.uintp(j - 3), j] if j % _ROWS > 2 else 0.0
        pivot = system[j, j] - z * z - y * y - x * x
        keep = limits[j, 0] > 1e-290
        if keep and not pivot > 1e4 * limits[j, 0]:
            keep, is_redundant = _classify_pivot(system, j, pivot, inverses, limits, table, columns)
            if not keep and not is_redundant:
                return False
        rank += keep
        # The root and the division do not wait for each other.
        inverse = inverses[j] = np.sqrt(pivot) * (1 / pivot) if keep else 0.0
        for i in range(j // DOUBLES * DOUBLES, size + n_rhs, DOUBLES):
            row = subtract_product(load(system, j * stride + i), broadcast_double(z), load(system, three + i))
            row = subtract_product(row, broadcast_double(y), load(system, two + i))
            row = subtract_product(row, broadcast_double(x), load(system, one + i))
            store(system, j * stride + i, multiply(row, broadcast_double(inverse)))
    return rank > 0


@step
def substitute_back(system: Floats, n_rhs: int, inverses: Floats, size: int) -> None:
    """Overwrite the right-hand sides of a factorised system with their solutions."""
    optimize_for_size()
    stride = system.shape[1]
    for rhs in range(size, size + n_rhs, DOUBLES):
        for j in range(size - 1, -1, -1):
            row, even, odd = np.uintp(j), load(system, j * stride + rhs), broadcast_double(0.0)
            # The latest solutions come last, so that the rows overlap in time.
            i = size - 1
            while i > j + 1:
                even = subtract_product(
                    even, broadcast_double(system[row, np.uintp(i)]), load(system, i * stride + rhs)
                )
                odd = subtract_product(
                    odd, broadcast_double(system[row, np.uintp(i - 1)]), load(system, (i - 1) * stride + rhs)
                )
                i -= 2
            even = add(even, odd)
            if i > j:
                even = subtract_product(
                    even, broadcast_double(system[row, np.uintp(i)]), load(system, i * stride + rhs)
                )
            store(system, j * stride + rhs, multiply(even, broadcast_double(inverses[row])))


@step
def _eliminate(system: Floats, j: int, n_columns: int) -> None:
    """Subtract the rows before ``j`` from the four rows from ``j``."""
    stride = system.shape[1]
    for i in range(j // DOUBLES * DOUBLES, n_columns, DOUBLES):
        at = j * stride + i
        a, b = load(system, at), load(system, at + stride)
        c, d = load(system, at + 2 * stride), load(system, at + 3 * stride)
        for m in range(j):
            row = load(system, m * stride + i)
            a = subtract_product(a, row, broadcast_double(system[m, np.uintp(j)]))
            b = subtract_product(b, row, broadcast_double(system[m, np.uintp(j + 1)]))
            c = subtract_product(c, row, broadcast_double(system[m, np.uintp(j + 2)]))
            d = subtract_product(d, row, broadcast_double(system[m, np.uintp(j + 3)]))
        store(system, at, a)
        store(system, at + stride, b)
        store(system, at + 2 * stride, c)
        store(system, at + 3 * stride, d)


@step
def _classify_pivot(
    system: Floats, j: int, pivot: float, inverses: Floats, limits: Floats, table: Floats, columns: Ints
) -> tuple[bool, bool]:
    """Whether column ``j``, whose pivot is small, is clearly kept, and whether it is clearly redundant."""
    optimize_for_size()
    # A pivot overstates the eigenvalue, by the squared length of the direction that it belongs to.
    weights, kept, discarded = np.empty(j), limits[j, 0], limits[j, 1]
    for i in range(j - 1, -1, -1):
        weight = system[i, j]
        for later in range(i + 1, j):
            weight -= system[i, later] * weights[later]
        weights[i] = weight = weight * inverses[i]
        kept += weight * weight * limits[i, 0]
        discarded += weight * weight * limits[i, 1]
    if pivot > kept:
        return True, False
    residuals, n_rows = np.empty(table.shape[1]), table.shape[1]
    for row in range(0, n_rows, DOUBLES):
        left = load(table, columns[j] * n_rows + row)
        for i in range(j):
            left = subtract_product(
                left, broadcast_double(weights[i]), load(table, columns[i] * n_rows + row)
            )
        store(residuals, row, left)
    mean = variance = 0.0
    for row in range(n_rows):
        mean += residuals[row] / n_rows
    for row in range(n_rows):
        variance += (residuals[row] - mean) * (residuals[row] - mean)
    return False, variance / n_rows < min(discarded, limits[j, 2])
