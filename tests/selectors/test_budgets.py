"""``max_loss``, ``min_features``, ``max_cost`` and several labels."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_score
from sklearn.multiclass import OneVsRestClassifier

from evofs import (
    EvofsWarning,
    EvolutionarySelector,
    InputError,
    MICPCFSSelector,
    PearsonSelector,
    SFFSSelector,
    ValidatedSelector,
    compare,
)
from evofs.data.patterns import column_costs
from evofs.front.serialization import front_from_plain, front_to_plain
from evofs.search.algorithms import make_search
from evofs.search.run import run_search
from evofs.search.space import Space

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")


def table(effects=(3, 2, 1, 0.1), width=12, rows=200):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("c")
    return X, X.iloc[:, : len(effects)] @ np.array(effects) + 0.3 * rng.normal(size=rows)


def quick(estimator=None, **settings):
    return EvolutionarySelector(
        estimator, **{"validation": 3, "max_evaluations": 150, "random_state": 0} | settings
    )


def names(selector):
    return selector.get_feature_names_out().tolist()


@pytest.mark.parametrize("seed", range(30))
def test_a_bounded_space_holds_and_visits_what_trying_all_finds(seed):
    rng = np.random.default_rng(seed)
    weights, tenths = rng.integers(1, 4, 9), rng.integers(0, 9, 9)
    low, budget = int(rng.integers(1, 8)), int(rng.integers(3, 25))
    high = max(low + int(rng.integers(3)), 3)
    space = Space(weights, high, required_size=low, costs=0.1 * tenths, max_cost=budget / 10)
    masks = np.array(list(product([False, True], repeat=9)))
    inside = (masks @ weights >= low) & (masks @ weights <= high) & (masks @ tenths <= budget)
    expected = {tuple(np.flatnonzero(mask)) for mask in masks[inside]}
    assert np.array_equal(space.holds(masks), inside)
    assert sorted(tuple(sorted(bits)) for bits in space.subsets()) == sorted(expected)

    asked = []

    def evaluate(batch):
        asked.extend(tuple(np.flatnonzero(mask)) for mask in batch)
        return np.column_stack([-(batch @ np.arange(9)), batch @ tenths])

    count = max(len(expected) - 1, 1)
    run_search(
        make_search(["spea", "spea-classic", "nsga2"][seed % 3], space, 6, count, seed), evaluate, count
    )
    assert set(asked) <= expected
    assert len(set(asked)) == len(asked) == min(count, len(expected))


@pytest.mark.parametrize(("max_loss", "size"), [(0.5, 1), (0.15, 2), (0.01, 3)])
def test_max_loss_takes_the_smallest_subset_within_it(max_loss, size):
    selector = quick(Ridge(), max_loss=max_loss).fit(*table())
    assert names(selector) == ["c0", "c1", "c2"][:size]
    assert np.array_equal(selector.front_.pick(max_loss=max_loss), selector.support_)
    assert selector.heldout_score_ >= (1 - max_loss) * selector.baseline_score_


def test_max_loss_says_when_no_subset_is_within_it():
    X, y = table(np.ones(5), 5)
    with pytest.warns(EvofsWarning, match="No subset is within 1% .* best within the limits"):
        selector = quick(max_loss=0.01, max_features=2).fit(X, y)
    assert selector.support_.sum() == 2
    with pytest.raises(InputError, match="No subset is within 1%"):
        selector.front_.pick(max_loss=0.01)


def test_max_loss_on_another_selectors_front():
    assert names(ValidatedSelector(SFFSSelector(), Ridge(), max_loss=0.15, random_state=0).fit(*table())) == [
        "c0",
        "c1",
    ]


@pytest.mark.parametrize(
    "selector",
    [
        quick(),
        quick(Ridge(), validation=None),
        quick(objectives=("trees", "size"), max_evaluations=40, validation=2),
        quick(algorithm="spea-classic", keep=["c9"]),
        quick(feature_groups=[["c0", "c5", "c6"], ["c7", "c8"]]),
        SFFSSelector(),
        PearsonSelector(),
        MICPCFSSelector(0.3),
    ],
)
def test_equal_limits_give_exactly_so_many_columns(selector):
    selector.set_params(min_features=7, max_features=7).fit(*table(width=20))
    assert set(selector.front_.sizes) == {selector.support_.sum()} == {7}
    assert selector.support_[0]


def test_copies_make_up_the_number_when_nothing_else_can():
    X, y = table((1, 1), 2)
    assert quick(min_features=3).fit(X.assign(copy=X["c0"]), y).support_.all()


def test_a_group_has_one_price_that_fits_an_equal_budget():
    X, y = table((1,) * 7)
    groups = {"panel": [f"c{i}" for i in range(7)]}
    settings = {"feature_groups": groups, "costs": {"panel": 0.1 + 0.2, "c*": 0.2}, "max_cost": 0.3}
    for selector in quick(**settings), SFFSSelector(**settings):
        assert names(selector.fit(X, y)) == groups["panel"]
        assert selector.front_.cost_of(selector.support_) == selector.front_.subset_costs.max() == 0.3


@pytest.mark.parametrize(
    ("groups", "key"),
    [
        ({"g": "a_*"}, "g"),
        ("(.*)_", "a"),
        (["a_*"], "a_*"),
        ("a_*", "a_*"),
        (["g", "g", "h"], "g"),
        ([["a_1", "a_2"]], "a_1,a_2"),
    ],
)
def test_every_form_of_group_has_a_name(groups, key):
    assert column_costs({key: 6}, np.array(["a_1", "a_2", "b"], object), groups).tolist() == [3, 3, 1]


def test_the_pick_and_the_curve_go_by_cost():
    X, y = table((1,), 6)
    X = X.assign(c1=X["c0"] + X["c2"])  # The two cheap columns together are worth the dear one.
    folds, costs = KFold(3), {"c0": 100, "c1": 2, "c2": 3, "c*": 40}
    selector = quick(Ridge(1e-3), costs=costs, validation=folds, max_loss=0.01).fit(X, y)
    assert names(selector) == ["c1", "c2"]
    assert selector.heldout_score_ == pytest.approx(
        cross_val_score(Ridge(1e-3), X[["c1", "c2"]], y, cv=folds).mean()
    )
    front = front_from_plain(front_to_plain(selector.front_))
    assert front.curve.budgets[:2].tolist() == [2, 5]
    assert front.to_frame()["heldout_score"].notna().all()
    assert X.columns[front.pick(max_cost=4.9)].tolist() == ["c1"]
    assert np.array_equal(front.pick(max_loss=0.01), selector.support_)


def test_no_dearer_subset_is_scored():
    costs, seen = np.arange(1.0, 31), []

    def loss(X, y, mask):
        seen.append(costs[mask].sum())
        return -float(np.sqrt(costs[mask]).sum())

    selector = quick(objectives=(loss, "cost"), costs=costs, max_cost=40, keep=[4]).fit(*table(width=30))
    assert max(seen) == 40
    assert costs[selector.support_].sum() <= 40


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_loss": 1}, "such as 0.01"),
        ({"max_loss": 0.01, "pick": 3}, "Leave one out"),
        ({"max_loss": 0.01, "validation": None}, "two or more outer folds"),
        ({"max_loss": 0.01, "validation": ShuffleSplit(1)}, "two or more outer folds"),
        ({"min_features": 5, "max_features": 4}, "more than max_features"),
        ({"min_features": 13}, "the 12 columns"),
        ({"min_features": 5, "pick": 2}, "less than min_features"),
        (
            {"min_features": 3, "max_features": 3, "feature_groups": np.arange(12) // 2},
            "whole feature groups",
        ),
        ({"max_cost": 3}, "needs costs"),
        ({"max_cost": np.nan, "costs": {}}, "from 0 up"),
        ({"max_cost": 0.5, "costs": {}}, "cheapest choice costs 1"),
        ({"max_cost": 2, "costs": {}, "min_features": 3}, "costs at most 2"),
        ({"max_cost": 2, "costs": {"c0": 3}, "keep": "c0"}, "keep cost 3"),
        ({"costs": {"panel": 3, "c0": 1}, "feature_groups": {"panel": ["c0", "c1"]}}, "prices both"),
        ({"costs": {"panal": 3}, "feature_groups": {"panel": ["c0", "c1"]}}, "'panel'"),
    ],
)
def test_limits_that_cannot_hold_get_a_sentence(settings, message):
    with pytest.raises(InputError, match=message):
        quick(**settings).fit(*table())


def labels():
    X, _ = table()
    return X, pd.DataFrame({"a": X["c0"] > 0, "b": X["c1"] > 0.8, "once": X.index == 3, "never": False})


@pytest.mark.parametrize(
    "selector",
    [
        quick(),
        quick(scoring="f1_micro", objectives=("trees", "size"), max_evaluations=30),
        quick(RandomForestClassifier(10), max_evaluations=20, max_features=3),
        ValidatedSelector(PearsonSelector(0.5), validation=3),
        ValidatedSelector(SFFSSelector(max_features=2), validation=3),
    ],
)
def test_several_labels_get_one_subset(selector):
    selector.fit(*labels())
    assert {"c0", "c1"} <= set(names(selector))
    assert selector.support_.sum() <= 3
    assert selector.task_ == "multilabel"
    assert selector.heldout_score_ > 0.9


@pytest.mark.filterwarnings("ignore:Label")
def test_the_score_of_several_labels_is_micro_averaged_average_precision():
    (X, y), model = labels(), OneVsRestClassifier(LogisticRegression())
    selector = ValidatedSelector(PearsonSelector(0.5), model, validation=KFold(3)).fit(X, y)
    scores = [
        average_precision_score(
            y.iloc[test], model.fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test]), average="micro"
        )
        for train, test in KFold(3).split(X)
    ]
    assert selector.baseline_score_ == pytest.approx(np.mean(scores))


def test_compare_takes_the_limits_and_several_labels():
    shared = {"selectors": ["evolution", "f-test"], "estimators": "ridge", "cv": 2, "random_state": 0}
    assert (compare(*labels(), min_features=5, max_features=5, **shared).masks[1:].sum(axis=2) == 5).all()
    assert (compare(*table(width=6), max_loss=0.5, **shared).masks[1:].sum(axis=2) == 1).all()
