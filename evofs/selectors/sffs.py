"""Floating forward selection, on the same wrapper and kernels as the evolutionary search."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from evofs.arrays import Bools, Floats
from evofs.data.dataset import Dataset
from evofs.data.folds import inner_folds
from evofs.data.scorable import scorable_folds
from evofs.errors import InputError
from evofs.front.pareto import ParetoFront
from evofs.objectives.context import Context
from evofs.objectives.scoring import check_scoring, metric_name
from evofs.objectives.wrapper.objective import Wrapper
from evofs.runtime.cluster import worker_count
from evofs.runtime.evaluator import Evaluator, RunContext, failure_notes
from evofs.search.floating import FloatingSearch
from evofs.selectors.base import Selector, draw_seed
from evofs.selectors.encoding import Constraints, Encoding

#: Every step scores each column that is left, so a search to the full width would take very long.
_AUTO_FEATURES = 20
#: The shrinkage of the default LDA's covariance.
_SHRINKAGE = 0.4


class SFFSSelector(Selector):
    """Sequential floating forward selection (Pudil et al. 1994).

    Each step adds the column that raises the cross-validated score most, then drops columns for as long
    as that beats the best subset known of the smaller size. Of the subsets that it visited, the
    one with the highest score is selected.

    Parameters
    ----------
    estimator : estimator, default=None
        The model to wrap. By default, shrinkage LDA or ridge regression on z-scores, with missing cells
        at the mean and text as indicators.
    max_features : int, "auto" or None, default="auto"
        The size at which the search ends. ``"auto"`` is 20 beyond ``keep``; ``None`` is every column.
    min_features : int, default=None
        No smaller subset is returned, and "auto" goes at least this far.
    costs, max_cost : default=None
        As in :class:`~evofs.EvolutionarySelector`. A step adds only what the budget still allows.
    task, scoring, cv, keep, feature_groups, n_jobs
        As in :class:`~evofs.EvolutionarySelector`.
    random_state : int, Generator or RandomState, default=None
        Shuffles the folds and seeds the estimator. By default the rows stay in order, as in
        ``cross_val_score``, and every fit gives the same result.

    Attributes
    ----------
    front_ : ParetoFront
        At each size, the best subset that the search visited, even where a smaller one scores higher.
    support_ : bool (n_features,)
    search_score_ : float
        The selected subset's mean score on the folds that chose it. It flatters: for a held-out score use
        :class:`~evofs.ValidatedSelector` or :func:`~evofs.compare`.
    split_, excluded_
        As in :class:`~evofs.EvolutionarySelector`.
    n_evaluations_ : int
        The subsets that were scored, each once.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> selector = SFFSSelector(max_features=4).fit(*load_wine(return_X_y=True))
    >>> selector.front_.sizes.tolist()
    [1, 2, 3, 4]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        max_features: int | str | None = "auto",
        min_features: int | None = None,
        costs: Any = None,
        max_cost: float | None = None,
        task: str = "auto",
        scoring: Any = None,
        cv: Any = 5,
        keep: Any = None,
        feature_groups: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.max_features = max_features
        self.min_features = min_features
        self.costs = costs
        self.max_cost = max_cost
        self.task = task
        self.scoring = scoring
        self.cv = cv
        self.keep = keep
        self.feature_groups = feature_groups
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _select(self, data: Dataset, run: RunContext) -> None:
        constraints = self.constraints_on(data)
        encoding = Encoding.build(constraints, constraints.usable(data))
        part = data.take(columns=encoding.columns)
        wrapper = Wrapper(replace(self._context(part), check_stop=run.extended.check_stop))
        # Until a first step is scored there is nothing to keep, so that may go past the search's share.
        limit = run.extended

        def score(masks: Bools) -> Floats:
            limit.check_stop()
            return wrapper(masks)

        topic = "sffs" if run.cache.persistent or not wrapper.compiled else None
        evaluator = Evaluator(score, run, topic, batch_size=worker_count(self.n_jobs), source=wrapper)

        def loss(genomes: Bools) -> Floats:
            nonlocal limit
            masks = encoding.decode(genomes)
            losses, limit = evaluator(part.expand(masks) if self.estimator is None else masks), run
            return losses

        space = encoding.space
        search = FloatingSearch(
            loss, space.weights, space.max_size, encoding.n_kept > 0, space.costs, space.max_cost
        )
        genomes, losses = search.run()
        self.notes_ += failure_notes([evaluator], any_scored=len(genomes) > 0)
        if not len(genomes):
            run.check_stop()

        if not (large_enough := space.holds(genomes)).any():
            run.check_stop()
            raise InputError(
                f"The floating search ended below min_features={self.min_features}, as nothing more fitted "
                "its limits. Loosen one, or use the evolutionary search."
            )
        genomes, losses = genomes[large_enough], losses[large_enough]
        masks = encoding.widen(encoding.decode(genomes))
        values = np.column_stack([losses, masks.sum(axis=1)])
        # Rounding lets the smaller subset win a tie that the order of a sum would otherwise decide.
        best = losses.round(12).argmin()
        self.front_ = ParetoFront(
            masks, values, ("wrapper", "size"), data.names, -losses, masks[best], costs=constraints.costs
        )
        self.search_score_ = float(-losses[best])
        self.n_evaluations_ = search.n_evaluations

    def constraints_on(self, data: Dataset) -> Constraints:
        """The package's own way to the checked limits, groups and costs."""
        automatic = self.max_features == "auto"
        limit = None if automatic else self.max_features
        constraints = Constraints.check(
            data.names,
            limit,
            self.keep,
            self.feature_groups,
            self.costs,
            min_features=self.min_features,
            max_cost=self.max_cost,
            candidates=data.candidates,
        )
        if not automatic:
            return constraints
        max_added = max(_AUTO_FEATURES, np.bincount(constraints.groups).max() + constraints.min_features)
        return replace(constraints, max_features=int(constraints.kept.sum() + max_added))

    def _context(self, data: Dataset) -> Context:
        seed = None if self.random_state is None else draw_seed(self.random_state)
        folds = inner_folds(self._cvs["cv"], data, seed)
        scoring, estimator = check_scoring(self.scoring, data, self.estimator), self.estimator
        folds, note = scorable_folds(folds, data, metric_name(scoring))
        self.notes_ += [note] if note else []
        if estimator is None:
            data = data.with_table(data.standardized)
            estimator = (
                LinearDiscriminantAnalysis(solver="lsqr", shrinkage=_SHRINKAGE) if data.n_classes else Ridge()
            )
        return Context(data, folds, estimator, scoring, n_jobs=self.n_jobs, seed=seed or 0)
