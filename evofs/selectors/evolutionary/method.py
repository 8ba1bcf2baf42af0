"""One evolutionary search, from some rows of a table to their front."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.folds import inner_folds
from evofs.errors import InputError
from evofs.front.pareto import ParetoFront
from evofs.objectives.context import Context
from evofs.objectives.proxy.loss import Proxy
from evofs.search.algorithms import make_search, uses_prior
from evofs.search.result import SearchResult
from evofs.search.run import run_search
from evofs.search.space import Space
from evofs.selectors.control import RunContext
from evofs.selectors.encoding import Constraints, Encoding
from evofs.selectors.evaluator import Evaluator
from evofs.selectors.evolutionary import budget
from evofs.selectors.evolutionary.inner import rank_and_pick
from evofs.selectors.evolutionary.prior import REACH, Prior
from evofs.selectors.evolutionary.refinement import refined, shortlist
from evofs.validation.outer_cv import Selection
from evofs.validation.scorer import Scorer

#: The most bits that a search for predictive subsets considers.
SHORTLIST = 400
_LEAST_REACH = 10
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

    def __call__(self, data: Dataset, rows: Ints | None, run: RunContext) -> Selection:
        data = data.take(rows)
        usable = self.constraints.usable(data)
        encoding = Encoding.build(self.constraints, usable)
        encoding, space = self._start(data, encoding, run.seed)
        context = self._context(data, encoding, run)
        objectives = {
            name: _on_whole_table(f, data, encoding) if callable(f) else f
            for name, f in self.objectives.items()
        }
        evaluate = Evaluator(objectives, context, self.scorer, run)
        slow = evaluate.wrapper is not None and not evaluate.wrapper.compiled
        n_evaluations = self.max_evaluations or budget.automatic_budget(
            self.objectives, space, data.n_rows, self.scorer.estimator, not slow, self.refining
        )

        informed = space.prior is not None and not space.has_at_most(n_evaluations)
        if informed and (slow or "proxy" in self.objectives):
            space = self._warm_up(space, encoding, evaluate.proxy or Proxy(context), run, n_evaluations)

        if space.seeds is not None:  # At least half of the budget is for breeding.
            space = replace(space, seeds=space.seeds[: -(-n_evaluations // 2)])

        def after_batch(done: int) -> None:
            evaluate.after_batch()
            run.report(0.1 + 0.8 * done / n_evaluations)
            if done < n_evaluations:
                run.check_search()

        # A slow model's small budget buys more as many short generations than as one long one.
        population = self.population_size
        if slow and space.prior is not None:
            population = min(population, max(n_evaluations // 10, 10))
        search = make_search(self.algorithm, space, population, n_evaluations, run.seed)
        result = run_search(
            search, lambda genomes: evaluate(encoding.decode(genomes)), n_evaluations, after_batch
        )
        if result.interrupted:
            run.interrupt()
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
            result, names = _best_seeds(space, encoding, context), ("proxy", "size")
        elif evaluate.first_error is not None:
            notes.append(f"Some subsets failed, and were left out. The first cause: {evaluate.first_error}")

        front = ParetoFront(encoding.decode(result.masks), result.values, names, context.data.names)
        if self.refining and evaluate.wrapper is not None and {"wrapper", "proxy"} <= set(names):
            front = refined(front, evaluate.wrapper)
        front = rank_and_pick(front, self.rule, self.needs_merit, self.scorer, context, evaluate.wrapper, run)
        recommended = encoding.widen(front.pick()[None])[0]
        inner_curve = front.inner_curve and replace(front.inner_curve, n_features=data.n_columns)
        front = ParetoFront(
            encoding.widen(front.masks),
            front.values,
            names,
            data.names,
            front.merit,
            recommended,
            None,
            inner_curve,
        )
        return Selection(front, usable, history, count, notes)

    def _costs(self, encoding: Encoding) -> Floats | None:
        return None if self.constraints.costs is None else self.constraints.costs[encoding.columns]

    def _start(self, data: Dataset, encoding: Encoding, seed: int) -> tuple[Encoding, Space]:
        """The space to search, after any shortlisting of the bits."""
        if not uses_prior(self.algorithm) or len(encoding.weights) < 2:
            return encoding, Space(encoding.weights, encoding.room, allow_empty=encoding.n_kept > 0)
        prior = Prior.learn(data.take(columns=encoding.columns), encoding, self._costs(encoding), seed)
        predictive = set(self.objectives) <= _PREDICTIVE
        if predictive and len(encoding.weights) > SHORTLIST:
            bits = np.sort(np.argsort(-prior.weights, kind="stable")[:SHORTLIST])
            encoding, prior = encoding.only(bits), prior.only(bits)
        # Scoring is cubic in the encoded columns, and a text column is up to 50 of them.
        width = np.diff(data.starts)[encoding.columns].mean()
        reach = int(np.clip(2 * REACH / width, _LEAST_REACH, REACH)) if predictive else None
        return encoding, Space(
            encoding.weights, encoding.room, prior.weights, prior.seeds(encoding), encoding.n_kept > 0, reach
        )

    def _context(self, whole: Dataset, encoding: Encoding, run: RunContext) -> Context:
        data = whole.take(columns=encoding.columns)
        return Context(
            data,
            inner_folds(self.cv, data, run.seed),
            costs=self._costs(encoding),
            beside_size="size" in self.objectives or "cost" in self.objectives,
            n_jobs=run.n_jobs,
            seed=run.seed,
            whole=whole,
            group_size=float(encoding.weights.mean()) if len(encoding.weights) else 1.0,
            check_stop=run.check_search,
        )

    def _warm_up(
        self, space: Space, encoding: Encoding, proxy: Proxy, run: RunContext, n_evaluations: int
    ) -> Space:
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
            result = _search_by(loss, space, encoding, count, run.seed, lambda _: run.check_search())
            if result.interrupted:
                run.interrupt()
            space = replace(space, seeds=np.concatenate([result.best(2)[0], space.seeds]))
        if on_proxy or not result.n_evaluations:
            return space
        return replace(space, seeds=shortlist(result, rankings, n_evaluations))


def _on_whole_table(
    function: Callable[..., float], data: Dataset, encoding: Encoding
) -> Callable[..., float]:
    """A user's objective counts columns as the user's table does, constants and copies included."""
    return lambda X, y, mask: function(data.X, y, encoding.widen(mask[None])[0])


def _search_by(
    loss: Callable[[Bools], Floats],
    space: Space,
    encoding: Encoding,
    count: int,
    seed: int,
    after_batch: Callable[[int], None] | None = None,
) -> SearchResult:
    def evaluate(genomes: Bools) -> Floats:
        masks = encoding.decode(genomes)
        return np.column_stack([loss(masks), np.count_nonzero(masks, axis=1)])

    return run_search(make_search("spea", space, 100, count, seed), evaluate, count, after_batch)


def _best_seeds(space: Space, encoding: Encoding, context: Context) -> SearchResult:
    count = 100 if space.seeds is None else len(space.seeds)
    return _search_by(Proxy(context), space, encoding, count, context.seed)
