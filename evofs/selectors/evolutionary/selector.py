"""The evolutionary selector."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evofs.data.dataset import Dataset
from evofs.data.linear_view import outlier_notes
from evofs.errors import InputError
from evofs.front.curve import check_max_loss
from evofs.front.pareto import check_rule
from evofs.objectives.filters import FILTERS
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
from evofs.validation.size import SizeRule


class EvolutionarySelector(Validated):
    """Find the trade-off between the number of features and the score, and check it on held-out rows.

    ``fit`` searches once on all rows and once inside each outer fold. The folds' fronts, scored on rows
    that their searches never saw, give a curve on which the size is picked. The subset of that size comes
    from the all-rows front.

    Parameters
    ----------
    estimator : estimator, default=None
        Gives the held-out scores, and is what ``"wrapper"`` wraps. With None, each search's training rows
        choose among ridge regression, kernel ridge and boosted trees; see ``family_``.
    objectives : "auto" or sequence of str or callable, default="auto"
        Two or more of ``"wrapper"``, ``"proxy"``, ``"trees"``, ``"size"``, ``"cost"``, ``"intra_class"``,
        ``"inter_class"``, ``"class_correlation"``, ``"cfs"``, ``"laplacian"``, ``"entropy"``,
        ``"inconsistency"``, or functions ``f(X, y, mask) -> float`` to minimise. ``"auto"`` is the proxy, a
        fast stand-in for the model, against size or, with ``costs``, against cost. An estimator then
        refines that front by its own score, unless it is a tree model, for which the proxy is boosted trees.
    algorithm : {"spea", "spea-classic", "nsga2", "spea2"}, SpeaSettings or pymoo algorithm, default="spea"
        The search algorithm. If the evaluations suffice to score every subset, that is done instead.
    task : {"auto", "classification", "regression"}, default="auto"
        "auto" follows the estimator, or else the values of ``y``. Several 0/1 columns are labels.
    scoring : str or callable, default=None
        A scikit-learn scorer. None is R² for regression, macro-F1 for classification, ROC AUC for two
        classes of which one is rare, and micro-averaged average precision for several labels.
    cv : int, splitter or list of (train, test), default=5
        The inner folds. Given splits are cut down to each outer fold's rows.
    validation : int, splitter, list of (train, test) or None, default=5
        The outer folds. A number keeps copies and subjects together, and goes forward in time, where the
        rows call for it; a splitter is used as it is. ``None`` runs one search and gives no held-out score.
    pick : {"one_se", "best", "knee"} or int, default="one_se"
        The smallest or, with ``costs``, the cheapest subset that is about as good as the best; the best;
        the knee of the objectives; or the best of at most so many columns. Without validation, the first
        two use the inner folds.
    max_loss : float, default=None
        In place of ``pick``: the smallest or cheapest subset whose held-out score is within this share of
        that of all columns, as 0.01 for 1%. If there is none, a warning says so.
    min_features, max_features : int, default=None
        No smaller and no larger subset is searched or returned. Equal values give exactly so many columns.
    keep : names, positions or patterns, default=None
        Columns that are in every subset. They count towards the limits on size and cost.
    feature_groups : list, dict or str, default=None
        Columns that enter and leave together: a list or dict of groups (each a list of columns or a
        pattern with ``*``), a label for each column, or a regular expression whose brackets capture it.
    costs : sequence or dict, default=None
        A cost for each column, or a dict in which unnamed columns cost 1 and a key that names a feature
        group prices it once. The curve, the pick and the held-out score then go by cost.
    max_cost : float, default=None
        No dearer subset is searched or returned. It needs ``costs``.
    population_size : int, default=100
        The subsets in each generation.
    max_evaluations : int or "auto", default="auto"
        The distinct subsets that one search scores on ``objectives``. "auto" follows the objectives and
        the table's shape.
    max_time : float, default=None
        Seconds for the whole fit, after which, as after Ctrl-C, the best so far is kept.
    checkpoint : path, default=None
        A folder of scores from which the same fit resumes.
    n_jobs : int, default=None
        The cores to use, or -1 for all. The result does not depend on it.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds and the searches. None draws a seed, which ``seed_`` records.
    verbose : bool, default=False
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
    family_ : {"linear", "kernel", "trees"}
        The kind of model that the all-rows search selected for.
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
        max_loss: float | None = None,
        min_features: int | None = None,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        costs: Any = None,
        max_cost: float | None = None,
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
        self.max_loss = max_loss
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.feature_groups = feature_groups
        self.costs = costs
        self.max_cost = max_cost
        self.population_size = population_size
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def history_(self) -> pd.DataFrame:
        """A row for each generation of the search on all rows."""
        check_is_fitted(self, "_history")
        return pd.DataFrame(list(self._history))

    def _select(self, data: Dataset, run: RunContext) -> None:
        scorer = Scorer(self.estimator, check_scoring(self.scoring, data, self.estimator))
        evolution = self._plan(data, scorer)
        if "trees" in evolution.objectives:
            scorer = replace(scorer, family="trees")
        elif (
            self.estimator is None
            and not evolution.needs_merit
            and set(evolution.objectives) <= {*FILTERS, "size"}
        ):
            scorer = replace(scorer, family="kernel")  # No model is fitted, so none needs a trial.
        limits = evolution.constraints
        rule = SizeRule(self.pick, limits.max_features, self.max_loss, limits.costs, limits.max_cost)
        selection = self._validate(data, run, evolution, scorer, rule, cv=evolution.cv)
        if self.family_ != "trees" and "proxy" in evolution.objectives:
            self.notes_ += outlier_notes(data.take(columns=np.flatnonzero(self.front_.pick())))
        self._history = selection.history
        self.n_evaluations_ = selection.n_evaluations

    def _reason_if_useful(self) -> str:
        """Short of a limit, the search and the curve have shown that no further column adds clearly."""
        return OVER_BUDGET if self._is_at_limit() else ADDS_NOTHING

    def constraints_on(self, data: Dataset) -> Constraints:
        """The package's own way to the checked limits, groups and costs."""
        return Constraints.check(
            *(data.names, self.max_features, self.keep, self.feature_groups, self.costs),
            min_features=self.min_features,
            max_cost=self.max_cost,
            candidates=data.candidates,
        )

    def _plan(self, data: Dataset, scorer: Scorer) -> Evolution:
        check_rule(self.pick)
        if self.max_loss is not None:
            check_max_loss(self.max_loss, None if self.pick == "one_se" else self.pick)
        check_count("population_size", self.population_size, lowest=2)
        if self.max_evaluations != "auto":
            check_count("max_evaluations", self.max_evaluations)
        informed = uses_prior(self.algorithm)  # Also refuses an unknown algorithm before any work.
        automatic = isinstance(self.objectives, str) and self.objectives == "auto"
        constraints = self.constraints_on(data)
        if not isinstance(self.pick, str) and self.pick < constraints.min_features:
            raise InputError(f"pick={self.pick} is less than min_features={self.min_features}.")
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
        # Trees are fitted outside the GIL, and here too seldom for worker processes to pay.
        on_trees = self.estimator is not None and is_tree_model(self.estimator)
        few_fits = on_trees and "wrapper" not in objectives and isinstance(scorer.scoring, str)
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
            threaded=(scorer.is_quick or few_fits) and not any(map(callable, objectives.values())),
        )


def _prices(constraints: Constraints) -> list[str]:
    """What the score is traded against. By cost alone, every free column would join by chance."""
    if constraints.costs is None:
        return ["size"]
    return ["cost"] if constraints.costs.all() else ["cost", "size"]
