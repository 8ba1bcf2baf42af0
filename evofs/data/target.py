"""Decide whether a target is for classification or regression, and encode it."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from evofs.arrays import Table
from evofs.errors import InputError, unknown

TASKS = ("auto", "classification", "regression")
#: What ``infer_dtype`` calls numbers.
NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_EVENT = re.compile(r"event|status|censor|dead|death|died", re.IGNORECASE)
_DURATION = re.compile(r"time|duration|surviv|days|months|years", re.IGNORECASE)
_FEW_VALUES = 10
_TREND_ROWS, _TREND_COLUMNS = 2000, 500
#: In standard deviations of a sum of squares under chance.
_CLEAR_SIGNAL = 5
#: Frequencies are those of a quantity from this autocorrelation, and this ratio of the most to the least.
_SMOOTH, _UNEVEN = 0.5, 5


def refuse_survival(y: Any) -> None:
    """Refuse pairs of an event and a time. As classes or as two numbers, they would ignore the censoring."""
    given = np.asarray(y)
    if given.ndim == 1 and given.size and isinstance(given[0], tuple):
        given = np.array(given.tolist(), object)
    is_survival = len(given.dtype.names or ()) == 2
    if given.shape[1:] == (2,):
        y = y if isinstance(y, pd.DataFrame | list) else given
        columns = [column for _, column in pd.DataFrame(y).infer_objects().items()]
        is_survival = any(
            (event.dtype.kind == "b" or (_EVENT.search(str(event.name)) and _DURATION.search(str(time.name))))
            and event.nunique() <= 2 < time.nunique()
            for event, time in (columns, columns[::-1])
        )
    if is_survival:
        raise InputError(
            "The target is an event with its time, and survival targets are not supported. To select for "
            "whether the event came within a fixed time, make that the target where it is known."
        )


def infer_task(y: Any, task: str = "auto", estimator: Any = None, X: Table = None) -> str:
    """``"classification"`` or ``"regression"``: as asked, else by the estimator, else by the values.

    Many different integers are classes unless the columns of ``X`` rise and fall with them.
    """
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    if task != "auto":
        return task
    kind = estimator.__sklearn_tags__().estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    if kind in ("classifier", "regressor"):
        return "classification" if kind == "classifier" else "regression"
    given = np.asarray(y)
    if given.ndim == 2 and given.shape[1] > 1:
        return "regression" if _as_indicators(given) is None else "classification"
    dtype = y.dtypes.iloc[0] if isinstance(y, pd.DataFrame) and y.shape[1] else getattr(y, "dtype", None)
    if isinstance(y, pd.Series | pd.DataFrame) and isinstance(dtype, pd.CategoricalDtype):
        return "classification"
    present = given[~np.asarray(pd.isna(given))]
    if infer_dtype(present) not in NUMBERS:
        return "classification"
    numbers = present.astype(float)
    return "classification" if _looks_like_labels(numbers) and not _is_ordered(numbers, X) else "regression"


def _as_indicators(labels: np.ndarray) -> np.ndarray | None:
    """A table of 0 and 1 as integers, also where they are booleans or text; None for any other."""
    try:
        numbers = labels.astype(float)
    except (TypeError, ValueError):
        return None
    return numbers.astype(int) if np.isin(numbers, (0, 1)).all() else None


def _is_ordered(numbers: np.ndarray, X: Table) -> bool:
    """Whether a linear trend in the target explains most of the differences between its values' rows."""
    is_dense = isinstance(X, pd.DataFrame | np.ndarray)
    if not is_dense or len(X) != len(numbers) or len(np.unique(numbers)) <= _FEW_VALUES:
        return False
    rows, step = slice(None, None, 1 + len(X) // _TREND_ROWS), 1 + X.shape[1] // _TREND_COLUMNS
    frame, target = pd.DataFrame(X).iloc[rows, ::step].select_dtypes("number").astype(float), numbers[rows]
    # A row number follows the classes of a sorted file.
    frame = frame.loc[:, ~(frame.diff().iloc[1:] > 0).all()]
    z = ((frame - frame.mean()) / frame.std()).fillna(0).reset_index(drop=True)
    by_value = z.groupby(target)
    # Sums of squares, less what chance gives.
    between = by_value.size() @ by_value.mean() ** 2 - (by_value.ngroups - 1)
    trend = ((target - target.mean()) @ z) ** 2 / (len(target) * target.var()) - 1
    related = np.maximum(between, trend) > _CLEAR_SIGNAL * np.sqrt(2 * by_value.ngroups)
    return bool(trend[related].sum() > between[related].sum() / 2)


def _looks_like_labels(numbers: np.ndarray) -> bool:
    values, counts = np.unique(numbers, return_counts=True)
    if np.any(values != np.round(values)):
        return False
    if len(values) <= max(2, min(_FEW_VALUES, len(numbers) // 2)):
        return True
    if counts.min() < 2:
        return False
    # In a large table counts and ages repeat too, but their frequencies rise and fall smoothly.
    steps = np.log(counts) - np.log(counts).mean()
    smooth = steps[1:] @ steps[:-1] > _SMOOTH * (steps @ steps)
    return not (smooth and counts.max() > _UNEVEN * counts.min())


def encode_target(y: Any, task: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the target as estimators take it, and as kernels do.

    The second is class codes of shape (n_rows,) in sorted label order, or floats of shape
    (n_rows, n_targets) for regression and for several labels, which estimators take as integers.
    """
    given = np.asarray(y)
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    if given.ndim not in (1, 2):
        raise InputError(
            f"y should be a 1d array, or a table of numbers or 0/1 labels; it has shape {given.shape}."
        )
    if np.iscomplexobj(given):
        raise InputError("Complex data not supported: the target holds complex numbers.")
    if missing := int(pd.isna(given).reshape(len(given), -1).any(axis=1).sum()):
        raise InputError(
            f"The target is missing (NaN) in {missing} of {len(given)} rows. Leave those rows out."
        )
    if given.dtype.kind == "f" and np.isinf(given).any():
        raise InputError("The target contains infinity. Leave those rows out.")
    if task != "classification":
        return _encode_numbers(given)
    return _encode_classes(given) if given.ndim == 1 else _encode_labels(given)


def _encode_labels(given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A label that no row has is no error, since a part of a table with many labels often has some."""
    if (labels := _as_indicators(given)) is None:
        raise InputError("Classification takes one target column, or several that hold only 0 and 1.")
    if not np.ptp(labels, axis=0).any():
        raise InputError("Every label has the same value in every row, so there is nothing to predict.")
    return labels, labels.astype(float)


def _encode_classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if labels.dtype == object:
        typed = pd.Series(labels).infer_objects().to_numpy()
        labels = labels.astype(str) if typed.dtype == object else typed
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"The target has only one class ({classes[0].item()!r}); at least two are needed.")
    if len(classes) > max(_FEW_VALUES, 0.5 * len(labels)):
        raise InputError(
            f"The target has {len(classes)} different values in {len(labels)} rows, too many for classes. "
            "Choose another target or, if it is a quantity, the task 'regression'."
        )
    if labels.dtype.kind == "f" and np.any(classes != np.round(classes)):
        labels = labels.astype(str)  # scikit-learn's classifiers refuse fractions as labels.
    return labels, codes


def _encode_numbers(given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    try:
        numbers = given.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Regression needs a numeric target: {error}.") from error
    columns = numbers.reshape(len(numbers), -1)
    if len(constant := np.flatnonzero(np.ptp(columns, axis=0) == 0)):
        which = "The target" if columns.shape[1] == 1 else f"Target {constant[0] + 1} of {columns.shape[1]}"
        raise InputError(f"{which} has the same value in every row, so there is nothing to predict.")
    return numbers, columns
