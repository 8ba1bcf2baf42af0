"""The second pass over the outer folds, once the size is picked: predictions, importances and substitutes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.front.curve import standard_error
from evofs.runtime.evaluator import Evaluator, RunContext
from evofs.runtime.fingerprints import digest
from evofs.validation.importance import Question, fold_losses
from evofs.validation.intervals import Precision
from evofs.validation.predictions import fold_predictions, output_names
from evofs.validation.scorer import Scorer

#: Columns of a larger subset than this get no importance, which would be lost in noise and slow to measure.
MOST_EXPLAINED = 500
#: The most candidates that are tried on held-out rows: for one column, and for all together.
_CANDIDATES, _ALL_CANDIDATES = 10, 100


class FoldAnswers(NamedTuple):
    predictions: Floats
    losses: Floats


def questions_about(selected: Ints, pairs: np.ndarray) -> list[Question]:
    """A question for each selected column, from the ``pairs`` of a ``Similarity``."""
    close = pairs[pairs["alone"] >= constants.COVERING_SIMILARITY]
    close = close[np.argsort(-close["alone"], kind="stable")]
    is_selected = np.isin(close["other"], selected)
    outside, overlapping = close[~is_selected], close[is_selected]
    nearest = outside[np.sort(np.unique(outside["other"], return_index=True)[1])]
    alike = pairs[(pairs["alike"] >= constants.SUBSTITUTE_SIMILARITY) & ~np.isin(pairs["other"], selected)]
    most = int(np.clip(_ALL_CANDIDATES // len(selected), 2, _CANDIDATES))

    def others(part: np.ndarray, column: int) -> Ints:
        return part["other"][part["selected"] == column]

    return [
        Question(c, others(nearest, c), others(alike, c)[:most], others(overlapping, c)[:1]) for c in selected
    ]


def explain_fold(
    questions: list[Question],
    subset: Bools,
    scorer: Scorer,
    data: Dataset,
    fold: tuple[Ints, Ints],
    run: RunContext,
) -> FoldAnswers:
    """The answers of one fold with its own ``subset``; NaN for those that a stop cuts off."""
    run, family = run.extended, scorer.family or "kernel"

    def stored(topic: str, compute: Callable[[], Floats], width: int) -> Floats:
        """Through the cache, so that a checkpoint spares a rerun the fits."""
        if run.is_over():
            return np.full(width, np.nan)
        name = f"{topic}-{family}-{digest(*fold)}" if run.cache.persistent else None
        return Evaluator(lambda _: compute().ravel(), run, name, width).scores(subset[None])[0]

    shape = len(fold[1]), len(output_names(data, scorer.estimator))
    predictions = stored(
        "predictions", lambda: fold_predictions(subset, scorer, data, fold, run), shape[0] * shape[1]
    )
    asked = np.array([column for q in questions for column in (q.column, *q.candidates)])
    losses = np.full(len(asked), np.nan)
    if questions and subset.sum() <= 2 * MOST_EXPLAINED:
        losses = stored(
            f"losses-{digest(asked, *(np.append(q.stand_ins, q.overlapping) for q in questions))}",
            lambda: fold_losses(questions, subset, family, scorer.scoring, data, fold, run),
            len(asked),
        )
    return FoldAnswers(predictions.reshape(shape), losses)


@dataclass(frozen=True, eq=False)
class Importances:
    """Each column's held-out loss and its standard error, and the substitutes of each selected one."""

    mean: Floats
    se: Floats
    substitutes: dict[int, list[int]]

    @classmethod
    def unknown(cls, n_columns: int) -> "Importances":
        return cls(np.full(n_columns, np.nan), np.full(n_columns, np.nan), {})

    @classmethod
    def of(
        cls, questions: list[Question], losses: Floats, n_columns: int, score: float, precision: Precision
    ) -> "Importances":
        """From the folds' ``fold_losses`` (n_folds, n_losses), and the held-out ``score``."""
        found, lines = cls.unknown(n_columns), (line[np.isfinite(line)] for line in losses.T)
        for question in questions:
            own, *swaps = (next(lines) for _ in range(1 + len(question.candidates)))
            if len(own):
                found.mean[question.column] = own.mean()
            if len(own) > 1:
                found.se[question.column] = precision.error_factor(len(own)) * standard_error(own)
            if tried := [pair for pair in zip(question.candidates, swaps, strict=True) if len(pair[1])]:
                # The order of similarity stays, as it is far less noisy than that of such small losses.
                found.substitutes[question.column] = [
                    int(other)
                    for other, swap in tried
                    if swap.mean() <= max(standard_error(swap), constants.SUBSTITUTE_LOSS * abs(score))
                ]
        return found
