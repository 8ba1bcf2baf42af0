"""Check and encode what the user gives for each row beside the target: groups, weights and times."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from evofs.arrays import Floats, Ints
from evofs.data.target import NUMBERS
from evofs.errors import InputError


def per_row(name: str, values: Any, n_rows: int, rows: Ints | None = None) -> Any:
    """``values``, which must have an item for each of ``n_rows``, at the positions ``rows``."""
    if isinstance(values, str):
        raise InputError(f"{name} takes a value for each row, not a column's name. Pass X[{values!r}].")
    if not isinstance(values, pd.Series | pd.DataFrame):
        values = np.atleast_1d(np.asarray(values))
    if len(values) != n_rows:
        raise InputError(
            f"X has {n_rows} rows but {name} has {len(values)}: inconsistent numbers of samples."
        )
    return values if rows is None else values.take(rows, axis=0)


def check_weights(sample_weight: Any, n_rows: int) -> Floats:
    """The weights as floats of 0 or more, at least two of them positive."""
    given = _column("sample_weight", per_row("sample_weight", sample_weight, n_rows))
    try:
        weights = given.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The weights must be numbers: {error}.") from error
    for fault, bad in (
        ("missing", np.isnan(weights)),
        ("negative", weights < 0),
        ("infinite", np.isinf(weights)),
    ):
        if bad.any():
            raise InputError(
                f"The weight is {fault} in {bad.sum():,} rows, first at position {bad.argmax()}. "
                "Give every row a weight of 0 or more; 0 leaves it out."
            )
    if np.count_nonzero(weights) < 2:
        raise InputError("The weights are zero in all rows, or all but one. At least 2 must be positive.")
    return weights


def scale_weights(weights: Floats) -> Floats | None:
    """Positive weights with a mean of 1, or None if they are all equal."""
    if np.ptp(weights) == 0:
        return None
    weights = weights / weights.max()
    return weights / weights.mean()


def encode_groups(groups: Any) -> Ints:
    codes, levels = pd.factorize(_column("groups", groups).to_numpy(), sort=True)
    if codes.min() < 0:
        raise InputError(f"The group is missing in {np.sum(codes < 0)} rows. Give every row a group.")
    if len(levels) < 2:
        raise InputError("All rows are in a single group, so none can be held out. Leave the groups out.")
    return codes


def encode_time(time: Any) -> Ints:
    """Ranks from 0, equal for equal times, of numbers, dates, ordered categories or ISO 8601 text."""
    given = _column("time", time)
    if missing := int(given.isna().sum()):
        raise InputError(f"The time is missing in {missing:,} rows. Give every row a time.")
    if isinstance(given.dtype, pd.CategoricalDtype):
        given = given.cat.codes if given.cat.ordered else given.astype(object)
    if given.dtype.kind in "OU" and infer_dtype(given) not in {*NUMBERS, "period", "time", "timedelta"}:
        dates = pd.to_datetime(given, format="ISO8601", utc=True, errors="coerce")
        if dates.isna().any():
            raise InputError(
                f"The time {given[dates.isna()].iloc[0]!r} has no clear order. Give numbers, dates, or text "
                "such as 2024-01-31."
            )
        given = dates
    ranks, times = pd.factorize(given, sort=True)
    if len(times) < 2:
        raise InputError("All rows have the same time, so none is later than another. Leave the time out.")
    return ranks


def _column(name: str, values: Any) -> pd.Series:
    if np.shape(values)[1:] not in ((), (1,)):
        raise InputError(f"{name} takes one value for each row; it has shape {np.shape(values)}.")
    return pd.DataFrame(values).iloc[:, 0]
