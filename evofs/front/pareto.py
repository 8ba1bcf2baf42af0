"""The trade-off that a search found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evofs.arrays import Bools, Floats, Ints
from evofs.errors import InputError
from evofs.front.costs import check_max_cost, cost_text, rounded, total_cost
from evofs.front.curve import Curve, check_max_loss

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RULES = ("one_se", "best", "knee")


def check_rule(rule: Any) -> None:
    """Refuse anything but the name of a rule or a size."""
    is_size = isinstance(rule, Integral) and not isinstance(rule, bool) and int(rule) >= 1
    if not (is_size or (isinstance(rule, str) and rule in RULES)):
        raise InputError(f"pick must be 'one_se', 'best', 'knee' or a size from 1 up, not {rule!r}.")


@dataclass(eq=False, repr=False)
class ParetoFront:
    """Feature subsets, none of which beats another in every objective.

    Attributes
    ----------
    masks : bool (n_subsets, n_features)
        Unique and never empty; a selector gives them smallest first.
    values : float (n_subsets, n_objectives)
        The search's own scores, all minimised. They flatter: use ``curve`` to judge a subset. A large
        subset that joined by its held-out score alone has NaN for the objectives that were not computed.
    objectives, feature_names
        The names of the columns of ``values`` and of ``masks``.
    merit : float (n_subsets,) or None
        What ranks the subsets within a size limit, higher first. Without it, the knee stands in.
    recommended : bool (n_features,) or None
        The selector's pick. It is all usable columns when no subset holds up against them.
    curve : Curve or None
        Held-out scores against size or, with ``costs``, against the budget, from the outer folds.
    inner_curve : Curve or None
        Without outer folds: scores on the inner ones, which the search saw.
    costs : float (n_features,) or None
        What each column costs. The columns of a feature group share its price.

    Examples
    --------
    >>> front = ParetoFront([[1, 0, 0], [1, 1, 0]], [[0.4, 1], [0.1, 2]], ["error", "size"], merit=[0.6, 0.9])
    >>> front.pick(max_features=1).tolist()
    [True, False, False]
    """

    masks: Bools
    values: Floats
    objectives: Sequence[str]
    feature_names: Any = None
    merit: Floats | None = None
    recommended: Bools | None = None
    curve: Curve | None = None
    inner_curve: Curve | None = None
    costs: Floats | None = None

    def __post_init__(self) -> None:
        self.masks = np.asarray(self.masks, dtype=bool)
        self.values = np.asarray(self.values, dtype=float)
        self.objectives = tuple(self.objectives)
        if self.masks.ndim != 2 or self.values.shape != (len(self.masks), len(self.objectives)):
            raise InputError("A front needs a row of values for each mask, and a name for each objective.")
        if self.feature_names is None:
            self.feature_names = [f"x{i}" for i in range(self.masks.shape[1])]
        self.feature_names = np.asarray(self.feature_names, dtype=object)
        self.merit = None if self.merit is None else np.asarray(self.merit, dtype=float)
        self.costs = None if self.costs is None else np.asarray(self.costs, dtype=float)

    def __len__(self) -> int:
        return len(self.masks)

    def __repr__(self) -> str:
        span = f"{self.sizes.min()} to {self.sizes.max()} of {self.masks.shape[1]} features"
        return f"ParetoFront({len(self)} subsets, {span}, objectives={self.objectives})"

    @cached_property
    def sizes(self) -> Ints:
        """The number of features in each subset."""
        return self.masks.sum(axis=1)

    @cached_property
    def subset_costs(self) -> Floats | None:
        """What each subset costs, if that is known."""
        if self.costs is not None:
            return total_cost(self.masks, self.costs)
        return rounded(self.values[:, self.objectives.index("cost")]) if "cost" in self.objectives else None

    def cost_of(self, mask: Bools) -> float | None:
        """What a subset costs; None on a front without ``costs``."""
        return None if self.costs is None else float(total_cost(mask, self.costs))

    def measure(self, by_cost: bool) -> np.ndarray:
        """Each subset's cost or size."""
        if not by_cost:
            return self.sizes
        if self.subset_costs is None:
            raise InputError("max_cost needs a front with costs or the objective 'cost'. Fit with costs.")
        return self.subset_costs

    def pick(
        self,
        rule: str | int | None = None,
        *,
        max_features: int | None = None,
        min_features: int | None = None,
        max_cost: float | None = None,
        max_loss: float | None = None,
    ) -> Bools:
        """Choose a subset, with no new search, and return it as a mask (n_features,).

        With no argument it is the recommended one. If no subset qualifies, an ``InputError`` says why.

        Parameters
        ----------
        rule : {"one_se", "best", "knee"} or int, default=None
            As the selector's ``pick``. None takes the best subset within the limits.
        max_features, min_features : int, default=None
            The most and the fewest features that the subset may have.
        max_cost : float, default=None
            The most that it may cost, on a front with costs.
        max_loss : float, default=None
            In place of a rule: take the smallest subset, or with costs the cheapest, whose held-out score
            is within this share of that of all columns.
        """
        asked = rule, max_features, min_features, max_cost, max_loss
        if self.recommended is not None and all(value is None for value in asked):
            return self.recommended.copy()
        if max_loss is not None:
            check_max_loss(max_loss, rule)
        if rule is not None:
            check_rule(rule)
        largest = self.masks.shape[1] if max_features is None else max_features
        if rule is not None and not isinstance(rule, str):
            largest = min(largest, int(rule))
        budget = check_max_cost(max_cost)
        allowed = self._allowed(min_features or 0, largest, budget)
        if max_loss is not None or rule in ("one_se", "best"):
            allowed &= self._up_to_choice(str(rule), max_loss, allowed, largest, budget)
        return self.masks[self._knee(allowed) if rule == "knee" else self._best(allowed)].copy()

    def index_at(self, limit: float, by_cost: bool = False) -> int:
        """The row of the best subset whose size or cost is within ``limit``, else of the least."""
        measure = self.measure(by_cost)
        return self._best(measure <= max(limit, measure.min()))

    def rows_on(self, curve: Curve) -> Ints:
        """The row of the subset that stands for each point of ``curve``."""
        return np.array([self.index_at(step, curve.by_cost) for step in curve.steps], int)

    def to_frame(self) -> pd.DataFrame:
        """A row for each subset: ``size``, the objectives, ``heldout_score``, ``heldout_se``, ``features``.

        The held-out score is that of selecting at most so many features or, with ``costs``, within that
        ``cost``. It is NaN for a subset that stands for no point of the curve.
        """
        frame = pd.DataFrame({"size": self.sizes} | dict(zip(self.objectives, self.values.T, strict=True)))
        if self.costs is not None:
            frame["cost"] = self.subset_costs
        heldout = np.full((len(self), 2), np.nan)
        if self.curve is not None:
            curve = self.curve.points(self.curve.steps >= self.measure(self.curve.by_cost).min())
            # A subset that stands for several points gets the score of the nearest.
            rows, firsts = np.unique(self.rows_on(curve), return_index=True)
            heldout[rows] = curve.to_frame()[["score", "se"]].to_numpy()[firsts]
        features = [self.feature_names[mask].tolist() for mask in self.masks]
        return frame.assign(
            size=self.sizes, heldout_score=heldout[:, 0], heldout_se=heldout[:, 1], features=features
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the score against size or cost, with all columns and the pick. See ``evofs.report.plots``."""
        from evofs.report.plots import plot_front

        return plot_front(self, ax)

    def _repr_html_(self) -> str:
        from evofs.report.notebook import front_html

        return front_html(self)

    def _allowed(self, smallest: int, largest: int, budget: float) -> Bools:
        """The subsets within the limits, of which there is at least one."""
        if largest < self.sizes.min():
            raise InputError(
                f"No subset of this front has at most {largest} features; "
                f"the smallest has {self.sizes.min()}."
            )
        if not (allowed := (self.sizes >= smallest) & (self.sizes <= largest)).any():
            span = f"exactly {smallest}" if smallest == largest else f"from {smallest} to {largest}"
            raise InputError(
                f"No subset of this front has {span} features. Select with min_features to get one."
            )
        if np.isinf(budget):
            return allowed
        costs = self.measure(by_cost=True)
        if budget < costs[allowed].min():
            raise InputError(
                f"No subset of {'this front' if allowed.all() else 'that size'} costs at most "
                f"{cost_text(budget)}; the cheapest costs {cost_text(costs[allowed].min())}."
            )
        return allowed & (costs <= budget)

    def _up_to_choice(
        self, rule: str, max_loss: float | None, allowed: Bools, largest: int, budget: float
    ) -> Bools:
        """The subsets up to the point of the curve that ``max_loss``, or else the rule, chooses."""
        if max_loss is not None and self.curve is None:
            raise InputError(
                "max_loss needs held-out scores, and this front has none. Select with outer folds."
            )
        if (curve := self.curve or self.inner_curve) is None:
            if rule == "best":
                return allowed
            raise InputError("This front has no fold scores for 'one_se'. Use 'best', 'knee' or a size.")
        measure = self.measure(curve.by_cost)
        usable = allowed[self.rows_on(curve)] & (curve.steps <= (budget if curve.by_cost else largest))
        if max_loss is not None and len(curve.steps):
            # Further on, the folds' scores are those of larger subsets than this front holds.
            last = max(curve.choose("best"), int(curve.steps.searchsorted(measure.max())))
            usable[last + 1 :] = False
        curve = curve.points(usable)
        if max_loss is None:
            chosen = curve.choose(rule) if usable.any() else None
        elif (chosen := curve.first_within(max_loss)) is None:
            raise InputError(f"{curve.shortfall(max_loss)}.")
        return allowed if chosen is None else measure <= max(curve.steps[chosen], measure[allowed].min())

    def _best(self, allowed: Bools) -> int:
        """The allowed subset of the highest merit. Among equals, the cheapest and then the smallest."""
        if self.merit is None:
            return self._knee(allowed)
        rows = np.flatnonzero(allowed)
        merit = np.nan_to_num(self.merit[rows], nan=-np.inf)
        return int(
            rows[np.lexsort((self.sizes[rows], self.measure(self.costs is not None)[rows], -merit))[0]]
        )

    def _knee(self, allowed: Bools) -> int:
        """The subset farthest from the line through the extremes, with each objective scaled to 0..1."""
        if not len(rows := np.flatnonzero(allowed & np.isfinite(self.values).all(axis=1))):
            return int(allowed.argmax())
        values = self.values[rows]
        span = np.ptp(values, axis=0)
        scaled = (values - values.min(axis=0)) / np.where(span > 0, span, 1)
        return int(rows[np.lexsort((scaled[:, 0], scaled.sum(axis=1).round(12)))[0]])
