"""What a fold's own subset loses on its held-out rows without a column, or with another in its place."""

from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.data.columns import Scaler, dense
from evofs.data.dataset import Dataset
from evofs.models.families import Family, default_model, is_large_and_sparse, model_table
from evofs.runtime.evaluator import RunContext
from evofs.validation.model_score import ModelScore

#: The most rows that train and that test each family's model. With all, this would cost as much as a fit.
_MOST_ROWS = {"linear": (10_000, 5000), "kernel": (1000, 1500), "trees": (10_000, 5000)}
#: The most columns from which the harm of those that only a fold selects is estimated.
_INSTEAD = 10
#: An estimated loss above this share of the sum of a fold's losses is measured again by a new fit.
_REFITTED_SHARE = 0.1
_NONE = np.zeros(0, int)


class Question(NamedTuple):
    """A selected ``column``, the columns that stand for it in other subsets, and its possible substitutes.

    ``overlapping`` holds the other selected column that is most like it, if any is.
    """

    column: int
    stand_ins: Ints = _NONE
    candidates: Ints = _NONE
    overlapping: Ints = _NONE


def fold_losses(
    questions: list[Question],
    subset: Bools,
    family: Family,
    scoring: Any,
    data: Dataset,
    fold: tuple[Ints, Ints],
    run: RunContext,
) -> Floats:
    """For each question in turn, the loss without its column, then that with each candidate in its place.

    A subset with neither the column nor a stand-in has NaN for the candidates. It loses nothing without the
    column, but if the columns that it holds instead do harm, their mean harm counts. Columns selected on
    all rows tend to suit these test rows, so asking about those alone would make noise look important.
    """
    own = np.flatnonzero(subset)
    held = [np.intersect1d(own, [question.column, *question.stand_ins]) for question in questions]
    tried = [[q.column, *q.candidates, *q.overlapping] for q in compress(questions, map(len, held))]
    trial = _Trial(data, fold, own, np.unique(np.concatenate([own, *tried])), family, scoring, run)
    harm, instead = 0.0, np.setdiff1d(own, np.concatenate(held))
    if len(instead) and not all(map(len, held)):
        some = instead[:: -(-len(instead) // _INSTEAD), None]
        harm = min(float(np.mean([trial.loss_without(gone) for gone in some])), 0)
    first = [trial.loss_without(gone) if len(gone) else harm for gone in held]
    large = _REFITTED_SHARE * np.maximum(first, 0).sum()
    losses: list[float] = []
    for question, gone, loss in zip(questions, held, first, strict=True):
        if not len(gone):
            losses += [loss, *np.full(len(question.candidates), np.nan)]
            continue
        if trial.overstates and loss > large:
            loss = trial.loss_without(gone, refit=True)
        losses += trial.losses_with_others(question, gone, loss)
    return np.array(losses)


class _Trial:
    """The family's default model, fitted to the columns ``own`` on a fold's training rows.

    A column is taken out by replacing it with its regression on the columns that remain. For a linear model
    that equals a new fit, at a small part of the cost. Trees can rebuild far more than a regression can, so
    they are fitted again if the subset is small. Otherwise the estimate ``overstates`` the loss of a curved
    effect, since a curve's value at the column's mean is not the curve's mean.
    """

    def __init__(
        self,
        data: Dataset,
        fold: tuple[Ints, Ints],
        own: Ints,
        columns: Ints,
        family: Family,
        scoring: Any,
        run: RunContext,
    ) -> None:
        train, test = (
            rows[data.take(rows, own[:0]).sample_rows(most, run.seed)]
            for rows, most in zip(fold, _MOST_ROWS[family], strict=True)
        )
        self._data = data = data.take(np.concatenate([train, test]), columns)
        self._train, self._test = np.split(np.arange(data.n_rows), [len(train)])
        self._family, self._check_stop = family, run.check_stop
        self._refits = family == "trees" and len(own) <= constants.MAX_BRED_SIZE_TREES
        self.overstates = family != "linear" and not self._refits
        self._columns, self._own = columns, columns.searchsorted(own)
        table = data.compact if is_large_and_sparse(data) else model_table(family, data, self._train)
        self._table = table = np.nan_to_num(dense(table))
        self._scaler = Scaler.fit(table[self._train].astype(float))
        self._z = self._scaler(table.astype(float))
        z = self._z[:, self._own]
        known = z[self._train]
        # The ridge grows with the subset, so that a wide one does not rebuild any column by chance.
        ridge = 1e-4 * len(known) + len(own) ** 2 / len(known)
        self._precision = np.linalg.inv(known.T @ known + ridge * np.eye(len(own)))
        self._whitened = z @ self._precision
        self._slopes = self._whitened[self._train].T @ self._z[self._train]
        self._unexplained = self._z - z @ self._slopes

        self._model = self._fitted(table[:, self._own])
        self._score = ModelScore(data, (self._train, self._test), self._model, scoring)
        self._seen = table[np.ix_(self._test, self._own)]
        self._whole = self._score(self._model, self._seen)

    def loss_without(self, gone: Ints, refit: bool = False) -> float:
        """What the subset loses without its columns ``gone``."""
        self._check_stop()
        if not (refit or self._refits):
            return self._whole - self._replaced(gone, None)
        rest = np.setdiff1d(self._own, self._columns.searchsorted(gone))
        table = self._table[:, rest] if len(rest) else np.zeros_like(self._table[:, :1])
        return self._whole - self._score(self._fitted(table), table[self._test])

    def losses_with_others(self, question: Question, gone: Ints, loss: float) -> list[float]:
        """The losses for a question, whose column the subset holds as ``gone`` and has ``loss`` without."""
        self._check_stop()
        replaced = partial(self._replaced, gone)
        # The recommended subset would still have these columns, even if this one lacks them.
        lacking = [other for other in question.overlapping if other not in self._columns[self._own]]
        loss = min([loss, *(self._whole - replaced(other) for other in lacking)])
        if not len(question.candidates):
            return [loss]
        with_own = self._whole if gone.tolist() == [question.column] else replaced(question.column)
        return [loss, *(with_own - replaced(other) for other in question.candidates)]

    def _replaced(self, gone: Ints, other: int | None) -> float:
        """The score with the columns ``gone`` predicted from the remaining ones, and from ``other``."""
        columns = self._columns.searchsorted(gone)
        places = self._own.searchsorted(columns)
        residuals = self._whitened[:, places] @ np.linalg.inv(self._precision[places][:, places])
        estimate = (self._z[:, columns] - residuals)[self._test]
        if other is not None:
            at = self._columns.searchsorted(other)
            new = self._unexplained[:, at] + residuals @ self._slopes[places, at]
            known = new[self._train]
            estimate += np.outer(new[self._test], known @ residuals[self._train] / (known @ known + 1e-9))
        inverse = self._scaler.inverse_scale[columns]
        estimate = self._scaler.mean[columns] + estimate / np.where(inverse > 0, inverse, np.inf)
        table = self._seen.copy()
        is_binned = self._family == "trees"
        table[:, places] = estimate.round().clip(0, constants.TREE_BINS - 1) if is_binned else estimate
        return self._score(self._model, table)

    def _fitted(self, table: np.ndarray) -> Any:
        data, train = self._data, self._train
        weights = None if data.weights is None else data.weights[train]
        model: Any = default_model(self._family, data.task)
        return model.fit(table[train], data.y[train], weights)
