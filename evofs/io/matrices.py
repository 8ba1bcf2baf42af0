"""A matrix from a file as a table. It is apart from ``typed`` so that Parquet does not wait for SciPy."""

import numpy as np
import pandas as pd
from scipy import sparse

from evofs.data.limits import DENSE_CELLS, check_shape


def matrix_frame(matrix: np.ndarray | sparse.sparray, names: list[str]) -> pd.DataFrame:
    """A matrix as a DataFrame, with sparse columns if it is sparse and large."""
    rows, width = matrix.shape
    if not sparse.issparse(matrix):
        return pd.DataFrame(matrix, columns=names, copy=False)
    matrix = sparse.csc_array(matrix, dtype=float)
    if rows * width <= max(DENSE_CELLS, 3 * matrix.nnz):
        check_shape(matrix.shape)
        return pd.DataFrame(matrix.toarray(order="F"), columns=names, copy=False)
    frame = pd.DataFrame.sparse.from_spmatrix(matrix, columns=names)
    if frame.dtypes.iloc[0].fill_value == 0:
        return frame
    # Some releases of pandas take the cells that are not stored for missing ones.
    columns = (column.array for _, column in frame.items())
    zeros = [pd.arrays.SparseArray(c.sp_values, sparse_index=c.sp_index, fill_value=0.0) for c in columns]
    return pd.DataFrame(dict(zip(names, zeros, strict=True)), copy=False)
