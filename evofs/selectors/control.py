"""When a fit must stop, and how far it has come."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from evofs.errors import Stopped
from evofs.progress import Report
from evofs.selectors.checkpoint import Checkpoint, Memory

#: Of a search's share of ``max_time``, the part before its held-out scoring.
_SEARCHING = 0.7


@dataclass(frozen=True)
class Turn:
    """What one of a fit's searches is given, besides its rows.

    ``check_search`` raises ``Stopped`` when the search's share of the time is over, and ``check_fit``
    when the whole fit must end. ``interrupt`` passes a Ctrl-C on to the other searches.
    """

    seed: int
    n_jobs: int | None
    memory: Memory
    report: Report
    check_search: Callable[[], None]
    check_fit: Callable[[], None]
    interrupt: Callable[[], None]


class Control:
    """Shares a fit's time among its searches, of which ``at_once`` run together, and sums their progress."""

    def __init__(
        self, n_searches: int, report: Report, max_time: float | None, checkpoint: Checkpoint
    ) -> None:
        self.interrupted = False
        self.stopped = False
        self._deadline = math.inf if max_time is None else time.time() + max_time
        self._done = [0.0] * n_searches
        self._report = report
        self._checkpoint = checkpoint

    def interrupt(self) -> None:
        self.interrupted = self.stopped = True

    def turn(self, index: int, seed: int, n_jobs: int | None, at_once: int) -> Turn:
        """Start search ``index``. Searches start in order."""
        rounds_left = math.ceil((len(self._done) - index) / at_once)
        now = time.time()
        share = (self._deadline - now) / rounds_left * (_SEARCHING if len(self._done) > 1 else 1)

        def report(done: float) -> None:
            self._done[index] = done
            self._report(sum(self._done) / len(self._done))

        return Turn(
            seed,
            n_jobs,
            self._checkpoint.memory(index),
            report,
            check_search=lambda: self._check(now + share),
            check_fit=lambda: self._check(self._deadline),
            interrupt=self.interrupt,
        )

    def _check(self, deadline: float) -> None:
        if self.interrupted or time.time() > deadline:
            self.stopped = True
            raise Stopped
