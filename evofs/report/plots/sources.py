"""The parts of a result that a plot needs, from a fitted selector, a saved run, or the part itself."""

from typing import Any

import numpy as np
import pandas as pd

from evofs.arrays import Floats
from evofs.errors import InputError
from evofs.front.pareto import ParetoFront


def front_of(result: Any) -> ParetoFront:
    front = _part(result, "front_", "front")
    if not isinstance(front, ParetoFront):
        raise InputError(
            f"This {type(result).__name__} has no front. Pass a fitted evofs selector, or its front_."
        )
    return front


def frequency_of(result: Any) -> Floats:
    frequency = _part(result, "selection_frequency_", "frequency")
    if not isinstance(frequency, np.ndarray) or not np.isfinite(frequency).all():
        raise InputError(
            "Selection frequency comes from outer folds. Pass a selector that was fitted with validation."
        )
    return frequency


def importances_of(result: Any) -> tuple[pd.DataFrame, str]:
    """The selected columns' rows of the table of features, by rank, and the name of the score."""
    table = _part(result, "feature_table_", "feature_table")
    if not isinstance(table, pd.DataFrame) or "importance" not in table or table["importance"].isna().all():
        raise InputError(
            "There are no importances here. They come from outer folds: pass a selector that was fitted "
            "with validation, or a run that was saved from one."
        )
    metric = getattr(result, "metric_", None) or getattr(result, "summary", {}).get("metric", "score")
    return table[table["selected"]].sort_values("rank"), metric


def history_of(result: Any, needed: str) -> pd.DataFrame:
    """The search's history, if the name of a column of it starts with ``needed``."""
    history = _part(result, "history_", "history")
    if not isinstance(history, pd.DataFrame) or history.empty:
        raise InputError(
            "There is no search history here. Pass a fitted EvolutionarySelector, or its history_."
        )
    if not any(str(name).startswith(needed) for name in history):
        raise InputError("This search did not adapt its operators; only 'spea' and 'spea-classic' do.")
    return history


def _part(result: Any, of_selector: str, of_run: str) -> Any:
    return getattr(result, of_selector, getattr(result, of_run, result))
