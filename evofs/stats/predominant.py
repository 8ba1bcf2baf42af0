"""Predominant columns by MIC: Algorithm 1 of Li and Akagi (2018)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.data.columns import dense
from evofs.data.dataset import Dataset
from evofs.data.limits import check_dense_size
from evofs.data.screening import usable_columns
from evofs.errors import InputError
from evofs.kernels.mic import RESOLUTION
from evofs.runtime.progress import Report
from evofs.stats.mic_pairs import BLOCK_CELLS, MICSettings, Ranks

SHUFFLES = 20
#: The most columns that meet each shuffled target, and the steps after which fewer do.
_COLUMNS_A_SHUFFLE = 50
_SHUFFLE_STEPS = 2e11
#: The most pairs whose bounds are kept for later targets.
_KNOWN_PAIRS = 10_000_000
_PUBLISHED = MICSettings()


@dataclass(frozen=True, eq=False)
class Kept:
    """What a filter keeps for one target.

    Attributes
    ----------
    columns
        Positions in the dataset, in the order kept. Never empty.
    relevance : (n_columns,)
    threshold
        The least relevance that passes.
    passed
        Whether any column did. If not, ``columns`` is those that had to be kept, or else the most relevant.
    """

    columns: Ints
    relevance: Floats
    threshold: float
    passed: bool


def relevant(relevance: Floats, threshold: float, usable: Bools, keep: Sequence[int] = ()) -> Kept:
    """The columns of ``keep``, then the other usable ones that reach ``threshold``, most relevant first."""
    if not usable.any():
        raise InputError("Every column is constant, so there is nothing to select.")
    passing = np.flatnonzero(
        usable & (relevance >= threshold - 1e-12)
    )  # A perfect correlation may round down.
    passing = passing[np.argsort(-relevance[passing], kind="stable")]
    columns = np.concatenate([np.array(keep, dtype=int), passing[~np.isin(passing, keep)]])
    if not len(columns):
        columns = np.where(usable, relevance, -1).argmax(axis=0, keepdims=True)
    return Kept(columns, relevance, threshold, len(passing) > 0)


def usable_beside(data: Dataset, keep: Sequence[int]) -> Bools:
    """The columns that vary, with one of each set of copies: one that must be kept, if there is one."""
    return usable_columns(data, 1.0 - np.isin(np.arange(data.n_columns), keep))


def predominant(
    data: Dataset,
    threshold: float | str = "auto",
    max_features: int | None = None,
    n_jobs: int | None = None,
    seed: int = 0,
    *,
    keep: Sequence[int] = (),
    settings: MICSettings = _PUBLISHED,
    report: Report = lambda done: None,
) -> list[Kept]:
    """For each target, keep the relevant columns that no more relevant, kept column makes redundant.

    Column n is redundant beside m if MIC(m, n) ≥ MIC(n, target). ``threshold="auto"`` lies just above the
    largest MIC that shuffled targets give. The columns of ``keep`` come first and are never removed.
    The relevance of a column that is missing in most rows shrinks with the share that is present.
    MIC has no weighted form, so weighted rows are repeated or dropped in proportion.
    """
    settings.check_size(data.n_rows)
    measure = _Measure(data.resampled(seed), settings, n_jobs)
    usable = usable_beside(data, keep)
    relevance = measure.relevance(lambda done: report(0.6 * done))
    if isinstance(threshold, str):
        thresholds = measure.chance(np.flatnonzero(usable), seed, lambda done: report(0.6 + 0.2 * done))
    else:
        thresholds = np.full(len(relevance), threshold)
    lists = [relevant(row, float(bar), usable, keep) for row, bar in zip(relevance, thresholds, strict=True)]

    redundancy = _Redundancy(measure, np.unique(np.concatenate([found.columns for found in lists])))
    results: list[Kept] = []
    for found in lists:
        kept: list[int] = []
        waiting = found.columns
        while len(waiting):
            kept.append(waiting[0])
            waiting = waiting[1:]
            if len(kept) == max_features:
                break
            redundant = redundancy.reaches(kept[-1], waiting, found.relevance[waiting] - RESOLUTION)
            waiting = waiting[~redundant | np.isin(waiting, keep)]
            report(0.8 + 0.2 * (len(results) + 1 - len(waiting) / len(found.columns)) / len(lists))
        results.append(Kept(np.array(kept), found.relevance, found.threshold, found.passed))
    report(1.0)
    return results


class _Measure:
    """MIC between a dataset's columns and its targets, a block of columns at a time."""

    def __init__(self, data: Dataset, settings: MICSettings, n_jobs: int | None) -> None:
        self.data, self.settings, self.n_jobs = data, settings, n_jobs
        self.targets = data.target.reshape(data.n_rows, -1).astype(float)

    def blocks(self, columns: Ints) -> Iterator[Ranks]:
        data = self.data
        step = max(BLOCK_CELLS // data.n_rows, 1)
        for first in range(0, len(columns), step):
            block = columns[first : first + step]
            values = np.array(dense(data.values[:, data.starts[block]]))
            # A binary categorical column is one indicator, which loses nothing as a number.
            classes = np.diff(data.starts)[block] > 1
            for i in np.flatnonzero(classes):
                start, stop = data.starts[block[i] : block[i] + 2]
                values[:, i] = self._codes(dense(data.values[:, start:stop]))
            yield Ranks.of(values, classes)

    def _codes(self, indicators: Floats) -> Floats:
        """A categorical column's codes. Rare levels are pooled, or a column of names would score 1."""
        max_levels = int(self.settings.cells(self.data.n_rows) / 2)
        commonest = np.argsort(-np.nansum(indicators, axis=0), kind="stable")[: max_levels - 1]
        return indicators[:, commonest] @ np.arange(1.0, len(commonest) + 1)

    def _against(self, block: Ranks, targets: Floats, report: Report | None = None) -> Floats:
        ranks = Ranks.join([block, Ranks.of(targets, np.full(targets.shape[1], self.data.n_classes > 0))])
        firsts, seconds = np.arange(len(block)), np.arange(len(block), len(ranks))[:, None]
        scores = self.settings.score(ranks, firsts, seconds, self.n_jobs, report=report)
        # A few points fit some grid by chance, so a nearly empty column would outrank every real one.
        return scores * np.minimum(2 * np.mean(block.levels >= 0, axis=1), 1)

    def relevance(self, report: Report) -> Floats:
        """Each column's MIC with each target, (n_targets, n_columns)."""
        relevance = np.empty((self.targets.shape[1], self.data.n_columns))
        start = 0
        for block in self.blocks(np.arange(self.data.n_columns)):

            def report_block(done: float, start: int = start, width: int = len(block)) -> None:
                report((start + done * width) / self.data.n_columns)

            relevance[:, start : start + len(block)] = self._against(block, self.targets, report_block)
            start += len(block)
        return relevance

    def chance(self, columns: Ints, seed: int, report: Report) -> Floats:
        """For each target, just more than the largest MIC that its shuffles have with some ``columns``."""
        random = np.random.default_rng(seed)
        largest = np.zeros(self.targets.shape[1])
        steps_a_column = SHUFFLES * len(largest) * self.settings.steps(self.data.n_rows)
        affordable = max(int(_SHUFFLE_STEPS / steps_a_column), 1)
        # Copies of a row raise MIC by themselves, so they keep one target in a shuffle too.
        _, firsts, copies = np.unique(self.data.rows, return_index=True, return_inverse=True)
        for shuffle in range(SHUFFLES):
            targets = self.targets[firsts][random.permutation(len(firsts))][copies]
            for block in self.blocks(random.permutation(columns)[: min(_COLUMNS_A_SHUFFLE, affordable)]):
                largest = np.maximum(largest, self._against(block, targets).max(axis=1))
            report((shuffle + 1) / SHUFFLES)
        return largest + RESOLUTION


class _Redundancy:
    """Tests whether two columns' MIC reaches a threshold. Later targets reuse the results."""

    def __init__(self, measure: _Measure, columns: Ints) -> None:
        check_dense_size((measure.data.n_rows, len(columns)))
        self.measure, self.columns = measure, columns
        self.ranks = Ranks.join(measure.blocks(columns))
        self.known: dict[int, tuple[Floats, Floats]] = {}

    def reaches(self, column: int, others: Ints, bars: Floats) -> Bools:
        first, seconds = int(np.searchsorted(self.columns, column)), np.searchsorted(self.columns, others)
        width = len(self.columns)
        at_least, below = self.known.get(first) or (np.zeros(width), np.full(width, np.inf))
        if len(self.known) * width < _KNOWN_PAIRS:
            self.known[first] = at_least, below
        open_ = (at_least[seconds] < bars) & (bars < below[seconds])
        asked, asked_bars = seconds[open_], bars[open_]
        found = self.measure.settings.score(self.ranks, first, asked, self.measure.n_jobs, asked_bars)
        at_least[asked] = np.maximum(at_least[asked], found)
        below[asked] = np.where(found < asked_bars, asked_bars, below[asked])
        return at_least[seconds] >= bars
