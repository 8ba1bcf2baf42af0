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
from evofs.front.costs import check_max_cost, cost_text, rounded, total_cost
from evofs.search.space import Space
from evofs.selectors.base import check_count

KEPT, UNUSED = -1, -2


@dataclass(frozen=True, eq=False)
class Constraints:
    """The user's ``keep``, ``feature_groups`` and ``costs`` as arrays over the columns, and the limits."""

    kept: Bools
    groups: Ints
    costs: Floats | None
    max_features: int
    min_features: int = 0
    max_cost: float = np.inf

    @classmethod
    def check(
        cls,
        names: np.ndarray,
        max_features: Any,
        keep: Any = None,
        feature_groups: Any = None,
        costs: Any = None,
        *,
        min_features: Any = None,
        max_cost: Any = None,
        candidates: Bools | None = None,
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
        eligible = np.ones(len(names), bool) if candidates is None else candidates | kept
        if min_features is not None:
            check_count("min_features", min_features)
            if min_features > eligible.sum():
                raise InputError(
                    f"min_features={min_features} is more than the {eligible.sum()} columns to choose from."
                )
            if min_features > limit:
                raise InputError(f"min_features={min_features} is more than max_features={limit}.")
        prices, budget = column_costs(costs, names, feature_groups, eligible), check_max_cost(max_cost)
        if prices is None and max_cost is not None:
            raise InputError("max_cost needs costs. To limit the number of columns, use max_features.")
        if prices is not None and (spent := float(total_cost(kept, prices))) > budget:
            raise InputError(
                f"The columns of keep cost {cost_text(spent)}, more than max_cost={cost_text(budget)}. "
                "Raise the limit."
            )
        return cls(kept, groups, prices, limit, int(min_features or 0), budget)

    def usable(self, data: Dataset) -> Bools:
        """The kept columns, and the groups with a column that is neither constant nor a copy.

        If those are fewer than ``min_features``, all candidates are.
        """
        # Of copies, the one stays that brings the least with it.
        sizes = np.bincount(self.groups)[self.groups]
        costs = np.bincount(self.groups, self.costs)[self.groups]
        preference = np.argsort(np.lexsort((sizes, costs, sizes > self.max_features, ~self.kept)))
        useful = np.isin(self.groups, self.groups[usable_columns(data, preference)])
        usable = (useful & data.candidates) | self.kept
        return usable if usable.sum() >= self.min_features else data.candidates | self.kept


@dataclass(frozen=True, eq=False)
class Encoding:
    """``bit_of[j]`` is the bit of column ``j``, or ``KEPT``, or ``UNUSED``.

    From ``min_added`` to ``max_added`` columns may be added to the kept ones, for ``max_added_cost`` at most.
    """

    bit_of: Ints
    max_added: int
    all_costs: Floats | None = None
    min_added: int = 0
    max_added_cost: float = np.inf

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
        costs, left = constraints.costs, constraints.max_cost
        if costs is not None and np.isfinite(left):
            spent = float(total_cost(kept, costs))
            totals = rounded(spent + np.bincount(groups, costs * usable)[groups])
            if not kept.any() and totals[free].min() > left:
                raise InputError(
                    f"Nothing costs at most max_cost={cost_text(left)}; the cheapest choice costs "
                    f"{cost_text(totals[free].min())}."
                )
            # The difference carries the rounding error of the larger amounts.
            free, left = free & (totals <= left), float(rounded(left - spent + 1e-13 * left))
        bit_of = np.where(kept, KEPT, UNUSED)
        bit_of[free] = np.unique(groups[free], return_inverse=True)[1]
        encoding = cls(bit_of, max_added, costs, max(constraints.min_features - int(kept.sum()), 0), left)
        if encoding.min_added and next(encoding.space.subsets(), None) is None:
            budget = "" if np.isinf(left) else f" and costs at most {cost_text(constraints.max_cost)}"
            raise InputError(
                f"No subset has from {constraints.min_features} to {constraints.max_features} columns"
                f"{' in whole feature groups' if encoding.weights.max(initial=1) > 1 else ''}{budget}. "
                "Loosen a limit."
            )
        return encoding

    @cached_property
    def space(self) -> Space:
        """The masks over bits that are within the limits."""
        free = self.bits >= 0
        costs = None if self.costs is None else np.bincount(self.bits[free], self.costs[free]).astype(float)
        return Space(
            self.weights,
            self.max_added,
            allow_empty=self.n_kept > 0 and not self.min_added,
            required_size=self.min_added,
            costs=costs,
            max_cost=self.max_added_cost,
        )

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
