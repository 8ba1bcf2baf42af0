"""``select`` and ``compare`` know the same models and methods by name."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from evofs.cli.options import MODEL_NAMES
from evofs.data.dataset import Dataset
from evofs.io.comparison_folder import load_comparison
from evofs.io.roles import assign_roles
from evofs.io.run_folder import Run
from evofs.models.input_adapter import fit_on, prepare_estimator
from evofs.models.registry import DEFAULT_MODEL, model_to_wrap, named_models
from evofs.objectives.wrapper.compiled import is_recognised
from evofs.runtime.fingerprints import describe
from tests.planted import additive

CLASSIFIERS, REGRESSORS = named_models("classification").keys(), named_models("regression").keys()
IRIS = ("--example", "iris", "--jobs", 1)


def test_the_help_lists_the_tables_names():
    both, classifiers = (
        set(re.split(", | or ", part)) for part in MODEL_NAMES[:-1].split("; for classification also ")
    )
    assert both == REGRESSORS
    assert both | classifiers == CLASSIFIERS


@pytest.mark.parametrize("name", sorted(CLASSIFIERS - {DEFAULT_MODEL}))
def test_every_model_takes_missing_values_categories_and_several_targets(name):
    X, y = additive(80, 2, (0,))
    has_kernel = name in ("lda", "naive-bayes", "knn", "ridge", "logit")
    assert is_recognised(model_to_wrap(name, "classification", False)) == has_kernel
    messy = X.assign(c1=X["c1"].where(X.index > 3), site=["a", "b", None, "a"] * 20, flag=X.index % 3 == 0)
    cases = [("classification", {"y": y})]
    if name in REGRESSORS:
        cases.append(("regression", {"u": 1e4 * X["c0"], "v": X["c0"] + 1}))
    for task, targets in cases:
        roles = assign_roles(messy.assign(**targets), list(targets))
        model = model_to_wrap(name, task, len(targets) > 1)
        data = Dataset.build(roles.X, roles.y, task=task)
        for columns in [2], [0], [0, 1, 2, 3]:
            part, fitted = data.take(columns=np.array(columns)), prepare_estimator(model, 0, serial=True)
            score = fit_on(fitted, part, part, 0).score(fitted, None, part)
        assert score > 0.7


@pytest.mark.parametrize("default", [False, True])
def test_the_models_are_those_that_version_1_checkpoints_record(default):
    """Commit 5b4bf54 wrote the sample. A key is the command, task, number of targets and name."""
    recorded = json.loads((Path(__file__).parents[1] / "samples" / "named-models-v1.json").read_text())
    for key in (key for key in recorded if key.endswith(DEFAULT_MODEL) == default):
        command, task, n_targets, name = key.split()
        if command == "select":
            model = model_to_wrap(name, task, n_targets != "1")
        else:
            model = named_models(task, n_targets != "1")[name].model
        assert describe(model) == recorded[key], key


def test_the_default_model_can_be_named(evofs):
    unnamed, named = (
        json.loads(evofs("select", *IRIS, "--folds", 2, "--json", *option).stdout)
        for option in ((), ("--model", DEFAULT_MODEL))
    )
    assert named == unnamed


def test_select_runs_the_papers_filter_and_ensemble_as_compare_does(evofs, tmp_path):
    X, y = additive(90, 14, (0, 3))
    X.assign(target=y).to_csv(tmp_path / "table.csv", index=False)
    shared = (tmp_path / "table.csv", "--folds", 2, "--jobs", 1, "--max-features", 6, "--out")
    evofs("select", "--method", "spea-classic", "--model", "vote", *shared, tmp_path / "run")
    evofs("compare", "--methods", "spea-classic", "--models", "vote", *shared, tmp_path / "comparison")
    run, comparison = Run.load(tmp_path / "run"), load_comparison(tmp_path / "comparison")[0]
    assert run.front.objectives == ("intra_class", "inter_class")
    np.testing.assert_array_equal(run.frequency, comparison.masks[1].mean(axis=0))
    scores = [run.summary["baseline_score"], run.summary["heldout_score"]]
    assert scores == pytest.approx(comparison.to_frame()["score"].tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "votes"), "no classification model 'votes'"),
        (("--model", "vote", "--task", "regression"), "predicts classes"),
        (("--method", "spea-classic", "--algorithm", "nsga2"), "--algorithm does not apply"),
        (("--method", "spea-classic", "--task", "regression"), "needs a classification target"),
    ],
)
def test_a_name_that_does_not_fit_is_refused(evofs, options, message):
    assert message in evofs("select", *IRIS, *options, code=2).stderr


def test_a_checkpoint_that_records_the_former_encoding_steps_resumes(evofs, tmp_path):
    arguments = ("select", *IRIS, "--model", "lda", "--folds", 2, "--json", "--checkpoint", tmp_path)
    first = json.loads(evofs(*arguments).stdout)
    manifest = json.loads((tmp_path / "checkpoint.json").read_text())
    for function, code in ("_numbers_and_text", 0), ("another", 2):
        former = json.loads(json.dumps(manifest))
        former["identity"]["estimator"]["steps"][:0] = [
            ["functiontransformer", {"class": "FunctionTransformer", "func": {"function": function}}],
            ["columntransformer", {"class": "ColumnTransformer"}],
        ]
        (tmp_path / "checkpoint.json").write_text(json.dumps(former))
        result = evofs(*arguments, code=code)
        assert code or json.loads(result.stdout)["selected"] == first["selected"]
