"""Fold scores from the predictions of many subsets.

Predictions are (n_masks, n_outputs, n_tests), and fold ``f`` owns the tests ``bounds[f]:bounds[f + 1]``.
"""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import (
    optimize_for_size,
)

_EPSILON = float(np.finfo(float).eps)


@step
def pick_best(scores: Floats, best: Floats, labels: Floats) -> None:
    """Write the first class with the highest of ``scores`` (n_classes, n_tests) to ``labels`` (n_tests,).

    ``best`` receives that score.
    """
    for row in range(len(labels)):
        labels[row], best[row] = 0.0, scores[0, row]
    for label in range(1, len(scores)):
        for row in range(len(labels)):
            # Arithmetic in place of a branch, which would be a slow masked store.
            score = scores[label, row]
            labels[row] = max(labels[row], float(label) if score > best[row] else 0.0)
            best[row] = max(best[row], score)


@kernel
def softmax(scores: Floats, in_logs: bool) -> Floats:
    """Turn class scores into probabilities, in place.

    Dividing by the total and subtracting its logarithm round differently next to 1, and so tie
    different rows in a ROC curve. scikit-learn's models use both.
    """
    n_masks, n_classes, n_tests = scores.shape
    powers = np.empty(n_classes)
    for mask in range(n_masks):
        for row in range(n_tests):
            best = 0
            for label in range(1, n_classes):
                if scores[mask, label, row] > scores[mask, best, row]:
                    best = label
            top, rest = scores[mask, best, row], 0.0
            for label in range(n_classes):
                powers[label] = np.exp(scores[mask, label, row] - top)
                rest += 0.0 if label == best else powers[label]
            factor = np.exp(top - (np.log1p(rest) + top)) if in_logs else 1 / (1 + rest)
            for label in range(n_classes):
                scores[mask, label, row] = powers[label] * factor
    return scores


@kernel
def class_mean(labels: Floats, truth: Ints, bounds: Ints, n_classes: int, f1: bool, weighted: bool) -> Floats:
    """The mean of recall or F1 over the classes for which it is defined, (n_masks, n_folds)."""
    optimize_for_size()
    scores = np.empty((len(labels), len(bounds) - 1))
    counts = np.empty((n_classes, 3), np.int64)
    for fold in range(len(bounds) - 1):
        for label in range(n_classes):
            counts[label, 0] = 0
        for row in range(bounds[fold], bounds[fold + 1]):
            counts[truth[row], 0] += 1
        for mask in range(len(labels)):
            if np.isnan(labels[mask, 0, 0]):
                scores[mask, fold] = np.nan
                continue
            for label in range(n_classes):
                counts[label, 1] = counts[label, 2] = 0
            for row in range(bounds[fold], bounds[fold + 1]):
                guess = np.int64(labels[mask, 0, row])
                counts[guess, 1 + (guess == truth[row])] += 1
            total = weights = 0.0
            for label in range(n_classes):
                actual, wrong, right = counts[label, 0], counts[label, 1], counts[label, 2]
                base = (actual + wrong + right) / 2 if f1 else actual
                if base > 0:
                    weight = actual if weighted else 1
                    total += weight * (right / base)
                    weights += weight
            scores[mask, fold] = total / weights
    return scores


@kernel
def mean_log_probability(probabilities: Floats, truth: Ints, bounds: Ints) -> Floats:
    """Minus the log loss, (n_masks, n_folds)."""
    scores = np.empty((len(probabilities), len(bounds) - 1))
    binary = probabilities.shape[1] == 2
    for mask in range(len(probabilities)):
        for fold in range(len(bounds) - 1):
            total = 0.0
            for row in range(bounds[fold], bounds[fold + 1]):
                chance = probabilities[mask, truth[row], row]
                if binary and truth[row] == 0:
                    chance = 1 - probabilities[mask, 1, row]  # The scorer is handed this column alone.
                total += np.log(min(max(chance, _EPSILON), 1 - _EPSILON))
            scores[mask, fold] = total / (bounds[fold + 1] - bounds[fold])
    return scores


@kernel
def share_of_ordered_pairs(positives: Floats, negatives: Floats) -> Floats:
    """The area under the ROC curve, (n_masks,), from each mask's sorted scores. A tie counts half."""
    areas = np.empty(len(positives))
    n_positives, n_negatives = positives.shape[1], negatives.shape[1]
    for mask in range(len(positives)):
        below = not_above = total = 0
        for row in range(n_positives):
            while below < n_negatives and negatives[mask, below] < positives[mask, row]:
                below += 1
            not_above = max(not_above, below)
            while not_above < n_negatives and negatives[mask, not_above] == positives[mask, row]:
                not_above += 1
            total += below + not_above
        areas[mask] = total / (2 * n_positives * n_negatives)
    return areas


@kernel
def mean_errors(predictions: Floats, truth: Floats, bounds: Ints, squared: bool) -> Floats:
    """Mean squared or absolute errors, (n_masks, n_folds, n_targets), against truth (n_targets, n_tests)."""
    errors = np.empty((len(predictions), len(bounds) - 1, len(truth)))
    for mask in range(len(predictions)):
        for fold in range(len(bounds) - 1):
            for target in range(len(truth)):
                total = 0.0
                for row in range(bounds[fold], bounds[fold + 1]):
                    error = abs(predictions[mask, target, row] - truth[target, row])
                    total += error * error if squared else error
                errors[mask, fold, target] = total / (bounds[fold + 1] - bounds[fold])
    return errors
