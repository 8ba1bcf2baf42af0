"""Arrays that start at a cache line, so that no SIMD load or store spans two. numba aligns to half a line."""

from typing import Any

import numpy as np

from evofs.kernels.jit import step
from evofs.kernels.simd import optimize_for_size

_CACHE_LINE = 64


@step
def aligned_empty(size: int, dtype: Any) -> Any:
    """``np.empty(size, dtype)``, for a type of four bytes or more."""
    optimize_for_size()
    buffer = np.empty(size + _CACHE_LINE // 4, dtype)
    start = (-np.int64(buffer.ctypes.data) % _CACHE_LINE) // buffer.itemsize
    return buffer[start : start + size]


@step
def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Any:
    """``np.zeros(shape, dtype)``, for a type of four bytes or more."""
    size = 1
    for length in shape:
        size *= length
    cells = aligned_empty(size, dtype)
    for cell in range(size):
        cells[cell] = 0
    return cells.reshape(shape)
