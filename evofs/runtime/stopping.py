"""Time limits and Ctrl-C as requests to stop, which cut short only the work that can be thrown away.

A bare ``KeyboardInterrupt`` can land anywhere: in the lines that assemble the best result so far, inside
numba's compiler, or in an estimator that swallows it and returns a half-trained model.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Stopped(Exception):
    """Unwinds work that a time limit or Ctrl-C has cut short."""


class Clock:
    """Says when a fit must end: after ``seconds``, at ``interrupt``, or once ``is_cancelled`` says so.

    ``stopped`` records whether any work was cut short, and ``interrupted`` whether Ctrl-C was the cause.
    """

    def __init__(self, seconds: float | None = None, is_cancelled: Callable[[], bool] | None = None) -> None:
        self.stopped = self.interrupted = False
        self._deadline = self.after(math.inf if seconds is None else seconds)
        self._is_cancelled = is_cancelled

    @staticmethod
    def after(seconds: float) -> float:
        """The deadline that is ``seconds`` from now."""
        return time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return -math.inf if self.interrupted else self._deadline - time.monotonic()

    def interrupt(self) -> None:
        self.interrupted = self.stopped = True

    def is_over(self, deadline: float = math.inf) -> bool:
        """Whether work that is due by ``deadline`` must end now. Ask only if there is work left."""
        over = self.interrupted or time.monotonic() > min(deadline, self._deadline)
        over = over or (self._is_cancelled is not None and self._is_cancelled())
        self.stopped |= over
        return over


class _State(threading.local):
    """Signals reach the main thread alone, so other threads' values are never read."""

    abortable = False
    presses = 0


_state = _State()


@contextmanager
def on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Within the block, the first Ctrl-C calls ``stop``, and raises only in ``abortable`` work.

    A program that handles the signal itself keeps its handler.
    """
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    before = _state.presses

    def handle(*_: Any) -> None:
        _state.presses += 1
        stop()
        if _state.abortable or _state.presses > before + 1:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def abortable(insist: bool = True) -> Iterator[None]:
    """Work that Ctrl-C ends at once. With ``insist``, it raises even if the work swallowed it."""
    outer, before = _state.abortable, _state.presses
    _state.abortable = True
    try:
        yield
    finally:
        _state.abortable = outer
    if insist and _state.presses > before:
        raise KeyboardInterrupt
