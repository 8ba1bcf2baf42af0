"""The ``"proxy"`` objective: a smooth, quick stand-in for any model's error."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.data.linear_view import linear_view
from evofs.data.target_codes import target_scores
from evofs.kernels.filters import list_columns
from evofs.kernels.proxy_linear import ROWS_AT_ONCE, Linear, linear_losses
from evofs.kernels.proxy_vote import Vote, vote_losses
from evofs.kernels.simd import WIDTH
from evofs.objectives.context import Context
from evofs.objectives.proxy import regularization
from evofs.runtime.threads import spread
from evofs.stats.correlation import class_centres
from evofs.stats.rankings import Correlations, forward

#: Checkpoints file the proxy's values under this number. Raise it whenever they change.
REVISION = 5

#: The linear model learns from at most this many cells, and is scored on at most this many rows.
_MOST_CELLS, _SCORED_ROWS = 10_000_000, 8000
#: The most rows that vote, and that hear the vote.
_VOTERS, _QUERIES = 1000, 512
#: Rows in time order get no vote from their own stretch, of this many.
_STRETCHES = 5
#: Losses stay above this, as they divide.
_TINY = 1e-9


class Proxy:
    """The harmonic mean of a regularised linear model's loss and that of a soft vote among neighbours.

    The first rewards additive effects. The second rewards interactions, and punishes noise columns. Both
    are smooth, so a search overfits them less than an accuracy, and the harmonic mean follows
    whichever explains the table better. ``regularization`` fits their settings to the table.
    """

    def __init__(self, context: Context) -> None:
        data, risk = context.data, regularization.overfitting_risk(context.data)
        sample = data.sample(max(_MOST_CELLS // data.n_columns, _SCORED_ROWS), context.seed)
        self._data = linear_view(sample.resampled(context.seed))
        self._seed, self._n_jobs = context.seed, context.n_jobs
        regularize = regularization.for_classes if data.n_classes else regularization.for_regression
        self._regularization = regularize(self._data, risk, context)
        self._greedy = np.full(data.n_columns + 1, np.nan)

    def __call__(self, masks: Bools) -> Floats:
        weight, useless = self._vote_weight
        return (1 + weight) / (1 / self.quick(masks) + weight / np.minimum(self.vote(masks), useless))

    def quick(self, masks: Bools) -> Floats:
        """The proxy without the vote, which takes most of the time.

        The linear loss is raised as a subset explains less, under a heavy ridge, than a greedy one of its
        size. A search can fit a large subset to the quirks of a light model. A heavy ridge has few quirks,
        and prefers columns that are strong alone and back each other up.
        """
        sizes, (heavy, places) = np.count_nonzero(masks, axis=1), self._heavy
        if len(new := np.unique(sizes[np.isnan(self._greedy[sizes])])):
            self._greedy[new] = 1 - self._run(linear_losses, places < new[:, None], heavy)[0]
        light_losses, heavy_losses = self._run(linear_losses, masks, self._linear, heavy)
        shortfall = (1 - (1 - heavy_losses) / np.maximum(self._greedy[sizes], _TINY)).clip(-0.1, 1)
        settings = self._regularization
        return (
            settings.size_penalty[sizes]
            * light_losses
            * np.exp(settings.shortfall_penalty[sizes] * shortfall)
        )

    def linear(self, masks: Bools) -> Floats:
        """The linear model's loss on the rows that it was fitted to."""
        return self._run(linear_losses, masks, self._linear)[0]

    def vote(self, masks: Bools) -> Floats:
        """The vote's loss. No row hears from itself or from its group."""
        return self._run(vote_losses, masks, self._vote)[0]

    def _run(self, losses_of: Callable[..., None], masks: Bools, *models: Linear | Vote) -> Floats:
        """A kernel's losses (n_models, n_masks)."""

        def run(rows: Ints) -> Floats:
            losses, subsets = np.empty((len(models), len(rows))), list_columns(masks[rows])
            for model, line in zip(models, losses, strict=True):
                losses_of(model, *subsets, line)
            return losses.T

        by_size, losses = np.argsort(np.count_nonzero(masks, axis=1)), np.empty((len(masks), len(models)))
        losses[by_size] = spread(run, by_size, self._n_jobs)
        return np.maximum(losses.T, _TINY)

    @cached_property
    def _heavy(self) -> tuple[Linear, Ints]:
        """The regression under the heavy ridge, and each column's place in its forward selection."""
        correlations, ridge = Correlations.of(self._regularization.z), self._regularization.heavy_ridge
        sides = target_scores(self._data).T @ correlations.z / len(correlations.z)
        order, _ = forward(correlations, sides.T, ridge, constants.MAX_BRED_SIZE)
        return _model(correlations, sides, ridge), np.argsort(order)

    @cached_property
    def _linear(self) -> Linear:
        z = self._regularization.z
        if not self._data.n_classes:
            return self._heavy[0]._replace(ridge=self._regularization.ridge)
        codes = np.unique(self._data.target, return_inverse=True)[1]
        centres, counts = class_centres(z, codes, codes.max() + 1)
        rows = self._data.sample_rows(_SCORED_ROWS, self._seed)
        return _model(Correlations.of(z - centres[codes]), centres, self._regularization.ridge)._replace(
            table=_padded(z[rows].T, ROWS_AT_ONCE),
            truth=_padded(codes[rows] == np.arange(len(counts))[:, None], ROWS_AT_ONCE),
            shares=_padded(np.full((1, len(rows)), 1 / len(rows)), ROWS_AT_ONCE)[0],
            log_priors=_single(np.log(counts / len(z))),
            shrinkage=self._regularization.shrinkage,
        )

    @cached_property
    def _vote_weight(self) -> tuple[float, float]:
        """The vote's weight, and the loss above which it says nothing."""
        vote = self._vote
        heard = vote.n_real / min(self._data.n_rows, _SCORED_ROWS)
        # Near chance, the vote's loss is mostly noise, which would drown the small gains of a weak signal.
        chance = float(np.sum((vote.truth - vote.average) ** 2)) / len(vote.truth)
        useless = chance * (1 - min(2 / np.sqrt(len(vote.truth)), 0.2))
        return self._regularization.vote_weight * np.sqrt(heard), max(useless, _TINY)

    @cached_property
    def _vote(self) -> Vote:
        data = self._data
        rows = data.sample_rows(_VOTERS, self._seed)
        owners = _kinship(data, rows)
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
        return Vote(
            # With its class mean shrunk, a row would lie away from its own class, which misleads a vote.
            table=_padded(data.standardized[rows].T, WIDTH),
            n_real=len(rows),
            slots=slots.astype(np.int64),
            amounts=_single(amounts),
            queries=queries,
            barred=barred,
            truth=_single(truth[queries]),
            average=_single(truth.mean(axis=0)),
            radius=constants.VOTE_RADIUS,
            prior_weight=constants.VOTE_PRIOR,
        )


def _kinship(data: Dataset, rows: Ints) -> Ints:
    """A label that rows share if they must not vote for each other: a group, or a stretch of time."""
    if data.groups is not None and np.ptp(data.groups[rows]) > 0:
        return data.groups[rows]
    if data.time is not None:
        return np.argsort(np.argsort(data.time[rows], kind="stable")) * _STRETCHES // len(rows)
    return rows


def _model(correlations: Correlations, sides: Floats, ridge: float) -> Linear:
    """A ridge regression on these covariances."""
    z, gram = correlations
    no_table, no_vector = _single(np.zeros((0, 0))), _single(np.zeros(0))
    return Linear(
        table=no_table,
        truth=no_table,
        shares=no_vector,
        residuals=no_table if len(gram) else _single(z.T / np.sqrt(len(z))),
        covariance=gram,
        sides=_single(sides),
        log_priors=no_vector,
        shrinkage=0.0,
        ridge=float(ridge),
    )


def _padded(table: np.ndarray, multiple: int) -> Floats:
    return _single(np.pad(table, ((0, 0), (0, -table.shape[1] % multiple))))


def _single(values: np.ndarray) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float32)
