"""Constraints on the command line, and what happens to its results."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evofs as package
from evofs.errors import InputError
from evofs.io.run_folder import Run
from evofs.runtime.storage import atomic
from tests.planted import additive
from tests.slow import wait_until

SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1"


@pytest.fixture
def select(evofs, tmp_path):
    X, y = additive(120, 6, (0, 4))
    X.columns = ["f0_mean", "f0_max", "rms_mean", "rms_max", "age", "height"]
    X.assign(mood=y).to_csv(tmp_path / "table.csv", index=False)
    usual = ("select", tmp_path / "table.csv", "--target", "mood", "--folds", 2, "--jobs", 1, "--json")
    return lambda *arguments, code=0: evofs(*usual, *arguments, code=code)


@pytest.mark.parametrize(
    ("arguments", "n_bits"),
    [
        (["--feature-group", "f0_*"], 5),
        (["--feature-group", "f0_mean, f0_max", "--feature-group", "rms*"], 4),
        (["--feature-groups-by", "(.*)_"], 4),
        (["--feature-groups-by", "(f0)_", "--feature-group", "rms_*,height"], 3),
    ],
)
def test_feature_groups(select, arguments, n_bits):
    summary = json.loads(select(*arguments, "--pick", 3).stdout)
    assert summary["selected"] == ["f0_mean", "f0_max", "age"]
    assert summary["n_evaluations"] == 2**n_bits - 1


@pytest.mark.parametrize(
    "text",
    ["name,cost\nage,2.5\nf0_*,10\nmood,0\n", "age,2.5\nf0_*,10\n", "name;cost\r\nage ;2,5\r\nf0_*;10\r\n"],
)
def test_costs_from_a_file(select, tmp_path, text):
    (tmp_path / "costs.csv").write_text(text)
    select("--costs", tmp_path / "costs.csv", "--keep", "age", "--out", tmp_path / "run")
    front = Run.load(tmp_path / "run").front
    np.testing.assert_allclose(front.values[:, 1], front.masks @ [10, 10, 1, 1, 2.5, 1])
    assert front.masks[:, 4].all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,cost\nagee,2\n", "'age'"),
        ("name,cost\nage,2\nage,3\n", "two costs"),
        ("name,cost\nage,cheap\n", "'cheap'"),
        ("name,cost,unit\nage,2,s\n", "Costs need two"),
    ],
)
def test_a_bad_costs_file_gets_a_sentence(select, tmp_path, text, message):
    (tmp_path / "costs.csv").write_text(text)
    assert message in select("--costs", tmp_path / "costs.csv", code=2).stderr


def test_keeping_a_column_that_is_no_candidate_says_why(select, tmp_path):
    table = pd.read_csv(path := tmp_path / "table.csv")
    table.assign(id=[f"take{row}" for row in table.index]).to_csv(path, index=False)
    for arguments, message in (
        (["--keep", "id"], "add --feature 'id'"),
        (["--feature-group", "age,i*"], "add --feature 'id'"),
        (["--keep", "age", "--ignore", "age"], "take it out of --ignore"),
        (["--keep", "mood"], "is the target"),
        (["--keep", "agee"], "There is no column 'agee'"),
    ):
        assert message in select(*arguments, code=2).stderr.splitlines()[-1]
    kept = select("--keep", "id", "--feature", "id", "--keep", "f0_*", "--ignore", "f0_max")
    assert {"id", "f0_mean"} <= set(json.loads(kept.stdout)["selected"])


def test_a_named_model_gives_the_scores(select):
    summary = json.loads(select("--model", "lda").stdout)
    assert summary["model"] == "StandardScaler + LinearDiscriminantAnalysis"
    assert {"f0_mean", "age"} <= set(summary["selected"])
    assert "predicts classes" in select("--model", "lda", "--task", "regression", code=2).stderr
    assert "captures nothing" in select("--feature-groups-by", "f0_", code=2).stderr


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_bad_folder_is_found_before_the_search(select, tmp_path):
    old = shutil.copytree(SAMPLE, tmp_path / "old")
    for folder, message in (
        (old, "already holds"),
        (old / "run.json", "is a file"),
        (old / "run.json/x", "Cannot"),
    ):
        result = select("--out", folder, code=2)
        assert message in result.stderr
        assert not result.stdout
    assert files(old) == files(SAMPLE)
    select("--out", old, "--force")
    assert Run.load(old).summary["target"] == "mood"
    assert "f0_mean" in (old / "report.html").read_text(encoding="utf-8")


def test_a_disk_that_fills_leaves_the_older_run_whole(tmp_path):
    old = shutil.copytree(SAMPLE, tmp_path / "old")
    run = Run.load(old)
    run.front.values += 1
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((old / "front.csv").stat().st_size + 500, before[1]))
    try:
        with pytest.raises(InputError, match="Cannot write"):
            run.save(old)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert files(old) == files(SAMPLE)


def test_replacing_a_file_keeps_its_link_and_its_privacy(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to(real)
    with atomic(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="Name a file"), atomic(tmp_path / "pipe"):
        pass


def test_the_saved_sample_opens_whole(tmp_path):
    run = Run.load(SAMPLE)
    assert run.front.feature_names[run.front.pick()].tolist() == run.summary["selected"]
    table = pd.read_csv(SAMPLE / "front.csv")
    np.testing.assert_allclose(run.front.to_frame()["heldout_score"], table["heldout_score"])
    run.save(tmp_path)
    stored, again = (json.loads((folder / "run.json").read_text()) for folder in (SAMPLE, tmp_path))
    for part in "curve", "summary":
        assert stored.pop(part).items() <= again[part].items()
    assert (stored | {"version": 2}).items() <= again.items()
    assert run.feature_table is None


def test_ctrl_c_prints_and_saves_the_best_so_far(tmp_path):
    command = "select --example breast_cancer --model rbf-svm --max-evaluations 1000000 --jobs 2 --json"
    with subprocess.Popen(
        [sys.executable, "-m", "evofs", *command.split(), "--checkpoint", "saved", "--out", "run"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until((tmp_path / "saved" / "search-0.npz").exists)
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does, to the worker processes too.
            output, notes = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 0
    assert "Traceback" not in notes
    summary = json.loads(output)
    assert summary["stopped_early"]
    assert summary["selected"]
    assert Run.load(tmp_path / "run").summary == summary


def test_an_install_with_nowhere_to_cache_runs(tmp_path):
    source = Path(package.__file__).parent
    install = shutil.copytree(source, tmp_path / "evofs", ignore=shutil.ignore_patterns("__pycache__"))
    # Files in the way of every cache folder stop even a user whom permissions do not.
    (tmp_path / "home").touch()
    for module in install.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    code = (
        "import evofs, numpy;"
        "X = numpy.random.default_rng(0).normal(size=(40, 3));"
        "values = evofs.SubsetProblem(X, X[:, 1], ['proxy']).evaluate(numpy.eye(3));"
        "print(evofs.__file__, values.argmin())"
    )
    environment = {"HOME": str(tmp_path / "home" / "none"), "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.split() == [str(install / "__init__.py"), "1"], done.stderr
    assert not list(tmp_path.rglob("*.nbi"))
