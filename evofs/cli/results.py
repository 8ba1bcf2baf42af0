"""How ``evofs select`` and ``evofs compare`` end: print the result, save it, and write its report."""

import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from evofs.report.notes import note


def command_line() -> str:
    """The command that repeats this one."""
    return shlex.join(["evofs", *sys.argv[1:]])


@dataclass(frozen=True)
class Results:
    """The values of ``options.results``."""

    out: Path | None
    force: bool
    as_json: bool

    def prepare(self) -> None:
        """Refuse a folder that cannot or may not be written."""
        if self.out is not None:
            from evofs.io.run_folder import prepare_folder

            prepare_folder(self.out, self.force)

    def deliver(
        self, summary: dict[str, Any], show: Callable[[], None], save: Callable[[Path], None]
    ) -> None:
        """Print ``summary`` as JSON or call ``show``, then ``save`` to the folder if there is one."""
        # A full disk must not keep the result from the screen, nor a closed pipe from the disk.
        try:
            if self.as_json:
                click.echo(json.dumps(summary, indent=1))
            else:
                show()
        finally:
            if self.out is not None:
                from evofs.report.page import write_report

                self.prepare()  # Another run may have finished there meanwhile.
                save(self.out)
                note(f"Saved in {self.out}.")
                note(f"The report is {write_report(self.out)}.")
