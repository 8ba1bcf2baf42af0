"""The baselines inside outer folds, under a time limit or Ctrl-C."""

import numpy as np
import pytest
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from evofs import InputError, MICPCFSSelector, SFFSSelector, ValidatedSelector
from evofs.objectives.wrapper.objective import Wrapper
from evofs.stats.mic_pairs import MICSettings
from tests.planted import additive, chosen
from tests.slow import Centroids, assert_same, count_fits, tick_with

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")

X, y = additive(80, 8, useful=(1, 4, 6))


def sffs(**settings):
    return ValidatedSelector(SFFSSelector(Centroids(), cv=2), validation=2, random_state=0, **settings)


def count_calls(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)

    def counted(*arguments, **settings):
        calls.append(name)
        return method(*arguments, **settings)

    monkeypatch.setattr(owner, name, counted)
    return calls


@pytest.mark.parametrize("seconds", [5, 30, 150])
def test_sffs_overruns_by_at_most_one_fit_and_keeps_its_best_so_far(monkeypatch, seconds):
    tick_with(monkeypatch, fits := count_fits(monkeypatch))
    selector = sffs(max_time=seconds).fit(X, y)
    assert len(fits) <= seconds + 1
    assert selector.stopped_early_
    assert selector.front_.sizes.max() < 8
    if seconds > 5:
        assert chosen(selector.support_) & {1, 4, 6}
    if seconds == 150:
        assert any("2 of 2 outer folds" in note for note in selector.notes_)
        assert selector.heldout_score_ > 0.5


def test_a_compiled_sffs_stops_too(monkeypatch):
    tick_with(monkeypatch, batches := count_calls(monkeypatch, Wrapper, "__call__"))
    selector = ValidatedSelector(SFFSSelector(), max_time=4, random_state=0).fit(X, y)
    assert len(batches) <= 5
    assert selector.stopped_early_


def test_short_runs_of_sffs_add_up_to_the_unbroken_one(monkeypatch, tmp_path):
    tick_with(monkeypatch, count_fits(monkeypatch))
    selector = sffs(max_time=150, checkpoint=tmp_path)
    stops = [selector.fit(X, y).stopped_early_ for _ in range(8)]
    assert (stops[0], stops[-1]) == (True, False)
    assert_same(selector, sffs().fit(X, y))


def test_ctrl_c_in_the_first_sffs_keeps_its_best_so_far(monkeypatch):
    fits = count_fits(monkeypatch, interrupt_at=20)
    selector = sffs().fit(X, y)
    assert (len(fits), selector.interrupted_) == (20, True)
    assert chosen(selector.support_) & {1, 4, 6}


def test_mic_pcfs_stops_within_a_selection(monkeypatch):
    tick_with(monkeypatch, batches := count_calls(monkeypatch, MICSettings, "score"))
    MICPCFSSelector().fit(X, y)
    whole = len(batches)
    batches.clear()
    selector = ValidatedSelector(MICPCFSSelector(), max_time=whole + 5, random_state=0).fit(X, y)
    assert len(batches) <= whole + 6
    assert any("0 of 5 outer folds" in note for note in selector.notes_)
    with pytest.raises(InputError, match="Allow more time"):
        selector.set_params(max_time=3).fit(X, y)


def test_any_selector_gets_missing_values_filled_and_inner_folds_that_keep_groups_apart():
    holed = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    assert chosen(ValidatedSelector(SelectKBest(k=3), random_state=0).fit(holed, y).support_) == {1, 4, 6}
    eliminator = ValidatedSelector(
        RFECV(LogisticRegression(), cv=GroupKFold(2)), validation=2, random_state=0
    )
    assert chosen(eliminator.fit(X, y, groups=np.arange(80) % 8).support_) >= {1, 4, 6}
