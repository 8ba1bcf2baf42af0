"""The evolutionary selector."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evofs.data.dataset import Dataset
from evofs.data.linear_view import outlier_notes
from evofs.errors import InputError
from evofs.front.pareto import check_rule
from evofs.objectives.scoring import check_scoring
from evofs.objectives.table import check_objectives
from evofs.runtime.evaluator import RunContext
from evofs.search.algorithms import uses_prior
from evofs.selectors.base import check_count
from evofs.selectors.encoding import Constraints
from evofs.selectors.evolutionary.method import Evolution
from evofs.selectors.feature_table import ADDS_NOTHING, OVER_BUDGET
from evofs.selectors.validated import Validated
from evofs.validation.family import is_tree_model
from evofs.validation.scorer import Scorer


class EvolutionarySelector(Validated):
    """Find the trade-off between the number of features and the score, and check it on held-out rows.

    ``fit`` searches once on all rows and once inside each outer fold. The folds' fronts, scored on rows
    that their searches never saw, give a curve on which the size is picked. The subset of that size comes
    from the all-rows front.

    Parameters
    ----------
    estimator : estimator, optional
        Gives the held-out scores, and is what ``"wrapper"`` wraps. By default, a kernel ridge model with
        a linear and a radial part.
    objectives : "auto" or sequence of str or callable
        Two or more of ``"wrapper"``, ``"proxy"``, ``"size"``, ``"cost"``, ``"intra_class"``,
        ``"inter_class"``, ``"class_correlation"``, ``"cfs"``, ``"laplacian"``, ``"entropy"``,
        ``"inconsistency"``, or functions ``f(X, y, mask) -> float`` to minimise. ``"auto"`` is the proxy
        against size, or against cost if there are ``costs``; a given estimator then refines that front,
        with its own score as a further objective.
    algorithm : {"spea", "spea-classic", "nsga2", "spea2"}, SpeaSettings or pymoo algorithm
    task : {"auto", "classification", "regression"}
    scoring : str or callable, optional
        A scikit-learn scorer; by default macro-F1 for classes and R² for numbers.
    cv : int, splitter or list of (train, test)
        The inner folds. Given splits are cut down to each outer fold's rows.
    validation : int, splitter, list of (train, test) or None
        The outer folds. A number keeps copies and subjects together, and goes forward in time, where the
        rows call for it; a splitter is used as it is. ``None`` runs one search and gives no held-out score.
    pick : {"one_se", "best", "knee"} or int
        The smallest size within a standard error of the best, the best, the knee of the objectives, or
        a size. Without validation, the first two use the inner folds.
    max_features : int, optional
        No larger subset is searched or returned.
    keep : names, positions or patterns, optional
        Columns that are in every subset. They count against ``max_features``.
    feature_groups : list, dict or str, optional
        Columns that enter and leave together: a list or dict of groups (each a list of columns or a
        pattern with ``*``), a label for each column, or a regular expression whose brackets capture it.
    costs : sequence or dict, optional
        A cost for each column. Columns that a dict does not name cost 1.
    population_size : int
    max_evaluations : int or "auto"
        The distinct subsets that one search scores on ``objectives``.
    max_time : float, optional
        Seconds for the whole fit, after which, as after Ctrl-C, the best so far is kept.
    checkpoint : path, optional
        A folder of scores from which the same fit resumes.
    n_jobs : int, optional
        The result does not depend on it.
    random_state : int, Generator or RandomState, optional
    verbose : bool
        Show progress on standard error.

    Attributes
    ----------
    front_ : ParetoFront
    support_ : bool (n_features,)
    heldout_score_, heldout_se_ : float
        The mean over outer folds, each scored at the size that the others pick, and its standard error,
        which allows for the rows that folds share.
    heldout_interval_ : (float, float)
        The 95% interval of that score. These and the next three are NaN without validation.
    baseline_score_ : float
        The score of all columns on the same folds.
    selection_frequency_ : float (n_features,)
        The share of outer folds that select each feature at the picked size.
    stability_ : float
        1 when all folds select alike, near 0 when they agree only by chance.
    feature_table_ : DataFrame
        For each column, by name: ``selected``, ``rank`` and ``frequency``; if it is selected, the held-out
        score that is lost without it (``importance``, ``importance_se``) and its ``substitutes``; if not,
        the ``reason``.
    ranking_ : int (n_features,)
        A permutation of 1 to n_features, with 1 for the most useful.
    heldout_predictions_ : DataFrame
        For each row, the ``fold`` that held it out, that fold's ``prediction`` and each class's probability.
    split_ : str
        How the rows were split, and why.
    excluded_ : dict
        The columns that were no candidates, such as identifiers, each with the reason.
    giveaways_ : list of str
        The columns that give the target away alone.
    history_ : DataFrame
        The all-rows search by generation: evaluations, hypervolume, mutation rate and operator shares.
    n_evaluations_ : int
        The subsets that the all-rows search scored.
    task_, metric_, model_ : str
        The task, and the score and the model behind the held-out figures.
    notes_ : list of str
        What ``fit`` warned of.
    stopped_early_, interrupted_ : bool
        Whether ``max_time`` or Ctrl-C ended the fit, and whether it was Ctrl-C.
    seed_ : int
        As ``random_state``, it repeats the fit.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = EvolutionarySelector(max_features=5, random_state=0).fit(X, y)
    >>> selector.heldout_score_ > 0.9
    True
    >>> int(selector.front_.pick(max_features=2).sum())
    2
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        objectives: Any = "auto",
        algorithm: Any = "spea",
        task: str = "auto",
        scoring: Any = None,
        cv: Any = 5,
        validation: Any = 5,
        pick: str | int = "one_se",
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        costs: Any = None,
        population_size: int = 100,
        max_evaluations: int | str = "auto",
        max_time: float | None = None,
        checkpoint: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.objectives = objectives
        self.algorithm = algorithm
        self.task = task
        self.scoring = scoring
        self.cv = cv
        self.validation = validation
        self.pick = pick
        self.max_features = max_features
        self.keep = keep
        self.feature_groups = feature_groups
        self.costs = costs
        self.population_size = population_size
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _select(self, data: Dataset, run: RunContext) -> None:
        scorer = Scorer(self.estimator, check_scoring(self.scoring, data, self.estimator))
        evolution = self._plan(data, scorer)
        if "trees" in evolution.objectives:
            scorer = replace(scorer, family="trees")
        limit = evolution.constraints.max_features
        selection = self._validate(data, run, evolution, scorer, self.pick, limit, cv=evolution.cv)
        if self.family_ != "trees" and "proxy" in evolution.objectives:
            self.notes_ += outlier_notes(data.take(columns=np.flatnonzero(self.front_.pick())))
        self.history_ = pd.DataFrame(selection.history)
        self.n_evaluations_ = selection.n_evaluations

    def _reason_if_useful(self) -> str:
        """Short of a limit, the search and the curve have shown that no further column adds clearly."""
        return OVER_BUDGET if self._is_at_limit() else ADDS_NOTHING

    def _plan(self, data: Dataset, scorer: Scorer) -> Evolution:
        check_rule(self.pick)
        check_count("population_size", self.population_size, lowest=2)
        if self.max_evaluations != "auto":
            check_count("max_evaluations", self.max_evaluations)
        informed = uses_prior(self.algorithm)  # Also refuses an unknown algorithm before any work.
        automatic = isinstance(self.objectives, str) and self.objectives == "auto"
        constraints = Constraints.check(
            data.names, self.max_features, self.keep, self.feature_groups, self.costs
        )
        # The tree proxy stands in well for a tree estimator, whose own fits would add little but time.
        refining = (
            automatic and self.estimator is not None and not (informed and is_tree_model(self.estimator))
        )
        chosen = ["wrapper" if refining else "proxy", *_prices(constraints)]
        if refining and informed:  # An uninformed search has no proxy front to refine.
            chosen.append("proxy")
        objectives = check_objectives(chosen if automatic else self.objectives, fewest=2)
        if set(objectives) <= {"size", "cost"}:
            raise InputError("Size and cost say nothing of the target. Add an objective such as 'proxy'.")
        on_outer_folds = self.validation is not None and self.pick in ("one_se", "best")
        return Evolution(
            objectives=objectives,
            algorithm=self.algorithm,
            cv=self._cvs["cv"],
            constraints=constraints,
            population_size=int(self.population_size),
            max_evaluations=None if self.max_evaluations == "auto" else int(self.max_evaluations),
            refining=refining,
            rule=None if on_outer_folds else self.pick,
            needs_merit=self.validation is not None or self.pick != "knee",
            # Other estimators get the cores fit by fit, and a user's function may not be safe in threads.
            threaded=scorer.is_quick and not any(map(callable, objectives.values())),
        )


def _prices(constraints: Constraints) -> list[str]:
    """What the score is traded against. By cost alone, every free column would join on its luck."""
    if constraints.costs is None:
        return ["size"]
    return ["cost"] if constraints.costs.all() else ["cost", "size"]
