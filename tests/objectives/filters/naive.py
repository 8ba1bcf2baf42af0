"""Each criterion as its formula reads: ``z`` is the whole table, and ``mask`` selects from it."""

from itertools import combinations

import numpy as np
from scipy.stats import rankdata


def intra_class(z, y, mask):
    x = z[:, mask]
    return np.mean([np.linalg.norm(x[j] - x[y == y[j]].mean(axis=0)) for j in range(len(x))])


def inter_class(z, y, mask):
    x = z[:, mask]
    return -np.mean([np.linalg.norm(x[y == label].mean(axis=0) - x.mean(axis=0)) for label in y])


def class_correlation(z, y, mask):
    x = z[:, mask]
    pairs = combinations(range(len(x)), 2)
    return -np.mean([abs(x[j] - x[k]) * (-0.05 if y[j] == y[k] else 1) for j, k in pairs])


def laplacian(z, y, mask):
    squares = ((z[:, None] - z[None]) ** 2).sum(axis=2)
    edges = [(i, j) for i in range(len(z)) for j in np.argsort(squares[i])[1:6]]
    width = np.mean([squares[edge] for edge in edges])
    S = np.zeros_like(squares)
    for i, j in edges:
        S[i, j] = S[j, i] = np.exp(-squares[i, j] / width)
    D = np.diag(S.sum(axis=1))
    centred = [f - (D @ f).sum() / D.sum() for f in z.T[mask]]
    return np.mean([f @ (D - S) @ f / (f @ D @ f) for f in centred])


def entropy(z, y, mask):
    spectrum = np.linalg.eigvalsh(np.atleast_2d(np.cov(z[:, mask].T)))
    return sum(share * np.log(share) for share in spectrum / spectrum.sum() if share > 0)


def inconsistency(z, y, mask):
    columns = [f if len(set(f)) <= 10 else (rankdata(f) - 0.5) * 5 // len(f) for f in z.T[mask]]
    rows = list(zip(*columns, strict=True))
    return np.mean([rows[j] == rows[k] and y[j] != y[k] for j, k in combinations(range(len(z)), 2)])


def relevance(f, y):
    if y.dtype.kind == "f":
        return np.sqrt(np.mean([np.corrcoef(f, target)[0, 1] ** 2 for target in y.reshape(len(y), -1).T]))
    return np.std([f[y == label].mean() for label in y]) / f.std()


def cfs(z, y, mask):
    x, k = z.T[mask], mask.sum()
    between = np.abs(np.corrcoef(x)[np.triu_indices(k, 1)]).mean() if k > 1 else 0
    return -k * np.mean([relevance(f, y) for f in x]) / np.sqrt(k + k * (k - 1) * between)
