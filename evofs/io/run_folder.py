"""A finished selection as plain data, and the folder that holds it."""

import platform
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evofs import __version__
from evofs.errors import InputError
from evofs.front.pareto import ParetoFront
from evofs.front.serialization import front_from_plain, front_to_plain
from evofs.io.spreadsheet import write_csv
from evofs.runtime.fingerprints import describe
from evofs.runtime.storage import atomic, json_text, make_folder, plain, read_json

if TYPE_CHECKING:  # scikit-learn takes a second to load, and reading a run does not need it.
    from evofs.io.roles import Roles
    from evofs.selectors.validated import Validated

KIND, VERSION = "evofs-run", 2
#: What the summary of a version 1 folder lacks.
_SINCE_VERSION_2: dict[str, Any] = dict.fromkeys(["time", "weight", "split", "heldout_interval"]) | {
    "excluded": {},
    "giveaways": [],
}
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


@dataclass(frozen=True, eq=False)
class Run:
    """What a selection read, did and found.

    ``summary`` is what ``evofs select --json`` prints. ``frequency`` is (n_features,), and ``history``
    has no rows unless the method was evolutionary.
    """

    summary: dict[str, Any]
    front: ParetoFront
    frequency: np.ndarray
    history: pd.DataFrame

    @classmethod
    def of(cls, selector: "Validated", roles: "Roles", source: str, method: str, command: str) -> "Run":
        """The run of a fitted selector. ``command`` is the command line that repeats it."""
        front = selector.front_
        summary = {
            "source": source,
            "method": method,
            "task": selector.task_,
            "target": roles.target,
            "group": roles.group,
            "time": roles.time,
            "weight": roles.weight,
            "split": selector.split_,
            "n_rows": roles.n_rows,
            "n_features": roles.X.shape[1] - len(selector.excluded_),
            "selected": front.feature_names[selector.support_].tolist(),
            "metric": selector.metric_,
            "model": selector.model_,
            "heldout_score": selector.heldout_score_,
            "heldout_se": selector.heldout_se_,
            "heldout_interval": selector.heldout_interval_ if np.isfinite(selector.heldout_se_) else None,
            "baseline_score": selector.baseline_score_,
            "stability": selector.stability_,
            "n_evaluations": getattr(selector, "n_evaluations_", None),
            "stopped_early": selector.stopped_early_,
            "identifiers": list(dict.fromkeys([*roles.identifiers, *selector.excluded_])),
            "left_out": roles.left_out,
            "excluded": selector.excluded_,
            "giveaways": selector.giveaways_,
            "notes": [*roles.notes, *selector.notes_],
            "seed": selector.seed_,
            "command": command,
            "settings": describe(selector.get_params(deep=False)),
            "versions": versions(),
        }
        history = getattr(selector, "history_", pd.DataFrame())
        return cls(plain(summary), front, selector.selection_frequency_, history)

    def save(self, folder: Path) -> None:
        """Write ``run.json`` and ``front.csv``. If the disk fills, an older run there stays whole."""
        table = self.front.to_frame()
        rest = plain({"frequency": self.frequency, "history": self.history.to_dict("list")})
        content = {"summary": self.summary} | front_to_plain(self.front) | rest
        with atomic(folder / "run.json") as temporary:
            temporary.write_text(json_text(KIND, VERSION, content), encoding="utf-8")
            write_csv(table.assign(features=table["features"].map("; ".join)), folder / "front.csv")
            (folder / "report.html").unlink(missing_ok=True)  # It shows the run that is being replaced.

    @classmethod
    def load(cls, path: str | Path) -> "Run":
        """Read a run folder, or its ``run.json``. No code in it is run."""
        file = Path(path) if Path(path).is_file() else Path(path) / "run.json"
        if not file.exists():
            raise InputError(f"{path} holds no run.json. Name a folder made by `evofs select --out`.")
        content = read_json(file, KIND, VERSION)
        try:
            front, history = front_from_plain(content), pd.DataFrame(content["history"])
            summary = _SINCE_VERSION_2 | dict(content["summary"])
            return cls(summary, front, np.array(content["frequency"], float), history)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{file} is damaged ({type(error).__name__}: {error}).") from error


def prepare_folder(folder: Path, overwrite: bool) -> None:
    """Make sure, before any long work, that results can go to ``folder`` and that none is lost there."""
    make_folder(folder)
    existing = sorted(path.name for name in _RESULTS if (path := folder / name).exists())
    if existing and not overwrite:
        raise InputError(
            f"{folder} already holds {', '.join(existing)}. Name another folder, or add --force."
        )


_RESULTS = ("run.json", "front.csv", "comparison.json", "comparison.csv", "report.html")


def versions() -> dict[str, str]:
    from importlib.metadata import version  # Reading a run need not wait for it.

    return {"evofs": __version__, "python": platform.python_version()} | {
        name: version(name) for name in _LIBRARIES
    }
