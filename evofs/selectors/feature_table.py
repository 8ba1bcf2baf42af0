"""An answer for every column: its rank and, if it is out, the reason."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.screening import originals
from evofs.runtime.threads import serial_blas
from evofs.stats.similarity import Similarity
from evofs.validation.explanation import MOST_EXPLAINED, Importances

OVER_BUDGET, ADDS_NOTHING, NOT_CHOSEN = "over the budget", "adds nothing", "not chosen"
#: The most cells of which a fitted selector keeps a copy until its feature table is read: 8 MB.
_PENDING_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Pick:
    """The selected columns of a table, and how the others relate to them.

    ``usage`` (n_columns,) is higher for a column that more and smaller subsets hold. ``explained`` are the
    selected columns that the others are compared with: all, or those in most use if there are too many.
    """

    data: Dataset
    support: Bools
    usage: Floats
    explained: Ints
    similarity: Similarity

    @classmethod
    def of(cls, data: Dataset, support: Bools, subsets: list[Bools], seed: int) -> "Pick":
        """``subsets`` are arrays of masks, such as those of the front."""
        selected, use = np.flatnonzero(support), usage(subsets)
        explained = np.sort(selected[np.argsort(-use[selected], kind="stable")[:MOST_EXPLAINED]])
        similarity = Similarity.of(data, explained, constants.COVERING_SIMILARITY, seed)
        return cls(data, support, use, explained, similarity)

    def table(
        self, frequency: Floats | None, importances: Importances, usable: Bools, if_useful: str
    ) -> pd.DataFrame:
        """``feature_table_``. ``if_useful`` is the reason for a column that would add something."""
        data, pairs = self.data, self.similarity.pairs
        pairs = pairs[~self.support[pairs["other"]]]
        # Where no fold could try a substitute, only a near copy is safe to name.
        copies: dict[int, list[int]] = {}
        for column, other, *_ in pairs[pairs["alone"] >= constants.NEAR_COPY].tolist():
            copies.setdefault(column, []).append(other)
        substitutes = dict(sorted(copies.items())) | importances.substitutes

        reasons = np.where(self.similarity.adds, if_useful, ADDS_NOTHING).astype(object)
        listed = [(column, other) for column, others in substitutes.items() for other in others]
        covering = pairs[pairs["alone"] >= constants.COVERING_SIMILARITY]
        covering = covering[covering["alone"].argsort(kind="stable")]
        covering = covering[~self.similarity.adds[covering["other"]] | (if_useful == ADDS_NOTHING)]
        for column, other in [*zip(covering["selected"], covering["other"], strict=True), *listed]:
            reasons[other] = f"covered by {data.names[column]}"
        if not (usable | ~data.candidates).all():
            first = originals(data, 2 * self.support + usable)
            for column in np.flatnonzero(first != np.arange(data.n_columns)):
                reasons[column] = (
                    "constant" if first[column] < 0 else f"a copy of {data.names[first[column]]}"
                )
        reasons[~data.candidates] = list(data.reasons.values())

        keys = self.support, usable, np.nan_to_num(importances.mean), self.usage
        ranks = ranking(*keys, self.similarity.relevance)
        return feature_table(data.names, self.support, ranks, reasons, frequency, importances, substitutes)


@dataclass(frozen=True, eq=False)
class PendingTable:
    """The feature table of a fit that held nothing out, until it is read.

    Comparing the columns is a large part of a quick fit, and a pipeline never asks for the result.
    """

    data: Dataset
    support: Bools
    subsets: list[Bools]
    seed: int
    usable: Bools
    if_useful: str

    def detached(self) -> "PendingTable | pd.DataFrame":
        """With its own copy of the cells, which the user may change. A large table is explained at once."""
        if self.data.n_rows * self.data.n_columns > _PENDING_CELLS:
            return self.build()
        cells = deepcopy(self.data.compact)
        return replace(self, data=replace(self.data, source=cells, compact=cells))

    def build(self) -> pd.DataFrame:
        with serial_blas():
            pick = Pick.of(self.data, self.support, self.subsets, self.seed)
            return pick.table(None, Importances.unknown(len(self.support)), self.usable, self.if_useful)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the finished table, and none of the user's rows."""
        return pd.DataFrame, (self.build(),)


def usage(subsets: list[Bools]) -> Floats:
    """For each column, the sum of 1 / size over the subsets that hold it."""
    total = np.zeros(subsets[0].shape[1])
    for masks in subsets:
        rows, columns = np.divmod(np.flatnonzero(masks), len(total))
        np.add.at(total, columns, 1 / np.bincount(rows)[rows])
    return total


def ranking(*keys: np.ndarray) -> Ints:
    """Ranks from 1, by the highest first key, then the highest second, and so on."""
    return np.argsort(np.lexsort([-np.asarray(key, float) for key in reversed(keys)])) + 1


def feature_table(
    names: np.ndarray,
    support: Bools,
    ranks: Ints,
    reasons: np.ndarray,
    frequency: Floats | None = None,
    importances: Importances | None = None,
    substitutes: dict[int, list[int]] | None = None,
) -> pd.DataFrame:
    """The table in the columns' own order, with NaN and empty lists for whatever is not given."""
    importances, others = importances or Importances.unknown(len(names)), substitutes or {}
    content = {
        "selected": support,
        "rank": ranks,
        "frequency": np.nan if frequency is None else frequency,
        "importance": importances.mean,
        "importance_se": importances.se,
        "substitutes": [[names[other] for other in others.get(at, ())] for at in range(len(names))],
        "reason": np.where(support, "", reasons),
    }
    return pd.DataFrame(content, pd.Index(names, name="feature"))
