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


def learning_curve(steps: np.ndarray, scores: Floats) -> Floats:
    """The least-squares fit of a - b/k² - c/k - d/√k - e ln k to the scores, with no weight negative.

    The powers are the diminishing returns of further columns, and the logarithm is their overfitting.
    """
    from scipy.optimize import nnls  # Opening a saved run does not wait for SciPy.

    k = steps / min(steps[steps > 0], default=1)
    k = k.clip(0.5)  # A budget may be 0.
    terms = -np.column_stack([k**-2, 1 / k, k**-0.5, np.log(k)])
    terms -= terms.mean(axis=0)
    return scores.mean() + terms @ nnls(terms, scores - scores.mean())[0]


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
        """The position in ``sizes`` that ``"best"`` or ``"one_se"`` chooses.

        A noisy curve comes near its top by chance long before it does in truth, so ``"one_se"`` reads a
        smoothed one, without the points that are clearly worse. It stops at a sharp knee.
        """
        best = int(self.scores.mean(axis=0).argmax())
        if rule == "best":
            return best
        scores, steps = self._with_all_columns()
        means = scores.mean(axis=0)
        tolerance = constants.PICK_TOLERANCE * abs(means.max())
        losses = scores[:, [means.argmax()]] - scores
        near = np.flatnonzero(
            losses.mean(axis=0) <= (constants.CLEAR_ERRORS * standard_error(losses)).clip(tolerance)
        )
        trend, first = learning_curve(steps[near], means[near]), near[0]
        rest = trend.max() - min(trend[0], means[first])
        is_knee = first > 0 and means[first] - means[first - 1] > constants.SHARP_KNEE * rest
        return min(int(first if is_knee else near[np.argmax(trend >= trend.max() - tolerance)]), best)

    def _with_all_columns(self) -> tuple[Floats, Floats]:
        """The scores and the steps, which end with all columns if those were scored."""
        if np.isnan(self.baseline).any():
            return self.scores, self.steps
        whole = self.steps[-1] * self.n_features / self.sizes[-1]
        return np.column_stack([self.scores, self.baseline]), np.append(self.steps, whole)

    def holds_up(self) -> bool:
        """Whether the best size is not clearly worse than all columns."""
        losses = self.baseline - self.scores[:, self.choose("best")]
        return not losses.mean() > max(
            constants.CLEAR_ERRORS * standard_error(losses), constants.CLEAR_LOSS * abs(self.baseline.mean())
        )
