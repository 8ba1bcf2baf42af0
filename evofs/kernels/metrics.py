"""Fold scores from the predictions of many subsets.

Predictions are (n_masks, n_outputs, n_tests), and fold ``f`` owns the tests ``bounds[f]:bounds[f + 1]``.
``weights`` has one for each test, and ``shares`` are weights that add up to 1 in each fold.
"""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import optimize_for_size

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
def best_classes(scores: Floats) -> Floats:
    """``scores.argmax(axis=1, keepdims=True)`` as floats, several times as fast."""
    labels, best = np.empty((len(scores), 1, scores.shape[2])), np.empty(scores.shape[2])
    for mask in range(len(scores)):
        pick_best(scores[mask], best, labels[mask, 0])
    return labels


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


@kernel(fastmath={"reassoc"})
def weigh_hits(labels: Floats, truth: Floats, weights: Floats, bounds: Ints) -> Floats:
    """The weight of the rows that are given their own class, (n_masks, n_folds)."""
    hits = np.empty((len(labels), len(bounds) - 1))
    for mask in range(len(labels)):
        for fold in range(len(bounds) - 1):
            total = 0.0
            for row in range(np.uintp(bounds[fold]), np.uintp(bounds[fold + 1])):
                total += weights[row] * (labels[mask, 0, row] == truth[row])
            hits[mask, fold] = total
    return hits


@kernel
def class_totals(labels: Floats, truth: Ints, weights: Floats, bounds: Ints, n_classes: int) -> Floats:
    """The weight of the rows that are wrongly, and rightly, given each class.

    The result is (2, n_masks, n_folds, n_classes), and 0 for a mask that is declined.
    """
    optimize_for_size()
    totals = np.zeros((2, len(labels), len(bounds) - 1, n_classes))
    for mask in range(len(labels)):
        if np.isnan(labels[mask, 0, 0]):
            continue
        for fold in range(len(bounds) - 1):
            for row in range(np.uintp(bounds[fold]), np.uintp(bounds[fold + 1])):
                guess = np.int64(labels[mask, 0, row])
                totals[np.uintp(guess == truth[row]), mask, fold, np.uintp(guess)] += weights[row]
    return totals


@kernel
def mean_log_probability(probabilities: Floats, truth: Ints, shares: Floats, bounds: Ints) -> Floats:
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
                total += shares[row] * np.log(min(max(chance, _EPSILON), 1 - _EPSILON))
            scores[mask, fold] = total
    return scores


@kernel
def area_under_curve(
    positives: Floats, positive_weights: Floats, negatives: Floats, negative_weights: Floats, precision: bool
) -> Floats:
    """ROC AUC or, with ``precision``, average precision (n_masks,), from each mask's ascending scores.

    The weights are in the order of the scores, or have one row that serves every mask.
    """
    areas = np.empty(len(positives))
    for mask in range(len(positives)):
        line = min(mask, len(positive_weights) - 1)
        i, j = positives.shape[1] - 1, negatives.shape[1] - 1
        true = false = area = 0.0
        while i >= 0:
            threshold, before, tied = positives[mask, i], true, 0.0
            true, i = true + positive_weights[line, i], i - 1
            while i >= 0 and positives[mask, i] == threshold:
                true, i = true + positive_weights[line, i], i - 1
            while j >= 0 and negatives[mask, j] > threshold:
                false, j = false + negative_weights[line, j], j - 1
            while j >= 0 and negatives[mask, j] == threshold:
                tied, j = tied + negative_weights[line, j], j - 1
            area += (true - before) * (true / (true + false + tied) if precision else false + tied / 2)
            false += tied
        for rest in range(j + 1):
            false += negative_weights[line, rest]
        areas[mask] = area / true if precision else 1 - area / (true * false)
    return areas


@kernel
def mean_errors(predictions: Floats, truth: Floats, shares: Floats, bounds: Ints, squared: bool) -> Floats:
    """Mean squared or absolute errors, (n_masks, n_folds, n_targets), against truth (n_targets, n_tests)."""
    errors = np.empty((len(predictions), len(bounds) - 1, len(truth)))
    for mask in range(len(predictions)):
        for fold in range(len(bounds) - 1):
            for target in range(len(truth)):
                total = 0.0
                for row in range(bounds[fold], bounds[fold + 1]):
                    error = abs(predictions[mask, target, row] - truth[target, row])
                    total += shares[row] * (error * error if squared else error)
                errors[mask, fold, target] = total
    return errors
