"""The validated front, for the evolutionary selector and for any other."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from evofs.data.dataset import Dataset
from evofs.data.folds import check_groups_apart, check_held_out, check_splits, fold_notes, make_folds
from evofs.errors import InputError
from evofs.front.curve import ladder, standard_error
from evofs.objectives.scoring import check_scoring
from evofs.runtime.progress import progress
from evofs.selectors.base import Selector, draw_seed
from evofs.selectors.checkpoint import Checkpoint
from evofs.selectors.control import Control
from evofs.selectors.refit import Refit
from evofs.stats.correlation import target_copies
from evofs.validation.outer_cv import OuterCV, Selection, SelectionMethod
from evofs.validation.scorer import Scorer
from evofs.validation.size import weigh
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
        self, data: Dataset, find: SelectionMethod, scorer: Scorer, rule: Any, limit: int, **checked: Any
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
        outer = None if self.validation is None else check_splits(self.validation, data.n_rows, "validation")
        settings = {
            name: value for name, value in self.get_params(False).items() if name not in _FREE_SETTINGS
        }
        settings |= checked | {"validation": outer}
        checkpoint = Checkpoint(self.checkpoint, data, settings, draw_seed(self.random_state))
        self.seed_ = checkpoint.seed
        folds = [] if outer is None else make_folds(outer, data, self.seed_)
        check_held_out(folds)
        check_groups_apart(folds, data, "validation")
        self.notes_ += fold_notes(outer, data)
        self.notes_ += [
            f"Column {name!r} gives the target away. If it is a copy of the target, leave it out."
            for name in target_copies(data)[:5]
        ]

        sizes = ladder(limit) if isinstance(rule, str) else np.union1d(ladder(limit), min(rule, limit))
        with progress("Selecting", self.verbose) as report:
            control = Control(1 + len(folds), report, self.max_time, checkpoint)
            found, results = OuterCV(find, scorer, data, folds, sizes, self.seed_).run(control, self.n_jobs)
        self.notes_ += found.notes + ([checkpoint.failure] if checkpoint.failure else [])
        self.stopped_early_, self.interrupted_ = control.stopped, control.interrupted
        if control.stopped:
            finished = f", with {len(results)} of {len(folds)} outer folds scored" if folds else ""
            self.notes_.append(f"Stopped early{finished}. This is the best result so far.")

        self.metric_, self.model_ = scorer.metric, scorer.model
        self.front_ = found.front
        self.heldout_score_ = self.heldout_se_ = self.baseline_score_ = self.stability_ = np.nan
        self.selection_frequency_ = np.full(data.n_columns, np.nan)
        if results:
            verdict = weigh(found, results, sizes, scorer, rule, limit)
            self.front_ = replace(found.front, curve=verdict.curve, recommended=verdict.recommended)
            self.heldout_score_ = float(verdict.scores.mean())
            self.heldout_se_ = float(standard_error(verdict.scores)) if len(verdict.scores) > 1 else np.nan
            self.baseline_score_ = float(verdict.curve.baseline.mean())
            self.selection_frequency_ = verdict.masks.mean(axis=0)
            self.stability_ = stability(verdict.masks)
            self.notes_ += verdict.notes
            if not data.numeric.all() and any(result.error is not None for result in results):
                self.notes_.append(
                    f"Columns such as {data.names[~data.numeric][0]!r} are not numbers. If the estimator "
                    "cannot take them, put an encoder before it in a pipeline, or give no estimator."
                )
        return found


class ValidatedSelector(Validated):
    """Give any selector a held-out score, by repeating its selection inside outer folds.

    The subset is the one that ``selector`` chooses on all rows. The fitted attributes, and the other
    parameters, are those of :class:`~evofs.EvolutionarySelector`, without its history.

    Parameters
    ----------
    selector : estimator with ``get_support``
        It gets the groups if its ``fit`` takes them. If it has a ``front_``, that gets a held-out curve.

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
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _select(self, data: Dataset) -> None:
        scorer = Scorer(self.estimator, check_scoring(self.scoring, data))
        self._validate(data, Refit(self.selector), scorer, "own", data.n_columns)


def _is_duration(seconds: Any) -> bool:
    return seconds is None or (isinstance(seconds, Real) and float(seconds) > 0)
