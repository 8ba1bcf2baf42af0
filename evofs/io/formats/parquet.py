"""Parquet."""

from pathlib import Path

from pyarrow import parquet

from evofs.data.limits import check_shape
from evofs.io.reading import Layout, Reading
from evofs.io.typed import read_frame


def read(path: Path, layout: Layout) -> Reading:
    with parquet.ParquetFile(path) as file:
        check_shape((file.metadata.num_rows, len(file.schema_arrow)))
        table = file.read()
    frame = table.to_pandas(integer_object_nulls=True)
    # pandas stores an index apart. One with a name, or of text, is a column to its user.
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        frame = frame.reset_index(allow_duplicates=True)
    return read_frame(frame, layout)
