"""Scoring subsets with the user's model, or the default one, on given folds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer

from evofs.arrays import Bools, Floats, Folds
from evofs.data.dataset import Dataset
from evofs.objectives.context import Context
from evofs.objectives.scoring import metric_name
from evofs.objectives.wrapper.compiled import is_recognised
from evofs.objectives.wrapper.objective import Wrapper
from evofs.runtime.cluster import fits_at_once
from evofs.runtime.fingerprints import digest
from evofs.selectors.control import RunContext

#: Guesses are scored on this many rows, so that the chance level has little noise of its own.
_GUESSES = 4000


@dataclass(frozen=True)
class Scorer:
    """A model and a scorer. With no estimator, the model is the default one for the task."""

    estimator: Any
    scoring: Any

    @property
    def metric(self) -> str:
        return metric_name(self.scoring)

    @property
    def model(self) -> str:
        if self.estimator is None:
            return "kernel ridge (linear + RBF)"
        steps = getattr(self.estimator, "steps", [(None, self.estimator)])
        return " + ".join(type(step).__name__ for _, step in steps)

    @property
    def is_quick(self) -> bool:
        """Whether the model is the default one or, with this scorer, of a kind that has a kernel."""
        return self.estimator is None or (isinstance(self.scoring, str) and is_recognised(self.estimator))

    def on(
        self, data: Dataset, folds: Folds, turn: RunContext, check_stop: Callable[[], None]
    ) -> "FoldScores":
        return FoldScores(self, data, folds, turn, check_stop)

    def chance(self, data: Dataset, fold: tuple[np.ndarray, np.ndarray]) -> float:
        """The best score on this fold of a model that ignores the features; NaN if the scorer needs more."""
        train, test = fold
        guessers = [DummyRegressor()]
        if data.n_classes:
            guessers = [DummyClassifier(strategy=name, random_state=0) for name in ("prior", "stratified")]
        truth = data.y[np.tile(test, -(-_GUESSES // len(test)))]
        scorer = get_scorer(self.scoring)
        try:
            fitted = (guesser.fit(train[:, None], data.y[train]) for guesser in guessers)
            return max(float(scorer(guesser, np.zeros((len(truth), 1)), truth)) for guesser in fitted)
        except Exception:  # A user's scorer may ask anything of the model and of the table.
            return np.nan


class FoldScores:
    """A judge on one dataset's folds. Scores that are slow, or go to a checkpoint, are remembered.

    As an objective it is ``"wrapper"``.
    """

    def __init__(
        self, judge: Scorer, data: Dataset, folds: Folds, turn: RunContext, check_stop: Callable[[], None]
    ) -> None:
        self._wrapper = Wrapper(
            Context(
                data,
                folds,
                judge.estimator,
                judge.scoring,
                n_jobs=turn.n_jobs,
                seed=turn.seed,
                check_stop=check_stop,
            )
        )
        self._memory, self._n_folds = turn.memory, len(folds)
        self._topic = "model-" + digest(data.columns, *(data.rows[rows] for fold in folds for rows in fold))
        self._at_least = fits_at_once(data.source, turn.n_jobs, local=judge.is_quick)
        self.compiled = self._wrapper.compiled

    @property
    def first_error(self) -> BaseException | None:
        return self._wrapper.first_error

    def __call__(self, masks: Bools) -> Floats:
        return -self.scores(masks).mean(axis=1)

    def scores(self, masks: Bools) -> Floats:
        """(n_masks, n_folds), higher is better; NaN where a fit or the scorer fails."""
        if self.compiled and not self._memory.lasting:
            return self._wrapper.fold_scores(masks)
        return self._memory.score(self._topic, self._wrapper.fold_scores, masks, self._at_least)

    def so_far(self, masks: Bools) -> Floats:
        """The objective's values that were had before a stop, and NaN for the others."""
        return -self._memory.recall(self._topic, masks, self._n_folds).mean(axis=1)
