"""The ``"proxy"`` objective: a smooth, quick stand-in for any model's error."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.data.dataset import Dataset
from evofs.kernels.proxy import VOTERS_AT_ONCE, Linear, Vote, linear_losses, vote_losses
from evofs.objectives.context import Context
from evofs.objectives.correlation import class_centres, target_scores
from evofs.parallel import spread

#: Checkpoints file the proxy's values under this number. Raise it whenever they change.
REVISION = 1

_MOST_CELLS, _SCORED_ROWS, _VOTERS, _QUERIES = 10_000_000, 8000, 1000, 512
_COVARIANCE_COLUMNS = 1500
K = dict(
    shrinkage=0.4,
    ridge=5,
    grow=2,
    gp=1.5,
    rp=1,
    nk=1e9,
    ridge2=700,
    temp=0.8,
    nr=0.02,
    eb=80,
    radius=0.6,
    doubt=0.1,
    nn=1.0,
    rr=1.0,
    r0=0.002,
    ebn=1,
)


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
        self._seed, self._n_jobs = context.seed, context.n_jobs

    def __call__(self, masks: Bools) -> Floats:
        linear, vote = self.linear(masks), self.vote(masks)
        if self._data.n_classes:
            return linear + K["nn"] / (1 + (self._risk / K["nr"]) ** 2) * vote
        # Squared errors differ by orders of magnitude, and the harmonic mean follows the smaller.
        return 2 * linear * vote / (linear + vote)

    def linear(self, masks: Bools) -> Floats:
        """The linear loss alone, which costs about a tenth as much."""
        return np.maximum(self._run(linear_losses, self._linear, masks), 1e-9)

    def vote(self, masks: Bools) -> Floats:
        """The vote's loss alone. No row hears from itself or from its group."""
        return self._run(vote_losses, self._vote, masks)

    def _run(self, losses_of: Callable[..., None], model: Any, masks: Bools) -> Floats:
        def run(part: Bools) -> Floats:
            cells = np.flatnonzero(part)
            starts = cells.searchsorted(np.arange(len(part) + 1) * part.shape[1])
            losses = np.empty(len(part))
            losses_of(model, starts, cells % part.shape[1], losses)
            return losses

        return spread(run, self._data.expand(masks), self._n_jobs)

    @cached_property
    def _linear(self) -> Linear:
        data, z, risk = self._data, self._z, self._risk
        sizes = np.arange(z.shape[1] + 1)
        residuals: Floats
        if data.n_classes:
            codes = np.unique(data.target, return_inverse=True)[1]
            sides, counts = class_centres(z, codes, codes.max() + 1)
            rows = data.sample_rows(_SCORED_ROWS, self._seed)
            table, truth = z[rows].T, codes[rows] == np.arange(len(counts))[:, None]
            residuals, log_priors = z - sides[codes], np.log(counts / len(z))
            shrinkage, softness = K["shrinkage"], 1 / K["temp"]
            ridges = K["ridge"] * risk + K["ridge2"] * risk**2 + K["grow"] * (sizes / 40) ** K["gp"]
        else:
            sides, residuals = target_scores(data).T @ z / len(z), z
            table, truth, log_priors = z[:0].T, np.zeros((0, 0)), np.zeros(0)
            shrinkage, softness = 0.0, 1.0
            ridges = K["r0"] + K["rr"] * risk * (sizes / 10) ** K["rp"]
        residuals = _single(residuals.T / np.sqrt(len(z)))
        covariance = residuals @ residuals.T if len(residuals) <= _COVARIANCE_COLUMNS else np.zeros((0, 0))
        arrays = map(_single, (table, truth, residuals, covariance, sides, log_priors))
        return Linear._make((*arrays, float(shrinkage), _single(ridges), float(softness)))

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


def _single(values: np.ndarray) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float32)
