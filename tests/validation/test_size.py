import numpy as np
import pytest

from evofs import ParetoFront
from evofs.validation.intervals import Precision
from evofs.validation.scorer import Scorer
from evofs.validation.selection import FoldResult, Selection
from evofs.validation.size import SizeRule, select_size
from evofs.validation.stability import stability

MASKS = np.tri(3, 6, dtype=bool)


def test_each_fold_is_scored_at_the_size_that_the_others_pick():
    front = ParetoFront(MASKS, [[3], [2], [1]], ["loss"], merit=[1, 2, 3], recommended=MASKS[0])
    masks = np.vstack([MASKS, MASKS[0], np.ones(6, bool)])
    # Each fold has one lucky size, which the other two do not see.
    scores = [[0.9, 0.5, 0.4], [0.5, 0.8, 0.4], [0.5, 0.4, 0.7]]
    folds = [FoldResult(masks, np.array([*row, 0, 0.1]), 0.5, None, "model", 3) for row in scores]
    choice = select_size(
        Selection(front, masks[-1], Scorer(None, "accuracy")),
        folds,
        Scorer(None, "accuracy"),
        SizeRule("best", 3),
        Precision(3, 0.5, 30),
    )
    assert choice.scores.tolist() == [0.5, 0.5, 0.5]
    assert choice.front.recommended.sum() == 1
    assert "chance" in choice.notes[-1]


def test_stability_on_a_worked_case():
    masks = np.array([[1, 1, 0, 0], [1, 0, 1, 0], [1, 1, 0, 0]], bool)
    assert stability(masks) == pytest.approx(1 - (2 / 3 / 4) / 0.25)
    assert stability(masks[[0, 2]]) == 1
