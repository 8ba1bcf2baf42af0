"""Small matrix products, one *tile* of two vectors at a time, in float32 or float64.

Inlining spares the callers an atomic count of references for each array.
"""

from typing import Any

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.jit import step
from evofs.kernels.simd import (
    HAS_WIDE_REGISTERS,
    WIDTH,
    add_adjacent,
    add_product,
    broadcast_as,
    lanes,
    load,
    store,
)


@step(forceinline=True)
def multiply_tiles(
    factors: Floats,
    layout: tuple[int, int, int],
    table: Floats,
    chosen: Ints,
    start: int,
    out: Floats,
    place: int,
) -> None:
    """Write a weighted sum of tiles to each line of ``out``, from column ``place`` on.

    Tile ``i`` is ``table[chosen[i]]`` from column ``start`` on. With ``layout`` as (first, by_line, by_tile),
    its weight is ``factors.flat[first + by_line * line + by_tile * i]``.
    """
    (first, by_line, by_tile), stride, last, line = layout, table.shape[1], len(out) - 1, 0
    cells = factors.flat
    while line <= last:
        is_tall = HAS_WIDE_REGISTERS and line + 3 <= last
        a = b = c = d = e = f = broadcast_as(table, 0.0), broadcast_as(table, 0.0)
        for i in range(len(chosen)):
            at, weight = start + stride * chosen[np.uintp(i)], first + by_tile * i
            tile = load(table, at), load(table, at + lanes(table))
            a = _add_multiple(a, broadcast_as(table, cells[weight + by_line * line]), tile)
            if line < last:
                b = _add_multiple(b, broadcast_as(table, cells[weight + by_line * (line + 1)]), tile)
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


@step
def empty_products(n_lines: int, width: int, kind: Any) -> Floats:
    """The ``out`` of :func:`dot_products`, for a result whose cells fill whole vectors."""
    return aligned_zeros((n_lines + 1, width * WIDTH // 2), kind)


@step(forceinline=True)
def dot_products(vectors: Floats, table: Floats, chosen: Ints, start: int, length: int, out: Floats) -> None:
    """Write ``vectors[:, :length] @ table[chosen, start : start + length].T`` to the first cells of ``out``.

    Zeros pad each line of the result to the width that ``out`` was made for. ``length`` is a multiple of the
    lanes. A tile here is one vector from each of two lines of the table.
    """
    last, stride, width, line = len(vectors) - 1, vectors.shape[1], 2 * out.shape[1] // WIDTH, 0
    zero, by_line = broadcast_as(table, 0.0), width // 2 * lanes(table)
    while line <= last:
        is_tall = HAS_WIDE_REGISTERS and line + 3 <= last
        for pair in range(width // 2):
            a = b = c = d = e = f = zero, zero
            if 2 * pair < len(chosen):
                one = chosen[np.uintp(2 * pair)] * table.shape[1] + start
                other = chosen[np.uintp(min(2 * pair + 1, len(chosen) - 1))] * table.shape[1] + start
                for i in range(0, length, lanes(table)):
                    tile = load(table, one + i), load(table, other + i)
                    a = _add_multiple(a, load(vectors, stride * line + i), tile)
                    if line < last:
                        b = _add_multiple(b, load(vectors, stride * (line + 1) + i), tile)
                    if line + 1 < last:
                        c = _add_multiple(c, load(vectors, stride * (line + 2) + i), tile)
                    if is_tall:
                        d = _add_multiple(d, load(vectors, stride * (line + 3) + i), tile)
                        e = _add_multiple(e, load(vectors, stride * min(line + 4, last) + i), tile)
                        f = _add_multiple(f, load(vectors, stride * min(line + 5, last) + i), tile)
            # Lines past the last go to the spare one.
            at, spare = pair * lanes(table), last + 1
            store(out, at + by_line * line, add_adjacent(a[0], a[1]))
            store(out, at + by_line * (line + 1), add_adjacent(b[0], b[1]))
            store(out, at + by_line * min(line + 2, spare), add_adjacent(c[0], c[1]))
            if is_tall:
                store(out, at + by_line * (line + 3), add_adjacent(d[0], d[1]))
                store(out, at + by_line * min(line + 4, spare), add_adjacent(e[0], e[1]))
                store(out, at + by_line * min(line + 5, spare), add_adjacent(f[0], f[1]))
        line += 6 if is_tall else 3
    # Halving all sums together takes a quarter of the steps that the total of each vector would.
    size = len(vectors) * by_line
    while size > len(vectors) * width:
        size //= 2
        for i in range(0, size, lanes(table)):
            store(out, i, add_adjacent(load(out, 2 * i), load(out, 2 * i + lanes(table))))
    if len(chosen) % 2:
        for line in range(len(vectors)):
            out.flat[line * width + len(chosen)] = 0


@step(forceinline=True)
def _add_multiple(sums: tuple, factor: Any, tile: tuple) -> tuple:
    return add_product(sums[0], factor, tile[0]), add_product(sums[1], factor, tile[1])


@step(forceinline=True)
def _put(out: Floats, line: int, place: int, tile: tuple) -> None:
    if line < len(out):
        store(out, line * out.shape[1] + place, tile[0])
        store(out, line * out.shape[1] + place + lanes(out), tile[1])
