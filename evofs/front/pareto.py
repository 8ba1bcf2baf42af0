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
from evofs.front.curve import Curve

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
        Held-out scores against size, from the outer folds.
    inner_curve : Curve or None
        Without outer folds: scores on the inner ones, which the search saw.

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

    def __len__(self) -> int:
        return len(self.masks)

    def __repr__(self) -> str:
        span = f"{self.sizes.min()} to {self.sizes.max()} of {self.masks.shape[1]} features"
        return f"ParetoFront({len(self)} subsets, {span}, objectives={self.objectives})"

    @cached_property
    def sizes(self) -> Ints:
        """The number of features in each subset."""
        return self.masks.sum(axis=1)

    def pick(
        self, rule: str | int | None = None, *, max_features: int | None = None, max_cost: float | None = None
    ) -> Bools:
        """Choose a subset, with no new search, and return it as a mask (n_features,).

        Parameters
        ----------
        rule : {"one_se", "best", "knee"} or int, optional
            As the selector's ``pick``. By default, the best subset within ``max_features`` or, without
            that, the recommended one.
        max_features : int, optional
            The most features that the subset may have.
        max_cost : float, optional
            The most that it may cost, on a front with the objective ``"cost"``.
        """
        if max_cost is not None:
            return self._within_cost(max_cost).pick(rule, max_features=max_features)
        if rule is None and max_features is None and self.recommended is not None:
            return self.recommended.copy()
        if rule is not None:
            check_rule(rule)
        limit = self.masks.shape[1] if max_features is None else max_features
        if rule in ("one_se", "best"):
            limit = self._size_by(str(rule), limit)
        elif rule not in (None, "knee"):
            limit = min(limit, int(rule))
        if limit < self.sizes.min():
            raise InputError(
                f"No subset of this front has at most {limit} features; the smallest has {self.sizes.min()}."
            )
        return self.masks[self._knee(limit) if rule == "knee" else self.index_at(limit)].copy()

    def index_at(self, size: int) -> int:
        """The row of the best subset among those of at most ``size`` features, else of the smallest."""
        size = max(size, int(self.sizes.min()))
        if self.merit is None:
            return self._knee(size)
        rows = np.flatnonzero(self.sizes <= size)
        merit = np.nan_to_num(self.merit[rows], nan=-np.inf)
        return int(rows[np.lexsort((self.sizes[rows], -merit))[0]])

    def to_frame(self) -> pd.DataFrame:
        """A row for each subset: ``size``, the objectives, ``heldout_score``, ``heldout_se``, ``features``.

        The held-out score is that of selecting at most so many features; it is NaN for a subset that
        stands for no size of the curve.
        """
        frame = pd.DataFrame({"size": self.sizes} | dict(zip(self.objectives, self.values.T, strict=True)))
        heldout = np.full((len(self), 2), np.nan)
        if self.curve is not None:
            # Backwards, so that a subset which stands for several sizes gets the score of the nearest.
            for size, score, se in self.curve.to_frame().to_numpy()[-2::-1]:
                if size >= self.sizes.min():
                    heldout[self.index_at(int(size))] = score, se
        features = [self.feature_names[mask].tolist() for mask in self.masks]
        return frame.assign(
            size=self.sizes, heldout_score=heldout[:, 0], heldout_se=heldout[:, 1], features=features
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the score against size, with all columns and the pick. See ``evofs.report.plots``."""
        from evofs.report.plots import plot_front

        return plot_front(self, ax)

    def _repr_html_(self) -> str:
        from evofs.report.notebook import front_html

        return front_html(self)

    def _within_cost(self, max_cost: float) -> "ParetoFront":
        """The affordable subsets, without the curves, which speak of sizes at any cost."""
        if "cost" not in self.objectives:
            raise InputError("max_cost needs a front with the objective 'cost'. Fit with costs.")
        costs = self.values[:, self.objectives.index("cost")]
        if not (rows := costs <= max_cost).any():
            raise InputError(
                f"No subset of this front costs at most {max_cost}; the cheapest costs {costs.min():g}."
            )
        merit = None if self.merit is None else self.merit[rows]
        return ParetoFront(self.masks[rows], self.values[rows], self.objectives, self.feature_names, merit)

    def _size_by(self, rule: str, limit: int) -> int:
        curve = self.curve or self.inner_curve
        if curve is None:
            if rule == "best":
                return limit
            raise InputError("This front has no fold scores for 'one_se'. Use 'best', 'knee' or a size.")
        curve = curve.up_to(limit)
        return max(int(curve.sizes[curve.choose(rule)]), self.sizes.min()) if len(curve.sizes) else limit

    def _knee(self, limit: int) -> int:
        """The subset farthest from the line through the extremes, with each objective scaled to 0..1."""
        rows = np.flatnonzero((self.sizes <= limit) & np.isfinite(self.values).all(axis=1))
        values = self.values[rows]
        span = np.ptp(values, axis=0)
        scaled = (values - values.min(axis=0)) / np.where(span > 0, span, 1)
        return int(rows[np.lexsort((scaled[:, 0], scaled.sum(axis=1).round(12)))[0]])
