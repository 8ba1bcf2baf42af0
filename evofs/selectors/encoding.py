"""Which columns a search may switch on, and which bit switches each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.patterns import column_costs, find_columns, group_columns
from evofs.data.screening import usable_columns
from evofs.errors import InputError
from evofs.selectors.base import check_count

KEPT, UNUSED = -1, -2


@dataclass(frozen=True, eq=False)
class Constraints:
    """The user's ``keep``, ``feature_groups``, ``costs`` and ``max_features``, as arrays over the columns."""

    kept: Bools
    groups: Ints
    costs: Floats | None
    max_features: int

    @classmethod
    def check(
        cls,
        names: np.ndarray,
        max_features: Any,
        keep: Any = None,
        feature_groups: Any = None,
        costs: Any = None,
    ) -> "Constraints":
        if max_features is not None:
            check_count("max_features", max_features)
        limit = len(names) if max_features is None else min(int(max_features), len(names))
        groups = group_columns(feature_groups, names)
        kept = np.isin(groups, groups[find_columns([] if keep is None else keep, names)])
        if kept.sum() > limit:
            raise InputError(
                f"keep holds {kept.sum()} columns, more than max_features={limit}. Raise the limit."
            )
        return cls(kept, groups, column_costs(costs, names), limit)

    def usable(self, data: Dataset) -> Bools:
        """The kept columns, and the groups with a column that is neither constant nor a copy."""
        # Of copies, the one stays that brings the least with it.
        sizes = np.bincount(self.groups)[self.groups]
        costs = np.bincount(self.groups, self.costs)[self.groups]
        preference = np.argsort(np.lexsort((sizes, costs, sizes > self.max_features, ~self.kept)))
        useful = np.isin(self.groups, self.groups[usable_columns(data, preference)])
        return (useful & data.candidates) | self.kept


@dataclass(frozen=True, eq=False)
class Encoding:
    """``bit_of[j]`` is the bit of column ``j``, or ``KEPT``, or ``UNUSED``.

    ``max_added`` columns may be added to the kept ones.
    """

    bit_of: Ints
    max_added: int
    all_costs: Floats | None = None

    @classmethod
    def build(cls, constraints: Constraints, usable: Bools) -> "Encoding":
        kept, groups = constraints.kept, constraints.groups
        max_added = constraints.max_features - int(kept.sum())
        free = usable & ~kept & (np.bincount(groups)[groups] <= max_added)
        if not (free.any() or kept.any()):
            if usable.any():
                raise InputError(
                    f"Every feature group has more than {max_added} columns. Raise max_features."
                )
            raise InputError("Every column is constant or empty, so there is nothing to select.")
        bit_of = np.where(kept, KEPT, UNUSED)
        bit_of[free] = np.unique(groups[free], return_inverse=True)[1]
        return cls(bit_of, max_added, constraints.costs)

    @cached_property
    def columns(self) -> Ints:
        """The columns that a subset can hold. The masks of this class are over these alone."""
        return np.flatnonzero(self.bit_of != UNUSED)

    @cached_property
    def bits(self) -> Ints:
        """The bit of each of ``columns``, or ``KEPT``."""
        return self.bit_of[self.columns]

    @cached_property
    def weights(self) -> Ints:
        """How many columns each bit stands for."""
        return np.bincount(self.bits[self.bits >= 0])

    @cached_property
    def costs(self) -> Floats | None:
        """The cost of each of ``columns``."""
        return None if self.all_costs is None else self.all_costs[self.columns]

    @cached_property
    def n_kept(self) -> int:
        return int(np.sum(self.bits == KEPT))

    def decode(self, genomes: Bools) -> Bools:
        """Masks over bits, as masks over ``columns``."""
        if len(self.weights) == len(self.columns):
            return genomes
        return np.column_stack([genomes, np.ones(len(genomes), bool)]).take(self.bits, axis=1)

    def widen(self, masks: Bools) -> Bools:
        """Masks over ``columns``, as masks over the whole table."""
        wide = np.zeros((len(masks), len(self.bit_of)), bool)
        wide[:, self.columns] = masks
        return wide

    def only(self, bits: Ints) -> "Encoding":
        """The encoding with no bits but these ascending ones, numbered afresh."""
        renumbered = np.append(np.full(len(self.weights), UNUSED), [UNUSED, KEPT])
        renumbered[bits] = np.arange(len(bits))
        return replace(self, bit_of=renumbered[self.bit_of])
