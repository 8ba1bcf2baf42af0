"""Ctrl-C as a request to stop, which cuts short only the work that can be thrown away.

A bare ``KeyboardInterrupt`` can land anywhere: in the lines that assemble the best result so far, inside
numba's compiler, or in an estimator that swallows it and returns a half-trained model.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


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
