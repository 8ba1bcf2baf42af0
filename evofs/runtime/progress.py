"""A progress bar on standard error, with the time left, or a line now and then if that is no terminal."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

#: Takes the share of the work that is done, from 0 to 1.
Report = Callable[[float], None]
#: Seconds to the first line in a log. Each wait is half as long again as the last, up to the longest.
_FIRST_WAIT, _LONGEST_WAIT = 10.0, 300.0


@contextmanager
def progress(description: str, show: bool) -> Iterator[Report]:
    """While the bar is shown, so are the package's log lines, such as the one about first-run compiling."""
    if not show:
        yield lambda done: None
        return

    from rich.console import Console
    from rich.logging import RichHandler
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    left = TimeRemainingColumn(compact=True, elapsed_when_finished=True)
    logger = logging.getLogger("evofs")
    handler = RichHandler(console=console, show_time=False, show_level=False, show_path=False)
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with Progress(*columns, left, console=console, redirect_stdout=False, refresh_per_second=4) as bar:
            task = bar.add_task(description, total=1.0)
            is_live = console.is_interactive or console.is_jupyter
            lines = _lines(console.out, lambda: f"{description}: {bar.tasks[0].completed:.0%}")
            with nullcontext() if is_live else lines:
                yield lambda done: bar.update(task, completed=done)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _lines(write: Callable[[str], None], state: Callable[[], str]) -> Iterator[None]:
    """Write from a thread, so that a long step which reports nothing is not silent either."""
    finished, start = threading.Event(), time.monotonic()

    def repeat() -> None:
        wait = _FIRST_WAIT
        while not finished.wait(wait):
            write(f"{state()} after {timedelta(seconds=round(time.monotonic() - start))}")
            wait = min(1.5 * wait, _LONGEST_WAIT)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
