"""The largest tables that evofs takes."""

from evofs.arrays import Table
from evofs.errors import InputError

MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000_000
#: Cells of a dense table: 2 GB as 64-bit floats. A fit needs several times that.
MAX_CELLS = 250_000_000
#: A sparse table of more cells (160 MB as floats) is not made dense.
DENSE_CELLS = 20_000_000
#: A float holds every whole number below this.
EXACT_INTEGERS = 2**53
#: Of a text file, unpacked. They leave room for 50 bytes a column and 32 a cell.
MAX_LINE_BYTES, MAX_TEXT_BYTES = 100_000_000, 8_000_000_000
#: The memory of the searches that run together, and the most that one needs for its samples of the table.
_BYTES_AT_ONCE, _BYTES_OF_SAMPLES = 1.9e9, 7e8


def searches_that_fit(values: Table) -> int:
    """How many searches of a table may run at once, so that many cores do not multiply its memory."""
    each = 8 * values.size + min(60 * values.shape[0] * values.shape[1], _BYTES_OF_SAMPLES)
    return max(int(_BYTES_AT_ONCE // each), 1)


def check_shape(shape: tuple[int, ...], is_sparse: bool = False, so_far: bool = False) -> None:
    """Refuse a table past the limits. With ``so_far``, the shape is that of the part that has been read."""
    at_least = "at least " if so_far else ""
    for count, limit, what in zip(shape, (MAX_ROWS, MAX_COLUMNS), ("rows", "columns"), strict=True):
        if count > limit:
            raise InputError(
                f"The table has {at_least}{count:,} {what}; the limit is {limit:,}. Use a part of it."
            )
    if not is_sparse:
        check_dense_size(shape, so_far)


def check_dense_size(shape: tuple[int, ...], so_far: bool = False) -> None:
    """Refuse to hold a table of this shape as a dense array if it is past the limit."""
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(
            f"A dense table of {'at least ' if so_far else ''}{shape[0]:,} × {shape[1]:,} is past the limit "
            f"of {MAX_CELLS:,} cells. Use a sample of the rows, or a sparse matrix with the default "
            "objectives."
        )
