"""The validated front, for the evolutionary selector and for any other."""

import json
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from evofs.data.dataset import Dataset
from evofs.data.identity import identity
from evofs.data.screening import usable_columns
from evofs.errors import InputError
from evofs.front.curve import check_max_loss
from evofs.front.serialization import front_from_plain, front_to_plain
from evofs.models.input_adapter import prepare_estimator
from evofs.objectives.scoring import check_scoring
from evofs.runtime.checkpoint import Checkpoint
from evofs.runtime.cluster import dask_client, shared
from evofs.runtime.evaluator import RunContext
from evofs.runtime.progress import progress
from evofs.runtime.stopping import Clock, on_interrupt
from evofs.selectors.base import Selector, draw_seed, fit_selector, own_splits
from evofs.selectors.feature_table import PendingTable, Pick
from evofs.stats.giveaways import giveaway_notes, giveaways
from evofs.validation.explanation import MOST_EXPLAINED, Importances, explain_fold, questions_about
from evofs.validation.fold_summary import FoldSummary
from evofs.validation.intervals import Precision
from evofs.validation.outer_cv import OuterCV, Task, Workers
from evofs.validation.predictions import prediction_table
from evofs.validation.scorer import Scorer
from evofs.validation.selection import FoldResult, Selection, SelectionMethod, select_and_score
from evofs.validation.size import SizeChoice, SizeRule, select_size
from evofs.validation.stability import stability

FEWEST_ROWS = 8
#: Settings that a checkpoint's scores do not depend on.
_FREE_SETTINGS = ("checkpoint", "max_time", "n_jobs", "verbose")


