"""Digests that tell a checkpoint whether it belongs to a table."""

import hashlib
from typing import Any

import pandas as pd
from scipy import sparse

from evofs.data.dataset import Dataset
from evofs.runtime.fingerprints import digest


def identity(data: Dataset) -> dict[str, Any]:
    """Digests of the parts of a dataset, under names that a message can show."""
    values = data.values
    arrays = [values.data, values.indices, values.indptr] if sparse.issparse(values) else [values]
    if not data.numeric.all():  # The user's estimator sees the text itself, not its indicators.
        text = pd.DataFrame(data.X).iloc[:, ~data.numeric].astype(str)
        arrays.append(pd.util.hash_pandas_object(text, index=False).to_numpy())
    return {
        "data (X)": digest(*arrays),
        "data (column names)": hashlib.sha256("\0".join(data.names).encode()).hexdigest()[:20],
        "data (target y)": digest(data.target),
        "data (groups)": None if data.given_groups is None else digest(data.given_groups),
        "data (weights)": None if data.weights is None else digest(data.weights),
        "data (time)": None if data.given_time is None else digest(data.given_time),
    }
