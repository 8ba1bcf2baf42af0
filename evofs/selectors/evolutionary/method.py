"""One evolutionary search, from some rows of a table to their front."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.data.dataset import Dataset
from evofs.data.folds import inner_folds
from evofs.front.pareto import ParetoFront
from evofs.objectives.context import Context
from evofs.objectives.proxy.loss import REVISION, Proxy
from evofs.objectives.table import build_objective
from evofs.runtime.evaluator import Evaluator, RunContext, failure_notes
from evofs.runtime.fingerprints import digest
from evofs.search.algorithms import make_search, uses_prior
from evofs.search.result import SearchResult
from evofs.search.run import run_search
from evofs.search.space import Space
from evofs.selectors.encoding import Constraints, Encoding
from evofs.selectors.evolutionary import budget
from evofs.selectors.evolutionary.inner import rank_and_pick
from evofs.selectors.evolutionary.prior import MAX_BRED_SIZE, Prior
from evofs.selectors.evolutionary.refinement import refined, shortlist
from evofs.validation.scorer import FoldScores, Scorer
from evofs.validation.selection import Selection

#: The most bits that a search for predictive subsets considers.
SHORTLIST = 400
_LEAST_BRED_SIZE = 10
_PREDICTIVE = {"proxy", "wrapper", "size", "cost"}


@dataclass(frozen=True, eq=False)
class Evolution:
    """The checked settings of ``EvolutionarySelector``, as a ``SelectionMethod``.

    With ``refining``, the wrapper starts from the proxy's front and gets a small budget. ``rule`` is the
    pick that a front makes by itself, or None when outer folds will choose. Without ``needs_merit``, no
    model ranks a front of filter criteria.
    """

    objectives: dict[str, Any]
    algorithm: Any
    scorer: Scorer
    cv: Any
    constraints: Constraints
    population_size: int
    max_evaluations: int | None
    refining: bool
    rule: Any
    needs_merit: bool
    threaded: bool

    def __call__(self, data: Dataset, run: RunContext) -> Selection:
        usable = self.constraints.usable(data)  # 1. Set constants and copies aside.
        encoding = Encoding.build(self.constraints, usable)
        prior = self._rank(data, encoding, run.seed)  # 2. Rank the columns.
        encoding, space = self._shortlist(data, encoding, prior)  # 3. Keep the most promising.
        search = _Search(self, data, encoding, space, run)
        search.warm_up()  # 4. Improve the seeds on a cheaper objective.
        return search.evolve(usable)  # 5. Breed subsets on the objectives.

    def costs(self, encoding: Encoding) -> Floats | None:
        return None if self.constraints.costs is None else self.constraints.costs[encoding.columns]

    def _rank(self, data: Dataset, encoding: Encoding, seed: int) -> Prior | None:
        if not uses_prior(self.algorithm) or len(encoding.weights) < 2:
            return None
        return Prior.learn(data.take(columns=encoding.columns), encoding, self.costs(encoding), seed)

    def _shortlist(self, data: Dataset, encoding: Encoding, prior: Prior | None) -> tuple[Encoding, Space]:
        if prior is None:
            return encoding, Space(encoding.weights, encoding.max_added, allow_empty=encoding.n_kept > 0)
        predictive = set(self.objectives) <= _PREDICTIVE
        if predictive and len(encoding.weights) > SHORTLIST:
            bits = np.sort(np.argsort(-prior.weights, kind="stable")[:SHORTLIST])
            encoding, prior = encoding.only(bits), prior.only(bits)
        # Scoring is cubic in the encoded columns, and a categorical column is up to 50 of them.
        width = np.diff(data.starts)[encoding.columns].mean()
        bred = (
            int(np.clip(2 * MAX_BRED_SIZE / width, _LEAST_BRED_SIZE, MAX_BRED_SIZE)) if predictive else None
        )
        seeds, allow_empty = prior.seeds(encoding), encoding.n_kept > 0
        return encoding, Space(encoding.weights, encoding.max_added, prior.weights, seeds, allow_empty, bred)


class _Search:
    """The objectives, the budget and the space of one search."""

    def __init__(
        self, method: Evolution, whole: Dataset, encoding: Encoding, space: Space, run: RunContext
    ) -> None:
        self.method, self.encoding, self.space, self.run = method, encoding, space, run
        self.whole, data = whole, whole.take(columns=encoding.columns)
        self.context = Context(
            data,
            inner_folds(method.cv, data, run.seed),
            costs=method.costs(encoding),
            beside_size="size" in method.objectives or "cost" in method.objectives,
            n_jobs=run.n_jobs,
            seed=run.seed,
            whole=whole,
            group_size=float(encoding.weights.mean()) if len(encoding.weights) else 1.0,
            check_stop=run.check_stop,
        )
        self.evaluators = {name: self._evaluator(name, item) for name, item in method.objectives.items()}
        wrapper = self.evaluators.get("wrapper")
        self.wrapper = wrapper if isinstance(wrapper, FoldScores) else None
        self.slow = self.wrapper is not None and not self.wrapper.compiled
        self.budget = method.max_evaluations or budget.automatic_budget(
            method.objectives, space, data.n_rows, method.scorer.estimator, not self.slow, method.refining
        )

    def _evaluator(self, name: str, objective: Any) -> Evaluator:
        data = self.context.data
        if objective == "wrapper":
            return self.method.scorer.on(data, self.context.folds, self.run)
        custom = callable(objective)
        built = build_objective(self._on_whole_table(objective) if custom else objective, self.context)
        cached = custom or (self.run.cache.persistent and name not in ("size", "cost"))
        topic = f"{name}-{REVISION if name == 'proxy' else 1}-{digest(data.rows, data.columns)}"
        return Evaluator(built, self.run, topic if cached else None)

    def _on_whole_table(self, function: Callable[..., float]) -> Callable[..., float]:
        """A user's objective counts columns as the user's table does, constants and copies included."""
        return lambda X, y, mask: function(self.whole.X, y, self.encoding.widen(mask[None])[0])

    def warm_up(self) -> None:
        """Add seeds from searches on cheaper objectives: the proxy's linear part, then all of it."""
        on_proxy, space = "proxy" in self.evaluators, self.space
        if space.prior is None or space.has_at_most(self.budget) or not (self.slow or on_proxy):
            return
        proxy: Any = self.evaluators["proxy"].source if on_proxy else Proxy(self.context)
        full = budget.proxy_budget(space)
        if on_proxy and not self.method.refining:
            self._search_by(proxy.quick, budget.WARM_UP * min(full, self.budget))
            return
        self._search_by(proxy.quick, budget.WARM_UP * full)
        result = self._search_by(proxy, full)
        self.space = replace(space, seeds=shortlist(result, space.seeds, self.budget))

    def _search_by(self, loss: Callable[[Bools], Floats], count: int) -> SearchResult:
        """Search ``loss`` against size, and put the best subsets of each size before the seeds."""

        def evaluate(genomes: Bools) -> Floats:
            masks = self.encoding.decode(genomes)
            return np.column_stack([loss(masks), np.count_nonzero(masks, axis=1)])

        search = make_search("spea", self.space, 100, count, self.run.seed)
        result = run_search(search, evaluate, count, lambda _: not self.run.is_over())
        if self.space.seeds is not None:
            self.space = replace(self.space, seeds=np.concatenate([result.best(2)[0], self.space.seeds]))
        return result

    def evolve(self, usable: Bools) -> Selection:
        """Run the main search, and rank its front."""
        method, run, space, evaluators = self.method, self.run, self.space, list(self.evaluators.values())
        if space.seeds is not None:  # At least half of the budget is for breeding.
            space = replace(space, seeds=space.seeds[: -(-self.budget // 2)])
        population = method.population_size
        if self.slow and space.prior is not None:
            # A slow model's small budget buys more as many short generations than as one long one.
            population = min(population, max(self.budget // 10, 10))

        def evaluate(genomes: Bools) -> Floats:
            masks = self.encoding.decode(genomes)
            return np.column_stack([evaluator(masks) for evaluator in evaluators])

        search = make_search(method.algorithm, space, population, self.budget, run.seed)
        result = run_search(search, evaluate, self.budget, lambda n: run.proceed(0.1 + 0.8 * n / self.budget))
        notes, names, history = (
            failure_notes(evaluators, len(result.masks) > 0),
            self.evaluators,
            result.history,
        )
        count = result.n_evaluations
        if any(evaluator.cut_short for evaluator in evaluators):
            count = int(np.isfinite(result.scores).all(axis=1).sum())
        if not len(result.masks):
            notes = ["The search stopped before it had scored a subset, so the front is the proxy's."]
            result = self._search_by(Proxy(self.context), 100 if space.seeds is None else len(space.seeds))
            return Selection(self._front(result, ("proxy", "size")), usable, history, count, notes)
        return Selection(self._front(result, tuple(names)), usable, history, count, notes)

    def _front(self, result: SearchResult, names: tuple[str, ...]) -> ParetoFront:
        """The ranked front over the whole table's columns."""
        method, encoding = self.method, self.encoding
        front = ParetoFront(encoding.decode(result.masks), result.values, names, self.context.data.names)
        if method.refining and self.wrapper is not None and {"wrapper", "proxy"} <= set(names):
            front = refined(front, self.wrapper)
        front = rank_and_pick(
            front, method.rule, method.needs_merit, method.scorer, self.context, self.wrapper, self.run
        )
        return replace(
            front,
            masks=encoding.widen(front.masks),
            feature_names=self.whole.names,
            recommended=encoding.widen(front.pick()[None])[0],
            inner_curve=front.inner_curve and replace(front.inner_curve, n_features=self.whole.n_columns),
        )
