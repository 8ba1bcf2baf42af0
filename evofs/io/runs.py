"""A finished selection as plain data, and the folder that holds it."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evofs import __version__
from evofs.curve import Curve
from evofs.errors import InputError
from evofs.front import ParetoFront
from evofs.io.roles import Roles
from evofs.io.spreadsheet import write_csv
from evofs.selectors.validated import Validated
from evofs.storage import atomic, describe, read_json, write_json

KIND, VERSION = "evofs-run", 1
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
    def of(cls, selector: Validated, roles: Roles, source: str, method: str, command: str) -> "Run":
        """The run of a fitted selector. ``command`` is the command line that repeats it."""
        front = selector.front_
        summary = {
            "source": source,
            "method": method,
            "task": selector.task_,
            "target": roles.targets[0] if len(roles.targets) == 1 else roles.targets,
            "group": roles.group,
            "n_rows": len(roles.X),
            "n_features": roles.X.shape[1],
            "selected": front.feature_names[selector.support_].tolist(),
            "metric": selector.metric_,
            "model": selector.model_,
            "heldout_score": selector.heldout_score_,
            "heldout_se": selector.heldout_se_,
            "baseline_score": selector.baseline_score_,
            "stability": selector.stability_,
            "n_evaluations": getattr(selector, "n_evaluations_", None),
            "stopped_early": selector.stopped_early_,
            "identifiers": roles.identifiers,
            "left_out": roles.left_out,
            "notes": [*roles.notes, *selector.notes_],
            "seed": selector.seed_,
            "command": command,
            "settings": describe(selector.get_params(deep=False)),
            "versions": versions(),
        }
        history = getattr(selector, "history_", pd.DataFrame())
        return cls(plain(summary), front, selector.selection_frequency_, history)

    def save(self, folder: Path) -> None:
        """Write ``front.csv``, and then ``run.json``, whose presence marks the run as whole."""
        front = self.front
        table = front.to_frame()
        write_csv(table.assign(features=table["features"].map("; ".join)), folder / "front.csv")
        content = {
            "summary": self.summary,
            "features": front.feature_names,
            "objectives": front.objectives,
            "subsets": [np.flatnonzero(mask) for mask in front.masks],
            "values": front.values,
            "merit": front.merit,
            "recommended": np.flatnonzero(front.pick()),
            "curve": front.curve and vars(front.curve),
            "inner_curve": front.inner_curve and vars(front.inner_curve),
            "frequency": self.frequency,
            "history": self.history.to_dict("list"),
        }
        write_json(folder / "run.json", KIND, VERSION, plain(content))

    @classmethod
    def load(cls, path: str | Path) -> "Run":
        """Read a run folder, or its ``run.json``. No code in it is run."""
        file = Path(path) if Path(path).is_file() else Path(path) / "run.json"
        if not file.exists():
            raise InputError(f"{path} holds no run.json. Name a folder made by `evofs select --out`.")
        content = read_json(file, KIND, VERSION)
        try:
            masks = np.zeros((len(content["subsets"]) + 1, len(content["features"])), bool)
            for mask, columns in zip(masks, [*content["subsets"], content["recommended"]], strict=True):
                mask[columns] = True
            front = ParetoFront(
                masks[:-1],
                content["values"],
                content["objectives"],
                content["features"],
                content["merit"],
                masks[-1],
                _curve(content["curve"]),
                _curve(content["inner_curve"]),
            )
            history = pd.DataFrame(content["history"])
            return cls(dict(content["summary"]), front, np.array(content["frequency"], float), history)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{file} is damaged ({type(error).__name__}: {error}).") from error


def prepare_folder(folder: Path, overwrite: bool) -> None:
    """Make sure, before any long work, that results can go to ``folder`` and that none is lost there."""
    existing = sorted(path.name for name in _RESULTS if (path := folder / name).exists())
    if existing and not overwrite:
        raise InputError(
            f"{folder} already holds {', '.join(existing)}. Name another folder, or add --force."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    with atomic(probe := folder / ".write-test") as temporary:
        temporary.write_bytes(bytes(65536))
    probe.unlink()


_RESULTS = ("run.json", "front.csv", "comparison.json", "comparison.csv", "report.html")


def versions() -> dict[str, str]:
    return {"evofs": __version__, "python": platform.python_version()} | {
        name: version(name) for name in _LIBRARIES
    }


def plain(value: Any) -> Any:
    """``value`` with arrays as lists and NaN as None, which is what JSON can hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _curve(stored: dict[str, Any] | None) -> Curve | None:
    if stored is None:
        return None
    arrays: dict[str, Any] = {name: np.array(stored[name], float) for name in ("scores", "baseline")}
    arrays["sizes"] = np.array(stored["sizes"], int)
    return Curve(**(stored | arrays))
