"""A small matrix product, one *tile* of two vectors at a time, in float32 or float64.

Inlining spares the callers an atomic count of references for each array.
"""

from typing import Any

import numpy as np
from llvmlite import binding

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import step
from evofs.kernels.simd import add_product, broadcast_as, lanes, load, store

#: Whether the sums of six lines fit in the registers, and not just those of three. No result depends on it.
_HAS_WIDE_REGISTERS = bool(binding.get_host_cpu_features().get("avx512f"))


@step(forceinline=True)
def multiply_tiles(
    factors: Floats,
    layout: tuple[int, int, int],
    table: Floats,
    span: tuple[int, int, int],
    chosen: Ints | None,
    out: Floats,
    place: int,
) -> None:
    """Write a weighted sum of tiles to each line of ``out``, from column ``place`` on.

    With ``span`` as (start, stride, count), tile ``i`` starts at ``table.flat[start + stride * i]``, or at
    ``chosen[i]`` strides if that is given. With ``layout`` as (first, by_line, by_tile), its weight is
    ``factors.flat[first + by_line * line + by_tile * i]``.
    """
    (first, by_line, by_tile), (start, stride, count), last, line = layout, span, len(out) - 1, 0
    cells = factors.flat
    while line <= last:
        is_tall = _HAS_WIDE_REGISTERS and line + 3 <= last
        a = b = c = d = e = f = broadcast_as(table, 0.0), broadcast_as(table, 0.0)
        for i in range(count):
            at, weight = start + stride * (i if chosen is None else chosen[np.uintp(i)]), first + by_tile * i
            tile = load(table, at), load(table, at + lanes(table))
            a = _add_multiple(a, broadcast_as(table, cells[weight + by_line * line]), tile)
            b = _add_multiple(b, broadcast_as(table, cells[weight + by_line * min(line + 1, last)]), tile)
            c = _add_multiple(c, broadcast_as(table, cells[weight + by_line * min(line + 2, last)]), tile)
            if is_tall:
                d = _add_multiple(d, broadcast_as(table, cells[weight + by_line * (line + 3)]), tile)
                e = _add_multiple(e, broadcast_as(table, cells[weight + by_line * min(line + 4, last)]), tile)
                f = _add_multiple(f, broadcast_as(table, cells[weight + by_line * min(line + 5, last)]), tile)
        _put(out, line, place, a)
        _put(out, line + 1, place, b)
        _put(out, line + 2, place, c)
        if is_tall:
            _put(out, line + 3, place, d)
            _put(out, line + 4, place, e)
            _put(out, line + 5, place, f)
        line += 6 if is_tall else 3


@step(forceinline=True)
def _add_multiple(sums: tuple, factor: Any, tile: tuple) -> tuple:
    return add_product(sums[0], factor, tile[0]), add_product(sums[1], factor, tile[1])


@step(forceinline=True)
def _put(out: Floats, line: int, place: int, tile: tuple) -> None:
    if line < len(out):
        store(out, line * out.shape[1] + place, tile[0])
        store(out, line * out.shape[1] + place + lanes(out), tile[1])
