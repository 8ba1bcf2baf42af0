"""The two rated layers of the three-layer model, and how well estimates agree with them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofs.errors import InputError


def check_ratings(ratings: Any, kind: str, n_rows: int) -> pd.DataFrame:
    """Ratings as a table of floats with text names. Unnamed columns are ``kind`` and a number."""
    if ratings is None:
        argument = "primitives=" if kind == "primitive" else "Y"
        raise InputError(
            f"The three-layer model needs {argument}, a table of ratings with a row for each of X."
        )
    if isinstance(ratings, pd.DataFrame) or getattr(ratings, "name", None) is not None:
        table = pd.DataFrame(ratings).rename(columns=str)
    else:
        table = pd.DataFrame(np.asarray(ratings)).add_prefix(kind)
    if len(table) != n_rows or table.empty:
        raise InputError(f"X has {n_rows} rows, but the {kind}s have the shape {table.shape}.")
    if table.columns.has_duplicates:
        raise InputError(
            f"Two {kind}s are named {table.columns[table.columns.duplicated()][0]!r}. Rename one."
        )
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float)
    for name, column in numbers.items():
        if bad := int((~np.isfinite(column)).sum()):
            raise InputError(
                f"The {kind} {name!r} is missing or not a number in {bad} rows. Leave those out."
            )
        if column.min() == column.max():
            raise InputError(f"The {kind} {name!r} has the same value in every row. Leave it out.")
    return numbers


@dataclass(frozen=True, eq=False)
class LayerEvaluation:
    """Held-out results of a three-layer model.

    Attributes
    ----------
    scores : DataFrame
        A row for each primitive and dimension: ``layer``, then ``cc`` and ``mae`` as means over the groups
        (over the folds, if there are none), then ``cc_pooled`` and ``mae_pooled`` over all held-out rows.
        MAE is on ratings scaled to [0, 1].
    primitives, dimensions : DataFrame
        The held-out estimates in the ratings' own units, with the index and row order of X.
    features : list of dict
        For each fold, the features of each primitive.
    """

    scores: pd.DataFrame
    primitives: pd.DataFrame
    dimensions: pd.DataFrame
    features: list[dict[str, list[str]]]

    def to_frame(self) -> pd.DataFrame:
        """``scores``, with the names as the column ``target``."""
        return self.scores.reset_index()

    def __repr__(self) -> str:
        return self.scores.to_string(float_format="{:.3f}".format)


def agreement(
    ratings: pd.DataFrame, estimates: pd.DataFrame, rows: np.ndarray, units: np.ndarray
) -> pd.DataFrame:
    """CC and MAE of ``estimates`` for ``rows`` of ``ratings``: averaged over ``units``, and pooled."""
    span = np.ptp(ratings.to_numpy(), axis=0)
    truth, estimated = ratings.to_numpy()[rows] / span, estimates.to_numpy() / span
    members = pd.Series(units).groupby(units).indices.values()
    by_unit = np.array([_measures(truth[member], estimated[member]) for member in members])
    # pandas' mean passes over the groups in which a correlation is undefined.
    averaged = [pd.DataFrame(by_unit[:, measure]).mean().to_numpy() for measure in range(2)]
    return pd.DataFrame(
        np.transpose([*averaged, *_measures(truth, estimated)]),
        ratings.columns.rename("target"),
        ["cc", "mae", "cc_pooled", "mae_pooled"],
    )


def _measures(truth: np.ndarray, estimated: np.ndarray) -> np.ndarray:
    """CC and MAE of each column. CC is NaN for constant ratings or two rows, 0 for constant estimates."""
    first, second = truth - truth.mean(axis=0), estimated - estimated.mean(axis=0)
    norms = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    defined = (np.ptp(truth, axis=0) > 0) & (len(truth) > 2)
    cc = np.where(defined, 0.0, np.nan)
    np.divide((first * second).sum(axis=0), norms, out=cc, where=defined & (np.ptp(estimated, axis=0) > 0))
    return np.array([cc, np.abs(truth - estimated).mean(axis=0)])
