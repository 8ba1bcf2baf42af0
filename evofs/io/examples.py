"""scikit-learn's bundled tables, which need no download."""

import pandas as pd
from sklearn import datasets


def example_table(name: str) -> pd.DataFrame:
    """The table, with its labels or numbers in the column ``target``."""
    return getattr(datasets, f"load_{name}")(as_frame=True).frame
