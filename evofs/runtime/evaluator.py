"""What stands between a search and its objectives: stopping, progress, the score cache and failures."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from evofs.arrays import Bools, Floats
from evofs.errors import InputError
from evofs.runtime.progress import Report
from evofs.runtime.score_cache import ScoreCache
from evofs.runtime.stopping import Clock, Stopped


@dataclass(frozen=True)
class RunContext:
    """What one selection is given besides its rows. By default it has no time limit and stores nothing.

    ``deadline`` ends its search, so that its held-out scoring and later selections get time too.
    """

    seed: int = 0
    n_jobs: int | None = None
    cache: ScoreCache = field(default_factory=ScoreCache)
    report: Report = lambda done: None
    clock: Clock = field(default_factory=Clock)
    deadline: float = math.inf

    @property
    def extended(self) -> "RunContext":
        """The same run for work that may go on until the whole fit must end."""
        return replace(self, deadline=math.inf)

    def is_over(self) -> bool:
        return self.clock.is_over(self.deadline)

    def check_stop(self) -> None:
        """Unwind to the nearest ``Evaluator``, or else drop the selection, if the time is over."""
        if self.is_over():
            raise Stopped

    def proceed(self, done: float) -> bool:
        """Report the share of the selection that is done, and say whether there is time for more."""
        self.report(done)
        return not self.is_over()


class Evaluator:
    """Scores batches of subsets within a run. It never raises at a stop: what is left unscored is NaN.

    Parameters
    ----------
    function
        Maps masks to one value each, or to ``width`` values each. It may call ``run.check_stop``.
    topic
        The name under which the run's cache keeps the values, which are then computed a few at a time, at
        least ``batch_size``. Without it nothing is kept, and a stop loses the whole batch.
    source
        What has the ``first_error`` of ``function``; by default, ``function`` itself.

    Attributes
    ----------
    cut_short
        Whether a stop has left any subset unscored.
    """

    def __init__(
        self,
        function: Callable[[Bools], Floats],
        run: RunContext,
        topic: str | None = None,
        width: int = 1,
        batch_size: int = 1,
        source: object = None,
    ) -> None:
        self._function, self._run, self._topic = function, run, topic
        self._width, self._batch_size = width, batch_size
        self._source = source or function
        self.cut_short = False

    @property
    def first_error(self) -> BaseException | None:
        return first_error([self._source])

    def __call__(self, masks: Bools) -> Floats:
        """The objective's values (n_masks,)."""
        return self.scores(masks)[:, 0]

    def scores(self, masks: Bools) -> Floats:
        """All values (n_masks, width)."""
        cache = self._run.cache
        try:
            if self._topic is None:
                return self._function(masks).reshape(len(masks), self._width)
            return cache.score(self._topic, self._function, masks, self._batch_size)
        except (Stopped, KeyboardInterrupt) as cause:
            if isinstance(cause, KeyboardInterrupt):
                self._run.clock.interrupt()
            self.cut_short = True
            return cache.recall(self._topic or "", masks, self._width)


def first_error(sources: Iterable[object]) -> BaseException | None:
    """The first cause of failure among objectives or evaluators. Those that cannot fail have none."""
    return next(filter(None, (getattr(source, "first_error", None) for source in sources)), None)


def failure_notes(evaluators: list[Evaluator], any_scored: bool) -> list[str]:
    """A note if some subsets failed. If all did, and not for lack of time, that is an error."""
    cause = first_error(evaluators)
    if not any_scored and not any(evaluator.cut_short for evaluator in evaluators):
        message = (
            f"Every subset failed. The first cause: {str(cause or 'a value of NaN').strip().rstrip('.')}."
        )
        if not isinstance(cause, InputError):  # Those give their own way out.
            message += " Try your estimator, scorer or objective on this table by itself, or leave it out."
        raise InputError(message) from cause
    return [] if cause is None else [f"Some subsets failed, and were left out. The first cause: {cause}"]
