"""From the outer folds' scores to a size, and to a score for it that its choice does not flatter."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.errors import InputError
from evofs.front.curve import Curve, standard_error
from evofs.front.pareto import ParetoFront
from evofs.validation.intervals import Interval, Precision, metric_range
from evofs.validation.scorer import Scorer
from evofs.validation.selection import FoldResult, Selection

_OWN, _ALL = -2, -1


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
    sizes: Ints,
    scorer: Scorer,
    rule: Any,
    limit: int,
    precision: Precision,
) -> SizeChoice:
    """Apply ``rule`` to the folds' curve. Under any rule but "one_se" and "best", each front picks alone."""
    errors = [fold.error for fold in folds if fold.error is not None]
    notes = [f"Some held-out fits failed, and were left out: {errors[0]}"] if errors else []
    on_curve = rule in ("one_se", "best")
    folds = [
        fold for fold in folds if np.isfinite(fold.scores[:_OWN] if on_curve else fold.scores[_OWN]).any()
    ]
    if not folds:
        cause = errors[0] if errors else None
        raise InputError(
            f"No subset could be scored on held-out rows. The first cause: {cause or 'a score of NaN'}"
        ) from cause
    scores = np.array([fold.scores for fold in folds])
    masks = np.array([fold.masks for fold in folds])

    # The curve starts where every front does, and ends where none changes any more.
    changes = np.any(masks[:, 1:_OWN] != masks[:, : _OWN - 1], axis=(0, 2))
    last = max(
        np.flatnonzero(changes).max(initial=-1) + 1, np.isfinite(scores[:, :_OWN]).all(axis=0).argmax()
    )
    steps = np.flatnonzero(np.isfinite(scores[:, : last + 1]).all(axis=0))
    n_features = masks.shape[2]
    model = " or ".join(name for name, _ in Counter(fold.model for fold in folds).most_common())
    searched = int(sizes[sizes >= max(fold.largest_searched for fold in folds)].min(initial=limit))
    curve = Curve(sizes[steps], scores[:, steps], scores[:, _ALL], n_features, scorer.metric, model, searched)

    def choose(curve: Curve) -> int:
        if not on_curve or not len(steps):
            return _OWN
        if curve.holds_up():
            return int(steps[curve.choose(rule)])
        return _ALL if selection.usable.sum() <= limit else int(steps[curve.choose("best")])

    everyone = np.arange(len(folds))
    chosen = choose(curve)
    # A lone fold has no others to choose for it, so it is scored at its own front's pick.
    by_others = [choose(curve.folds(everyone != fold)) if len(folds) > 1 else _OWN for fold in everyone]
    heldout = scores[everyone, by_others]
    if len(folds) == 1:
        chosen = _OWN

    front = selection.front
    if chosen == _ALL:
        recommended = selection.usable
        notes.append("No subset holds up against all columns, so every column that adds anything is kept.")
    elif chosen == _OWN:
        recommended = front.pick()
    else:
        recommended = selection.at(sizes[chosen])
        if not curve.holds_up():
            notes.append(
                f"No subset of at most {limit} holds up against all columns; this is the best of them."
            )
    within = metric_range(scorer.metric, heldout)
    score = precision.interval(heldout, within)
    notes += _chance_notes(heldout, np.array([fold.chance for fold in folds]), score, precision, within)
    factor = precision.error_factor(len(heldout))
    curve = replace(curve, error_factor=factor, pick=[score.mean, factor * float(standard_error(heldout))])
    front = replace(_extended(selection, curve, recommended), curve=curve, recommended=recommended)
    return SizeChoice(front, heldout, score, masks[:, chosen], notes, folds, masks[everyone, by_others])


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
    """The front with the subsets of its extension whose size beats all smaller ones on held-out rows."""
    front, more = selection.front, selection.extension
    if more is None or front.merit is None:
        return front
    means = curve.scores.mean(axis=0)
    records = curve.sizes[(means == np.maximum.accumulate(means)) & (curve.sizes >= more.sizes.min())]
    records = records[records <= curve.sizes[curve.choose("best")]]
    rows = np.isin(np.arange(len(more)), [more.index_at(size) for size in records])
    rows |= (more.masks == recommended).all(axis=1)
    return replace(
        front,
        masks=np.vstack([front.masks, more.masks[rows]]),
        values=np.vstack([front.values, more.values[rows]]),
        merit=np.append(front.merit, np.nanmax(front.merit) + 1e-6 * np.arange(1, rows.sum() + 1)),
    )
