"""Scoring subsets with the user's model, or the default one, on given folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from evofs.arrays import Bools, Floats, Folds
from evofs.data.dataset import Dataset
from evofs.data.scorable import scorable_folds
from evofs.models.families import MODEL_NAMES, Family
from evofs.objectives.context import Context
from evofs.objectives.scoring import metric_name
from evofs.objectives.wrapper.compiled import has_kernel
from evofs.objectives.wrapper.objective import Wrapper
from evofs.runtime.cluster import worker_count
from evofs.runtime.evaluator import Evaluator, RunContext
from evofs.runtime.fingerprints import digest
from evofs.runtime.threads import thread_count
from evofs.validation.family import choose_family, is_tree_model
from evofs.validation.model_score import ModelScore

#: Guesses are scored on this many rows, so that the chance level has little noise of its own.
_GUESSES = 4000


@dataclass(frozen=True)
class Scorer:
    """A model and a scorer. With no estimator, the model is the default one of the ``family``."""

    estimator: Any
    scoring: Any
    family: Family | None = None

    def for_rows(self, data: Dataset, seed: int) -> "Scorer":
        """This scorer with its family: that of the estimator, or else the one that suits these rows."""
        if self.family is not None:
            return self
        if self.estimator is None:
            return replace(self, family=choose_family(data, seed))
        return replace(self, family="trees" if is_tree_model(self.estimator) else "kernel")

    @property
    def metric(self) -> str:
        return metric_name(self.scoring)

    @property
    def model(self) -> str:
        if self.estimator is None:
            return MODEL_NAMES[self.family or "kernel"]
        steps = getattr(self.estimator, "steps", [(None, self.estimator)])
        return " + ".join(type(step).__name__ for _, step in steps)

    @property
    def is_quick(self) -> bool:
        """Whether the model is the default one or, with this scorer, of a kind that has a kernel."""
        return self.estimator is None or has_kernel(self.estimator, self.scoring)

    def on(self, data: Dataset, folds: Folds, run: RunContext) -> "FoldScores":
        return FoldScores(self, data, scorable_folds(folds, data, self.metric)[0], run)

    def chance(self, data: Dataset, fold: tuple[np.ndarray, np.ndarray]) -> float:
        """The best score on this fold of a model that ignores the features; NaN if the scorer needs more."""
        train, test = fold
        guessers = [DummyRegressor()]
        if data.n_classes:
            guessers = [DummyClassifier(strategy=name, random_state=0) for name in ("prior", "stratified")]
        test = np.tile(test, -(-_GUESSES // len(test)))
        weights = None if data.weights is None else data.weights[train]
        score = ModelScore(data, (train, test), guessers[0], self.scoring)
        fitted = (guesser.fit(train[:, None], data.y[train], weights) for guesser in guessers)
        return max(score(guesser, np.zeros((len(test), 1))) for guesser in fitted)


class FoldScores(Evaluator):
    """A scorer on one dataset's folds. ``scores`` is (n_masks, n_folds), and higher is better.

    As an objective it is ``"wrapper"``. Scores that are slow, or go to a checkpoint, are cached.
    """

    def __init__(self, scorer: Scorer, data: Dataset, folds: Folds, run: RunContext) -> None:
        settings: dict[str, Any] = {"n_jobs": run.n_jobs, "seed": run.seed, "check_stop": run.check_stop}
        wrapper = Wrapper(
            Context(
                data, folds, scorer.estimator, scorer.scoring, family=scorer.family or "kernel", **settings
            )
        )
        self.compiled = wrapper.compiled
        topic = None
        if run.cache.persistent or not wrapper.compiled:
            # The settings name neither the default model nor the default metric, so the topic must.
            defaults = "" if scorer.estimator is not None else f"{scorer.family}-"
            defaults += "auc-" if scorer.scoring == "roc_auc" else ""
            topic = f"model-{defaults}" + digest(
                data.columns, *(data.rows[rows] for fold in folds for rows in fold)
            )
        at_once = thread_count(run.n_jobs) if scorer.is_quick else worker_count(run.n_jobs)
        super().__init__(wrapper.fold_scores, run, topic, len(folds), at_once, source=wrapper)

    def __call__(self, masks: Bools) -> Floats:
        return -self.scores(masks).mean(axis=1)
