"""Scores against size or cost, fold by fold, and the rules that choose a size from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.errors import InputError


def ladder(largest: int) -> Ints:
    """The sizes to score, up to ``largest``: each to 10, about a quarter apart to 1,000, then doubling."""
    decade = np.array([10, 12, 16, 20, 25, 32, 40, 50, 64, 80])
    sizes = np.concatenate([np.arange(1, 10), decade, 10 * decade, 1000 * 2 ** np.arange(12)])
    return np.append(sizes[sizes < largest], largest)


def standard_error(scores: Floats) -> Floats:
    """The standard error of the mean over the first axis; 0 for a single fold."""
    return np.std(scores, axis=0, ddof=min(len(scores) - 1, 1)) / np.sqrt(len(scores))


def check_max_loss(max_loss: Any, rule: Any) -> None:
    """Refuse anything but a share, and any ``rule`` beside it."""
    if isinstance(max_loss, bool) or not isinstance(max_loss, Real) or not 0 <= float(max_loss) < 1:
        raise InputError(
            f"max_loss must be a share from 0 to below 1, such as 0.01 for 1%, not {max_loss!r}."
        )
    if rule is not None:
        raise InputError(f"max_loss and pick={rule!r} each choose the subset. Leave one out.")


@dataclass(frozen=True, eq=False)
class Curve:
    """How a model scores on the best subset of at most each size, or within each budget. Higher is better.

    Attributes
    ----------
    sizes : (n_sizes,)
        Ascending or, with ``budgets``, the size of the front's subset within each.
    scores : (n_folds, n_sizes)
    baseline : (n_folds,)
        The scores with all ``n_features`` columns; NaN where they were not or could not be had.
    metric, model
        The names of the score and of the model that was scored.
    largest_searched : number or None
        Larger ``steps`` than this come from a ranking, and are picked only if they lead clearly.
    error_factor
        The standard error of a mean over these folds, which share rows, over that of independent ones.
    pick : (score, se) or None
        The held-out score of the recommended subset, which its choice does not flatter, and its error.
    budgets : (n_sizes,) or None
        Ascending, on a curve that goes by cost.
    """

    sizes: Ints
    scores: Floats
    baseline: Floats
    n_features: int
    metric: str
    model: str
    largest_searched: float | None = None
    error_factor: float = 1.0
    pick: Sequence[float] | None = None
    budgets: Floats | None = None

    @property
    def by_cost(self) -> bool:
        return self.budgets is not None

    @property
    def steps(self) -> np.ndarray:
        """The limit at each point: its budget if the curve goes by cost, and else its size."""
        return self.sizes if self.budgets is None else self.budgets

    def to_frame(self) -> pd.DataFrame:
        """``size``, ``score``, its standard error ``se`` and any ``budget``. The last row is all columns."""
        scores = np.column_stack([self.scores, self.baseline])
        sizes = np.append(self.sizes, self.n_features)
        errors = self.error_factor * standard_error(scores)
        frame = pd.DataFrame({"size": sizes, "score": scores.mean(axis=0), "se": errors})
        return frame if self.budgets is None else frame.assign(budget=np.append(self.budgets, np.nan))

    def folds(self, chosen: Bools) -> "Curve":
        """The curve of some of the folds."""
        return replace(self, scores=self.scores[chosen], baseline=self.baseline[chosen])

    def points(self, chosen: Bools) -> "Curve":
        """The curve at some of its points."""
        budgets = None if self.budgets is None else self.budgets[chosen]
        return replace(self, sizes=self.sizes[chosen], scores=self.scores[:, chosen], budgets=budgets)

    def first_within(self, max_loss: float) -> int | None:
        """The first position that loses at most this share of the score of all columns, if any does."""
        full = self.baseline.mean()
        within = full - self.scores.mean(axis=0) <= max_loss * abs(full) + 1e-12
        return int(within.argmax()) if within.any() else None

    def shortfall(self, max_loss: float) -> str:
        """Why ``first_within`` finds nothing, as a sentence without its period."""
        if np.isnan(full := self.baseline.mean()):
            return "All columns could not be scored, so no loss is known"
        best = (
            f": the best scores {self.scores.mean(axis=0).max():.3f} against {full:.3f}"
            if len(self.sizes)
            else ""
        )
        return f"No subset is within {100 * max_loss:g}% of the held-out score of all columns{best}"

    def choose(self, rule: str) -> int:
        """The position in ``sizes`` that ``"best"`` or ``"one_se"`` chooses."""
        best = self._best()
        if rule == "best":
            return best
        # All columns are the curve's last point. If they lead and no size comes near, the best size stands.
        leader = self.baseline if self.baseline.mean() > self.scores[:, best].mean() else self.scores[:, best]
        losses = leader[:, None] - self.scores
        least, most = abs(leader.mean()) * np.array(
            [constants.LEAST_PICK_TOLERANCE, constants.PICK_TOLERANCE]
        )
        near = losses.mean(axis=0) <= standard_error(losses).clip(least, most)
        return int(np.argmax(near | (np.arange(len(near)) == best)))

    def _best(self) -> int:
        """The best size. One that a search found no use for must lead clearly, as some lead by chance."""
        means = self.scores.mean(axis=0)
        n_searched = (
            len(means) if self.largest_searched is None else np.sum(self.steps <= self.largest_searched)
        )
        best, own = int(means.argmax()), int(means[: max(n_searched, 1)].argmax())
        leads = self.scores[:, best] - self.scores[:, own]
        return best if leads.mean() > constants.CLEAR_ERRORS * standard_error(leads) else own

    def holds_up(self) -> bool:
        """Whether the best size is not clearly worse than all columns."""
        losses = self.baseline - self.scores[:, self.choose("best")]
        return not losses.mean() > max(
            constants.CLEAR_ERRORS * standard_error(losses), constants.CLEAR_LOSS * abs(self.baseline.mean())
        )
