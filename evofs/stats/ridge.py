"""Solve the normal equations of ridge regression."""

import ctypes
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import cho_solve

from evofs.arrays import Floats


def solve_ridge(gram: Floats, sides: Floats, penalty: float | Floats) -> Floats:
    """Solve (gram + penalty) · weights = sides. Only the upper triangle is read, and it is overwritten."""
    return ridge_solver(gram, penalty)(sides)


def ridge_solver(gram: Floats, penalty: float | Floats) -> Callable[[Floats], Floats]:
    """:func:`solve_ridge` as a function of the sides, which factorises only once."""
    gram = np.ascontiguousarray(gram)
    gram.flat[:: len(gram) + 1] += penalty
    size, failure = ctypes.c_int(len(gram)), ctypes.c_int()
    _cholesky(gram.dtype.name)(
        b"L", ctypes.byref(size), gram.ctypes, ctypes.byref(size), ctypes.byref(failure)
    )
    if failure.value:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return partial(cho_solve, (gram.T, True), check_finite=False)


@cache
def _cholesky(kind: str) -> Callable[..., None]:
    """SciPy's LAPACK routine. Through ctypes it releases the GIL, which ``cho_factor`` holds."""
    name = {"float32": "spotrf", "float64": "dpotrf"}[kind]
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(address)
