"""How strongly each column, taken alone, is related to the target."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from evofs.arrays import Floats, Ints
from evofs.data.columns import dense, standardize
from evofs.data.dataset import Dataset
from evofs.data.target_codes import target_scores

#: The correlation from which a column copies a regression target, and the most columns that are tested.
_COPY, _MOST_COPIES = 0.9999, 50


def relevance(z: Floats, target: np.ndarray, n_classes: int) -> Floats:
    """Each column's correlation with the target, from 0 to 1. A constant column gets 0.

    Parameters
    ----------
    z : (n_rows, n_encoded)
        Z-scores by these rows' own statistics.
    target
        Class codes (n_rows,), or regression targets (n_rows, n_targets) when ``n_classes`` is 0.

    Returns
    -------
    (n_encoded,)
        The correlation ratio η for classification, and Pearson's ``|r|`` for regression (the root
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


def table_relevance(data: Dataset) -> Floats:
    """``relevance`` of a dataset's encoded columns, in bounded memory; a sparse table stays sparse."""
    if not sparse.issparse(data.values):
        return np.concatenate([relevance(standardize(b), data.target, data.n_classes) for b in data.blocks()])
    values = data.values.copy()
    values.data = np.nan_to_num(values.data)
    variance = values.power(2).mean(axis=0) - values.mean(axis=0) ** 2
    explained = np.sum((values.T @ target_scores(data) / data.n_rows) ** 2, axis=1)
    return np.sqrt(
        np.minimum(np.divide(explained, variance, out=np.zeros_like(variance), where=variance > 0), 1)
    )


def target_copies(data: Dataset) -> list[str]:
    """The names of the columns that recode the classes one to one, or are a linear function of a target."""
    sample = data.sample(2000, seed=0)
    singles = [sample] if data.n_classes else [replace(sample, target=t[:, None]) for t in sample.target.T]
    copies = set()
    for single in singles:
        # Missing values lower a copy's correlation, so the strongest columns are tested where they have none.
        strength = _least_relevance(single)
        for column in np.argsort(-strength, kind="stable")[: min(np.sum(strength > 0.5), _MOST_COPIES)]:
            known = ~np.isnan(dense(single.values[:, slice(*single.starts[column : column + 2])])).any(axis=1)
            if (strength[column] > _COPY or 0.5 <= known.mean() < 1) and _is_copy(
                single.take(np.flatnonzero(known), np.array([column]))
            ):
                copies.add(column)
    return data.names[sorted(copies)].tolist()


def _is_copy(column: Dataset) -> bool:
    if not column.n_classes:
        return bool(_least_relevance(column)[0] > _COPY)
    # A marker of one class among many is fixed by the target too, but does not give it away.
    n_values = len(np.unique(column.standardized, axis=0))
    return bool(_least_relevance(column)[0] > 1 - 1e-9) and n_values >= len(np.unique(column.target))


def _least_relevance(data: Dataset) -> Floats:
    return np.minimum.reduceat(table_relevance(data), data.starts[:-1])
