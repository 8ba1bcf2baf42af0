import itertools

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evofs.kernels.integer_lanes import LANE_OF_BIT, either_at_most, lower_to_transposed
from evofs.kernels.lanes import WIDTH, load
from evofs.kernels.memory import empty, zeros
from evofs.kernels.scalars import larger, smaller


def test_larger_and_smaller_are_max_and_min():
    both = numba.njit(lambda a, b: (larger(a, b), smaller(a, b)))
    mixed = [(np.uint32(2**32 - 1), -1), (np.uint32(3), 4)]
    for a, b in [*itertools.product([-1.5, 2.0, np.inf, np.nan], repeat=2), *mixed]:
        assert_array_equal(both(a, b), (max(a, b), min(a, b)))


def test_arrays_are_laid_out_as_numpy_does_and_start_a_cache_line():
    allocate = numba.njit(lambda n: (empty(n), zeros((n, 2, 3), np.int32)))
    for n in 7, 7, 1, 0:
        vector, block = allocate(n)
        assert (vector.shape, vector.dtype, block.strides) == ((n,), float, (24, 12, 4))
        assert_array_equal(block, np.zeros((n, 2, 3), np.int32), strict=True)
        assert vector.ctypes.data % 64 == block.ctypes.data % 64 == 0
        block[:] = 1  # The next call is likely to get this memory again.
    with pytest.raises(MemoryError):
        allocate(2**56)


def test_each_bit_of_a_comparison_stands_for_its_lane():
    compare = numba.njit(lambda a, b: either_at_most(load(a, 0), load(b, 0), load(a, WIDTH), load(b, WIDTH)))
    for a, b in np.random.default_rng(0).choice(np.float32([0, 1, 2, np.nan]), (20, 2, 2 * WIDTH)):
        assert compare(a, b) == (a <= b)[LANE_OF_BIT] @ 2 ** np.arange(2 * WIDTH)


def test_a_square_is_lowered_to_the_transpose_of_another():
    squares = np.random.default_rng(0).random((3, WIDTH, WIDTH), np.float32)
    expected = [squares[0].copy(), np.minimum(squares[1], squares[2].T), squares[2].copy()]
    numba.njit(lambda a: lower_to_transposed(a, WIDTH**2, 2 * WIDTH**2))(squares)
    assert_array_equal(squares, expected)
