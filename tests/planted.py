"""Tables whose useful columns are known."""

import numpy as np
import pandas as pd


def additive(n_rows=300, n_columns=30, useful=(3, 11, 20), seed=0):
    """Two classes that a sum of the ``useful`` columns decides, with a little noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    y = (X[:, list(useful)].sum(axis=1) + 0.3 * rng.normal(size=n_rows) > 0).astype(int)
    return pd.DataFrame(X, columns=[f"c{i}" for i in range(n_columns)]), y


def noise(n_rows=60, n_columns=100, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, n_columns)), rng.permutation(n_rows) % 2


def chosen(mask):
    return set(np.flatnonzero(mask).tolist())
