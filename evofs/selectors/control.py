"""When a fit must stop, and how far it has come."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from evofs.errors import Stopped
from evofs.runtime.progress import Report
from evofs.runtime.score_cache import ScoreCache
from evofs.selectors.checkpoint import Checkpoint

#: Of a search's share of ``max_time``, the part before its held-out scoring.
_SEARCHING = 0.7


@dataclass(frozen=True)
class RunContext:
    """What one of a fit's searches is given, besides its rows.

    ``check_search`` raises ``Stopped`` when the search's share of the time is over, and ``check_fit``
    when the whole fit must end. ``interrupt`` passes a Ctrl-C on to the other searches.
    """

    seed: int
    n_jobs: int | None
    memory: ScoreCache
    report: Report
    check_search: Callable[[], None]
    check_fit: Callable[[], None]
    interrupt: Callable[[], None]


class Stoppable:
    """A selector that heeds the ``_run`` which a validated fit gives to its own clone of it.

    At a stop it raises ``Stopped``, or keeps its best so far and sets ``_cut_short``.
    """

    _run: RunContext | None = None
    _cut_short = False


class Clock:
    """The end of a fit, ``seconds`` from now or at an interruption, and whether it cut any work short."""

    def __init__(self, seconds: float | None) -> None:
        self.interrupted = False
        self.stopped = False
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return -math.inf if self.interrupted else self._deadline - time.monotonic()

    def interrupt(self) -> None:
        self.interrupted = self.stopped = True

    def check(self, deadline: float = math.inf) -> None:
        if self.interrupted or time.monotonic() > min(deadline, self._deadline):
            self.stopped = True
            raise Stopped

    def start(
        self, share: float, seed: int, n_jobs: int | None, memory: ScoreCache, report: Report
    ) -> RunContext:
        """A search that may take ``share`` seconds."""
        deadline = time.monotonic() + share
        return RunContext(
            seed, n_jobs, memory, report, lambda: self.check(deadline), self.check, self.interrupt
        )


class Control(Clock):
    """Shares a fit's time among its searches, of which ``at_once`` run together, and sums their progress."""

    def __init__(
        self, n_searches: int, report: Report, max_time: float | None, checkpoint: Checkpoint
    ) -> None:
        super().__init__(max_time)
        self.checkpoint = checkpoint
        self._done = [0.0] * n_searches
        self._report = report

    def share(self, index: int, at_once: int) -> float:
        """The seconds for search ``index``, if it starts now. Searches start in order."""
        rounds_left = math.ceil((len(self._done) - index) / at_once)
        return self.seconds_left / rounds_left * (_SEARCHING if len(self._done) > 1 else 1)

    def report(self, index: int, done: float) -> None:
        self._done[index] = done
        self._report(sum(self._done) / len(self._done))

    def run(self, index: int, seed: int, n_jobs: int | None, at_once: int) -> RunContext:
        """Start search ``index`` in this process."""
        memory = self.checkpoint.memory(index)
        return self.start(self.share(index, at_once), seed, n_jobs, memory, lambda x: self.report(index, x))
