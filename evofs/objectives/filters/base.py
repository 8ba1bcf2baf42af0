"""What the filter criteria share."""

from collections.abc import Callable

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.errors import InputError
from evofs.kernels.filters import list_columns
from evofs.objectives.context import Context, Objective
from evofs.runtime.threads import serial_blas, spread

#: Up to this many columns, their correlation matrix (32 MB) is kept whatever the number of rows.
MAX_MATRIX_COLUMNS = 2000
#: Below this many cells in a batch's subsets, handing work to a thread costs more than it saves.
_THREADED_CELLS = 4_000_000


def require_classes(context: Context, name: str) -> None:
    """Refuse a regression target."""
    if not context.data.n_classes:
        raise InputError(
            f"The criterion {name!r} needs a classification target. For regression, use 'cfs', "
            "'laplacian' or 'entropy'. If the target holds classes, set the task to 'classification'."
        )


def batched(context: Context, score: Callable[[Ints, Ints], Floats], n_rows: int) -> Objective:
    """The objective that calls ``score(starts, columns)`` on lists of the masks' encoded columns.

    A selected column costs ``score`` about ``n_rows`` steps, which decides whether threads pay.
    """

    def score_part(masks: Bools) -> Floats:
        return score(*list_columns(masks))

    def objective(masks: Bools) -> Floats:
        masks = context.data.expand(masks)
        is_large = np.count_nonzero(masks) * n_rows >= _THREADED_CELLS
        return spread(score_part, masks, context.n_jobs if is_large else 1)

    return objective


def one_by_one(context: Context, score: Callable[[Ints], float]) -> Objective:
    """The objective that calls ``score(columns)``, a piece of linear algebra, on each mask."""

    def score_part(masks: Bools) -> Floats:
        values = np.empty(len(masks))
        for i, mask in enumerate(masks):
            context.check_stop()
            values[i] = score(np.flatnonzero(mask))
        return values

    def objective(masks: Bools) -> Floats:
        with serial_blas():
            return spread(score_part, context.data.expand(masks), context.n_jobs)

    return objective


def columnwise(context: Context, terms: Floats, average: bool) -> Objective:
    """The objective that sums, or averages, ``terms`` (n_encoded,) over each mask.

    Parameters
    ----------
    context : Context
        The search's data, as the criterion's factory receives it.
    terms : float (n_encoded,)
        A value for each column of ``context.data.standardized``, with categorical columns one-hot encoded.
    average : bool
        Take the mean over the selected columns, and not the sum.
    """

    def score(starts: Ints, columns: Ints) -> Floats:
        totals = np.add.reduceat(terms[columns], starts[:-1])
        return totals / np.diff(starts) if average else totals

    return batched(context, score, n_rows=1)


def correlation_matrix(z: Floats) -> Floats | None:
    """The correlations (n_encoded, n_encoded) of z-scores, or ``None`` for a table too wide to keep them."""
    if z.shape[1] > max(MAX_MATRIX_COLUMNS, len(z)):
        return None
    with serial_blas():
        return z.T @ z / len(z)
