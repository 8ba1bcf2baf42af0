"""MATLAB's files up to v7: a matrix of samples, beside vectors of labels."""

from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatlabOpaque, MatReadError

from evofs.data.limits import check_shape
from evofs.errors import InputError, unknown
from evofs.io.header import numbered
from evofs.io.matrices import matrix_frame
from evofs.io.reading import Layout, Reading, listing
from evofs.io.typed import read_frame


def read(path: Path, layout: Layout) -> Reading:
    try:
        with path.open("rb") as file:
            _check_sizes(file)
            variables = _flatten(loadmat(file, simplify_cells=True))
    except NotImplementedError as error:
        raise InputError(
            "MATLAB's v7.3 format (HDF5) is not read. In MATLAB, save the matrix and the labels with "
            "save('data.mat', 'X', 'Y', '-v7')."
        ) from error
    except (MatReadError, TypeError, IndexError) as error:
        raise InputError(f"It is not a MATLAB file that can be read ({error}).") from error
    name = _matrix_name(variables, layout.sheet)
    matrix = variables[name]
    vectors = {key: value for key, value in variables.items() if value.ndim == 1}
    notes = []
    # Text that never repeats is names, of either the rows or the columns.
    labelled = {len(v) for v in vectors.values() if v.dtype.kind in "biuf" or len(set(map(str, v))) < len(v)}
    if layout.transpose or (matrix.shape[0] not in labelled and matrix.shape[1] in labelled):
        matrix = matrix.T
        notes.append(f"Each column of {name!r} is taken as a sample.")
    check_shape(matrix.shape, sparse.issparse(matrix))
    rows, width = matrix.shape
    titles = [value for value in vectors.values() if len(value) == width != rows and value.dtype.kind in "OU"]
    features = matrix_frame(matrix, list(map(str, titles[0])) if len(titles) == 1 else numbered(width))
    labels = pd.DataFrame({key: value for key, value in vectors.items() if len(value) == rows})
    frame = pd.concat([features, labels], axis=1)
    reading = read_frame(frame, Layout(text=layout.text, numbers=layout.numbers))
    reading.notes += notes
    return reading


def _check_sizes(file: IO[bytes]) -> None:
    """From the variables' headers, before any is unpacked. Either side of a matrix may be the samples."""
    try:
        variables = whosmat(file)
    except TypeError:  # SciPy cannot list an object, which is refused once it is loaded.
        return
    for name, shape, kind in variables:
        if len(shape) == 2 and not name.startswith("__"):
            check_shape((max(shape), min(shape)), is_sparse=kind in ("sparse", "logical"))


def _flatten(variables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The arrays among the variables, with those inside a struct as ``struct.field``."""
    found: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, MatlabOpaque):
            raise InputError(
                "It holds an object, such as a categorical, string or table, which only MATLAB can read. "
                "There, convert labels with Y = cellstr(Y) and save('data.mat', 'X', 'Y'), or use writetable."
            )
        if isinstance(value, dict):
            found |= _flatten(value, f"{prefix}{name}.")
        elif sparse.issparse(value):
            found[prefix + name] = value.toarray().ravel() if 1 in value.shape else value
        elif isinstance(value, np.ndarray) and not name.startswith("__") and not value.dtype.names:
            found[prefix + name] = value.astype(value.dtype.newbyteorder("="), copy=False)
    return found


def _matrix_name(variables: dict[str, Any], wanted: str | int | None) -> str:
    names = [name for name, value in variables.items() if value.ndim == 2 and value.dtype.kind in "biuf"]
    if not names:
        raise InputError("It holds no numeric matrix. In MATLAB, convert a table with table2array.")
    if wanted is not None and wanted not in names:
        raise unknown("matrix", wanted, names)
    if wanted is None and len(names) > 1:
        raise InputError(f"It holds several matrices: {listing(names)}. Name one with --sheet.")
    return str(wanted or names[0])
