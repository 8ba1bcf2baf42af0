"""Columns sorted once for all their pairs, and MIC's settings, which score those pairs in batches."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.errors import InputError, unknown
from evofs.kernels.mic import score_pairs
from evofs.runtime.progress import Report
from evofs.runtime.threads import spread, thread_count

ESTIMATORS = ("approx", "e")
MAX_ROWS = 250_000
#: Steps for one pair: what ``MAX_ROWS`` rows take with the default settings, rounded up.
MAX_STEPS = 2e11
#: A thread's batch has about this many steps, and at most this many pairs.
_BATCH_STEPS, _BATCH_PAIRS = 2e9, 10_000
#: Columns are ranked in blocks of this many cells, as sorting needs several times the memory of its result.
BLOCK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Ranks:
    """All that MIC needs to know of some columns, as :func:`~evofs.kernels.mic.score_pairs` takes it."""

    order: Ints
    levels: Ints
    classes: Bools

    @classmethod
    def of(cls, values: Floats, classes: Bools) -> "Ranks":
        """Rank ``values`` (n_rows, n_columns), in which NaN is missing and classes are any numbers."""
        columns = np.ascontiguousarray(values.T)
        order = columns.argsort(axis=1)
        places = order + np.arange(0, columns.size, len(values))[:, None]
        ascending = columns.take(places)
        ranks = np.zeros(columns.shape, np.int32)
        np.cumsum(ascending[:, 1:] != ascending[:, :-1], axis=1, out=ranks[:, 1:])
        ranks[np.isnan(ascending)] = -1
        levels = np.empty_like(ranks)
        levels.put(places, ranks)
        return cls(order.astype(np.int32), levels, np.array(classes, dtype=bool))

    @classmethod
    def join(cls, parts: Iterable["Ranks"]) -> "Ranks":
        """The columns of all ``parts``, in order."""
        fields = zip(*((part.order, part.levels, part.classes) for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    def __len__(self) -> int:
        return len(self.order)


@dataclass(frozen=True)
class MICSettings:
    """The settings of :func:`evofs.mic`, checked."""

    alpha: float = 0.6
    c: float = 15
    estimator: str = "approx"

    def __post_init__(self) -> None:
        if not (_is_number(self.alpha) and (0 < self.alpha <= 1 or self.alpha >= 4)):
            raise InputError(
                f"alpha must be an exponent above 0 and up to 1, or a number of cells from 4 up, "
                f"not {self.alpha!r}."
            )
        if not (_is_number(self.c) and self.c > 0):
            raise InputError(f"c must be a number above 0, not {self.c!r}.")
        if self.estimator not in ESTIMATORS:
            raise unknown("MIC estimator", self.estimator, ESTIMATORS)

    def cells(self, n_rows: int) -> float:
        """The most cells that a grid may have."""
        return max(n_rows**self.alpha if self.alpha <= 1 else min(self.alpha, n_rows), 4)

    def steps(self, n_rows: int) -> float:
        """Roughly the work of one pair: the largest grid's search, and a pass over the rows for each grid."""
        cells = self.cells(n_rows)
        bins = cells / 2 if self.estimator == "approx" else cells**0.5
        return (bins + cells / bins * 10) * min(self.c * bins, n_rows) ** 2 + 100 * cells * n_rows

    def check_size(self, n_rows: int) -> None:
        """Refuse a table on which a single pair would take minutes."""
        if n_rows > MAX_ROWS:
            raise InputError(f"MIC takes at most {MAX_ROWS:,} rows, not {n_rows:,}. Use a sample of them.")
        if self.steps(n_rows) > MAX_STEPS:
            raise InputError(
                f"With alpha={self.alpha:g} and c={self.c:g}, one pair of {n_rows:,} rows takes about "
                f"{self.steps(n_rows):.1e} steps; the limit is {MAX_STEPS:.0e}. Lower alpha or c, or use "
                "a sample of the rows."
            )

    def batch_size(self, n_rows: int, n_jobs: int | None) -> int:
        """How many pairs to score between two progress reports, which is also when Ctrl-C is heard."""
        return thread_count(n_jobs) * min(int(_BATCH_STEPS / self.steps(n_rows)) + 1, _BATCH_PAIRS)

    def score(
        self,
        ranks: Ranks,
        firsts: Ints | int,
        seconds: Ints | int,
        n_jobs: int | None = None,
        bars: Floats | None = None,
        report: Report | None = None,
    ) -> Floats:
        """The MIC of the columns ``firsts`` with ``seconds``, which broadcast to the shape of the result.

        With ``bars``, a value is only a lower bound, which reaches its bar if the MIC does.
        """
        shape = np.broadcast(firsts, seconds).shape
        pairs = np.empty((*shape, 2), np.int64)
        pairs[..., 0], pairs[..., 1] = firsts, seconds
        pairs = pairs.reshape(-1, 2)
        limits = np.zeros(len(pairs)) if bars is None else bars.ravel()
        columns = ranks.order, ranks.levels, ranks.classes
        settings = float(self.alpha), float(self.c), self.estimator == "e"

        def score_some(which: Ints) -> Floats:
            return score_pairs(*columns, pairs[which], limits[which], *settings)

        scores = np.empty(len(pairs))
        step = self.batch_size(ranks.order.shape[1], n_jobs)
        for start in range(0, len(pairs), step):
            stop = min(start + step, len(pairs))
            scores[start:stop] = spread(score_some, np.arange(start, stop), n_jobs)
            if report is not None:
                report(stop / len(pairs))
        return scores.reshape(shape)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
