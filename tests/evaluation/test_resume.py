import shutil
from pathlib import Path

import joblib
import numpy as np
import pytest

from evofs import EvolutionarySelector, InputError, compare
from tests.evaluation.spies import SpyModel, SpySelector, numbered

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")
#: Written by ``run(checkpoint=SAMPLE, random_state=0)`` in format version 1.
SAMPLE = Path(__file__).parent / "checkpoint_v1"


def run(X=None, **settings):
    table, y = numbered()
    defaults = {"selectors": [SpySelector(), "random"], "estimators": [SpyModel()], "cv": 3}
    return compare(table if X is None else X, y, **defaults | settings)


def test_ctrl_c_keeps_the_finished_cells_and_a_rerun_does_the_rest(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(SpySelector, "fail_from", 2)
        partial = run(checkpoint=tmp_path)
    assert partial.stopped_early
    assert partial.by_method()["folds"].tolist() == [3, 2, 0]
    assert "Stopped early, with 5 of 9" in partial.notes[-1]
    resumed = run(checkpoint=tmp_path)
    assert (len(SpySelector.calls), len(SpyModel.trained), resumed.stopped_early) == (3, 9, False)
    unbroken = run(random_state=partial.seed)
    np.testing.assert_array_equal(resumed.scores, unbroken.scores)
    np.testing.assert_array_equal(resumed.masks, unbroken.masks)


def test_a_search_that_swallows_ctrl_c_ends_the_comparison_and_is_not_kept(tmp_path):
    calls = []

    def objective(X, y, mask):
        calls.append(mask)
        if len(calls) > 25:
            raise KeyboardInterrupt
        return float(mask.argmax())

    search = EvolutionarySelector(objectives=[objective, "size"], validation=None, population_size=4)
    result = run(numbered(60, 30)[0], selectors=[search], checkpoint=tmp_path)
    assert result.by_method()["folds"].tolist() == [1, 0]
    assert [path.name for path in tmp_path.glob("cell-*")] == ["cell-0-0.json"]
    assert "was stopped" in result.verdict


def test_a_failed_selection_is_tried_again_and_its_peers_follow(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(SpySelector, "fail_from", 2)
        patch.setattr(SpySelector, "failure", MemoryError)
        assert run(checkpoint=tmp_path, max_features=5).sizes[2].tolist() == [2, 2, 5]
    assert run(checkpoint=tmp_path, max_features=5).sizes[2].tolist() == [2, 2, 2]


def test_a_saved_checkpoint_resumes_with_no_fit_and_refuses_anything_else(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "checkpoint")
    same = {"checkpoint": folder, "random_state": 0}
    resumed = run(**same)
    assert not SpySelector.calls
    assert not SpyModel.trained
    np.testing.assert_allclose(resumed.scores[:2], run(random_state=0).scores[:2])
    with pytest.raises(InputError, match=r"different data \(X\)"):
        run(numbered()[0] + 1, **same)
    with pytest.raises(InputError, match="different selectors, cv"):
        run(selectors=[SpySelector(3), "random"], cv=4, **same)
    (folder / "cell-1-1.json").write_text((folder / "cell-1-0.json").read_text())
    with pytest.raises(InputError, match=r"cell-1-1\.json is damaged"):
        run(**same)
    (folder / "cells.json").unlink()
    with pytest.raises(InputError, match="missing or damaged"):
        run(**same)


def test_dask_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.Client(host="127.0.0.1", protocol="tcp", **local),
        joblib.parallel_config(backend="dask"),
    ):
        remote = run(selectors=[SpySelector()], random_state=0)
    np.testing.assert_array_equal(remote.scores, run(selectors=[SpySelector()], random_state=0).scores)
