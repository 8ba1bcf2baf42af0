"""Class means and variances on each training set, and the naive Bayes model that they define.

A table is (n_columns, n_rows). Its rows come in segments, ``segments[s]:segments[s + 1]``, and training
set ``f`` holds segment ``s`` ``repeats[f, s]`` times.
"""

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.alignment import aligned_zeros
from evofs.kernels.jit import kernel, step
from evofs.kernels.metrics import pick_best
from evofs.kernels.simd import (
    DOUBLES,
    add_product,
    broadcast_double,
    divide,
    load,
    multiply,
    optimize_for_size,
    store,
    subtract,
)


@kernel
def class_moments(
    table: Floats, labels: Ints, weights: Floats, segments: Ints, repeats: Floats, sizes: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Means and variances by class (n_columns, n_folds, n_classes), then over all (n_columns, n_folds).

    ``sizes`` (n_segments, n_classes) holds the sums of the rows' ``weights``. A class that a fold lacks gets
    0. Nothing is found by taking a test set's share from a total, where one huge value would wipe out the
    rest.
    """
    optimize_for_size()
    (n_segments, n_classes), (n_columns, n_rows), n_folds = sizes.shape, table.shape, len(repeats)
    means, variances = np.empty((n_columns, n_folds, n_classes)), np.empty((n_columns, n_folds, n_classes))
    mean, variance = np.empty((n_columns, n_folds)), np.empty((n_columns, n_folds))
    # A *part* is a class in a segment. Each lane serves one column.
    n_parts = n_segments * n_classes
    rows, pooled = aligned_zeros((n_rows, DOUBLES), np.float64), aligned_zeros((2, DOUBLES), np.float64)
    centres = aligned_zeros((n_parts, DOUBLES), np.float64)
    squares = aligned_zeros((n_parts, DOUBLES), np.float64)
    for first in range(0, n_columns, DOUBLES):
        for row in range(n_rows):
            for lane in range(DOUBLES):
                rows[row, lane] = table[np.uintp(min(first + lane, n_columns - 1)), row]
        _describe_parts(rows, labels, weights, segments, sizes, centres, squares)
        for fold in range(n_folds):
            for label in range(n_classes + 1):
                low, high = (label, label + 1) if label < n_classes else (0, n_classes)
                _pool(centres, squares, repeats[fold], sizes, low, high, pooled)
                for lane in range(min(DOUBLES, n_columns - first)):
                    column = np.uintp(first + lane)
                    if label < n_classes:
                        means[column, fold, label], variances[column, fold, label] = (
                            pooled[0, lane],
                            pooled[1, lane],
                        )
                    else:
                        mean[column, fold], variance[column, fold] = pooled[0, lane], pooled[1, lane]
    return means, variances, mean, variance


@step
def _describe_parts(
    rows: Floats,
    labels: Ints,
    weights: Floats,
    segments: Ints,
    sizes: Floats,
    centres: Floats,
    squares: Floats,
) -> None:
    """Find each part's mean, and its sum of squares about that mean."""
    n_segments, n_classes = sizes.shape
    for segment in range(n_segments):
        first = segment * n_classes
        for part in range(first, first + n_classes):
            store(centres, part * DOUBLES, broadcast_double(0.0))
            store(squares, part * DOUBLES, broadcast_double(0.0))
        for row in range(segments[segment], segments[segment + 1]):
            at, weight = (first + labels[np.uintp(row)]) * DOUBLES, broadcast_double(weights[np.uintp(row)])
            store(centres, at, add_product(load(centres, at), weight, load(rows, row * DOUBLES)))
        for label in range(n_classes):
            at = (first + label) * DOUBLES
            store(centres, at, divide(load(centres, at), broadcast_double(sizes[segment, label] or 1.0)))
        for row in range(segments[segment], segments[segment + 1]):
            at, weight = (first + labels[np.uintp(row)]) * DOUBLES, broadcast_double(weights[np.uintp(row)])
            gap = subtract(load(rows, row * DOUBLES), load(centres, at))
            store(squares, at, add_product(load(squares, at), multiply(weight, gap), gap))


@step
def _pool(
    centres: Floats, squares: Floats, repeats: Floats, sizes: Floats, low: int, high: int, pooled: Floats
) -> None:
    """Write the mean and the variance of the classes ``low:high`` in one training set to ``pooled``."""
    n_segments, n_classes = sizes.shape
    count, total, spread = 0.0, broadcast_double(0.0), broadcast_double(0.0)
    for segment in range(n_segments):
        for label in range(low, high):
            size = repeats[segment] * sizes[segment, label]
            count += size
            total = add_product(
                total, broadcast_double(size), load(centres, (segment * n_classes + label) * DOUBLES)
            )
    mean = divide(total, broadcast_double(count or 1.0))
    for segment in range(n_segments):
        for label in range(low, high):
            at = (segment * n_classes + label) * DOUBLES
            gap = subtract(load(centres, at), mean)
            part = add_product(load(squares, at), broadcast_double(sizes[segment, label]), multiply(gap, gap))
            spread = add_product(spread, broadcast_double(repeats[segment]), part)
    store(pooled, 0, mean)
    store(pooled, DOUBLES, divide(spread, broadcast_double(count or 1.0)))


@kernel(fastmath={"contract"})
def gaussian_log_likelihoods(
    masks: Bools,
    table: Floats,
    bounds: Ints,
    means: Floats,
    variances: Floats,
    totals: Floats,
    squared_scales: Floats,
    log_priors: Floats,
    smoothing: float,
    predicts_labels: bool,
) -> Floats:
    """Joint log likelihoods (n_masks, n_classes, n_tests); NaN where a variance is 0 even when smoothed.

    With ``predicts_labels``, the result has one row for each mask, with the likeliest class.

    The table's first rows are the tests, and fold ``f`` owns ``bounds[f]:bounds[f + 1]``. ``totals`` and
    ``squared_scales`` are (n_columns, n_folds): each column's variance, and its scaler's variance or 1.
    """
    n_folds, n_classes = log_priors.shape
    out = np.empty((len(masks), 1 if predicts_labels else n_classes, bounds[n_folds]))
    scratch, best = np.empty((n_classes, bounds[n_folds])), np.empty(bounds[n_folds])
    chosen = np.empty(masks.shape[1] + 1, np.uint64)
    for mask in range(len(masks)):
        size = 0
        for column in range(masks.shape[1]):
            chosen[size] = column
            size += masks[mask, column]
        chosen[size] = chosen[0]
        precisions = np.empty(size + 1)
        precisions[size] = 0.0  # Columns are taken in twos, and this one evens out the last pair.
        scores, is_valid = scratch if predicts_labels else out[mask], True
        for fold in range(n_folds):
            start, stop = np.uint64(bounds[fold]), np.uint64(bounds[fold + 1])
            epsilon = 0.0
            for i in range(size):
                epsilon = max(epsilon, smoothing * totals[chosen[i], fold] / squared_scales[chosen[i], fold])
            for label in range(n_classes):
                logs, product = 0.0, 1.0
                for i in range(size):
                    squared_scale = squared_scales[chosen[i], fold]
                    variance = variances[chosen[i], fold, label] + epsilon * squared_scale
                    is_valid &= variance > 0
                    precisions[i] = 0.5 / variance
                    # One logarithm serves many columns, for as long as their product stays in range.
                    product *= 2 * np.pi * variance / squared_scale
                    if not 1e-100 < product < 1e100:
                        logs, product = logs + np.log(product), 1.0
                constant = log_priors[fold, label] - 0.5 * (logs + np.log(product))
                is_valid &= logs < np.inf
                for row in range(start, stop):
                    scores[label, row] = constant
                for i in range(0, size, 2):
                    first, second = chosen[i], chosen[i + 1]
                    first_mean, second_mean = means[first, fold, label], means[second, fold, label]
                    first_precision, second_precision = precisions[i], precisions[i + 1]
                    for row in range(start, stop):
                        a, b = table[first, row] - first_mean, table[second, row] - second_mean
                        scores[label, row] -= a * a * first_precision + b * b * second_precision
        if predicts_labels:
            pick_best(scores, best, out[mask, 0])
        if not is_valid:
            out[mask, 0, 0] = np.nan
    return out
