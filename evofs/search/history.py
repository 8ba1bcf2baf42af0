"""A search's progress, generation by generation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import moocore
import numpy as np

from evofs.arrays import Floats

#: The hypervolume's reference point, on objectives scaled to 0..1. Beyond 1, so that extremes count.
REFERENCE = 1.1

#: Exact hypervolume takes time exponential in the objectives, so with more of them it is estimated.
MAX_EXACT_OBJECTIVES = 4


@dataclass(frozen=True, eq=False)
class History(Sequence[dict[str, float]]):
    """``generations``, each with the hypervolume of the ``scores`` up to its end.

    Objectives are scaled by the range of the values that were ever on the front, so the figure lies in 0..1
    and never falls. It shows one run's progress, and does not compare runs. Most histories are never read,
    so it is computed on first use.
    """

    generations: list[dict[str, float]]
    scores: Floats

    def __len__(self) -> int:
        return len(self.generations)

    def __getitem__(self, index: Any) -> Any:
        return self._entries[index]

    @cached_property
    def _entries(self) -> list[dict[str, float]]:
        fronts, front = [], self.scores[:0]
        for batch in np.split(self.scores, [int(entry["evaluations"]) for entry in self.generations])[:-1]:
            front = np.concatenate([front, batch[np.isfinite(batch).all(axis=1)]])
            front = front[moocore.is_nondominated(front)] if len(front) else front
            fronts.append(front)
        return [
            {"generation": entry["generation"], "evaluations": entry["evaluations"], "hypervolume": volume}
            | entry
            for entry, volume in zip(self.generations, _hypervolumes(fronts), strict=True)
        ]


def _hypervolumes(fronts: list[Floats]) -> list[float]:
    if not any(map(len, fronts)):
        return [0.0] * len(fronts)
    everything = np.concatenate(fronts)
    low, span = everything.min(axis=0), np.ptp(everything, axis=0)
    scale = REFERENCE * np.where(span > 0, span, 1.0)
    return [_hypervolume((front - low) / scale) if len(front) else 0.0 for front in fronts]


def _hypervolume(points: Floats) -> float:
    reference = np.ones(points.shape[1])
    if points.shape[1] <= MAX_EXACT_OBJECTIVES:
        return float(moocore.hypervolume(points, ref=reference))
    return float(moocore.hv_approx(points, ref=reference, nsamples=1024, method="DZ2019-HW"))
