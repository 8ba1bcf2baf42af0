"""Time limits, Ctrl-C and checkpoints."""

import errno
import json
import multiprocessing
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.model_selection import KFold
from sklearn.tree import ExtraTreeClassifier

from evofs import EvolutionarySelector, InputError, ValidatedSelector
from evofs.objectives.proxy.trees import TreeProxy
from evofs.runtime.checkpoint import Checkpoint
from evofs.runtime.evaluator import RunContext
from tests.planted import additive, chosen
from tests.slow import Centroids, assert_same, classic, count_fits, tick_with, wait_until

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")

ROOT = Path(__file__).parents[2]
X, y = additive(80, 24)


@pytest.fixture(scope="module")
def unbroken():
    return classic().fit(X, y)


@pytest.mark.parametrize(("seconds", "scored"), [(1, False), (30, False), (600, True)])
def test_max_time_is_overrun_by_at_most_one_fit(monkeypatch, seconds, scored):
    tick_with(monkeypatch, fits := count_fits(monkeypatch), 3.0)
    selector = EvolutionarySelector(Centroids(), max_time=seconds, random_state=0).fit(X, y)
    assert 3 * len(fits) <= seconds + 3
    assert (selector.stopped_early_, selector.interrupted_) == (True, False)
    assert any("Stopped early" in note for note in selector.notes_)
    assert chosen(selector.support_) & {3, 11, 20}
    assert np.isfinite(selector.heldout_score_) == scored


@pytest.mark.parametrize("swallow", [False, True])
@pytest.mark.parametrize("at", [1, 26, 75, 150])
def test_ctrl_c_keeps_the_best_so_far_and_resumes(monkeypatch, tmp_path, unbroken, at, swallow):
    fits = count_fits(monkeypatch, at, swallow)
    selector = classic(checkpoint=tmp_path).fit(X, y)
    assert len(fits) == at
    assert selector.stopped_early_
    assert selector.interrupted_
    assert selector.support_.any()
    assert np.isfinite(selector.heldout_score_) == (at == 150)
    if at == 26:  # The fit that was cut short counts for nothing, even if the estimator went on.
        assert 0 < selector.n_evaluations_ <= 12
    assert_same(selector.fit(X, y), unbroken)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_between_fits_waits_for_a_result(monkeypatch, n_jobs):
    proceed = RunContext.proceed

    def press(self, done):
        if self.seed == selector.seed_ and not self.clock.interrupted:  # Once, in the search on all rows.
            signal.raise_signal(signal.SIGINT)
            wait_until(lambda: self.clock.interrupted)  # Only the main thread handles signals.
        return proceed(self, done)

    monkeypatch.setattr(RunContext, "proceed", press)
    selector = EvolutionarySelector(max_evaluations=10**5, n_jobs=n_jobs, random_state=0)
    selector.fit(X, y)
    assert selector.interrupted_
    assert chosen(selector.front_.pick(max_features=3)) == {3, 11, 20}


class Pressed(Centroids):
    """Gets Ctrl-C in every fit on a worker."""

    def before_fit(self):
        if multiprocessing.parent_process():
            signal.raise_signal(signal.SIGINT)


def test_workers_leave_ctrl_c_to_the_main_process(unbroken):
    assert_same(classic(Pressed(), n_jobs=2).fit(X, y), unbroken)


def test_workers_keep_the_initializer_that_the_user_set(tmp_path):
    with joblib.parallel_config("loky", initializer=(tmp_path / "started").touch):
        classic(n_jobs=2).fit(X, y)
    assert (tmp_path / "started").exists()


KILLED_WHILE_WRITING = """
import os, signal, sys
import numpy as np
from tests.planted import additive
from tests.slow import classic

savez = np.savez
def torn(path, **arrays):
    savez(path, **arrays)
    if path.name.endswith("search-1.npz") and (path.parent / "search-1.npz").exists():
        os.truncate(path, 100)
        os.kill(os.getpid(), signal.SIGKILL)
np.savez = torn
classic(checkpoint=sys.argv[1]).fit(*additive(80, 24))
"""


def test_a_run_killed_in_the_middle_of_a_write_resumes(monkeypatch, tmp_path, unbroken):
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL
    assert list(tmp_path.glob(".partial-*"))
    fits = count_fits(monkeypatch)
    assert_same(classic(checkpoint=tmp_path).fit(X, y), unbroken)
    assert not list(tmp_path.glob(".partial-*"))
    resumed = len(fits)
    classic().fit(X, y)
    assert len(fits) - 2 * resumed > 60  # The whole first search was spared.


def test_a_raced_search_that_stopped_while_ranking_resumes(monkeypatch, tmp_path):
    table = np.random.default_rng(0).normal(size=(1600, 14))
    classes = (table[:, :6] + table[:, 3:9] * table[:, 8:]).argmax(axis=1)
    settings = {"objectives": ("trees", "size"), "validation": None, "pick": "knee", "random_state": 0}
    unbroken = EvolutionarySelector(**settings).fit(table, classes)
    selector = EvolutionarySelector(checkpoint=tmp_path, **settings)
    with monkeypatch.context() as patch:
        patch.setattr(TreeProxy, "best_by_halving", lambda *_: signal.raise_signal(signal.SIGINT) or 0)
        assert selector.fit(table, classes).interrupted_
    assert selector.fit(table, classes).history_.equals(unbroken.history_)


