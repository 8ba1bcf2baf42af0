"""The folder that holds a finished comparison."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evofs.errors import InputError
from evofs.evaluation.comparison import Comparison
from evofs.io.run_folder import versions
from evofs.io.spreadsheet import write_csv
from evofs.runtime.storage import plain, read_json, write_json

if TYPE_CHECKING:  # It loads scikit-learn, which reading a comparison does not need.
    from evofs.io.roles import Roles

#: Version 1 lacks the split, the excluded columns and the precision, which `Comparison` has defaults for.
KIND, VERSION = "evofs-comparison", 2


def about_comparison(roles: "Roles", source: str, command: str) -> dict[str, Any]:
    """What a comparison read. ``command`` is the command line that repeats it."""
    return {
        "source": source,
        "target": roles.target,
        "group": roles.group,
        "time": roles.time,
        "weight": roles.weight,
        "n_rows": roles.n_rows,
        "n_features": roles.n_candidates,
        "left_out": roles.left_out,
        "notes": roles.notes,
        "command": command,
        "versions": versions(),
    }


def summarise(comparison: Comparison, about: dict[str, Any]) -> dict[str, Any]:
    """What ``evofs compare --json`` prints."""
    names = ("task", "metric", "n_folds", "seed", "stopped_early", "split", "excluded", "verdict")
    found = {name: getattr(comparison, name) for name in names} | {
        "notes": [*about["notes"], *comparison.notes],
        "methods": comparison.by_method().to_dict("records"),
        "results": comparison.to_frame().to_dict("records"),
    }
    return plain(about | found)


def save_comparison(comparison: Comparison, about: dict[str, Any], folder: str | Path) -> None:
    """Write ``comparison.csv``, and then ``comparison.json``, whose presence marks the folder as whole."""
    write_csv(comparison.to_frame(), Path(folder) / "comparison.csv")
    content = {name: value for name, value in vars(comparison).items() if name != "masks"}
    content["subsets"] = [[np.flatnonzero(mask) for mask in masks] for masks in comparison.masks]
    write_json(Path(folder) / "comparison.json", KIND, VERSION, plain({"about": about} | content))


def load_comparison(folder: str | Path) -> tuple[Comparison, dict[str, Any]]:
    """Read a comparison's folder, or its ``comparison.json``. No code in it is run."""
    file = Path(folder) if Path(folder).is_file() else Path(folder) / "comparison.json"
    if not file.exists():
        raise InputError(f"{folder} holds no comparison.json. Name a folder made by `evofs compare --out`.")
    content = read_json(file, KIND, VERSION)
    try:
        del content["format"], content["version"]
        about, subsets = dict(content.pop("about")), content.pop("subsets")
        names = np.array(content["feature_names"], object)
        scores, seconds = (np.array(content[name], float) for name in ("scores", "seconds"))
        masks = np.zeros((*seconds.shape, len(names)), bool)
        for method, fold in np.ndindex(seconds.shape):
            masks[method, fold, subsets[method][fold]] = True
        arrays: dict[str, Any] = {
            "feature_names": names,
            "scores": scores,
            "seconds": seconds,
            "masks": masks,
        }
        comparison = Comparison(**(content | arrays))
        shape = len(comparison.methods), len(comparison.models), seconds.shape[1]
        found = scores.shape, np.shape(comparison.errors), len(seconds)
        if found != (shape, shape[:2], shape[0]) or comparison.subject not in comparison.methods:
            raise ValueError("its parts do not fit together")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{file} is damaged ({type(error).__name__}: {error}).") from error
    return comparison, about
