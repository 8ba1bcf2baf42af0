"""One evolutionary search, from some rows of a table to their front."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.data.dataset import Dataset
from evofs.data.folds import inner_folds
from evofs.front.curve import ladder
from evofs.front.pareto import ParetoFront
from evofs.objectives.context import Context
from evofs.objectives.proxy.loss import REVISION
from evofs.objectives.proxy.trees import TreeProxy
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
from evofs.selectors.evolutionary.orders import (
    LinearRankings,
    backward_elimination,
    by_importance,
    elimination_by_gain,
    forward_selection,
)
from evofs.selectors.evolutionary.prior import MAX_BRED_SIZE, Prior, prefixes
from evofs.selectors.evolutionary.refinement import refined, shortlist
from evofs.validation.scorer import FoldScores, Scorer
from evofs.validation.selection import Selection

#: The most bits that a search for predictive subsets considers.
SHORTLIST = 400
STEPWISE = [backward_elimination, forward_selection]
_PREDICTIVE = {"proxy", "trees", "wrapper", "size", "cost"}


@dataclass(frozen=True, eq=False)
class Evolution:
    """The checked settings of ``EvolutionarySelector``, as a ``SelectionMethod``.

    With ``refining``, the wrapper starts from the proxy's front and gets a small budget. ``rule`` is the
    pick that a front makes by itself, or None when outer folds will choose. Without ``needs_merit``, no
    model ranks a front of filter criteria.
    """

    objectives: dict[str, Any]
    algorithm: Any
    cv: Any
    constraints: Constraints
    population_size: int
    max_evaluations: int | None
    refining: bool
    rule: Any
    needs_merit: bool
    threaded: bool

    def __call__(self, data: Dataset, scorer: Scorer, run: RunContext) -> Selection:
        usable = self.constraints.usable(data)  # 1. Set constants and copies aside.
        search = _Search(self, data, scorer, Encoding.build(self.constraints, usable), run)
        prior = search.rank()  # 2. Rank the columns.
        search.shortlist(prior)  # 3. Keep the most promising.
        search.warm_up()  # 4. Improve the seeds on a cheaper objective.
        return search.extended(search.evolve(usable), prior)  # 5. Breed subsets on the objectives.


class _Search:
    """The steps of one search, and the space, the objectives and the budget that they hand on."""

    def __init__(
        self, method: Evolution, whole: Dataset, scorer: Scorer, encoding: Encoding, run: RunContext
    ) -> None:
        self.method, self.whole, self.scorer, self.run = method, whole, scorer, run
        self.predictive = set(method.objectives) <= _PREDICTIVE
        self.on_trees = scorer.family == "trees" and not {"proxy", "trees"}.isdisjoint(method.objectives)
        self.all_bits = encoding
        self._use(encoding)

    def _use(self, encoding: Encoding) -> None:
        method, run, data = self.method, self.run, self.whole.take(columns=encoding.columns)
        self.encoding = encoding
        self._proxy: Any = None
        self.context = Context(
            data,
            inner_folds(method.cv, data, run.seed),
            costs=None if method.constraints.costs is None else method.constraints.costs[encoding.columns],
            beside_size="size" in method.objectives or "cost" in method.objectives,
            n_jobs=run.n_jobs,
            seed=run.seed,
            whole=self.whole,
            group_size=float(encoding.weights.mean()) if len(encoding.weights) else 1.0,
            family=self.scorer.family or "kernel",
            check_stop=run.check_stop,
        )

    @property
    def proxy(self) -> Any:
        """The family's proxy on the columns that are searched."""
        self._proxy = self._proxy or build_objective("proxy", self.context)
        return self._proxy

    def rank(self) -> Prior | None:
        data, encoding, run = self.context.data, self.encoding, self.run
        if not uses_prior(self.method.algorithm) or len(encoding.weights) < 2:
            return None
        linear = LinearRankings(data, encoding, run.seed)
        pairs = linear.pairs()
        if self.on_trees:
            by_gain = elimination_by_gain(self.proxy, encoding, pairs)
            orders = [by_gain]
            orders += [f(self.proxy, encoding, by_gain, run) for f in STEPWISE]
            if self.scorer.estimator is not None:
                orders += by_importance(self.scorer.estimator, data, encoding, run.seed)
        else:
            orders = linear.orders()
        if self.context.costs is not None:
            orders.append(linear.by_price(self.context.costs))
        return Prior.of(orders, pairs, len(encoding.weights))

    def shortlist(self, prior: Prior | None) -> None:
        method = self.method
        if prior is not None and self.predictive and len(self.encoding.weights) > SHORTLIST:
            bits = np.sort(np.argsort(-prior.weights, kind="stable")[:SHORTLIST])
            self._use(self.encoding.only(bits))
            prior = prior.only(bits)
        encoding = self.encoding
        self.space = Space(encoding.weights, encoding.max_added, allow_empty=encoding.n_kept > 0)
        if prior is not None:
            bred = MAX_BRED_SIZE if self.predictive else None
            self.space = replace(
                self.space, prior=prior.weights, seeds=prior.seeds(encoding), max_bred_size=bred
            )

        self.evaluators = {name: self._evaluator(name, item) for name, item in method.objectives.items()}
        wrapper = self.evaluators.get("wrapper")
        self.wrapper = wrapper if isinstance(wrapper, FoldScores) else None
        self.slow = self.wrapper is not None and not self.wrapper.compiled
        self.budget = method.max_evaluations or budget.automatic_budget(
            method.objectives,
            self.space,
            self.whole.n_rows,
            self.scorer.estimator,
            not self.slow,
            method.refining,
            self.on_trees,
        )

    def _evaluator(self, name: str, objective: Any) -> Evaluator:
        data = self.context.data
        if objective == "wrapper":
            return self.scorer.on(data, self.context.folds, self.run)
        custom = callable(objective)
        if name in ("proxy", "trees"):
            built = self.proxy
        else:
            built = build_objective(self._on_whole_table(objective) if custom else objective, self.context)
        cached = custom or (self.run.cache.persistent and name not in ("size", "cost"))
        topic = f"{name}-{REVISION if name in ('proxy', 'trees') else 1}-{digest(data.rows, data.columns)}"
        return Evaluator(built, self.run, topic if cached else None)

    def _on_whole_table(self, function: Callable[..., float]) -> Callable[..., float]:
        """A user's objective counts columns as the user's table does, constants and copies included."""
        return lambda X, y, mask: function(self.whole.X, y, self.encoding.widen(mask[None])[0])

    def warm_up(self) -> None:
        """Add seeds from searches on cheaper objectives: the proxy's linear part, then all of it."""
        on_proxy, space = "proxy" in self.evaluators, self.space
        cheaper = self.slow or (on_proxy and not self.on_trees)
        if space.prior is None or space.has_at_most(self.budget) or not cheaper:
            return
        proxy, full = self.proxy, budget.proxy_budget(space)
        if isinstance(proxy, TreeProxy):
            self.space = replace(
                space, seeds=shortlist(self._search_by(proxy, budget.TREES), space.seeds, self.budget)
            )
            return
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
        if (self.slow or self.on_trees) and space.prior is not None:
            # A small budget buys more as many short generations than as one long one.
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
            result = self._search_by(self.proxy, 100 if space.seeds is None else len(space.seeds))
            return Selection(
                self._front(result, ("proxy", "size")), usable, self.scorer, history, count, notes
            )
        return Selection(self._front(result, tuple(names)), usable, self.scorer, history, count, notes)

    def extended(self, selection: Selection, prior: Prior | None) -> Selection:
        """``selection`` with larger subsets for the curve: its largest, then further bits by the prior."""
        front, encoding = selection.front, self.all_bits
        if prior is None or not self.predictive or front.merit is None:
            return selection
        largest = front.masks[front.index_at(len(encoding.bit_of))]
        inside = np.isin(np.arange(len(encoding.weights)), encoding.bit_of[largest])
        sizes = ladder(encoding.n_kept + encoding.max_added)
        sizes = sizes[(sizes > front.sizes.max()) & (sizes < len(encoding.columns))] - encoding.n_kept
        genomes = prefixes(np.where(inside, -np.inf, -prior.weights), encoding.weights, sizes)
        masks = encoding.widen(encoding.decode(genomes))
        totals, firsts = np.unique(masks.sum(axis=1), return_index=True)
        if not len(masks := masks[firsts[totals > front.sizes.max()]]):
            return selection
        known = {"size": masks.sum(axis=1)}
        if (costs := self.method.constraints.costs) is not None:
            known["cost"] = masks @ costs
        values = np.column_stack([known.get(name, np.full(len(masks), np.nan)) for name in front.objectives])
        extension = ParetoFront(masks, values, front.objectives, front.feature_names, known["size"])
        return replace(selection, extension=extension)

    def _front(self, result: SearchResult, names: tuple[str, ...]) -> ParetoFront:
        """The ranked front over the whole table's columns."""
        method, encoding = self.method, self.encoding
        front = ParetoFront(encoding.decode(result.masks), result.values, names, self.context.data.names)
        if method.refining and self.wrapper is not None and {"wrapper", "proxy"} <= set(names):
            front = refined(front, self.wrapper)
        front = rank_and_pick(
            front, method.rule, method.needs_merit, self.scorer, self.context, self.wrapper, self.run
        )
        return replace(
            front,
            masks=encoding.widen(front.masks),
            feature_names=self.whole.names,
            recommended=encoding.widen(front.pick()[None])[0],
            inner_curve=front.inner_curve and replace(front.inner_curve, n_features=self.whole.n_columns),
        )
