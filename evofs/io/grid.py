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
    cells, starts, strides, widths
        Row ``i`` has ``widths[i]`` cells, and its cell ``j`` is ``cells[starts[i] + j * strides[i]]``.
    lines
        Where each row starts in the file, from 1. ``unit`` is what the user calls such a place.
    comments
        Whether each row begins with ``#``.
    """

    cells: pa.Array
    starts: Ints
    strides: Ints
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
        return cls(cells, np.cumsum(widths) - widths, np.ones_like(widths), widths, lines, comments, unit)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | np.ndarray) -> "Grid":
        parts = self.starts[rows], self.strides[rows], self.widths[rows], self.lines[rows]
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
        return self.cells.take(self.starts[row] + self.strides[row] * np.arange(self.widths[row]))

    def tidied(self, row: int) -> list[str]:
        return list(map(tidy, self.row(row).to_pylist()))

    def columns(self, positions: Sequence[int] | Ints) -> pa.Array:
        """The cells at these positions in every row, column after column."""
        if len(self) > 100 and (np.diff(self.starts) == 1).all() and np.ptp(self.strides) == 0:
            # Arrow reads a file into columns, and copying those whole is much faster than cell by cell.
            firsts = self.starts[0] + self.strides[0] * np.asarray(positions)
            return pa.concat_arrays([self.cells.slice(first, len(self)) for first in firsts.tolist()])
        return self.cells.take((self.starts + np.outer(positions, self.strides)).ravel())

    def text(self, positions: Sequence[int] | Ints) -> np.ndarray:
        """The same cells as objects (n_rows, n_positions)."""
        return np.asarray(self.columns(positions)).reshape(len(positions), len(self)).T

    def with_first(self, cells: list[str]) -> "Grid":
        """These rows with other cells in the first, which is then no comment."""
        changed = replace(
            self[np.arange(len(self))], cells=pa.concat_arrays([self.cells, pa.array(cells, TEXT)])
        )
        changed.starts[0], changed.strides[0], changed.widths[0] = len(self.cells), 1, len(cells)
        changed.comments[0] = False
        return changed

    def without_blank_rows(self) -> "Grid":
        filled = self.widths > 0
        filled[filled] = is_filled(self[filled].columns([0]))
        for width in np.unique(self.widths[~filled & (self.widths > 1)]):
            rows = np.flatnonzero(~filled & (self.widths == width))
            filled[rows] = is_filled(self[rows].columns(np.arange(width))).reshape(width, -1).any(axis=0)
        return self[filled]

    def transposed(self) -> "Grid":
        """The columns of rows of equal width, as rows."""
        rows = np.arange(self.width)
        ones = np.ones_like(rows)
        flipped = Grid(self.columns(rows), rows * len(self), ones, ones * len(self), rows + 1, rows < 0)
        return replace(flipped, unit="file column").without_blank_rows()


def is_filled(cells: pa.Array) -> Bools:
    """Whether each cell holds more than padding."""
    return np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells))) > 0
