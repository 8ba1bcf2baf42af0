"""From the outer folds' scores to a size or budget, and to a score that its choice does not flatter."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.errors import InputError
from evofs.front.costs import budgets, cost_text, total_cost
from evofs.front.curve import Curve, ladder, standard_error
from evofs.front.pareto import ParetoFront
from evofs.validation.intervals import Interval, Precision, metric_range
from evofs.validation.scorer import Scorer
from evofs.validation.selection import ALL_COLUMNS, OWN_PICK, FoldResult, Selection


@dataclass(frozen=True, eq=False)
class SizeRule:
    """How the recommended subset is chosen, and the limits that it keeps. With ``costs``, it goes by cost.

    ``max_loss`` takes the place of ``pick``. Unless ``on_curve``, each front picks alone.
    """

    pick: Any
    max_features: int
    max_loss: float | None = None
    costs: Floats | None = None
    max_cost: float = np.inf

    @property
    def by_cost(self) -> bool:
        return self.costs is not None

    @property
    def on_curve(self) -> bool:
        return self.max_loss is not None or self.pick in ("one_se", "best")

    @property
    def steps(self) -> np.ndarray:
        """The sizes or budgets at which every fold is scored."""
        if self.costs is not None:
            return budgets(self.costs, self.max_cost)
        sizes = ladder(self.max_features)
        return sizes if isinstance(self.pick, str) else np.union1d(sizes, min(self.pick, self.max_features))

    def allows(self, mask: Bools) -> bool:
        affordable = self.costs is None or total_cost(mask, self.costs) <= self.max_cost
        return bool(affordable and mask.sum() <= self.max_features)

    def position(self, curve: Curve) -> int | None:
        """The point of ``curve`` to recommend; None if none comes near enough to all columns."""
        if self.max_loss is not None:
            return curve.first_within(self.max_loss)
        return curve.choose(self.pick) if curve.holds_up() else None

    def shortfall(self, curve: Curve, keeps_all: bool) -> str:
        """What to say when ``position`` finds nothing."""
        outcome = (
            ", so every column that adds anything is kept." if keeps_all else "; this is the best of them."
        )
        if self.max_loss is not None:
            return curve.shortfall(self.max_loss) + (
                outcome if keeps_all else ". This is the best within the limits."
            )
        within = f" that costs at most {cost_text(self.max_cost)}" if np.isfinite(self.max_cost) else ""
        if self.max_features < curve.n_features:
            within = f" of at most {self.max_features}{within}"
        return f"No subset{'' if keeps_all else within} holds up against all columns{outcome}"


@dataclass(frozen=True, eq=False)
class SizeChoice:
    """The front with its curve and pick, the held-out ``scores`` (n_folds,) and their mean, and subsets.

    ``folds`` are those that could be scored, and ``tested`` holds the subset behind each one's score.
    """

    front: ParetoFront
    scores: Floats
    interval: Interval
    masks: Bools
    notes: list[str]
    folds: list[FoldResult]
    tested: Bools


def select_size(
    selection: Selection,
    folds: list[FoldResult],
    scorer: Scorer,
    rule: SizeRule,
    precision: Precision,
) -> SizeChoice:
    """Apply ``rule`` to the folds' curve. Each fold is scored at what the other folds choose."""
    errors = [fold.error for fold in folds if fold.error is not None]
    notes = [f"Some held-out fits failed, and were left out: {errors[0]}"] if errors else []
    on_curve, limits = rule.on_curve, rule.steps
    folds = [
        fold
        for fold in folds
        if np.isfinite(fold.scores[:OWN_PICK] if on_curve else fold.scores[OWN_PICK]).any()
    ]
    if not folds:
        cause = errors[0] if errors else None
        raise InputError(
            f"No subset could be scored on held-out rows. The first cause: {cause or 'a score of NaN'}"
        ) from cause
    scores = np.array([fold.scores for fold in folds])
    masks = np.array([fold.masks for fold in folds])

    steps = _steps_on_curve(selection, masks, scores, rule)
    sizes = limits[steps]
    if rule.by_cost:
        sizes = np.array([selection.at(budget, by_cost=True).sum() for budget in limits[steps]], int)
    model = " or ".join(name for name, _ in Counter(fold.model for fold in folds).most_common())
    curve = Curve(sizes, scores[:, steps], scores[:, ALL_COLUMNS], masks.shape[2], scorer.metric, model)
    curve = replace(curve, budgets=limits[steps] if rule.by_cost else None)

    def choose(curve: Curve) -> int:
        if not on_curve or not len(steps):
            return OWN_PICK
        if (position := rule.position(curve)) is not None:
            return int(steps[position])
        return ALL_COLUMNS if rule.allows(selection.usable) else int(steps[curve.choose("best")])

    everyone = np.arange(len(folds))
    chosen = choose(curve)
    # A lone fold has no others to choose for it, so it is scored at its own front's pick.
    by_others = [choose(curve.folds(everyone != fold)) if len(folds) > 1 else OWN_PICK for fold in everyone]
    heldout = scores[everyone, by_others]
    if len(folds) == 1:
        chosen = OWN_PICK

    front = selection.front
    if chosen == OWN_PICK:
        recommended = front.pick()
        if rule.max_loss is not None:
            notes.append(
                "Too few outer folds were scored to apply max_loss, so this is the search's own pick."
            )
    else:
        recommended = (
            selection.usable if chosen == ALL_COLUMNS else selection.at(limits[chosen], rule.by_cost)
        )
        if rule.position(curve) is None:
            notes.append(rule.shortfall(curve, keeps_all=chosen == ALL_COLUMNS))
    within = metric_range(scorer.metric, heldout)
    score = precision.interval(heldout, within)
    notes += _chance_notes(heldout, np.array([fold.chance for fold in folds]), score, precision, within)
    factor = precision.error_factor(len(heldout))
    curve = replace(curve, error_factor=factor, pick=[score.mean, factor * float(standard_error(heldout))])
    front = replace(_extended(selection, curve, recommended), curve=curve, recommended=recommended)
    return SizeChoice(front, heldout, score, masks[:, chosen], notes, folds, masks[everyone, by_others])


