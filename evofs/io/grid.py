"""The cells of a text file or a sheet, before anything is known about their meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofs.arrays import Bools, Ints
from evofs.data.patterns import tidy

TEXT = pa.large_string()


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of text cells. They share one Arrow array, so that no step loops over them in Python.

    Attributes
    ----------
    cells, starts, widths
        Row ``i`` has ``widths[i]`` cells, and its cell ``j`` is ``cells[starts[i] + j]``.
    lines
        Where each row starts in the file, from 1. ``unit`` is what the user calls such a place.
    comments
        Whether each row begins with ``#``.
    """

    cells: pa.Array
    starts: Ints
    widths: Ints
    lines: Ints
    comments: Bools
    unit: str = "line"
    delimiter: str = "\t"

    @classmethod
    def of(cls, rows: Iterable[Sequence[str | None]], unit: str) -> "Grid":
        """From rows that are already split. None is an empty cell."""
        rows = list(rows)
        widths = np.array([len(row) for row in rows], int)
        cells = pa.array(list(chain.from_iterable(rows)), TEXT).fill_null("")
        comments = np.array([bool(row) and str(row[0]).startswith("#") for row in rows], bool)
        lines = np.arange(1, len(rows) + 1)
        return cls(cells, np.cumsum(widths) - widths, widths, lines, comments, unit)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | np.ndarray) -> "Grid":
        parts = self.starts[rows], self.widths[rows], self.lines[rows]
        return Grid(self.cells, *parts, self.comments[rows], self.unit, self.delimiter)

    @property
    def width(self) -> int:
        """That of the first row."""
        return int(self.widths[0])

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def sample(self, count: int) -> "Grid":
        """About ``count`` evenly spaced rows."""
        return self[:: max(len(self) // count, 1)]

    def row(self, row: int) -> pa.Array:
        """The row's cells as the file spells them."""
        return self.cells.slice(self.starts[row], self.widths[row])

    def tidied(self, row: int) -> list[str]:
        return list(map(tidy, self.row(row).to_pylist()))

    def column(self, position: int) -> pa.Array:
        return self.cells.take(self.starts + position)

    def columns(self, positions: Sequence[int] | Ints) -> pa.Array:
        """The cells at these positions in every row, column after column."""
        return self.cells.take(np.add.outer(positions, self.starts).ravel())

    def block(self) -> pa.Array:
        """The cells of rows of equal width, row after row, perhaps with a spare cell after each row."""
        step = self.width + 1
        if (np.diff(self.starts) == step).all() and self.starts[-1] + step <= len(self.cells):
            return self.cells.slice(self.starts[0], step * len(self))  # As text is split, so with no copy.
        return self.cells.take(np.add.outer(self.starts, np.arange(self.width)).ravel())

    def text(self, positions: Sequence[int] | Ints) -> np.ndarray:
        """The same cells as objects (n_rows, n_positions)."""
        return np.asarray(self.columns(positions)).reshape(len(positions), len(self)).T

    def with_first(self, cells: list[str]) -> "Grid":
        """These rows with other cells in the first, which is then no comment."""
        changed = replace(
            self[np.arange(len(self))], cells=pa.concat_arrays([self.cells, pa.array(cells, TEXT)])
        )
        changed.starts[0], changed.widths[0] = len(self.cells), len(cells)
        changed.comments[0] = False
        return changed

    def without_blank_rows(self) -> "Grid":
        filled = self.widths > 0
        filled[filled] = is_filled(self.cells.take(self.starts[filled]))
        for width in np.unique(self.widths[~filled & (self.widths > 1)]):
            rows = np.flatnonzero(~filled & (self.widths == width))
            filled[rows] = is_filled(self[rows].columns(np.arange(width))).reshape(width, -1).any(axis=0)
        return self if filled.all() else self[filled]

    def transposed(self, positions: Ints) -> "Grid":
        """These columns of rows of equal width, as rows."""
        widths = np.full(len(positions), len(self))
        starts = np.cumsum(widths) - widths
        flipped = Grid(self.columns(positions), starts, widths, positions + 1, positions < 0)
        return replace(flipped, unit="file column").without_blank_rows()


def is_filled(cells: pa.Array) -> Bools:
    """Whether each cell holds more than padding."""
    return np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells))) > 0


def cell_bytes(cells: pa.Array) -> tuple[np.ndarray, Ints]:
    """All bytes of the cells end to end, and the cells' (n_cells + 1,) offsets in them."""
    _, offsets, text = cells.buffers()
    edges = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    return np.frombuffer(text, np.uint8, edges[-1])[edges[0] :], edges - edges[0] if edges[0] else edges
