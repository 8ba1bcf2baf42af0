"""One evolutionary search, from some rows of a table to their front."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.folds import inner_folds
from evofs.errors import InputError
from evofs.front import ParetoFront
from evofs.objectives.context import Context
from evofs.objectives.proxy import Proxy
from evofs.search.algorithms import make_search, uses_prior
from evofs.search.result import SearchResult
from evofs.search.run import run_search
from evofs.search.space import Space
from evofs.selectors import budget
from evofs.selectors.control import Turn
from evofs.selectors.evaluator import Evaluator
from evofs.selectors.folding import Found
from evofs.selectors.genes import Constraints, Genes
from evofs.selectors.inner import rank_and_pick
from evofs.selectors.judge import Judge
from evofs.selectors.prior import REACH, Prior
from evofs.selectors.refinement import refined, shortlist

#: The most bits that a search for predictive subsets considers.
SHORTLIST = 400
_LEAST_REACH = 10
_PREDICTIVE = {"proxy", "wrapper", "size", "cost"}


@dataclass(frozen=True, eq=False)
class Evolution:
    """The checked settings of ``EvolutionarySelector``, as a ``Finder``.

    With ``refining``, the wrapper starts from the proxy's front and gets a small budget. ``rule`` is the
    pick that a front makes by itself, or None when outer folds will choose. Without ``needs_merit``, no
    model ranks a front of filter criteria.
    """

    objectives: dict[str, Any]
    algorithm: Any
    judge: Judge
    cv: Any
    constraints: Constraints
    population_size: int
    max_evaluations: int | None
    refining: bool
    rule: Any
    needs_merit: bool
    threaded: bool

    def __call__(self, data: Dataset, rows: Ints | None, turn: Turn) -> Found:
        data = data.take(rows)
        usable = self.constraints.usable(data)
        genes = Genes.build(self.constraints, usable)
        genes, space = self._start(data, genes, turn.seed)
        context = self._context(data, genes, turn)
        objectives = {
            name: _on_whole_table(f, data, genes) if callable(f) else f for name, f in self.objectives.items()
        }
        evaluate = Evaluator(objectives, context, self.judge, turn)
        slow = evaluate.wrapper is not None and not evaluate.wrapper.compiled
        n_evaluations = self.max_evaluations or budget.automatic_budget(
            self.objectives, space, data.n_rows, self.judge.estimator, not slow, self.refining
        )

        informed = space.prior is not None and not space.has_at_most(n_evaluations)
        if informed and (slow or "proxy" in self.objectives):
            space = self._warm_up(space, genes, evaluate.proxy or Proxy(context), turn, n_evaluations)

        if space.seeds is not None:  # At least half of the budget is for breeding.
            space = replace(space, seeds=space.seeds[: -(-n_evaluations // 2)])

        def after_batch(done: int) -> None:
            evaluate.after_batch()
            turn.report(0.1 + 0.8 * done / n_evaluations)
            if done < n_evaluations:
                turn.check_search()

        # A slow model's small budget buys more as many short generations than as one long one.
        population = self.population_size
        if slow and space.prior is not None:
            population = min(population, max(n_evaluations // 10, 10))
        search = make_search(self.algorithm, space, population, n_evaluations, turn.seed)
        result = run_search(
            search, lambda genomes: evaluate(genes.decode(genomes)), n_evaluations, after_batch
        )
        if result.interrupted:
            turn.interrupt()
        history, count, names = (
            result.history,
            result.n_evaluations - evaluate.n_unscored,
            tuple(self.objectives),
        )
        notes = []
        if not len(result.masks):
            if not result.stopped:
                cause = evaluate.first_error
                raise InputError(
                    f"Every subset failed. The first cause: {cause or 'a value of NaN'}"
                ) from cause
            notes.append("The search stopped before it had scored a subset, so the front is the proxy's.")
            result, names = _best_seeds(space, genes, context), ("proxy", "size")
        elif evaluate.first_error is not None:
            notes.append(f"Some subsets failed, and were left out. The first cause: {evaluate.first_error}")

        front = ParetoFront(genes.decode(result.masks), result.values, names, context.data.names)
        if self.refining and evaluate.wrapper is not None and {"wrapper", "proxy"} <= set(names):
            front = refined(front, evaluate.wrapper)
        front = rank_and_pick(front, self.rule, self.needs_merit, self.judge, context, evaluate.wrapper, turn)
        recommended = genes.widen(front.pick()[None])[0]
        inner_curve = front.inner_curve and replace(front.inner_curve, n_features=data.n_columns)
        front = ParetoFront(
            genes.widen(front.masks),
            front.values,
            names,
            data.names,
            front.merit,
            recommended,
            None,
            inner_curve,
        )
        return Found(front, usable, history, count, notes)

    def _costs(self, genes: Genes) -> Floats | None:
        return None if self.constraints.costs is None else self.constraints.costs[genes.columns]

    def _start(self, data: Dataset, genes: Genes, seed: int) -> tuple[Genes, Space]:
        """The space to search, after any shortlisting of the bits."""
        if not uses_prior(self.algorithm) or len(genes.weights) < 2:
            return genes, Space(genes.weights, genes.room, allow_empty=genes.n_kept > 0)
        prior = Prior.learn(data.take(columns=genes.columns), genes, self._costs(genes), seed)
        predictive = set(self.objectives) <= _PREDICTIVE
        if predictive and len(genes.weights) > SHORTLIST:
            bits = np.sort(np.argsort(-prior.weights, kind="stable")[:SHORTLIST])
            genes, prior = genes.only(bits), prior.only(bits)
        # Scoring is cubic in the encoded columns, and a text column is up to 50 of them.
        width = np.diff(data.starts)[genes.columns].mean()
        reach = int(np.clip(2 * REACH / width, _LEAST_REACH, REACH)) if predictive else None
        return genes, Space(
            genes.weights, genes.room, prior.weights, prior.seeds(genes), genes.n_kept > 0, reach
        )

    def _context(self, whole: Dataset, genes: Genes, turn: Turn) -> Context:
        data = whole.take(columns=genes.columns)
        return Context(
            data,
            inner_folds(self.cv, data, turn.seed),
            costs=self._costs(genes),
            beside_size="size" in self.objectives or "cost" in self.objectives,
            n_jobs=turn.n_jobs,
            seed=turn.seed,
            whole=whole,
            group_size=float(genes.weights.mean()) if len(genes.weights) else 1.0,
            check_stop=turn.check_search,
        )

    def _warm_up(self, space: Space, genes: Genes, proxy: Proxy, turn: Turn, n_evaluations: int) -> Space:
        """Better seeds, from searches on cheaper objectives: the proxy's linear part, then all of it."""
        stages: list[tuple[Callable[[Bools], Floats], int]]
        full = budget.proxy_budget(space)
        on_proxy = "proxy" in self.objectives and not self.refining
        if on_proxy:
            stages = [(proxy.quick, budget.WARM_UP * min(full, n_evaluations))]
        else:
            stages = [(proxy.quick, budget.WARM_UP * full), (proxy, full)]
        rankings = space.seeds
        for loss, count in stages:
            result = _search_by(loss, space, genes, count, turn.seed, lambda _: turn.check_search())
            if result.interrupted:
                turn.interrupt()
            space = replace(space, seeds=np.concatenate([result.best(2)[0], space.seeds]))
        if on_proxy or not result.n_evaluations:
            return space
        return replace(space, seeds=shortlist(result, rankings, n_evaluations))


def _on_whole_table(function: Callable[..., float], data: Dataset, genes: Genes) -> Callable[..., float]:
    """A user's objective counts columns as the user's table does, constants and copies included."""
    return lambda X, y, mask: function(data.X, y, genes.widen(mask[None])[0])


def _search_by(
    loss: Callable[[Bools], Floats],
    space: Space,
    genes: Genes,
    count: int,
    seed: int,
    after_batch: Callable[[int], None] | None = None,
) -> SearchResult:
    def evaluate(genomes: Bools) -> Floats:
        masks = genes.decode(genomes)
        return np.column_stack([loss(masks), np.count_nonzero(masks, axis=1)])

    return run_search(make_search("spea", space, 100, count, seed), evaluate, count, after_batch)


def _best_seeds(space: Space, genes: Genes, context: Context) -> SearchResult:
    count = 100 if space.seeds is None else len(space.seeds)
    return _search_by(Proxy(context), space, genes, count, context.seed)
