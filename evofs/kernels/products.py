"""Small matrix products, one *tile* of two vectors at a time, in float32 or float64.

Inlining spares the callers an atomic count of references for each array; see also ``simd.borrow``.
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
    optimize_for_size,
    store,
)

#: The most lines of a result that are summed at a time, two vectors each, which the registers must hold.
_TALL, _SHORT = 6, 3


@step(forceinline=True)
def multiply_tiles(
    factors: Floats,
    layout: tuple[int, int, int],
    table: Floats,
    chosen: Ints,
    start: int,
    length: int,
    out: Floats,
) -> None:
    """Write a weighted sum of ``table[chosen, start : start + length]`` to the start of each line of ``out``.

    ``length`` is rounded up to whole tiles. With ``layout`` as (first, by_line, by_term), the weight of
    ``table[chosen[i]]`` is ``factors.flat[first + by_line * line + by_term * i]``.
    """
    optimize_for_size()
    line = 0
    while line < len(out):
        if HAS_WIDE_REGISTERS and line + _SHORT < len(out):
            line = _multiply_tall(factors, layout, table, chosen, start, length, out, line)
        elif line + 1 < len(out):
            line = _multiply_short(factors, layout, table, chosen, start, length, out, line)
        else:
            line = _multiply_one(factors, layout, table, chosen, start, length, out, line)


def _multiplier(height: int) -> Any:
    """:func:`multiply_tiles` for ``height`` lines from ``line`` on, which returns the next line.

    Since the height is a constant, the loop has no branch.
    """

    @step(forceinline=True)
    def multiply(
        factors: Floats,
        layout: tuple[int, int, int],
        table: Floats,
        chosen: Ints,
        start: int,
        length: int,
        out: Floats,
        line: int,
    ) -> int:
        optimize_for_size()
        (first, by_line, by_term), lines, cells = layout, _lines(line, len(out)), factors.flat
        for place in range(0, length, 2 * lanes(table)):
            a = b = c = d = e = f = broadcast_as(table, 0.0), broadcast_as(table, 0.0)
            for i in range(len(chosen)):
                at, weight = start + place + table.shape[1] * chosen[np.uintp(i)], first + by_term * i
                tile = load(table, at), load(table, at + lanes(table))
                a = _add_multiple(a, broadcast_as(table, cells[weight + by_line * lines[0]]), tile)
                if height > 1:
                    b = _add_multiple(b, broadcast_as(table, cells[weight + by_line * lines[1]]), tile)
                    c = _add_multiple(c, broadcast_as(table, cells[weight + by_line * lines[2]]), tile)
                if height > _SHORT:
                    d = _add_multiple(d, broadcast_as(table, cells[weight + by_line * lines[3]]), tile)
                    e = _add_multiple(e, broadcast_as(table, cells[weight + by_line * lines[4]]), tile)
                    f = _add_multiple(f, broadcast_as(table, cells[weight + by_line * lines[5]]), tile)
            _put(out, lines[0], place, a)
            if height > 1:
                _put(out, lines[1], place, b)
                _put(out, lines[2], place, c)
            if height > _SHORT:
                _put(out, lines[3], place, d)
                _put(out, lines[4], place, e)
                _put(out, lines[5], place, f)
        return line + height

    return multiply


_multiply_one, _multiply_short, _multiply_tall = map(_multiplier, (1, _SHORT, _TALL))


@step
def empty_products(n_lines: int, width: int, kind: Any) -> Floats:
    """The ``out`` of :func:`dot_products`, for a result whose cells fill whole vectors."""
    return aligned_zeros((n_lines, width * WIDTH // 2), kind)


@step(forceinline=True)
def dot_products(vectors: Floats, table: Floats, chosen: Ints, start: int, length: int, out: Floats) -> None:
    """Write ``vectors[:, :length] @ table[chosen, start : start + length].T`` to the first cells of ``out``.

    Zeros pad each line of the result to the width that ``out`` was made for. ``length`` is rounded up to
    whole vectors. A tile here is one vector from each of two lines of the table.
    """
    optimize_for_size()
    width, line = 2 * out.shape[1] // WIDTH, 0
    while line < len(vectors):
        if HAS_WIDE_REGISTERS and line + _SHORT < len(vectors):
            line = _dot_tall(vectors, table, chosen, start, length, out, line)
        elif line + 1 < len(vectors):
            line = _dot_short(vectors, table, chosen, start, length, out, line)
        else:
            line = _dot_one(vectors, table, chosen, start, length, out, line)
    # Halving all sums together takes a quarter of the steps that the total of each vector would.
    size = len(vectors) * width // 2 * lanes(table)
    while size > len(vectors) * width:
        size //= 2
        for i in range(0, size, lanes(table)):
            store(out, i, add_adjacent(load(out, 2 * i), load(out, 2 * i + lanes(table))))
    if len(chosen) % 2:
        for line in range(len(vectors)):
            out.flat[line * width + len(chosen)] = 0


def _dotter(height: int) -> Any:
    """The same for :func:`dot_products`, which leaves half a vector of sums for each product."""

    @step(forceinline=True)
    def dot(
        vectors: Floats, table: Floats, chosen: Ints, start: int, length: int, out: Floats, line: int
    ) -> int:
        optimize_for_size()
        stride, n_pairs, lines = vectors.shape[1], out.shape[1] // WIDTH, _lines(line, len(vectors))
        zero, by_line = broadcast_as(table, 0.0), n_pairs * lanes(table)
        for pair in range(n_pairs):
            a = b = c = d = e = f = zero, zero
            if 2 * pair < len(chosen):
                one = chosen[np.uintp(2 * pair)] * table.shape[1] + start
                other = chosen[np.uintp(min(2 * pair + 1, len(chosen) - 1))] * table.shape[1] + start
                for i in range(0, length, lanes(table)):
                    tile = load(table, one + i), load(table, other + i)
                    a = _add_multiple(a, load(vectors, stride * lines[0] + i), tile)
                    if height > 1:
                        b = _add_multiple(b, load(vectors, stride * lines[1] + i), tile)
                        c = _add_multiple(c, load(vectors, stride * lines[2] + i), tile)
                    if height > _SHORT:
                        d = _add_multiple(d, load(vectors, stride * lines[3] + i), tile)
                        e = _add_multiple(e, load(vectors, stride * lines[4] + i), tile)
                        f = _add_multiple(f, load(vectors, stride * lines[5] + i), tile)
            at = pair * lanes(table)
            store(out, at + by_line * lines[0], add_adjacent(a[0], a[1]))
            if height > 1:
                store(out, at + by_line * lines[1], add_adjacent(b[0], b[1]))
                store(out, at + by_line * lines[2], add_adjacent(c[0], c[1]))
            if height > _SHORT:
                store(out, at + by_line * lines[3], add_adjacent(d[0], d[1]))
                store(out, at + by_line * lines[4], add_adjacent(e[0], e[1]))
                store(out, at + by_line * lines[5], add_adjacent(f[0], f[1]))
        return line + height

    return dot


_dot_one, _dot_short, _dot_tall = map(_dotter, (1, _SHORT, _TALL))


@step(forceinline=True)
def _lines(first: int, count: int) -> tuple[int, ...]:
    """The lines of a block. The last one is repeated where there are too few."""
    last = count - 1
    return first, first + 1, min(first + 2, last), first + 3, min(first + 4, last), min(first + 5, last)


@step(forceinline=True)
def _add_multiple(sums: tuple, factor: Any, tile: tuple) -> tuple:
    return add_product(sums[0], factor, tile[0]), add_product(sums[1], factor, tile[1])


@step(forceinline=True)
def _put(out: Floats, line: int, place: int, tile: tuple) -> None:
    store(out, line * out.shape[1] + place, tile[0])
    store(out, line * out.shape[1] + place + lanes(out), tile[1])
