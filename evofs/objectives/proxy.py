"""The ``"proxy"`` objective: a smooth, quick stand-in for any model's error."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.proxy import VOTERS_AT_ONCE, Linear, Vote, linear_losses, vote_losses
from evofs.objectives import rankings
from evofs.objectives.context import Context
from evofs.objectives.correlation import class_centres, target_scores
from evofs.objectives.denoising import denoised, overfitting_risk
from evofs.parallel import spread

#: Checkpoints file the proxy's values under this number. Raise it whenever they change.
REVISION = 1

_MOST_CELLS, _SCORED_ROWS, _VOTERS, _QUERIES = 10_000_000, 8000, 1000, 512
_COVARIANCE_COLUMNS = 1500
_SHRINKAGE, _SOFTNESS = 0.3, 1.1
#: Keeps float32 systems solvable on collinear columns.
_LEAST_RIDGE = 0.002
#: New groups differ from known ones in more than noise, so with groups the heavy ridge is heavier.
_HEAVY_RIDGE, _HEAVY_RIDGE_FOR_GROUPS, _GREEDY_STEPS = 4.0, 10.0, 80
_RADIUS, _DOUBT = 0.6, 0.1


class Proxy:
    """The harmonic mean of a regularised linear model's loss and that of a soft vote among neighbours.

    The first rewards additive effects. The second rewards interactions, and punishes noise columns. Both
    are smooth, so a search finds less luck in them than in an accuracy, and the harmonic mean follows
    whichever explains the table better. The higher ``overfitting_risk``, the more the linear model is
    regularised and the less the vote counts. The constants come from ``experiments.quality``.
    """

    def __init__(self, context: Context) -> None:
        data = context.data
        self._risk = overfitting_risk(data)
        self._data = data.sample(max(_MOST_CELLS // data.values.shape[1], _SCORED_ROWS), context.seed)
        self._z = denoised(self._data, self._risk)
        self._greedy = np.full(self._z.shape[1] + 1, np.nan)
        self._seed, self._n_jobs = context.seed, context.n_jobs

    def __call__(self, masks: Bools) -> Floats:
        vote = self._vote
        # Near chance, the vote's loss is mostly luck, which would drown the small gains of a weak signal.
        chance = float(np.sum((vote.truth - vote.average) ** 2)) / len(vote.truth)
        useless = chance * (1 - min(2 / np.sqrt(len(vote.truth)), 0.2))
        heard = vote.n_real / min(self._data.n_rows, _SCORED_ROWS)
        weight = np.sqrt(heard) / (1 + (self._risk / 0.02) ** 2)
        return (1 + weight) / (
            1 / self.quick(masks) + weight / np.minimum(self.vote(masks), max(useless, 1e-9))
        )

    def quick(self, masks: Bools) -> Floats:
        """The proxy without the vote, which costs about a fifth as much."""
        return self.linear(masks) * (self._caution(self._data.expand(masks)) if self._data.n_classes else 1)

    def linear(self, masks: Bools) -> Floats:
        """The linear model's loss on the rows that it was fitted to."""
        return self._run(linear_losses, self._linear, self._data.expand(masks))

    def vote(self, masks: Bools) -> Floats:
        """The vote's loss. No row hears from itself or from its group."""
        return self._run(vote_losses, self._vote, self._data.expand(masks))

    def _caution(self, masks: Bools) -> Floats:
        """A factor that grows as a subset explains less, under a heavy ridge, than a greedy one of its size.

        A search can fit a large subset to the quirks of a light model. A heavy ridge has few quirks, and
        prefers columns that are strong alone and back each other up.
        """
        sizes = np.count_nonzero(masks, axis=1)
        model, places = self._heavy
        if len(new := np.unique(sizes[np.isnan(self._greedy[sizes])])):
            self._greedy[new] = 1 - self._run(linear_losses, model, places < new[:, None])
        shortfall = 1 - (1 - self._run(linear_losses, model, masks)) / np.maximum(self._greedy[sizes], 1e-9)
        by_size = 2.5 * (np.minimum(sizes, _GREEDY_STEPS) / 40) ** 1.5 * min(self._risk / 0.002, 1)
        strength = by_size + 15 * min(self._risk, 0.3)
        return np.exp(strength * shortfall.clip(-0.1, 1))

    def _run(self, losses_of: Callable[..., None], model: Any, masks: Bools) -> Floats:
        def run(part: Bools) -> Floats:
            cells = np.flatnonzero(part)
            starts = cells.searchsorted(np.arange(len(part) + 1) * part.shape[1])
            losses = np.empty(len(part))
            losses_of(model, starts, cells % part.shape[1], losses)
            return losses

        return np.maximum(spread(run, masks, self._n_jobs), 1e-9)

    @cached_property
    def _heavy(self) -> tuple[Linear, Ints]:
        """A heavy ridge regression, and each column's place in its forward selection."""
        z = _single(self._z)
        sides = target_scores(self._data).T @ z / len(z)
        ridge = _HEAVY_RIDGE if self._data.groups is None else _HEAVY_RIDGE_FOR_GROUPS
        order = rankings.forward(rankings.correlations(z), sides.T, ridge, _GREEDY_STEPS, np.zeros(0, int))
        return _model(z, sides, np.full(z.shape[1] + 1, ridge)), np.argsort(order)

    @cached_property
    def _linear(self) -> Linear:
        data, z, risk = self._data, self._z, self._risk
        sizes = np.arange(z.shape[1] + 1)
        if not data.n_classes:
            return _model(z, target_scores(data).T @ z / len(z), _LEAST_RIDGE + risk * sizes / 10)
        codes = np.unique(data.target, return_inverse=True)[1]
        centres, counts = class_centres(z, codes, codes.max() + 1)
        rows = data.sample_rows(_SCORED_ROWS, self._seed)
        ridge = _LEAST_RIDGE + min(5 * risk + 300 * risk**2, 10)
        return _model(z - centres[codes], centres, np.full(len(sizes), ridge))._replace(
            table=_single(z[rows].T),
            truth=_single(codes[rows] == np.arange(len(counts))[:, None]),
            log_priors=_single(np.log(counts / len(z))),
            shrinkage=_SHRINKAGE,
            softness=_SOFTNESS,
        )

    @cached_property
    def _vote(self) -> Vote:
        data = self._data
        rows = data.sample_rows(_VOTERS, self._seed)
        grouped = data.groups is not None and np.ptp(data.groups[rows]) > 0
        owners = data.groups[rows] if grouped and data.groups is not None else rows
        order = np.argsort(owners, kind="stable")
        rows, owners = rows[order], owners[order]
        queries = np.sort(np.random.default_rng(self._seed).permutation(len(rows))[:_QUERIES])
        barred = np.column_stack([owners.searchsorted(owners[queries], side) for side in ("left", "right")])
        amounts: Floats
        if data.n_classes:
            slots, amounts = data.target[rows], np.ones((len(rows), 1))
            truth = slots[:, None] == np.arange(data.n_classes)
        else:
            truth = amounts = target_scores(data)[rows]
            slots = np.zeros(len(rows), int)
        table = np.pad(self._z[rows].T, ((0, 0), (0, -len(rows) % VOTERS_AT_ONCE)))
        return Vote(
            table=_single(table),
            n_real=len(rows),
            slots=slots.astype(np.int64),
            amounts=_single(amounts),
            queries=queries,
            barred=barred,
            truth=_single(truth[queries]),
            average=_single(truth.mean(axis=0)),
            radius=_RADIUS,
            doubt=_DOUBT,
        )


def _model(residuals: Floats, sides: Floats, ridges: Floats) -> Linear:
    """A ridge regression on the covariances of ``residuals`` (n_rows, n_columns)."""
    scaled, nothing = _single(residuals.T / np.sqrt(len(residuals))), _single(np.zeros((0, 0)))
    covariance = scaled @ scaled.T if len(scaled) <= _COVARIANCE_COLUMNS else nothing
    return Linear(
        nothing, nothing, scaled, covariance, _single(sides), _single(np.zeros(0)), 0.0, _single(ridges), 1.0
    )


def _single(values: np.ndarray) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float32)
