import warnings

import numpy as np
import pytest
from sklearn.model_selection import KFold

from evofs import EvofsWarning, EvolutionarySelector
from evofs.data.dataset import Dataset
from evofs.data.folds import make_folds

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(60, 3)), np.arange(60) % 2


def test_a_filter_left_behind_in_a_fold_does_not_silence_the_notes():
    def score(model, table, y):
        warnings.simplefilter("ignore")  # What two threads that overlap in catch_warnings can leave.
        return model.score(table, y)

    selector = EvolutionarySelector(scoring=score, validation=2, max_evaluations=10, n_jobs=2, random_state=0)
    with pytest.warns(EvofsWarning) as shown:
        selector.fit(X, Y)
    assert [str(warning.message) for warning in shown] == selector.notes_


def test_splitting_silences_scikit_learn_alone():
    class Noisy(KFold):
        def split(self, *arguments):
            warnings.warn("A note from another thread.", EvofsWarning, stacklevel=1)
            return super().split(*arguments)

    with pytest.warns(EvofsWarning, match="another thread"):
        make_folds(Noisy(2), Dataset.build(X, Y), 0)