def test_the_default_search_resumes_without_a_seed(tmp_path):
    first, second = (
        EvolutionarySelector(max_evaluations=200, validation=2, checkpoint=tmp_path).fit(X, y)
        for _ in range(2)
    )
    assert_same(first, second)
    assert_same(
        first, EvolutionarySelector(max_evaluations=200, validation=2, random_state=first.seed_).fit(X, y)
    )


def test_a_baselines_finished_selections_are_not_repeated(monkeypatch, tmp_path):
    selector = SelectFromModel(ExtraTreeClassifier())
    first, again = (
        ValidatedSelector(selector, checkpoint=c, random_state=0).fit(X, y) for c in (tmp_path, None)
    )
    assert_same(first, again)
    monkeypatch.delattr(SelectFromModel, "fit")
    assert_same(ValidatedSelector(selector, checkpoint=tmp_path, random_state=0).fit(X, y), first)


def weighted(weight):
    return lambda model, X, y: weight * model.score(X, y)


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ({}, {"X": X + (X.index == 7)[:, None] * 1e-9}, r"data \(X\)"),
        ({}, {"X": X.rename(columns={"c0": "age"})}, "column names"),
        ({}, {"y": y[::-1]}, "target y"),
        ({}, {"groups": np.arange(80) % 4}, "groups"),
        ({}, {"random_state": 1, "max_features": 5}, "max_features, random_state"),
        ({}, {"estimator": Centroids(1e-9)}, "estimator"),
        ({"cv": KFold(2).split(X)}, {"cv": KFold(3).split(X)}, "cv"),
        ({"scoring": weighted(1)}, {"scoring": weighted(2)}, "scoring"),
        (
            {"scoring": lambda m, X, y: 1 + m.score(X, y)},
            {"scoring": lambda m, X, y: 1 - m.score(X, y)},
            "scoring",
        ),
    ],
)
def test_other_data_or_settings_are_refused_by_name(tmp_path, before, after, named):
    small = {"checkpoint": tmp_path, "validation": None, "max_evaluations": 3}
    classic(**small, **before).fit(X, y)
    data = {name: after.pop(name, usual) for name, usual in {"X": X, "y": y, "groups": None}.items()}
    with pytest.raises(InputError, match=f"different .*{named}"):
        classic(**small | after).fit(**data)


def test_renamed_levels_are_other_data(tmp_path):
    selector = EvolutionarySelector(max_evaluations=20, validation=None, checkpoint=tmp_path)
    selector.fit(X.assign(site=["a", "b"] * 40), y)
    with pytest.raises(InputError, match=r"data \(X\)"):
        selector.fit(X.assign(site=["a", "c"] * 40), y)


def test_a_mistyped_setting_does_not_claim_the_checkpoint(tmp_path, unbroken):
    with pytest.raises(InputError, match="needs costs"):
        classic(checkpoint=tmp_path, objectives=("wrapper", "cost")).fit(X, y)
    assert_same(classic(checkpoint=tmp_path).fit(X, y), unbroken)


def test_failed_fits_keep_their_cause_on_resuming(tmp_path):
    def picky(model, X, y):
        return model.score(X, y) if "c0" not in X else 1 / 0

    first, second = (classic(scoring=picky, checkpoint=tmp_path).fit(X, y) for _ in range(2))
    assert any("division by zero" in note for note in first.notes_)
    assert_same(first, second)


def test_a_disk_that_fills_does_not_end_the_fit(monkeypatch, tmp_path, unbroken):
    def full(path, **arrays):
        path.write_bytes(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", full)
    selector = classic(checkpoint=tmp_path).fit(X, y)
    assert selector.heldout_score_ == unbroken.heldout_score_
    assert any("No space left" in note for note in selector.notes_)
    assert [path.name for path in tmp_path.iterdir() if path.name != ".lock"] == ["checkpoint.json"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("search-0.npz", "PK", "damaged"),
        ("checkpoint.json", '{"format": "evofs-checkpoint", "version": 1}', "damaged"),
        ("checkpoint.json", '{"format": "evofs-checkpoint", "version": 99}', "newer evofs"),
    ],
)
def test_a_damaged_checkpoint_gets_a_message(tmp_path, name, content, message):
    selector = ValidatedSelector(SelectKBest(k=2), validation=None, checkpoint=tmp_path).fit(X, y)
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        selector.fit(X, y)


def test_a_checkpoint_in_use_is_refused_and_then_free_again(tmp_path, unbroken):
    with Checkpoint(tmp_path, {}, 0), pytest.raises(InputError, match="in use by another run"):
        classic(checkpoint=tmp_path).fit(X, y)
    assert_same(classic(checkpoint=tmp_path).fit(X, y), unbroken)


def test_a_checkpoint_runs_no_code(tmp_path):
    selector = classic(validation=None, checkpoint=tmp_path).fit(X, y)
    np.savez(tmp_path / "search-0.npz", result=np.array([print], dtype=object))
    with pytest.raises(InputError, match="allow_pickle=False"):
        selector.fit(X, y)


def test_the_saved_sample_resumes_with_no_fit_but_for_the_predictions_that_it_lacks(monkeypatch, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "samples" / "checkpoint-v1", tmp_path / "checkpoint")
    assert json.loads((folder / "checkpoint.json").read_text())["version"] == 1
    fits = count_fits(monkeypatch)
    resumed = classic(checkpoint=folder).fit(X, y)
    assert len(fits) == resumed.validation
    assert classic(checkpoint=folder).fit(X, y).feature_table_.equals(resumed.feature_table_)
    assert len(fits) == resumed.validation
    assert_same(resumed, classic().fit(X, y))
