"""One selection, and its subsets' scores on rows that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.front.pareto import ParetoFront
from evofs.models.families import Family
from evofs.runtime.evaluator import RunContext
from evofs.validation.scorer import Scorer

#: Where a ``FoldResult`` has the fold's own pick and all columns, after the steps of the curve.
OWN_PICK, ALL_COLUMNS = -2, -1


@dataclass(frozen=True, eq=False)
class Selection:
    """A front over the whole table's columns, and the columns that the selection could have used.

    ``extension`` holds ever larger subsets, which carry on from the front's largest by a ranking.
    ``scorer`` has the model family that these rows chose.
    """

    front: ParetoFront
    usable: Bools
    scorer: Scorer
    history: Sequence[dict[str, float]] = ()
    n_evaluations: int = 0
    notes: list[str] = field(default_factory=list)
    extension: ParetoFront | None = None

    def at(self, step: float, by_cost: bool = False) -> Bools:
        """The subset that stands for a size, or a budget, on the curve."""
        front = self.front
        if self.extension is not None and step >= self.extension.measure(by_cost).min():
            front = self.extension
        return front.masks[front.index_at(step, by_cost)]


class SelectionMethod(Protocol):
    """A way to select, which sees only the rows that it is given."""

    @property
    def threaded(self) -> bool:
        """Whether it spends its time outside the GIL, so that several selections gain from threads."""

    def __call__(self, data: Dataset, scorer: Scorer, run: RunContext) -> Selection: ...


@dataclass(frozen=True, eq=False)
class FoldResult:
    """An outer fold's subsets and held-out scores: one for each step, then its own pick, then all columns.

    A score is NaN where the front has no subset that small or cheap, or the model fails.
    """

    masks: Bools
    scores: Floats
    chance: float
    error: BaseException | None
    model: str
    family: Family | None = None


def select_and_score(
    method: SelectionMethod,
    scorer: Scorer,
    steps: np.ndarray,
    by_cost: bool,
    data: Dataset,
    fold: tuple[Ints, Ints] | None,
    run: RunContext,
) -> Selection | FoldResult | None:
    """The selection on all rows or, in a fold, the held-out scores of that on its training rows.

    None if the time ran out before they were scored.
    """
    train = data if fold is None else data.take(fold[0])
    scorer = scorer.for_rows(train, run.seed)
    selection, run = method(train, scorer, run), run.extended
    if fold is None:
        return selection
    run.check_stop()
    front = selection.front
    masks = np.vstack([*(selection.at(step, by_cost) for step in steps), front.pick(), data.candidates])
    # As bytes, since np.unique is slow on long rows.
    keys = np.array([row.tobytes() for row in np.packbits(masks, axis=1)], dtype=object)
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    evaluator = scorer.on(data, [fold], run)
    scores = evaluator.scores(masks[firsts])[inverse, 0]
    if evaluator.cut_short:
        return None
    scores[: len(steps)][steps < front.measure(by_cost).min()] = np.nan
    masks[ALL_COLUMNS] = selection.usable
    chance = scorer.chance(data, fold)
    return FoldResult(masks, scores, chance, evaluator.first_error, scorer.model, scorer.family)
