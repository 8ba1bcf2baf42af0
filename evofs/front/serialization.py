"""A front as the plain data that run folders and checkpoints hold."""

from dataclasses import fields
from typing import Any

import numpy as np

from evofs.front.curve import Curve
from evofs.front.pareto import ParetoFront
from evofs.runtime.storage import plain


def front_to_plain(front: ParetoFront) -> dict[str, Any]:
    return plain(
        {
            "features": front.feature_names,
            "objectives": front.objectives,
            "subsets": [np.flatnonzero(mask) for mask in front.masks],
            "values": front.values,
            "merit": front.merit,
            "recommended": np.flatnonzero(front.pick()),
            "curve": front.curve and vars(front.curve),
            "inner_curve": front.inner_curve and vars(front.inner_curve),
            "costs": front.costs,
        }
    )


def front_from_plain(content: dict[str, Any]) -> ParetoFront:
    masks = np.zeros((len(content["subsets"]) + 1, len(content["features"])), bool)
    for mask, columns in zip(masks, [*content["subsets"], content["recommended"]], strict=True):
        mask[columns] = True
    return ParetoFront(
        masks[:-1],
        content["values"],
        content["objectives"],
        content["features"],
        content["merit"],
        masks[-1],
        _curve(content["curve"]),
        _curve(content["inner_curve"]),
        content.get("costs"),  # Version 1 has neither costs nor budgets.
    )


def _curve(stored: dict[str, Any] | None) -> Curve | None:
    if stored is None:
        return None
    arrays: dict[str, Any] = {name: np.array(stored[name], float) for name in ("scores", "baseline")}
    arrays["sizes"] = np.array(stored["sizes"], int)
    if stored.get("budgets") is not None:
        arrays["budgets"] = np.array(stored["budgets"], float)
    return Curve(
        **{field.name: stored[field.name] for field in fields(Curve) if field.name in stored} | arrays
    )
