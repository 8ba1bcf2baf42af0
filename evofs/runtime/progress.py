"""A progress bar on standard error, with the time left."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Takes the share of the work that is done, from 0 to 1.
Report = Callable[[float], None]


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
            yield lambda done: bar.update(task, completed=done)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
