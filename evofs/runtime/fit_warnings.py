"""Show a warning that thousands of fits raise only once.

Python's own once-only rule does not hold here: every ``catch_warnings`` inside scikit-learn resets it,
and each worker process has its own. Nor can ``catch_warnings`` do the collecting, as fits share threads.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class Caught(NamedTuple):
    """A warning, in the order of ``warnings.warn_explicit``'s arguments."""

    text: str
    category: type[Warning]
    filename: str
    line: int


_lock = threading.Lock()
_collecting: dict[int, list[Caught]] = {}
_usual_show = warnings.showwarning
_shown: set[tuple[str, type[Warning], str, int]] = set()


@contextmanager
def collect_warnings() -> Iterator[list[Caught]]:
    """Gather the warnings that this thread would show. Other threads show theirs as usual."""
    global _usual_show
    thread, caught = threading.get_ident(), list[Caught]()
    with _lock:
        outer = _collecting.pop(thread, None)
        _collecting[thread] = caught
        if warnings.showwarning is not _show:
            _usual_show, warnings.showwarning = warnings.showwarning, _show
    try:
        yield caught
    finally:
        with _lock:
            del _collecting[thread]
            if outer is not None:
                _collecting[thread] = outer
            if not _collecting:
                warnings.showwarning = _usual_show


def warn_once(caught: list[Caught], estimator: Any) -> None:
    """Raise those warnings whose source line has not yet warned about an estimator with these settings."""
    settings = repr(estimator) if caught else ""
    for warning in caught:
        key = (settings, warning.category, warning.filename, warning.line)
        if key not in _shown:
            warnings.warn_explicit(*warning)
            _shown.add(key)


def _show(
    message: Any, category: Any, filename: str, lineno: int, file: Any = None, line: Any = None
) -> None:
    caught = _collecting.get(threading.get_ident())
    if caught is None:
        _usual_show(message, category, filename, lineno, file, line)
    else:
        caught.append(Caught(str(message), category, filename, lineno))
