import numpy as np
import pytest
from scipy.special import expit

from evofs.kernels.trees import apply_trees, fit_trees


def naive_tree(bins, rows, gradient, hessian, penalty, depth, inside):
    """The leaves of one tree, each as a mask over all rows. ``rows`` marks those that it learns from."""

    def worth(part):
        return gradient[part & rows].sum() ** 2 / (hessian[part & rows].sum() + penalty)

    if depth == 0:
        return [inside]
    sides = [
        (inside & (line <= cut), inside & (line > cut)) for line in bins for cut in np.unique(line[rows])
    ]
    best = max(sides, key=lambda pair: round(worth(pair[0]) + worth(pair[1]), 9))
    if worth(best[0]) + worth(best[1]) <= worth(inside) * (1 + 1e-5):
        return [inside]
    return [
        leaf for side in best for leaf in naive_tree(bins, rows, gradient, hessian, penalty, depth - 1, side)
    ]


def naive_boosting(bins, targets, weights, logistic, n_batches, n_trees, depth, rate, penalty):
    n_outputs, n_train = targets.shape
    everyone = np.arange(bins.shape[1])
    targets, weights = (
        np.pad(np.atleast_2d(a), ((0, 0), (0, len(everyone) - n_train))) for a in (targets, weights)
    )
    margins, last_gains = np.zeros(targets.shape), np.full(n_outputs, np.inf)
    for tree in range(n_trees):
        batch = tree % n_batches
        rows = (everyone >= batch * n_train // n_batches) & (everyone < (batch + 1) * n_train // n_batches)
        predicted = expit(margins) if logistic else margins
        gradients = weights * (predicted - targets)
        hessians = weights * (predicted * (1 - predicted) if logistic else np.ones_like(margins))
        k = last_gains.argmax()
        leaves = naive_tree(bins, rows, gradients[k], hessians[k], penalty, depth, everyone >= 0)
        last_gains[k] = -(gradients[k, rows].sum() ** 2) / (hessians[k, rows].sum() + penalty)
        for leaf in leaves:
            first, second = (
                gradients[:, leaf & rows].sum(axis=1),
                hessians[:, leaf & rows].sum(axis=1) + penalty,
            )
            margins[:, leaf] -= rate * (first / second)[:, None]
            last_gains[k] += first[k] ** 2 / second[k]
    return margins


@pytest.mark.parametrize(("seed", "depth"), [(0, 3), (1, 3), (2, 4)])
@pytest.mark.parametrize(("logistic", "n_outputs"), [(True, 1), (True, 3), (False, 1), (False, 2)])
def test_boosting_matches_its_plain_twin(seed, depth, logistic, n_outputs):
    rng = np.random.default_rng(seed)
    bins = rng.integers(0, [[6], [2], [9], [1]], size=(4, 901)).astype(np.uint8)
    signal = rng.normal(size=(n_outputs, 4)) @ (bins - bins.mean(axis=1)[:, None]) + bins[1] * (bins[0] - 2.5)
    noisy = (signal + rng.normal(size=signal.shape))[:, :701]
    targets = np.ascontiguousarray(noisy > 0 if logistic else noisy, np.float32)
    weights = rng.uniform(0.5, 2, 701).astype(np.float32)
    margins, gains = np.zeros((n_outputs, 901), np.float32), np.zeros(4)
    splits, leaves = np.zeros((6, 2**depth, 3), np.int64), np.zeros((6, n_outputs, 2**depth), np.float32)
    fit_trees(bins, targets, weights, logistic, 2, 0.3, 2.0, margins, splits, leaves, gains)

    np.testing.assert_allclose(
        margins, naive_boosting(bins, targets, weights, logistic, 2, 6, depth, 0.3, 2), atol=2e-3
    )
    assert gains[3] == 0 < gains[:3].sum()
    applied = np.zeros_like(margins)
    apply_trees(bins, splits, leaves, applied)
    np.testing.assert_array_equal(applied, margins)
