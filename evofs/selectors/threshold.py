"""What the two threshold filters share: their settings, their fitted attributes and their front."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evofs.arrays import Floats, Ints
from evofs.data.dataset import Dataset
from evofs.errors import InputError
from evofs.front.curve import ladder
from evofs.front.pareto import ParetoFront
from evofs.runtime.evaluator import RunContext
from evofs.selectors.base import Selector
from evofs.selectors.encoding import Constraints
from evofs.selectors.feature_table import OVER_BUDGET, feature_table, ranking, usage
from evofs.stats.predominant import Kept

#: Past this many cells, a front holds the prefixes of a ladder of sizes and not every one.
_FRONT_CELLS = 20_000_000


class ThresholdSelector(Selector):
    """A filter that keeps, for each target, an ordered list of columns that reach a threshold.

    Subclasses have the parameters ``threshold``, ``min_features``, ``max_features`` and ``keep``.
    """

    def _filter(self, data: Dataset, keep: list[int], limit: int, run: RunContext) -> list[Kept]:
        raise NotImplementedError

    @property
    def feature_table_(self) -> pd.DataFrame:
        """A row for each column: whether it is selected, its rank and, if it is out, the reason."""
        check_is_fitted(self, "support_")
        names, relevance = self.front_.feature_names, np.atleast_2d(self.relevance_)
        passed = (relevance >= np.reshape(self.threshold_, (-1, 1))).any(axis=0)
        if_passed = OVER_BUDGET if self._is_at_limit() else "covered by a selected column"
        reasons = np.where(passed, if_passed, "below the threshold").astype(object)
        excluded = pd.Index(names).get_indexer(list(self.excluded_))
        reasons[excluded] = list(self.excluded_.values())
        is_candidate = ~np.isin(np.arange(len(names)), excluded)
        ranks = ranking(self.support_, is_candidate, usage([self.front_.masks]), relevance.max(axis=0))
        return feature_table(names, self.support_, ranks, reasons)

    def _explain(self, data: Dataset) -> None:
        """Comparing the columns would take longer than a filter's fit, so the table is made on request."""

    def constraints_on(self, data: Dataset) -> Constraints:
        """The package's own way to the checked limits."""
        return Constraints.check(
            data.names,
            self.max_features,
            self.keep,
            min_features=self.min_features,
            candidates=data.candidates,
        )

    def _select(self, data: Dataset, run: RunContext) -> None:
        constraints = self.constraints_on(data)
        keep = np.flatnonzero(constraints.kept).tolist()
        found = self._filter(data, keep, constraints.max_features, run)
        order = _in_turn([kept.columns for kept in found])[: constraints.max_features]
        relevance = np.array([kept.relevance for kept in found])
        if (missing := constraints.min_features - len(order)) > 0:
            others = np.setdiff1d(np.flatnonzero(data.candidates), order)
            # Constants and copies come last.
            best_first = np.lexsort((-relevance.max(axis=0)[others], ~constraints.usable(data)[others]))
            extra = others[best_first[:missing]]
            order = np.concatenate([order, extra])
            found = [
                replace(kept, columns=np.concatenate([kept.columns[~np.isin(kept.columns, extra)], extra]))
                for kept in found
            ]
        is_selected = np.zeros(data.n_columns, bool)
        is_selected[order] = True
        selected = [kept.columns[is_selected[kept.columns]] for kept in found]
        several = len(found) > 1
        self.selected_ = selected if several else selected[0]
        self.relevance_ = relevance if several else relevance[0]
        self.threshold_ = np.array([kept.threshold for kept in found]) if several else found[0].threshold
        self.front_ = _prefixes(
            order, relevance.max(axis=0), max(len(keep), constraints.min_features, 1), data.names
        )
        for number, kept in enumerate(found, start=1):
            if not kept.passed:
                target = f" for target {number} of {len(found)}" if several else ""
                outcome = (
                    "only the columns of keep are selected"
                    if keep
                    else f"the most relevant one, {data.names[kept.columns[0]]!r}, is selected all the same"
                )
                if missing > 0:
                    outcome = f"the {len(order)} of min_features are selected all the same"
                self.notes_.append(
                    f"No column reaches the threshold of {kept.threshold:.3g}{target} (the highest "
                    f"relevance is {kept.relevance.max():.3g}), so {outcome}. A lower threshold keeps more."
                )


def check_threshold(threshold: Any, choices: str = "a number from 0 to 1") -> float:
    """Refuse a threshold that is no relevance."""
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise InputError(f"threshold must be {choices}, not {threshold!r}.")
    return float(threshold)


def _in_turn(lists: list[Ints]) -> Ints:
    """Every list's first column, then every list's second, and so on, with each column once."""
    if len(lists) == 1:
        return lists[0]
    places = np.concatenate([np.arange(len(columns)) for columns in lists])
    merged = np.concatenate(lists)[np.argsort(places, kind="stable")]
    return merged[np.sort(np.unique(merged, return_index=True)[1])]


def _prefixes(order: Ints, relevance: Floats, smallest: int, names: np.ndarray) -> ParetoFront:
    sizes = np.arange(smallest, len(order) + 1)
    if len(sizes) * len(names) > _FRONT_CELLS:
        sizes = np.unique(np.clip([*ladder(len(order)), len(order)], smallest, None))
    places = np.full(len(names), len(order))
    places[order] = np.arange(len(order))
    masks = places < sizes[:, None]
    totals = np.cumsum(relevance[order])
    values = np.column_stack([totals[-1] - totals[sizes - 1], sizes])
    return ParetoFront(
        masks, values, ("lost_relevance", "size"), names, sizes.astype(float), masks[-1].copy()
    )