class Validated(Selector):
    """A selector that selects once on all rows and once in each outer fold.

    Subclasses have the parameters ``estimator``, ``scoring``, ``validation``, ``max_time``, ``checkpoint``,
    ``n_jobs``, ``random_state`` and ``verbose``.
    """

    def _validate(
        self,
        data: Dataset,
        run: RunContext,
        method: SelectionMethod,
        scorer: Scorer,
        rule: SizeRule,
        **checked: Any,
    ) -> Selection:
        """Set the fitted attributes, and return the all-rows selection.

        ``checked`` settings stand in for the user's own form of them, which may be a spent generator.
        """
        if data.n_rows < FEWEST_ROWS:
            raise InputError(
                f"{data.n_rows} rows are too few to select on; at least {FEWEST_ROWS} are needed."
            )
        if not _is_duration(self.max_time):
            raise InputError(f"max_time must be a number of seconds above 0, not {self.max_time!r}.")
        cv = self._cvs.get("validation")
        clock = Clock(self.max_time, run.is_over)
        with self._open_checkpoint(data, checked | {"validation": cv}) as checkpoint:
            self.seed_ = checkpoint.seed
            outer = OuterCV.split(cv, data, self.seed_, "validation", scorer.metric)
            if rule.max_loss is not None and len(outer.folds) < 2:
                raise InputError("max_loss goes by held-out scores, so it needs two or more outer folds.")
            # On a cluster, a slow model's searches stay here and send its fits there one by one.
            whole_searches = method.threaded if dask_client() is None else scorer.is_quick
            workers: Workers = "threads" if whole_searches else "serial"
            # Held until the end, so that all the work there uses one copy of the table.
            _table = shared(outer.data if whole_searches else outer.data.source)
            function = partial(select_and_score, method, scorer, rule.steps, rule.by_cost)
            tasks = [self._task(function, outer, n, checkpoint) for n in range(len(outer.folds) + 1)]
            with progress("Selecting", self.verbose) as report:
                results = outer.run(tasks, clock, workers, self.n_jobs, report)
            if (selection := results.pop(0, None)) is None:
                if clock.interrupted:
                    raise KeyboardInterrupt  # It came before there was anything to keep.
                raise InputError("max_time ran out before there was any result. Allow more time.")
            results = dict(sorted(results.items()))
            choice = self._conclude(outer, selection, results, scorer, rule)
            if self._explains:
                with on_interrupt(clock.interrupt):
                    self._answer(outer, selection, results, choice, clock, checkpoint, workers)

        self.giveaways_ = giveaways(data)
        self.notes_ += outer.notes + giveaway_notes(self.giveaways_)
        self.notes_ += selection.notes + ([checkpoint.failure] if checkpoint.failure else [])
        self.stopped_early_, self.interrupted_ = clock.stopped, clock.interrupted
        if clock.stopped:
            finished = (
                f", with {len(results)} of {len(outer.folds)} outer folds scored" if outer.folds else ""
            )
            self.notes_.append(f"Stopped early{finished}. This is the best result so far.")
        self.notes_ += [] if choice is None else choice.notes
        return selection

    def _open_checkpoint(self, data: Dataset, checked: dict[str, Any]) -> Checkpoint:
        settings = {
            name: value for name, value in self.get_params(False).items() if name not in _FREE_SETTINGS
        }
        described = {} if self.checkpoint is None else identity(data) | settings | checked
        return Checkpoint(self.checkpoint, described, draw_seed(self.random_state))

    def _task(self, function: Any, outer: OuterCV, number: int, checkpoint: Checkpoint) -> Task:
        """Number 0 works on all rows, and the others on the folds."""
        cache = checkpoint.cache(f"{outer.key}-{number}" if outer.key else number)
        return Task(function, outer.folds[number - 1] if number else None, self.seed_ + number, cache)

    def _conclude(
        self,
        outer: OuterCV,
        selection: Selection,
        results: dict[int, FoldResult],
        scorer: Scorer,
        rule: SizeRule,
    ) -> SizeChoice | None:
        self.metric_, self.model_, self.family_ = (
            scorer.metric,
            selection.scorer.model,
            selection.scorer.family,
        )
        data, self.front_, self.heldout_interval_ = outer.data, selection.front, (np.nan, np.nan)
        self.heldout_score_ = self.heldout_se_ = self.baseline_score_ = self.stability_ = np.nan
        self.selection_frequency_ = np.full(data.n_columns, np.nan)
        if not results:
            return None
        precision = Precision.of([outer.folds[number - 1] for number in results], data, scorer.metric)
        choice = select_size(selection, list(results.values()), scorer, rule, precision)
        curve = choice.front.curve
        assert curve is not None
        assert curve.pick is not None
        self.front_ = replace(choice.front, curve=replace(curve, n_features=int(data.candidates.sum())))
        self.model_ = curve.model
        self.heldout_score_, self.heldout_interval_ = choice.interval.mean, choice.interval[1:]
        self.heldout_se_ = curve.pick[1] if len(choice.scores) > 1 else np.nan
        self.baseline_score_ = float(curve.baseline.mean())
        self.selection_frequency_ = choice.masks.mean(axis=0)
        self.stability_ = stability(choice.masks)
        return choice

    def _answer(
        self,
        outer: OuterCV,
        selection: Selection,
        results: dict[int, FoldResult],
        choice: SizeChoice | None,
        clock: Clock,
        checkpoint: Checkpoint,
        workers: Workers,
    ) -> None:
        """Set the table of features and the held-out predictions, by a second pass over the folds."""
        data, support = outer.data, self.front_.pick()
        subsets = [front.masks for front in (selection.front, selection.extension) if front]
        usable, if_useful = selection.usable, self._reason_if_useful()
        if choice is None:
            self._fold_scores, self.heldout_predictions_ = None, prediction_table(data, self.estimator, {})
            self._feature_table = PendingTable(
                data, support, subsets, self.seed_, usable, if_useful
            ).detached()
            return
        pick = Pick.of(data, support, [*subsets, choice.masks], self.seed_)
        numbers = [number for number, result in results.items() if result in choice.folds]
        folds = [outer.folds[number - 1] for number in numbers]
        precision = Precision.of(folds, data, self.metric_)
        self._fold_scores = FoldSummary.of(numbers, folds, choice, precision)
        small = support.sum() <= MOST_EXPLAINED
        questions = questions_about(pick.explained, pick.similarity.pairs) if small else []
        tasks = []
        for number, subset in zip(numbers, choice.tested, strict=True):
            scorer = replace(selection.scorer, family=results[number].family)
            tasks.append(
                self._task(partial(explain_fold, questions, subset, scorer), outer, number, checkpoint)
            )
        answers = {} if clock.is_over() else outer.run(tasks, clock, workers, self.n_jobs)
        predictions = {numbers[at]: (folds[at][1], answer.predictions) for at, answer in answers.items()}
        importances = Importances.unknown(data.n_columns)
        if answers:
            losses = np.array([answers[at].losses for at in sorted(answers)])
            importances = Importances.of(questions, losses, data.n_columns, self.heldout_score_, precision)
        self.heldout_predictions_ = prediction_table(data, self.estimator, predictions)
        self._feature_table = pick.table(self.selection_frequency_, importances, usable, if_useful)

    def _explain(self, data: Dataset) -> None:
        """``_answer`` has done so, within the time limit and the checkpoint."""


