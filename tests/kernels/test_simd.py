import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evofs.kernels.alignment import aligned_empty, aligned_zeros
from evofs.kernels.elementary import exp2, log2
from evofs.kernels.simd import (
    LANE_OF_BIT,
    WIDTH,
    borrow,
    either_at_most,
    load,
    minimum_with_transpose,
    store,
    total,
)


def test_aligned_arrays_are_laid_out_as_numpy_does_and_start_a_cache_line():
    allocate = numba.njit(lambda n: (aligned_empty(n, np.float64), aligned_zeros((n, 2, 3), np.int32)))
    for n in 7, 7, *range(1, 20):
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


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_exponentials_logarithms_and_sums_are_numpys(kind):
    @numba.njit
    def apply(x, positive, out):
        store(out, 0, exp2(load(x, 0)))
        store(out, len(x), log2(load(positive, 0)))
        return total(load(x, 0))

    out = np.empty((2, 64 // kind().itemsize), kind)
    for x in np.random.default_rng(0).uniform(-110, 110, (50, out.shape[1])).astype(kind):
        assert apply(x, np.exp2(x), out) == pytest.approx(x.sum(dtype=float), abs=1e-12)
        np.testing.assert_allclose(out, [np.exp2(x), np.log2(np.exp2(x))], rtol=5 * np.finfo(kind).eps)


def test_a_borrowed_array_is_the_same_memory():
    @numba.njit
    def fill(one, other):
        borrow(one)[1:], borrow(other)[:, 0] = 3, 3

    fill(*(arrays := (np.zeros(3), np.zeros((2, 2), np.float32))))
    assert [array.tolist() for array in arrays] == [[0, 3, 3], [[3, 0], [3, 0]]]


def test_a_block_takes_the_minimum_with_the_transpose_of_another():
    blocks = np.random.default_rng(0).random((3, WIDTH, WIDTH), np.float32)
    expected = [blocks[0].copy(), np.minimum(blocks[1], blocks[2].T), blocks[2].copy()]
    numba.njit(lambda a: minimum_with_transpose(a, WIDTH**2, 2 * WIDTH**2))(blocks)
    assert_array_equal(blocks, expected)


@pytest.mark.parametrize("start", [-1, 5])
def test_bounds_checks_cover_vector_loads(start, tmp_path):
    code = f"""
import numba, numpy
from evofs.kernels.simd import load, store
copy = numba.njit(lambda a, start: store(a, 0, load(a, start)))
for start in 0, 4, {start}:
    copy(numpy.zeros(20)[4:16], start)
    print(start, flush=True)
"""
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode != 0
    assert done.stdout.split() == [b"0", b"4"]
