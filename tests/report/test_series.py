import numpy as np
import pytest

from evofs.front.pareto import ParetoFront
from evofs.report import series
from tests.report import results
from tests.report.results import NAMES


def test_each_size_has_its_heldout_score_and_its_subset():
    curve = series.tradeoff(results.front())
    assert curve.points["score"].tolist() == pytest.approx(results.MEANS)
    assert curve.points["se"].tolist() == pytest.approx([0.02] * 5)
    assert curve.points["row"].tolist() == [0, 1, 2, 2, 3]
    assert (curve.label, curve.heldout, curve.pick) == ("Held-out macro-F1", True, 2)
    assert curve.baseline == pytest.approx(0.82)


@pytest.mark.parametrize("inner", [None, results.front().curve])
def test_scores_that_the_search_saw_are_never_called_heldout(inner):
    curve = series.tradeoff(results.front(curve=None, inner_curve=inner))
    assert curve.label.startswith("Search score")
    assert not curve.heldout


def test_a_pick_of_all_columns_is_not_a_point_of_the_curve():
    front = results.front(recommended=np.ones(8, bool))
    assert series.tradeoff(front).pick is None
    assert series.picked_row(front) is None


def test_a_lone_subset_is_one_point_at_its_own_size():
    front = ParetoFront(results.masks_of([[0, 1, 2]]), [[3]], ["size"], curve=results.front().curve)
    curve = series.tradeoff(front)
    assert curve.points[["size", "score"]].to_numpy().ravel() == pytest.approx([3, 0.81])
    assert curve.pick == 0


def test_features_are_listed_in_the_order_in_which_they_enter():
    table = series.entries(results.front())
    assert list(table.index) == [NAMES[column] for column in (1, 0, 2, 3, 4, 5)]
    assert list(table.columns) == [1, 2, 3, 5]
    assert table.loc[NAMES[1]].tolist() == [True, False, False, False]


def test_frequencies_keep_a_recommended_feature_that_no_fold_picked():
    table = series.frequencies(np.array([0.5, 1, 0, 0.5, 0, 0, 0, 0]), results.front())
    assert table["feature"].tolist() == [NAMES[column] for column in (1, 0, 3, 2)]
    assert table["picked"].tolist() == [False, True, True, True]


@pytest.mark.parametrize("span", [(1, 1), (1, 5), (3, 9), (7, 9), (21, 49), (1, 384), (1, 5000), (2, 10**6)])
def test_size_ticks_are_few_and_within_the_span(span):
    ticks = series.size_ticks(*span)
    assert min(span[1] - span[0] + 1, 2) <= len(ticks) <= 9
    assert span[0] <= ticks[0] <= ticks[-1] <= span[1]
