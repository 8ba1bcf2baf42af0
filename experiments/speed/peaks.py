"""The most that one core of this machine does in a second, from loops that do nothing else."""

from functools import partial

import numpy as np

from evofs.kernels.jit import kernel
from evofs.kernels.simd import (
    DOUBLES,
    WIDTH,
    add,
    add_pair_products,
    add_product,
    load,
    look_up,
    store,
)
from experiments.harness import best_seconds

INT16, FLOAT32, FLOAT64 = (f"{kind} multiply-adds" for kind in ("int16", "float32", "float64"))
NEAR_CACHE, MIDDLE_CACHE, FAR_CACHE, MEMORY = (
    f"bytes of {size}" for size in ("16 kB", "256 kB", "4 MB", "256 MB")
)
LOOK_UPS = "table look-ups"


@kernel
def multiply_add(values: np.ndarray, width: int, count: int) -> None:
    """Six independent sums of lanes, which is enough to hide an instruction's latency."""
    a, b, c = load(values, 0), load(values, width), load(values, 2 * width)
    d, e, f = load(values, 3 * width), load(values, 4 * width), load(values, 5 * width)
    x = load(values, 6 * width)
    for _ in range(count):
        a, b, c = add_product(a, x, x), add_product(b, x, x), add_product(c, x, x)
        d, e, f = add_product(d, x, x), add_product(e, x, x), add_product(f, x, x)
    store(values, 0, add(add(add(a, b), add(c, d)), add(e, f)))


@kernel
def multiply_add_pairs(values: np.ndarray, count: int) -> None:
    """The same in int16. Each product takes its own sum, or the compiler would do it only once."""
    a, b, c = load(values, 0), load(values, WIDTH), load(values, 2 * WIDTH)
    d, e, f = load(values, 3 * WIDTH), load(values, 4 * WIDTH), load(values, 5 * WIDTH)
    for _ in range(count):
        a, b, c = add_pair_products(a, a, a), add_pair_products(b, b, b), add_pair_products(c, c, c)
        d, e, f = add_pair_products(d, d, d), add_pair_products(e, e, e), add_pair_products(f, f, f)
    store(values, 0, add(add(add(a, b), add(c, d)), add(e, f)))


@kernel
def read(values: np.ndarray, count: int) -> None:
    """Add up float32 ``values``, ``count`` times."""
    a = b = c = d = load(values, 0)
    for _ in range(count):
        for at in range(0, len(values), 4 * WIDTH):
            a, b = add(a, load(values, at)), add(b, load(values, at + WIDTH))
            c, d = add(c, load(values, at + 2 * WIDTH)), add(d, load(values, at + 3 * WIDTH))
    store(values, 0, add(add(a, b), add(c, d)))


@kernel
def gather(table: np.ndarray, places: np.ndarray, count: int) -> int:
    """Add up ``table[places]``, ``count`` times."""
    total = 0
    for _ in range(count):
        for i in range(len(places)):
            total += look_up(table, 0, places[i])
    return total


def zeros(n_bytes: int) -> np.ndarray:
    """Float32 zeros from the start of a cache line, written so that each page is a real one."""
    room = np.full(n_bytes // 4 + WIDTH, 0, np.float32)
    return room[-room.ctypes.data // 4 % WIDTH :][: n_bytes // 4]


def measure(quick: bool) -> dict[str, float]:
    """Each limit's rate, in its units a second."""
    count, places = 2**12 if quick else 2**20, np.random.default_rng(0).permutation(1024)
    loops = {
        INT16: (partial(multiply_add_pairs, zeros(512), count), 12 * WIDTH * count),
        FLOAT32: (partial(multiply_add, zeros(512), WIDTH, count), 6 * WIDTH * count),
        FLOAT64: (partial(multiply_add, zeros(512).view(float), DOUBLES, count), 6 * DOUBLES * count),
        LOOK_UPS: (partial(gather, places.astype(np.int32), places, count // 128), 8 * count),
    }
    for name, size in {NEAR_CACHE: 2**14, MIDDLE_CACHE: 2**18, FAR_CACHE: 2**22, MEMORY: 2**28}.items():
        if size <= 1024 * count:
            passes = max(256 * count // size, 1)
            loops[name] = partial(read, zeros(size), passes), size * passes
    return {name: work / best_seconds(loop, 2 if quick else 15) for name, (loop, work) in loops.items()}
