import numpy as np
import pytest

from evofs import InputError, ParetoFront
from evofs.front.curve import Curve, ladder, learning_curve

MASKS = np.tri(5, 8, dtype=bool)
LOSSES = np.array([0.9, 0.3, 0.25, 0.22, 0.21])


def front(**more):
    return ParetoFront(
        MASKS, np.column_stack([LOSSES, MASKS.sum(axis=1)]), ["loss", "size"], merit=-LOSSES, **more
    )


def curve(scores, baseline=0.0):
    scores = np.array(scores)
    return Curve(
        np.arange(1, scores.shape[1] + 1), scores, np.full(len(scores), baseline), 8, "accuracy", "model"
    )


def test_picks_by_size_and_by_knee():
    assert front().pick(max_features=3).sum() == front().pick(3).sum() == 3
    assert front().pick(max_features=100).sum() == 5
    assert front().pick("knee").sum() == 2
    with pytest.raises(InputError, match="smallest has 1"):
        front().pick(max_features=0)


def test_picks_within_a_cost():
    costly = ParetoFront(MASKS, np.column_stack([LOSSES, [1, 2, 9, 10, 30]]), ["loss", "cost"], merit=-LOSSES)
    assert costly.pick(max_cost=9.5).sum() == 3
    assert costly.pick(max_cost=9.5, max_features=2).sum() == 2
    with pytest.raises(InputError, match="cheapest costs 1"):
        costly.pick(max_cost=0.5)
    with pytest.raises(InputError, match="objective 'cost'"):
        front().pick(max_cost=3)


def test_one_se_uses_paired_differences():
    # The folds differ widely, but size 2 trails size 4 on every one, while size 3 sometimes wins.
    folds = np.array([[0.1], [0.4], [0.7]]) + np.array(
        [[0, 0.185, 0.21, 0.2, 0.2], [0, 0.18, 0.18, 0.2, 0.2], [0, 0.175, 0.2, 0.2, 0.19]]
    )
    assert front(curve=curve(folds)).pick("one_se").sum() == 3
    assert front(curve=curve(folds)).pick("best").sum() == 4
    assert front(curve=curve(folds)).pick("best", max_features=2).sum() == 2


def noisy_curves(truth, noise, count=200):
    rng, sizes = np.random.default_rng(0), ladder(400)
    for _ in range(count):
        scores = truth(sizes) + rng.normal(0, noise, (5, len(sizes)))
        yield Curve(sizes[:-1], scores[:, :-1], scores[:, -1], 400, "accuracy", "model")


def test_one_se_does_not_follow_the_size_that_scores_best_by_chance():
    curves = list(noisy_curves(lambda size: 0.5 + 0.1 * size.clip(max=4), noise=0.01))
    picks, bests = np.array([[c.sizes[c.choose(rule)] for rule in ("one_se", "best")] for c in curves]).T
    assert np.all((picks >= 4) & (picks <= bests))
    assert np.mean(picks == 4) > 0.8
    assert picks.mean() < 6 < bests.mean()


def test_one_se_stops_at_a_sharp_knee_though_all_columns_lead_by_chance():
    noise = np.outer([-0.03, 0, 0.03], [0, 1, 1, 1, 0])
    assert curve(np.array([0.6, 0.9, 0.905, 0.91, 0.92]) + noise, baseline=0.925).choose("one_se") == 1
    assert curve(np.array([0.85, 0.9, 0.905, 0.91, 0.92]) + noise, baseline=0.925).choose("one_se") > 1


def test_one_se_follows_small_gains_that_noise_hides_at_each_step():
    curves = noisy_curves(lambda size: 0.9 - 0.8 / size, noise=0.02)
    picks = [curve.sizes[curve.choose("one_se")] for curve in curves]
    assert 50 <= np.median(picks) <= 120  # The true curve comes within the tolerance at about 90.


def test_one_se_skips_a_size_that_is_clearly_worse():
    scores = np.array([0.88, 0.7, 0.9, 0.9, 0.9]) + np.outer([-0.02, 0, 0.02], [1, 0, 0, 0, 0])
    assert curve(scores, baseline=0.9).choose("one_se") in (2, 3, 4)


def test_the_learning_curve_fits_its_own_form_and_has_diminishing_returns():
    sizes = ladder(300)
    exact = 0.9 - 0.3 / sizes - 0.1 / np.sqrt(sizes) - 0.01 * np.log(sizes)
    np.testing.assert_allclose(learning_curve(sizes, exact), exact, atol=1e-8)
    slopes = np.diff(learning_curve(sizes, np.abs(np.log(sizes) - 2))) / np.diff(np.log(sizes))
    assert np.all(np.diff(slopes) < 1e-9)
    assert np.isfinite(learning_curve(np.array([0, 0.5, 20]), np.array([0.5, 0.6, 0.7]))).all()


def test_a_curve_fails_to_hold_up_only_when_clearly_below_all_columns():
    scores = [[0.5, 0.8], [0.5, 0.81], [0.5, 0.79]]
    assert curve(scores, baseline=0.805).holds_up()
    assert curve(scores, baseline=np.nan).holds_up()
    assert not curve(scores, baseline=0.9).holds_up()


def test_the_frame_names_features_and_gives_each_size_its_score():
    frame = front(curve=curve([[0.1, 0.2, 0.3], [0.3, 0.4, 0.5]])).to_frame()
    assert frame["features"][1] == ["x0", "x1"]
    np.testing.assert_allclose(frame["heldout_score"], [0.2, 0.3, 0.4, np.nan, np.nan])


def test_the_ladder_ends_at_its_limit():
    assert ladder(1).tolist() == [1]
    assert ladder(45).tolist() == [*range(1, 11), 12, 16, 20, 25, 32, 40, 45]
