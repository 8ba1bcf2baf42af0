"""Slow, obvious versions of what the search computes, and small problems to search."""

import itertools

import numpy as np

from evofs.search.algorithms import make_search
from evofs.search.run import run_search


def all_masks(space):
    masks = np.array(list(itertools.product([False, True], repeat=space.n_bits)), dtype=bool)
    sizes = masks @ space.weights
    return masks[(sizes <= space.max_size) & ((sizes > 0) | space.allow_empty)]


def front(values):
    """The set of finite value vectors that no other dominates."""
    values = np.unique(values[np.isfinite(values).all(axis=1)], axis=0)
    return {tuple(row) for row in values if (values <= row).all(axis=1).sum() == 1}


def rows(array):
    return {tuple(row) for row in array}


def rugged(weights, seed=0):
    """Minus a quadratic gain with whole-number terms, and size."""
    rng = np.random.default_rng(seed)
    gains = rng.integers(-9, 10, (len(weights),) * 2) + np.diag(rng.integers(0, 60, len(weights)))
    return lambda masks: np.column_stack([-((masks @ gains) * masks).sum(axis=1), masks @ weights]) * 1.0


def run(algorithm, space, evaluate, budget, population_size=20, seed=0):
    """The result of a search, and every mask that it scored."""
    asked = []

    def spy(masks):
        asked.append(masks.copy())
        return evaluate(masks)

    result = run_search(make_search(algorithm, space, population_size, budget, seed), spy, budget)
    return result, np.concatenate(asked)
