"""Forward selection by ridge regression, as a pivoted Cholesky factorisation."""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import kernel

#: Rounding may leave a collinear column no variance at all.
_LEAST_VARIANCE = 1e-6


@kernel(fastmath={"contract"})
def select_forward(
    z: Floats, gram: Floats, sides: Floats, ridge: float, order: Ints, explained: Floats, gains: Floats
) -> None:
    """Take a column at each step, and leave every other's unexplained variance and covariances.

    Parameters
    ----------
    z, gram : float32 (n_rows, n_columns), (n_columns, n_columns)
        The z-scores, which are used only if the matrix of their covariances is empty.
    sides : (n_targets, n_columns)
        The covariances with the targets. They are overwritten.
    order : (n_steps,)
        A given column, or -1 to get the one that explains most.
    explained, gains : (n_steps,), (n_columns,)
        Get the variance that each step explains, and what each column offered at the last step.
    """
    n_targets, width = sides.shape
    variances, factor = np.empty(width), np.empty((len(order), width), np.float32)
    line = np.empty(width, np.float32)
    variances[:] = 1 + ridge
    for step in range(len(order)):
        gains[:] = 0
        for target in range(n_targets):
            for column in range(width):
                gains[column] += sides[target, column] * sides[target, column]
        for column in range(width):
            gains[column] /= max(variances[column], _LEAST_VARIANCE)
        for earlier in range(step):
            gains[order[earlier]] = -1
        best = order[step]
        if best < 0:
            best, most = 0, gains[0]
            for column in range(width):
                if gains[column] > most:
                    best, most = column, gains[column]
        order[step], explained[step] = best, gains[best]

        for column in range(width):
            line[column] = gram[best, column] if len(gram) else 0
        for row in range(0 if len(gram) else len(z)):
            weight = z[row, best] / np.float32(len(z))
            for column in range(width):
                line[column] += weight * z[row, column]
        for earlier in range(step):
            weight = factor[earlier, best]
            for column in range(width):
                line[column] -= weight * factor[earlier, column]

        scale = 1 / np.sqrt(max(variances[best], _LEAST_VARIANCE))
        for column in range(width):
            factor[step, column] = line[column] * scale
            variances[column] -= factor[step, column] * factor[step, column]
        for target in range(n_targets):
            share = sides[target, best] * scale
            for column in range(width):
                sides[target, column] -= share * factor[step, column]
