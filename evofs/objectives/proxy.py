"""The ``"proxy"`` objective: a smooth, quick stand-in for any model's error."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.kernels.proxy import VOTERS_AT_ONCE, Linear, Vote, linear_losses, vote_losses
from evofs.objectives import rankings
from evofs.objectives.context import Context
from evofs.objectives.correlation import class_centres, target_scores
from evofs.parallel import spread

#: Checkpoints file the proxy's values under this number. Raise it whenever they change.
REVISION = 1

_MOST_CELLS, _SCORED_ROWS, _VOTERS, _QUERIES = 10_000_000, 8000, 1000, 512
_COVARIANCE_COLUMNS = 1500
K = {
    "shrinkage": 0.4,
    "ridge": 5,
    "ridge2": 700,
    "temp": 0.65,
    "grow": 1.5,
    "gp": 1.5,
    "rp": 1,
    "nr": 0.02,
    "eb": 80,
    "radius": 0.6,
    "doubt": 0.1,
    "nn": 1.0,
    "rr": 1.0,
    "r0": 0.002,
    "ebn": 1,
    "harm": 1,
    "lam": 10.0,
    "rlam": 10.0,
    "rgrow": 0.0,
    "gr": 0,
}


def overfitting_risk(data: Dataset, n_candidates: int) -> float:
    """What it takes to name one of the candidate columns, over the information in the target's rows.

    It is about 0.15 for 50 rows of two classes among 2,000 columns, and 0.005 for 430 rows of seven
    classes among 400. A number counts as two bits.
    """
    bits = 2.0
    if data.n_classes:
        shares = np.unique(data.target, return_counts=True)[1] / data.n_rows
        bits = float(-shares @ np.log2(shares))
    return float(np.log(max(n_candidates, 2)) / (data.n_rows * bits))


def denoised(data: Dataset, risk: float) -> Floats:
    """Z-scores in which each column's class means are shrunk, the more the likelier that they are chance."""
    z = data.standardized
    if not data.n_classes:
        return z
    centres, counts = class_centres(z, data.target, data.n_classes)
    signal = counts @ centres**2
    noise = min(K["eb"] * risk, 6) * (np.count_nonzero(counts) - 1)
    return z - (centres * (noise / (signal + noise)))[data.target]


class Proxy:
    """The loss of a regularised linear model together with that of a soft vote among neighbours.

    The first rewards additive effects, the second interactions, and it punishes noise columns. Both are
    smooth, so a search finds less luck in them than in an accuracy. The fewer the rows for the columns,
    the more they are regularised.
    """

    def __init__(self, context: Context) -> None:
        data = context.data
        self._risk = overfitting_risk(data, data.source.shape[1])
        self._data = data.sample(max(_MOST_CELLS // data.values.shape[1], _SCORED_ROWS), context.seed)
        self._z = denoised(self._data, self._risk)
        self._greedy = np.full(self._z.shape[1] + 1, np.nan)
        self._seed, self._n_jobs = context.seed, context.n_jobs

    def __call__(self, masks: Bools) -> Floats:
        weight = K["nn"] / (1 + (self._risk / K["nr"]) ** 2)
        mean = (
            (self.linear(masks) ** -K["harm"] + weight * self.vote(masks) ** -K["harm"]) / (1 + weight)
        ) ** (-1 / K["harm"])
        return mean * self._caution(masks)

    def quick(self, masks: Bools) -> Floats:
        """The proxy without the vote, which costs about a tenth as much."""
        return self.linear(masks) * self._caution(masks)

    def linear(self, masks: Bools) -> Floats:
        """The linear model's loss alone."""
        return self._run(linear_losses, self._linear, self._data.expand(masks))

    def _caution(self, masks: Bools) -> Floats:
        """A factor above 1 for a subset that explains less than a greedy one under a heavy ridge."""
        masks = self._data.expand(masks)
        sizes = np.count_nonzero(masks, axis=1)
        model, places = self._heavy
        if len(new := np.unique(sizes[np.isnan(self._greedy[sizes])])):
            self._greedy[new] = 1 - self._run(linear_losses, model, places < new[:, None])
        shortfall = 1 - (1 - self._run(linear_losses, model, masks)) / np.maximum(self._greedy[sizes], 1e-9)
        grow = K["grow"] if self._data.n_classes else K["rgrow"]
        return np.exp(
            (grow * (np.minimum(sizes, 80) / 40) ** K["gp"] + K["gr"] * self._risk) * shortfall.clip(-0.1, 1)
        )

    @cached_property
    def _heavy(self) -> tuple[Linear, Ints]:
        z = _single(self._z)
        sides = target_scores(self._data).T @ z / len(z)
        ridge = K["lam"] if self._data.n_classes else K["rlam"]
        order = rankings.forward(rankings.correlations(z), sides.T, ridge, 80, np.zeros(0, int))
        return _model(z, sides, np.full(z.shape[1] + 1, ridge)), np.argsort(order)

    def vote(self, masks: Bools) -> Floats:
        """The vote's loss alone. No row hears from itself or from its group."""
        return self._run(vote_losses, self._vote, self._data.expand(masks))

    def _run(self, losses_of: Callable[..., None], model: Any, masks: Bools) -> Floats:
        def run(part: Bools) -> Floats:
            cells = np.flatnonzero(part)
            starts = cells.searchsorted(np.arange(len(part) + 1) * part.shape[1])
            losses = np.empty(len(part))
            losses_of(model, starts, cells % part.shape[1], losses)
            return losses

        return np.maximum(spread(run, masks, self._n_jobs), 1e-9)

    @cached_property
    def _linear(self) -> Linear:
        data, z, risk = self._data, self._z, self._risk
        sizes = np.arange(z.shape[1] + 1)
        if not data.n_classes:
            return _model(
                z, target_scores(data).T @ z / len(z), K["r0"] + K["rr"] * risk * (sizes / 10) ** K["rp"]
            )
        codes = np.unique(data.target, return_inverse=True)[1]
        centres, counts = class_centres(z, codes, codes.max() + 1)
        rows = data.sample_rows(_SCORED_ROWS, self._seed)
        ridge = K["r0"] + K["ridge"] * risk + K["ridge2"] * risk**2
        return _model(z - centres[codes], centres, np.full(len(sizes), ridge))._replace(
            table=_single(z[rows].T),
            truth=_single(codes[rows] == np.arange(len(counts))[:, None]),
            log_priors=_single(np.log(counts / len(z))),
            shrinkage=K["shrinkage"],
            softness=1 / K["temp"],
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
        z = self._z if K["ebn"] else data.standardized
        table = np.pad(z[rows].T, ((0, 0), (0, -len(rows) % VOTERS_AT_ONCE)))
        return Vote(
            table=_single(table),
            n_real=len(rows),
            slots=slots.astype(np.int64),
            amounts=_single(amounts),
            queries=queries,
            barred=barred,
            truth=_single(truth[queries]),
            average=_single(truth.mean(axis=0)),
            radius=K["radius"],
            doubt=K["doubt"],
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