class ValidatedSelector(Validated):
    """Give any selector a held-out score, by repeating its selection inside outer folds.

    The subset is the one that ``selector`` chooses on all rows. The fitted attributes, and the other
    parameters, are those of :class:`~evofs.EvolutionarySelector`, without its history.

    Parameters
    ----------
    selector : estimator with ``get_support``
        It gets the groups, weights and time. If it has a ``front_``, that gets a held-out curve.
    max_loss : float, default=None
        In place of the selector's own subset, take the smallest on its front whose held-out score is within
        this share of that of all columns.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.feature_selection import SelectKBest
    >>> checked = ValidatedSelector(SelectKBest(k=5), random_state=0).fit(*load_wine(return_X_y=True))
    >>> checked.heldout_score_ > 0.9
    True
    """

    def __init__(
        self,
        selector: Any,
        estimator: Any = None,
        *,
        task: str = "auto",
        scoring: Any = None,
        validation: Any = 5,
        max_loss: float | None = None,
        max_time: float | None = None,
        checkpoint: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.selector = selector
        self.estimator = estimator
        self.task = task
        self.scoring = scoring
        self.validation = validation
        self.max_loss = max_loss
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_splits(self, n_rows: int) -> dict[str, Any]:
        """A number of outer folds follows the ``cv`` of an evofs selector inside."""
        inner = enumerate(own_splits([self.selector], n_rows))
        return super()._check_splits(n_rows) | {f"inner {number}": cv for number, cv in inner}

    def _is_at_limit(self) -> bool:
        sizes = (getattr(self.selector, name, None) for name in ("k", "n_features_to_select", "max_features"))
        return any(isinstance(size, Integral) and self.front_.pick().sum() >= size for size in sizes)

    def _select(self, data: Dataset, run: RunContext) -> None:
        scorer = Scorer(self.estimator, check_scoring(self.scoring, data, self.estimator))
        self._validate(data, run, _Refit(self.selector), scorer, self._rule(data))

    def _rule(self, data: Dataset) -> SizeRule:
        """The selector's own pick or ``max_loss``, by the costs and limits of an evofs selector inside."""
        if self.max_loss is not None:
            check_max_loss(self.max_loss, None)
        if not hasattr(self.selector, "constraints_on"):
            return SizeRule("own", data.n_columns, self.max_loss)
        limits = self.selector.constraints_on(data)
        largest = data.n_columns if self.max_loss is None else limits.max_features
        return SizeRule("own", largest, self.max_loss, limits.costs, limits.max_cost)


@dataclass(frozen=True)
class _Refit:
    """The ``SelectionMethod`` that fits a clone of any selector. A checkpoint keeps its finished front."""

    selector: Any
    threaded = False

    def __call__(self, data: Dataset, scorer: Scorer, run: RunContext) -> Selection:
        if run.cache.result is not None:
            stored = json.loads(run.cache.result)
            return Selection(front_from_plain(stored), usable_columns(data), scorer, notes=stored["notes"])
        # A clock of its own tells whether this very selection was cut short.
        own = replace(run, clock=Clock(is_cancelled=run.extended.is_over))
        try:
            front, notes = fit_selector(prepare_estimator(self.selector, run.seed, serial=False), data, own)
        finally:
            run.clock.stopped |= own.clock.stopped
            run.clock.interrupted |= own.clock.interrupted
        if run.cache.persistent and not (own.clock.stopped or run.clock.interrupted):
            run.cache.keep_result(json.dumps(front_to_plain(front) | {"notes": notes}).encode())
        return Selection(front, usable_columns(data), scorer, notes=notes)


def _is_duration(seconds: Any) -> bool:
    return seconds is None or (isinstance(seconds, Real) and float(seconds) > 0)
