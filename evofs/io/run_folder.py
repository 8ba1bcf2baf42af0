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
    from evofs.selectors.base import Selector

KIND, VERSION = "evofs-run", 2
#: What the summary of a version 1 folder lacks.
_SINCE_VERSION_2: dict[str, Any] = {
    **dict.fromkeys(["time", "weight", "split", "heldout_interval", "cost", "loss", "loss_interval"]),
    "excluded": {},
    "giveaways": [],
    "class_counts": {},
    "folds": [],
    "by_position": False,
}
_FIGURES = ("frequency", "importance", "importance_se")
_RESULTS = ("run.json", "front.csv", "features.csv", "comparison.json", "comparison.csv", "report.html")
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


@dataclass(frozen=True, eq=False)
class Run:
    """What a selection read, did and found.

    ``summary`` is what ``evofs select --json`` prints. ``frequency`` is (n_features,), and ``history``
    has no rows unless the method was evolutionary. ``feature_table`` is the selector's, or None in a
    folder of version 1.
    """

    summary: dict[str, Any]
    front: ParetoFront
    frequency: np.ndarray
    history: pd.DataFrame
    feature_table: pd.DataFrame | None = None

    @classmethod
    def of(
        cls,
        selector: "Selector",
        roles: "Roles | None" = None,
        source: str | None = None,
        method: str | None = None,
        command: str | None = None,
    ) -> "Run":
        """The run of a fitted selector. The rest comes from the command line, which ``command`` repeats."""

        def fitted(name: str, default: Any = None) -> Any:
            """A selector that holds nothing out lacks the attributes of one that does."""
            return getattr(selector, name, default)

        front, origin, table = selector.front_, selector._origin, selector.feature_table_
        named, folds = roles or origin, fitted("_fold_scores")
        summary = {
            "source": source or origin.source,
            "method": method or type(selector).__name__,
            "task": selector.task_,
            "target": named.target,
            "group": named.group,
            "time": named.time,
            "weight": named.weight,
            "split": selector.split_,
            "n_rows": origin.n_rows,
            "class_counts": origin.class_counts,
            "n_features": len(table) - len(selector.excluded_),
            "by_position": origin.by_position,
            "selected": front.feature_names[selector.support_].tolist(),
            "cost": front.cost_of(selector.support_),
            "metric": fitted("metric_"),
            "model": fitted("model_"),
            "heldout_score": fitted("heldout_score_"),
            "heldout_se": fitted("heldout_se_"),
            "heldout_interval": _if_known(fitted("heldout_interval_")),
            "baseline_score": fitted("baseline_score_"),
            "loss": folds and folds.loss.mean,
            "loss_interval": folds and _if_known(folds.loss[1:]),
            "folds": folds.rows if folds else [],
            "stability": fitted("stability_"),
            "n_evaluations": fitted("n_evaluations_"),
            "stopped_early": fitted("stopped_early_", False),
            "identifiers": list(dict.fromkeys([*(roles.identifiers if roles else []), *selector.excluded_])),
            "left_out": roles.left_out if roles else {},
            "excluded": selector.excluded_,
            "giveaways": fitted("giveaways_", []),
            "notes": [*(roles.notes if roles else []), *selector.notes_],
            "seed": fitted("seed_"),
            "command": command,
            "settings": describe(selector.get_params(deep=False)),
            "versions": versions(),
        }
        return cls(
            plain(summary), front, table["frequency"].to_numpy(), fitted("history_", pd.DataFrame()), table
        )

    def save(self, folder: Path) -> None:
        """Write ``run.json`` and the CSV files. If the disk fills, an older ``run.json`` stays whole."""
        subsets, table = self.front.to_frame(), self.feature_table
        rest = {"frequency": self.frequency, "history": self.history.to_dict("list")}
        rest["feature_table"] = None if table is None else table.drop(columns="frequency").to_dict("list")
        content = {"summary": self.summary} | front_to_plain(self.front) | plain(rest)
        with atomic(folder / "run.json") as temporary:
            temporary.write_text(json_text(KIND, VERSION, content), encoding="utf-8")
            write_csv(subsets.assign(features=subsets["features"].map("; ".join)), folder / "front.csv")
            if table is not None:
                table = table.sort_values("rank").reset_index()
                write_csv(
                    table.assign(substitutes=table["substitutes"].map("; ".join)), folder / "features.csv"
                )
            (folder / "report.html").unlink(missing_ok=True)  # It shows the run that is being replaced.

    @classmethod
    def load(cls, path: str | Path) -> "Run":
        """Read a run folder, or its ``run.json``. No code in it is run."""
        file = Path(path) if Path(path).is_file() else Path(path) / "run.json"
        if not file.exists():
            raise InputError(
                f"{path} holds no run.json. Name a folder made by `evofs select --out` or by `save`."
            )
        content = read_json(file, KIND, VERSION)
        try:
            front, history = front_from_plain(content), pd.DataFrame(content["history"])
            summary = _SINCE_VERSION_2 | dict(content["summary"])
            frequency, table = np.array(content["frequency"], float), None
            if content.get("feature_table") is not None:
                table = pd.DataFrame(content["feature_table"], pd.Index(front.feature_names, name="feature"))
                table.insert(2, "frequency", frequency)
                table = table.astype(dict.fromkeys(_FIGURES, float))
            return cls(summary, front, frequency, history, table)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{file} is damaged ({type(error).__name__}: {error}).") from error


def _if_known(interval: Any) -> Any:
    return interval if interval is not None and np.isfinite(interval).all() else None


def prepare_folder(folder: Path, overwrite: bool, remedy: str = "add --force") -> None:
    """Make sure, before any long work, that results can go to ``folder`` and that none is lost there."""
    make_folder(folder)
    existing = sorted(path.name for name in _RESULTS if (path := folder / name).exists())
    if existing and not overwrite:
        raise InputError(f"{folder} already holds {', '.join(existing)}. Name another folder, or {remedy}.")


def versions() -> dict[str, str]:
    from importlib.metadata import version  # Reading a run need not wait for it.

    return {"evofs": __version__, "python": platform.python_version()} | {
        name: version(name) for name in _LIBRARIES
    }
