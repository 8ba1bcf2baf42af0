"""What a saved run says about the table that a selector was fitted on. It holds none of the rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evofs.data.columns import has_text_names
from evofs.data.dataset import Dataset


@dataclass(frozen=True)
class Origin:
    """``by_position`` says that the columns had no names. The fields after it name ``fit``'s arguments."""

    n_rows: int
    class_counts: dict[str, int]
    by_position: bool
    source: str = "a table"
    target: str | list[str] = "y"
    group: str | None = None
    time: str | None = None
    weight: str | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Origin":
        counts = {}
        if data.n_classes:
            counts = dict(zip(map(str, data.labels), np.bincount(data.target).tolist(), strict=True))
        has_names = isinstance(data.source, pd.DataFrame) and has_text_names(data.source)
        return cls(data.n_rows, counts, not has_names)

    def named(self, X: Any, y: Any, groups: Any, time: Any, sample_weight: Any) -> "Origin":
        """With the names that the arguments of ``fit`` carry, or else those of its parameters."""
        return replace(
            self,
            source=f"Python {type(X).__name__}",
            target=list(map(str, y.columns)) if isinstance(y, pd.DataFrame) else _name(y, "y") or "y",
            group=_name(groups, "groups"),
            time=_name(time, "time"),
            weight=_name(sample_weight, "sample_weight"),
        )


def _name(values: Any, parameter: str) -> str | None:
    name = getattr(values, "name", None)
    return None if values is None else name if isinstance(name, str) and name else parameter
