import numpy as np
import pytest

from evofs.search.floating import FloatingSearch


def rugged(seed, n_bits=9):
    """A loss with strong pairwise terms, on which early choices are often regretted."""
    pairs = np.random.default_rng(seed).normal(size=(n_bits, n_bits))
    return lambda masks: np.einsum("mi,ij,mj->m", masks, pairs, masks)


def naive(loss, n_bits, max_added):
    def value(subset):
        return loss(np.isin(np.arange(n_bits), list(subset))[None])[0]

    best, current = {}, frozenset()
    while len(current) < max_added:
        grown = min((current | {bit} for bit in range(n_bits) if bit not in current), key=value)
        current = best[len(grown)] = min(best.get(len(grown), grown), grown, key=value)
        while len(current) > 1:
            shrunk = min((current - {bit} for bit in current), key=value)
            if not value(shrunk) < value(best[len(shrunk)]):
                break
            current = best[len(shrunk)] = shrunk
    return [best[size] for size in sorted(best)]


@pytest.mark.parametrize("seed", range(20))
def test_it_equals_the_plain_algorithm_and_scores_no_subset_twice(seed):
    loss, seen = rugged(seed), []

    def counted(masks):
        seen.extend(map(bytes, masks))
        return loss(masks)

    search = FloatingSearch(counted, np.ones(9, int), 7)
    masks, losses = search.run()
    assert [set(np.flatnonzero(mask)) for mask in masks] == naive(loss, 9, 7)
    np.testing.assert_allclose(losses, loss(masks))
    assert len(seen) == len(set(seen)) == search.n_evaluations
    assert bytes(9) not in seen


def test_floating_drops_a_first_choice_that_a_pair_makes_useless():
    table = {"100": 5, "010": 6, "001": 7, "110": 4, "101": 4.5, "011": 1, "111": 2}
    masks, losses = FloatingSearch(
        lambda masks: np.array([table["".join(map(str, m.astype(int)))] for m in masks]), np.ones(3, int), 3
    ).run()
    assert masks[1].tolist() == [False, True, True]
    assert losses.tolist() == [5, 1, 2]


def test_weights_count_against_the_max_added_and_nan_never_wins():
    weights = np.array([3, 1, 1, 2])
    masks, _ = FloatingSearch(lambda m: np.where(m[:, 1], np.nan, -(m @ weights)), weights, 4).run()
    assert (masks @ weights).max() == 4
    assert not masks[:, 1].any()
