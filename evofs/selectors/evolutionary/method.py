"""One evolutionary search, from some rows of a table to their front."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats
from evofs.data.dataset import Dataset
from evofs.data.folds import inner_folds, quick_folds
from evofs.front.pareto import ParetoFront
from evofs.objectives.context import Context, Objective
from evofs.objectives.proxy.loss import REVISION
from evofs.objectives.proxy.trees import TreeProxy
from evofs.objectives.table import PROXIES, Custom, build_objective
from evofs.runtime.evaluator import Evaluator, RunContext, failure_notes
from evofs.runtime.fingerprints import digest
from evofs.search.algorithms import make_search, uses_prior
from evofs.search.packing import pack
from evofs.search.result import SearchResult
from evofs.search.run import run_search
from evofs.search.space import Space
from evofs.selectors.encoding import Constraints, Encoding
from evofs.selectors.evolutionary import budget
from evofs.selectors.evolutionary.extension import extension_of
from evofs.selectors.evolutionary.finalists import finalists, prior_discount
from evofs.selectors.evolutionary.inner import rank_and_pick
from evofs.selectors.evolutionary.linear_orders import LinearRankings
from evofs.selectors.evolutionary.prior import Prior
from evofs.selectors.evolutionary.refinement import refined, shortlist
from evofs.selectors.evolutionary.start import promising_bits, seeded_space, with_bred_seeds
from evofs.selectors.evolutionary.tree_orders import tree_orders
from evofs.validation.scorer import FoldScores, Scorer
from evofs.validation.selection import Selection

#: A search on these objectives alone is after predictive subsets, and may rely on the rankings.
_PREDICTIVE = {*PROXIES, "wrapper", "size", "cost"}
#: The population of a search that only prepares, or stands in for, the main one.
_POPULATION = 100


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
        search = _Search(
            self, data.without_rare_labels(), scorer, Encoding.build(self.constraints, usable), run
        )
        prior = search.rank()  # 2. Rank the columns.
        search.shortlist(prior)  # 3. Keep the most promising, and make seeds of them.
        search.warm_up()  # 4. Improve the seeds on a cheaper objective.
        return search.evolve(usable, prior)  # 5. Breed subsets, and rank their front.


class _Search:
    """The steps of one search, and the space, the objectives and the budget that they hand on."""

    def __init__(
        self, method: Evolution, whole: Dataset, scorer: Scorer, encoding: Encoding, run: RunContext
    ) -> None:
        self.method, self.whole, self.scorer, self.run = method, whole, scorer, run
        self.predictive = set(method.objectives) <= _PREDICTIVE
        self.on_proxy = not PROXIES.isdisjoint(method.objectives)
        self.on_trees = self.on_proxy and scorer.family == "trees"
        self.price = "size" if encoding.costs is None else "cost"
        # A subset that a smaller one beats is off the front only if there is no third objective.
        self.racing = self.on_trees and set(method.objectives) - PROXIES == {"size"}
        self.all_bits = encoding
        self._restrict_to(encoding)

    def rank(self) -> Prior | None:
        data, encoding = self.context.data, self.encoding
        if not uses_prior(self.method.algorithm) or len(encoding.weights) < 2:
            return None
        linear = LinearRankings(data, encoding, self.run.seed)
        pairs = linear.pairs()
        if self.on_trees:
            orders = tree_orders(self._proxy(), data, encoding, pairs, self.scorer.estimator, self.run)
            orders.append(linear.additive())
        else:
            orders = linear.orders()
        if encoding.costs is not None:
            orders.append(linear.by_price(encoding.costs))
        return Prior.of(orders, pairs, linear.evidence())

    def shortlist(self, prior: Prior | None) -> None:
        if prior is not None and self.predictive and len(self.encoding.weights) > constants.SHORTLIST:
            bits = promising_bits(self.encoding, prior)
            self._restrict_to(self.encoding.only(bits))
            prior = prior.only(bits)
        self.prior, self.space = prior, seeded_space(self.encoding, prior, self.on_trees, self.predictive)
        if self.method.rule is None:  # The extension gives the held-out curve a subset of each larger size.
            self.space = with_bred_seeds(self.space)
        self._rivals: list[Bools] = []
        # Racing now and then costs the search a good parent, which only a slow proxy makes up for.
        if self.racing and self.space.seeds is not None and self._proxy().is_slow:
            self._rivals = [self.encoding.decode(self.space.seeds)]
            self._proxy().race_against(*self._rivals)
        self.evaluators = {name: self._evaluator(name, item) for name, item in self.method.objectives.items()}
        wrapper = self.evaluators.get("wrapper")
        self.wrapper = wrapper if isinstance(wrapper, FoldScores) else None
        self.slow = self.wrapper is not None and not self.wrapper.compiled
        self.budget = self.method.max_evaluations or self._automatic_budget()

    def warm_up(self) -> None:
        """Add seeds from searches on cheaper objectives: the proxy's linear part, then all of the proxy."""
        space, trees = self.space, self.scorer.family == "trees"
        for_model = self.wrapper is not None and (self.method.refining or (self.slow and not self.on_proxy))
        if space.prior is None or space.has_at_most(self.budget) or not (for_model or self.on_proxy):
            return
        full = budget.for_proxy(space, trees)
        if not trees:
            count = constants.WARM_UP * (full if for_model else min(full, self.budget))
            self._search_by(self._proxy().quick, count, with_bred_seeds(space))
        if for_model:
            result = self._search_by(self._proxy(), full, self.space)
            self.space = replace(space, seeds=shortlist(result, space.seeds, self.budget))

    def evolve(self, usable: Bools, prior: Prior | None) -> Selection:
        """Run the main search, and rank its front."""
        run, space, evaluators = self.run, self.space, list(self.evaluators.values())
        if space.seeds is not None:  # At least half of the budget is for breeding.
            space = replace(space, seeds=space.seeds[: -(-self.budget // 2)])
        population = self.method.population_size
        if (self.slow or self.on_trees) and space.prior is not None:
            # A small budget buys more as many short generations than as one long one.
            population = min(population, max(self.budget // 10, 10))
        search = make_search(self.method.algorithm, space, population, self.budget, run.seed)
        result = run_search(
            search,
            self._values_of(*evaluators),
            self.budget,
            lambda n: run.proceed(0.1 + 0.8 * n / self.budget),
        )

        notes, names = failure_notes(evaluators, len(result.masks) > 0), tuple(self.evaluators)
        history, count = result.history, result.n_evaluations
        if any(evaluator.cut_short for evaluator in evaluators):
            count = int(np.isfinite(result.scores).all(axis=1).sum())
        if not len(result.masks):
            notes = ["The search stopped before it had scored a subset, so the front is the proxy's."]
            n_subsets = _POPULATION if space.seeds is None else len(space.seeds)
            result = self._search_by(self._proxy(), n_subsets, space)
            names = "proxy", self.price
        elif self.on_trees and self.predictive and self.wrapper is None and not run.is_over():
            result = self._rescored(result)
        front = self._front(result, names)
        extension = None
        if prior is not None and self.predictive and front.merit is not None:
            extension = extension_of(front, self.all_bits, prior, self.whole)
        return Selection(front, usable, self.scorer, history, count, notes, extension)

    def _restrict_to(self, encoding: Encoding) -> None:
        method, run, data = self.method, self.run, self.whole.take(columns=encoding.columns)
        self.encoding = encoding
        self._built_proxy: Any = None
        by_proxy = self.on_proxy and "wrapper" not in method.objectives and isinstance(method.cv, int)
        self.context = Context(
            data,
            (quick_folds if by_proxy else inner_folds)(method.cv, data, run.seed),
            costs=encoding.costs,
            beside_size="size" in method.objectives or "cost" in method.objectives,
            n_jobs=run.n_jobs,
            seed=run.seed,
            whole=self.whole,
            group_size=float(encoding.weights.mean()) if len(encoding.weights) else 1.0,
            family=self.scorer.family or "kernel",
            check_stop=run.check_stop,
        )

    def _proxy(self) -> Any:
        """The family's proxy, on the columns that are searched."""
        self._built_proxy = self._built_proxy or build_objective("proxy", self.context)
        return self._built_proxy

    def _evaluator(self, name: str, objective: Any) -> Evaluator:
        data, run = self.context.data, self.run
        if objective == "wrapper":
            return self.scorer.on(data, self.context.folds, run)
        # A raced value depends on the rivals, and a stop during the ranking leaves other ones.
        inputs = digest(data.rows, data.columns, *self._rivals)
        topic = f"{name}-{REVISION if name in PROXIES else 1}-{inputs}"
        if callable(objective):
            # A user's objective counts columns as the user's table does, constants and copies included.
            custom = Custom(objective, replace(self.context, data=self.whole))
            return Evaluator(lambda masks: custom(self.encoding.widen(masks)), run, topic, source=custom)
        built = self._proxy() if name in PROXIES else build_objective(objective, self.context)
        return Evaluator(built, run, topic if run.cache.persistent and name not in ("size", "cost") else None)

    def _automatic_budget(self) -> int:
        if self.wrapper is not None:
            return budget.for_model(
                self.scorer.estimator, self.whole.n_rows, not self.slow, self.method.refining
            )
        if self.on_trees:
            return budget.for_proxy(self.space, on_trees=True)
        if any(map(callable, self.method.objectives.values())):
            return budget.ENUMERATION
        return budget.for_proxy(self.space, on_trees=False) if self.on_proxy else budget.PAPER

    def _values_of(self, *objectives: Objective) -> Callable[[Bools], Floats]:
        """The function from genomes to their values (n_genomes, n_objectives)."""

        def evaluate(genomes: Bools) -> Floats:
            masks = self.encoding.decode(genomes)
            return np.column_stack([objective(masks) for objective in objectives])

        return evaluate

    def _search_by(self, loss: Objective, count: int, space: Space) -> SearchResult:
        """Search ``loss`` against size or cost, and put the best subsets of each before the seeds."""
        search = make_search("spea", space, _POPULATION, count, self.run.seed)
        evaluate = self._values_of(loss, build_objective(self.price, self.context))
        result = run_search(search, evaluate, count, lambda _: not self.run.is_over())
        if self.space.seeds is not None:
            best = [result.best(2)[0]] if self.price == "size" else [result.masks, result.best(1)[0]]
            self.space = replace(self.space, seeds=np.concatenate([*best, self.space.seeds]))
        return result

    def _rescored(self, result: SearchResult) -> SearchResult:
        """The tree search's finalists, with the proxy's values from a larger model on fresh folds."""
        is_proxy = [name in PROXIES for name in self.evaluators]
        genomes = finalists(result, is_proxy.index(True), self.encoding, self.prior)
        full = TreeProxy(self.context, full=True)
        if self.racing:
            full.race_against(self.encoding.decode(genomes))
        objectives = (full if name in PROXIES else evaluator for name, evaluator in self.evaluators.items())
        scores = self._values_of(*objectives)(genomes)
        if self.prior is not None:
            scores[:, is_proxy] *= prior_discount(genomes, self.prior, full.information)[:, None]
        return replace(result, genomes=pack(genomes), scores=scores)

    def _front(self, result: SearchResult, names: tuple[str, ...]) -> ParetoFront:
        """The ranked front over the whole table's columns."""
        method, encoding = self.method, self.encoding
        front = ParetoFront(
            encoding.decode(result.masks), result.values, names, self.context.data.names, costs=encoding.costs
        )
        if method.refining and self.wrapper is not None and {"wrapper", "proxy"} <= set(names):
            front = refined(front, self.wrapper)
        front = rank_and_pick(
            front, method.rule, method.needs_merit, self.scorer, self.context, self.wrapper, self.run
        )
        return replace(
            front,
            masks=encoding.widen(front.masks),
            feature_names=self.whole.names,
            costs=encoding.all_costs,
            recommended=encoding.widen(front.pick()[None])[0],
            inner_curve=front.inner_curve and replace(front.inner_curve, n_features=self.whole.n_columns),
        )
