"""How strongly each column, taken alone, is related to the target."""

import numpy as np
from scipy import sparse

from evofs.arrays import Floats, Ints
from evofs.data.columns import standardize


def relevance(z: Floats, target: np.ndarray, n_classes: int) -> Floats:
    """Each column's correlation with the target, from 0 to 1. A constant column gets 0.

    Parameters
    ----------
    z : (n_rows, n_encoded)
        Z-scores by these rows' own statistics.
    target
        Class codes (n_rows,), or numbers (n_rows, n_targets) when ``n_classes`` is 0.

    Returns
    -------
    (n_encoded,)
        The correlation ratio η against classes, and Pearson's ``|r|`` against numbers (the root
        mean square of r over several targets).
    """
    if n_classes:
        centres, counts = class_centres(z, target, n_classes)
        explained = np.einsum("c,cj,cj->j", counts / len(z), centres, centres)
    else:
        scores = standardize(target.reshape(len(z), -1).astype(float))
        # Unlike BLAS, einsum gives copies of a column the very same value, on any number of cores.
        explained = np.mean((np.einsum("it,ij->tj", scores, z) / len(z)) ** 2, axis=0)
    return np.sqrt(np.minimum(explained, 1))


def class_centres(z: Floats, codes: Ints, n_classes: int) -> tuple[Floats, Ints]:
    """The classes' means (n_classes, n_encoded) and sizes (n_classes,). An absent class has zeros."""
    counts = np.bincount(codes, minlength=n_classes)
    members = sparse.csr_array((np.ones(len(z)), (codes, np.arange(len(z)))), shape=(n_classes, len(z)))
    return members @ z / np.maximum(counts, 1)[:, None], counts
