"""P-CCFS: the columns whose correlation with the target reaches a threshold."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from evofs.arrays import Bools, Floats
from evofs.data.dataset import Dataset
from evofs.runtime.evaluator import RunContext
from evofs.selectors.threshold import ThresholdSelector, check_threshold
from evofs.stats.correlation import table_relevance
from evofs.stats.predominant import Kept, relevant, usable_beside

#: Copies of a column may be summed in different orders, but their relevance differs by less than this.
_ROUNDING = 1e-10


class PearsonSelector(ThresholdSelector):
    """Keep the columns that correlate with the target: the P-CCFS baseline of Li and Akagi (2018).

    Relevance is Pearson's ``|r|`` against numbers, and the correlation ratio η against classes. A missing
    cell counts as its column's mean, and a category is as relevant as its best level. Constants and
    exact copies are left out; other redundant columns stay.

    The other parameters, and the fitted attributes, are those of :class:`~evofs.MICPCFSSelector`.

    Parameters
    ----------
    threshold : float
        The least relevance, from 0 to 1. The default is the paper's.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> PearsonSelector().fit(*load_diabetes(return_X_y=True)).selected_.tolist()
    [2, 8]
    """

    def __init__(
        self,
        threshold: float = 0.45,
        *,
        min_features: int | None = None,
        max_features: int | None = None,
        keep: Any = None,
        task: str = "auto",
    ) -> None:
        self.threshold = threshold
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.task = task

    def _filter(self, data: Dataset, keep: list[int], limit: int, run: RunContext) -> list[Kept]:
        threshold = check_threshold(self.threshold)
        singles = [data] if data.n_classes else [replace(data, target=y[:, None]) for y in data.target.T]
        rows = [np.maximum.reduceat(table_relevance(single), data.starts[:-1]) for single in singles]
        usable = _usable(data, keep, rows[0])
        return [relevant(row, threshold, usable, keep) for row in rows]


def _usable(data: Dataset, keep: list[int], relevance: Floats) -> Bools:
    """``usable_beside``, reading only the columns that tie: copies with each other, and constants with 0."""
    # A sparse or weighted table's relevance is too rough to show that.
    if sparse.issparse(data.values) or data.weights is not None or data.excluded:
        return usable_beside(data, keep)
    order, usable = np.argsort(relevance), np.ones(data.n_columns, bool)
    apart = np.diff(np.concatenate([[0], relevance[order], [np.inf]])) > _ROUNDING
    tied = np.sort(order[~(apart[:-1] & apart[1:])])
    if len(tied) > data.n_columns / 4:  # Copying more would cost what it saves.
        return usable_beside(data, keep)
    if len(tied):
        usable[tied] = usable_beside(data.take(columns=tied), np.flatnonzero(np.isin(tied, keep)).tolist())
    return usable
