"""Class means and variances on each training set, and the naive Bayes model that they define.

A table is (n_columns, n_rows). Its rows come in segments, ``segments[s]:segments[s + 1]``, and training
set ``f`` holds segment ``s`` ``repeats[f, s]`` times.
"""

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.jit import kernel


@kernel
def class_moments(
    table: Floats, labels: Ints, segments: Ints, repeats: Floats, sizes: Floats
) -> tuple[Floats, Floats]:
    """Means and variances, each (n_columns, n_folds, n_classes), and 0 for a class that a fold lacks.

    ``sizes`` is (n_segments, n_classes). Nothing is found by taking a test set's share from a total,
    where one huge value would wipe out the rest.
    """
    n_segments, n_classes = sizes.shape
    means = np.empty((len(table), len(repeats), n_classes))
    variances = np.empty((len(table), len(repeats), n_classes))
    centres, squares = np.empty((n_segments, n_classes)), np.empty((n_segments, n_classes))
    for column in range(len(table)):
        for segment in range(n_segments):
            for label in range(n_classes):
                centres[segment, label] = squares[segment, label] = 0.0
            for row in range(segments[segment], segments[segment + 1]):
                centres[segment, labels[row]] += table[column, row]
            for label in range(n_classes):
                centres[segment, label] /= max(sizes[segment, label], 1.0)
            for row in range(segments[segment], segments[segment + 1]):
                gap = table[column, row] - centres[segment, labels[row]]
                squares[segment, labels[row]] += gap * gap
        for fold in range(len(repeats)):
            for label in range(n_classes):
                count = total = spread = 0.0
                for segment in range(n_segments):
                    size = repeats[fold, segment] * sizes[segment, label]
                    count += size
                    total += size * centres[segment, label]
                mean = total / max(count, 1.0)
                for segment in range(n_segments):
                    gap = centres[segment, label] - mean
                    spread += repeats[fold, segment] * (
                        squares[segment, label] + sizes[segment, label] * gap * gap
                    )
                means[column, fold, label] = mean
                variances[column, fold, label] = spread / max(count, 1.0)
    return means, variances


@kernel(fastmath={"contract"})
def gaussian_log_likelihoods(
    masks: Bools,
    table: Floats,
    bounds: Ints,
    means: Floats,
    variances: Floats,
    totals: Floats,
    units: Floats,
    log_priors: Floats,
    smoothing: float,
) -> Floats:
    """Joint log likelihoods (n_masks, n_classes, n_tests); NaN where a variance is 0 even when smoothed.

    The table's first rows are the tests, and fold ``f`` owns ``bounds[f]:bounds[f + 1]``. ``totals`` and
    ``units`` are (n_columns, n_folds): each column's variance, and the square of what it is divided by.
    """
    n_folds, n_classes = log_priors.shape
    scores = np.empty((len(masks), n_classes, bounds[n_folds]))
    chosen = np.empty(masks.shape[1] + 1, np.uint64)
    for mask in range(len(masks)):
        size = 0
        for column in range(masks.shape[1]):
            chosen[size] = column
            size += masks[mask, column]
        chosen[size] = chosen[0]
        precisions = np.empty(size + 1)
        precisions[size] = 0.0  # Columns are taken in twos, and this one evens out the last pair.
        sound = True
        for fold in range(n_folds):
            start, stop = np.uint64(bounds[fold]), np.uint64(bounds[fold + 1])
            floor = 0.0
            for i in range(size):
                floor = max(floor, smoothing * totals[chosen[i], fold] / units[chosen[i], fold])
            for label in range(n_classes):
                logs, product = 0.0, 1.0
                for i in range(size):
                    unit = units[chosen[i], fold]
                    variance = variances[chosen[i], fold, label] + floor * unit
                    sound &= variance > 0
                    precisions[i] = 0.5 / variance
                    # One logarithm serves many columns, for as long as their product stays in range.
                    product *= 2 * np.pi * variance / unit
                    if not 1e-100 < product < 1e100:
                        logs, product = logs + np.log(product), 1.0
                constant = log_priors[fold, label] - 0.5 * (logs + np.log(product))
                sound &= logs < np.inf
                for row in range(start, stop):
                    scores[mask, label, row] = constant
                for i in range(0, size, 2):
                    first, second = chosen[i], chosen[i + 1]
                    first_mean, second_mean = means[first, fold, label], means[second, fold, label]
                    first_precision, second_precision = precisions[i], precisions[i + 1]
                    for row in range(start, stop):
                        a, b = table[first, row] - first_mean, table[second, row] - second_mean
                        scores[mask, label, row] -= a * a * first_precision + b * b * second_precision
        if not sound:
            scores[mask, 0, 0] = np.nan
    return scores
