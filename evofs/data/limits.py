"""The largest tables that evofs takes."""

from evofs.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 5_000_000
#: Cells of a dense table: 8 GB as 64-bit floats.
MAX_CELLS = 1_000_000_000
#: Searches that run together each copy their rows, and may hold this many cells between them.
_CELLS_AT_ONCE = 200_000_000


def searches_that_fit(n_cells: int) -> int:
    """How many searches of a table may run at once, so that many cores do not multiply its memory."""
    return max(_CELLS_AT_ONCE // max(n_cells, 1), 1)


def check_shape(shape: tuple[int, ...], is_sparse: bool = False) -> None:
    """Refuse a table past the limits."""
    for count, limit, what in zip(shape, (MAX_ROWS, MAX_COLUMNS), ("rows", "columns"), strict=True):
        if count > limit:
            raise InputError(f"The table has {count:,} {what}; the limit is {limit:,}. Use a part of it.")
    if not is_sparse:
        check_dense_size(shape)


def check_dense_size(shape: tuple[int, ...]) -> None:
    """Refuse to hold a table of this shape as a dense array if it is past the limit."""
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(
            f"A dense table of {shape[0]:,} × {shape[1]:,} is past the limit of {MAX_CELLS:,} cells. "
            "Use a sample of the rows, or a sparse matrix with the default objectives."
        )
