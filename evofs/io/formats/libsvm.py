"""LIBSVM and SVMlight: a label, then ``index:value`` pairs."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

from evofs.data import limits
from evofs.errors import InputError
from evofs.io.matrices import matrix_frame
from evofs.io.reading import Layout, Reading
from evofs.io.text_file import read_utf8
from evofs.io.typed import read_frame

#: pandas pays for each sparse column, so with more unused indices, as from hashing, they get none.
_MAX_UNUSED = 20_000


def read(path: Path, layout: Layout) -> Reading:
    text = read_utf8(path, layout.encoding).replace(b"\r", b"\n")
    try:
        # A column is named for its index, so that files with different gaps agree.
        matrix, labels = load_svmlight_file(BytesIO(text), zero_based=True)
    except OverflowError as error:
        raise InputError(
            f"A column's index is past the limit of {limits.MAX_COLUMNS:,} columns. Renumber the columns."
        ) from error
    except ValueError as error:
        raise InputError(f"It is not LIBSVM with one label and rising indices in a row: {error}.") from error
    first = 0 if (matrix.indices == 0).any() else 1
    limits.check_shape((matrix.shape[0], matrix.shape[1] - first), is_sparse=True)
    target = pd.Series(labels.astype(int) if (labels % 1 == 0).all() else labels, name="target")
    indices = np.unique(matrix.indices)
    if (unused := matrix.shape[1] - first - len(indices)) <= _MAX_UNUSED:
        indices, unused = np.arange(first, matrix.shape[1]), 0
    features = matrix_frame(matrix[:, indices], [f"column_{index}" for index in indices.tolist()])
    reading = read_frame(pd.concat([target, features], axis=1), layout)
    if unused:
        reading.notes.append(f"Left out {unused:,} indices that no row uses.")
    reading.absent_is_zero = True
    return reading
