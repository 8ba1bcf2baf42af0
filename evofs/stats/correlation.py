"""How strongly each column, taken alone, is related to the target."""

import numpy as np
from scipy import sparse

from evofs.arrays import Floats, Ints, Table
from evofs.data.columns import standardize
from evofs.data.dataset import Dataset
from evofs.data.target_codes import target_scores


def relevance(z: Floats, target: np.ndarray, n_classes: int, weights: Floats | None = None) -> Floats:
    """Each column's correlation with the target, from 0 to 1. A constant column gets 0.

    Parameters
    ----------
    z : (n_rows, n_encoded)
        Z-scores by these rows' own statistics.
    target
        Class codes (n_rows,), or regression targets (n_rows, n_targets) when ``n_classes`` is 0.
    weights : (n_rows,), optional
        How much each row counts.

    Returns
    -------
    (n_encoded,)
        The correlation ratio η for classification, and Pearson's ``|r|`` for regression (the root
        mean square of r over several targets).
    """
    if weights is not None:
        return _weighted_relevance(z, target, n_classes, weights / weights.sum())
    if n_classes:
        centres, counts = class_centres(z, target, n_classes)
        explained = np.einsum("c,cj,cj->j", counts / len(z), centres, centres)
    else:
        scores = standardize(target.reshape(len(z), -1).astype(float))
        # Unlike BLAS, einsum gives copies of a column the very same value, on any number of cores.
        explained = np.mean((np.einsum("it,ij->tj", scores, z) / len(z)) ** 2, axis=0)
    return np.sqrt(np.minimum(explained, 1))


def _weighted_relevance(values: Table, target: np.ndarray, n_classes: int, shares: Floats) -> Floats:
    """``relevance`` of columns that may be sparse, with each row counting by its share."""
    if n_classes:
        members = target[:, None] == np.unique(target)
        sizes = shares @ members
        scores = (members - sizes) / np.sqrt(sizes)
    else:
        scores = target.reshape(len(shares), -1)
        scores = scores - shares @ scores
        scores /= np.sqrt(scores.shape[1] * shares @ scores**2).clip(1e-300)
    variance = (values**2).T @ shares - (values.T @ shares) ** 2
    explained = np.sum((values.T @ (shares[:, None] * scores)) ** 2, axis=1)
    return np.sqrt(np.divide(explained, variance, out=np.zeros_like(variance), where=variance > 0).clip(0, 1))


def class_centres(z: Floats, codes: Ints, n_classes: int) -> tuple[Floats, Ints]:
    """The classes' means (n_classes, n_encoded) and sizes (n_classes,). An absent class has zeros."""
    counts = np.bincount(codes, minlength=n_classes)
    members = sparse.csc_array((np.ones(len(z)), codes, np.arange(len(z) + 1)), shape=(n_classes, len(z)))
    return members @ z / np.maximum(counts, 1)[:, None], counts


def table_relevance(data: Dataset) -> Floats:
    """``relevance`` of a dataset's encoded columns, in bounded memory; a sparse table stays sparse."""
    if not sparse.issparse(data.values):
        return np.concatenate(
            [relevance(standardize(b), data.target, data.n_classes, data.weights) for b in data.blocks()]
        )
    values = data.values.copy()
    values.data = np.nan_to_num(values.data)
    if data.weights is not None:
        return relevance(values, data.target, data.n_classes, data.weights)
    variance = values.power(2).mean(axis=0) - values.mean(axis=0) ** 2
    explained = np.sum((values.T @ target_scores(data) / data.n_rows) ** 2, axis=1)
    return np.sqrt(
        np.minimum(np.divide(explained, variance, out=np.zeros_like(variance), where=variance > 0), 1)
    )