def _steps_on_curve(selection: Selection, masks: Bools, scores: Floats, rule: SizeRule) -> Ints:
    """The positions of the steps from where every front starts to where none changes any more.

    Most budgets buy the same subsets as the one before, and those are left out.
    """
    changes = np.any(masks[:, 1:OWN_PICK] != masks[:, : OWN_PICK - 1], axis=(0, 2))
    scored = np.asarray(np.isfinite(scores[:, :OWN_PICK]).all(axis=0))
    if not rule.by_cost:
        return np.flatnonzero(scored[: max(np.flatnonzero(changes).max(initial=-1) + 1, scored.argmax()) + 1])
    own = np.array([selection.at(budget, by_cost=True) for budget in rule.steps])
    scored &= rule.steps >= selection.front.measure(by_cost=True).min()
    changes |= np.any(own[1:] != own[:-1], axis=1) | ~scored[:-1]
    return np.flatnonzero(scored & np.append(True, changes))


def _chance_notes(
    scores: Floats, chances: Floats, score: Interval, precision: Precision, within: tuple[float, float]
) -> list[str]:
    """A warning if the score's interval reaches the score of a model that ignores the features."""
    # A share of variance below 0 beats nothing, though the training rows' mean may do even worse.
    chance = max(chances.mean(), 0) if within == (-np.inf, 1) else chances.mean()
    # An error has the scale of each fold's own targets, so it is compared fold by fold.
    lowest = (
        score.low if np.isfinite(within[0]) else chances.mean() + precision.interval(scores - chances).low
    )
    if not (lowest <= chances.mean() or score.mean <= chance):
        return []
    span = "" if np.isnan(score.low) else f", 95% interval {score.low:.3f} to {score.high:.3f}"
    return [
        f"The held-out score ({score.mean:.3f}{span}) is not clearly better than chance ({chance:.3f}), "
        "so the selected features may be noise."
    ]


def _extended(selection: Selection, curve: Curve, recommended: Bools) -> ParetoFront:
    """The front with the subsets of its extension whose step beats all earlier ones on held-out rows."""
    front, more = selection.front, selection.extension
    if more is None or front.merit is None:
        return front
    means = curve.scores.mean(axis=0)
    steps, first = curve.steps, more.measure(curve.by_cost).min()
    records = steps[(means == np.maximum.accumulate(means)) & (steps >= first)]
    rows = np.isin(np.arange(len(more)), [more.index_at(step, curve.by_cost) for step in records])
    rows |= (more.masks == recommended).all(axis=1)
    return replace(
        front,
        masks=np.vstack([front.masks, more.masks[rows]]),
        values=np.vstack([front.values, more.values[rows]]),
        merit=np.append(front.merit, np.nanmax(front.merit) + 1e-6 * np.arange(1, rows.sum() + 1)),
    )
