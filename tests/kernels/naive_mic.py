"""MIC as its papers define it: every grid, in floats, with no bounds."""

from itertools import groupby

import numpy as np
from scipy.special import xlogy


def split(sizes, parts):
    """The part that each group of ``sizes`` goes to."""
    labels, part, held, left = [], 0, 0, sum(sizes)
    target = left / parts
    for size in sizes:
        if held and abs(held + size - target) >= abs(held - target):
            part, held = part + 1, 0
            target = left / (parts - part)
        labels.append(part)
        held, left = held + size, left - size
    return np.array(labels)


def optimise(x, rows, bins, most_clumps):
    """The best score of 2 to ``bins`` bins along ``x``."""
    n_rows = rows.max() + 1
    ties = [np.bincount(rows[x == value], minlength=n_rows) for value in np.unique(x)]
    kinds = [tie.argmax() if np.count_nonzero(tie) == 1 else -1 - i for i, tie in enumerate(ties)]
    clumps = np.array([sum(ties[i] for i in run) for _, run in groupby(range(len(ties)), kinds.__getitem__)])
    if len(clumps) > most_clumps:
        labels = split(clumps.sum(axis=1).tolist(), most_clumps)
        clumps = np.array([clumps[labels == label].sum(axis=0) for label in np.unique(labels)])
    totals = np.vstack([np.zeros(n_rows), clumps.cumsum(axis=0)])
    between = np.maximum(totals[None] - totals[:, None], 0)
    cost = xlogy(between.sum(axis=2), between.sum(axis=2)) - xlogy(between, between).sum(axis=2)
    cost[np.tril_indices(len(totals), -1)] = np.inf
    least, best = cost[0], 0
    for size in range(2, bins + 1 if n_rows > 1 else 0):
        least = (least[:, None] + cost).min(axis=0)
        best = max(best, (cost[0, -1] - least[-1]) / (len(x) * np.log(min(size, n_rows))))
    return best


def naive_mic(x, y, alpha=0.6, c=15, estimator="approx", classes=False):
    """With ``classes``, the values of ``y`` are the rows."""
    cells = max(len(x) ** alpha, 4) if alpha <= 1 else min(alpha, len(x))
    best = 0
    for along, across in [(x, y)] if classes else [(x, y), (y, x)]:
        _, groups, sizes = np.unique(across, return_inverse=True, return_counts=True)
        for parts in [len(sizes)] if classes else range(2, int(cells / 2) + 1):
            bins = max(int(cells / parts), 2)
            bins = min(bins, parts) if estimator == "e" else bins
            most_clumps = max(int(c * bins), 1)
            if estimator == "e" and along is x and not classes:
                bins = min(bins, parts - 1)
            rows = groups if classes else split(sizes.tolist(), parts)[groups]
            best = max(best, optimise(along, rows, bins, most_clumps))
    return min(best, 1)


def naive_predominant(X, y, threshold, mic):
    """Algorithm 1, line by line."""
    relevance = [mic(column, y) for column in X.T]
    waiting = sorted((i for i in range(X.shape[1]) if relevance[i] >= threshold), key=lambda i: -relevance[i])
    kept = []
    while waiting:
        kept.append(waiting.pop(0))
        waiting = [n for n in waiting if mic(X[:, kept[-1]], X[:, n]) < relevance[n] - 1e-7]
    return kept
