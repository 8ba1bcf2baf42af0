"""Rank a front's subsets and pick one, from the rows of its own search alone."""

from dataclasses import replace
from typing import Any

import numpy as np

from evofs.arrays import Floats, Folds, Ints
from evofs.front.curve import Curve, ladder
from evofs.front.pareto import ParetoFront
from evofs.objectives.context import Context
from evofs.objectives.filters import FILTERS
from evofs.objectives.table import PROXIES
from evofs.runtime.evaluator import RunContext
from evofs.validation.scorer import FoldScores, Scorer

#: Of a larger front of filter criteria, the model scores this many subsets, spread over the sizes.
_MOST_CANDIDATES = 40
#: Every subset that is the best within its cost gets a held-out score, so a front keeps this many at most.
_MOST_BUDGETS = 40
#: The kernel model's time is cubic in the rows, and this many are enough to compare subsets.
_MOST_ROWS = 1000


def rank_and_pick(
    front: ParetoFront,
    rule: Any,
    needs_merit: bool,
    scorer: Scorer,
    context: Context,
    wrapper: FoldScores | None,
    run: RunContext,
) -> ParetoFront:
    """``front`` with its merit and its recommendation by ``rule``.

    ``rule`` is None when outer folds will choose. After a stop, the knee stands in for any rule.
    """
    if front.merit is None:
        front = replace(front, merit=_merit_by_objectives(front))
    if front.costs is not None and front.merit is not None:
        front = _thinned(front, front.merit)
    needs_merit &= front.merit is None
    if needs_merit or rule in ("one_se", "best"):
        evaluator = wrapper or scorer.on(context.data, _folds(context, scorer), run.extended)
        if needs_merit:
            merit = _merit_by_model(front, evaluator)
            front = front if evaluator.cut_short else replace(front, merit=merit)
        if rule in ("one_se", "best"):
            front = replace(front, inner_curve=_inner_curve(front, evaluator, scorer))
    if rule is None or (rule in ("one_se", "best") and front.inner_curve is None):
        rule = "knee"
    return replace(front, recommended=front.pick(rule))


def _best_for_their_cost(front: ParetoFront) -> Ints:
    """The rows of the subsets that are the best within their own cost, cheapest first."""
    costs = np.unique(front.measure(by_cost=True))
    return np.array(list(dict.fromkeys(front.index_at(cost, by_cost=True) for cost in costs)))


def _thinned(front: ParetoFront, merit: Floats) -> ParetoFront:
    """The front without the subsets that gain least over the next cheaper one, where there are too many."""
    rows, stays = _best_for_their_cost(front), np.ones(len(front), bool)
    while len(rows) > _MOST_BUDGETS:
        least = 1 + np.diff(merit[rows]).argmin()
        stays[rows[least]], rows = False, np.delete(rows, least)
    return replace(front, masks=front.masks[stays], values=front.values[stays], merit=merit[stays])


def _merit_by_objectives(front: ParetoFront) -> Floats | None:
    """Minus the wrapper, else the proxy, else the user's first objective."""
    own = [name for name in front.objectives if name not in (*FILTERS, "size", "cost")]
    name = next((name for name in ("wrapper", *sorted(PROXIES), *own) if name in own), None)
    return None if name is None else -front.values[:, front.objectives.index(name)]


def _merit_by_model(front: ParetoFront, evaluator: FoldScores) -> Floats:
    rows: Ints = np.arange(len(front))
    if len(front) > _MOST_CANDIDATES:
        steps = ladder(front.sizes.max())
        on_ladder = front.sizes.searchsorted(steps[steps >= front.sizes[0]], side="right") - 1
        between = np.linspace(0, len(front) - 1, max(_MOST_CANDIDATES - len(on_ladder), 2)).astype(int)
        rows = np.union1d(on_ladder, between)
    merit = np.full(len(front), np.nan)
    merit[rows] = -evaluator(front.masks[rows])
    return merit


def _inner_curve(front: ParetoFront, evaluator: FoldScores, scorer: Scorer) -> Curve | None:
    if front.costs is None:
        rows = np.unique([front.index_at(size) for size in ladder(front.sizes.max())])
    else:
        rows = _best_for_their_cost(front)
    scores = evaluator.scores(front.masks[rows]).T
    scored = np.isfinite(scores).all(axis=0)
    if not scored.any():
        return None
    no_baseline, n_features = np.full(len(scores), np.nan), front.masks.shape[1]
    budgets = None if front.costs is None else front.measure(by_cost=True)[rows]
    curve = Curve(
        front.sizes[rows], scores, no_baseline, n_features, scorer.metric, scorer.model, budgets=budgets
    )
    return curve.points(np.asarray(scored))


def _folds(context: Context, scorer: Scorer) -> Folds:
    if scorer.estimator is not None or scorer.family == "trees" or context.data.n_rows <= _MOST_ROWS:
        return context.folds
    sample = context.data.sample_rows(_MOST_ROWS, context.seed)
    return [
        (np.intersect1d(train, sample), test[:: 1 + len(test) // (4 * _MOST_ROWS)])
        for train, test in context.folds
    ]
