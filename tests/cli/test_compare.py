import json

import pandas as pd
import pytest

from evofs.io.comparison_folder import load_comparison
from tests.planted import additive

QUICK = ("--methods", "sffs,random", "--max-features", 4, "--folds", 3, "--jobs", 1)


def test_the_tables_name_each_method_and_model_and_end_with_the_verdict(evofs):
    lines = evofs("compare", "--example", "wine", "--models", "logit, One-R", *QUICK).stdout.splitlines()
    assert lines[2].split() == ["method", "logit", "one-r"]
    assert sum(line.strip().startswith("random") for line in lines) == 2
    assert lines[-1].startswith("With 4 of 13 columns, sffs scores 0.")


def test_json_and_the_folder_agree_and_nothing_is_overwritten(evofs, tmp_path):
    X, _ = additive(90, 8, useful=(1, 5))
    X.assign(price=X["c1"] + X["c5"] + X["c7"], shop=X.index % 6).to_csv(tmp_path / "a.csv", index=False)
    out = tmp_path / "out"
    command = ("compare", tmp_path / "a.csv", "--target", "price", "--group", "shop", *QUICK, "--out", out)
    found = json.loads(evofs(*command, "--models", "ridge", "--models", "knn", "--json").stdout)
    assert (found["task"], found["metric"], found["group"]) == ("regression", "r2", "shop")
    assert found["results"][2]["score"] > 0.99
    assert pd.read_csv(out / "comparison.csv").columns.tolist() == list(found["results"][0])
    assert load_comparison(out)[0].verdict == found["verdict"]
    assert "sffs" in (out / "report.html").read_text(encoding="utf-8")
    assert "--force" in evofs(*command, code=2).stderr


def test_a_model_that_fails_is_shown_beside_the_others(evofs):
    result = evofs(
        "compare", "--example", "iris", "--models", "logit,svm", "--scoring", "neg_log_loss", *QUICK
    )
    assert "Warning: svm failed with all columns, sffs, random" in result.stderr
    assert result.stdout.count("failed") == 3


def test_nothing_scored_is_an_error_that_replaces_no_older_result(evofs, tmp_path):
    (older := tmp_path / "comparison.json").write_text("older")
    hopeless = ("--models", "svm", "--scoring", "neg_log_loss", "--out", tmp_path, "--force")
    result = evofs("compare", "--example", "iris", *hopeless, *QUICK, code=2)
    assert "Nothing could be scored" in result.stderr
    assert "predict_proba" in result.stderr.splitlines()[-1]
    assert (result.stdout, older.read_text()) == ("", "older")


def test_an_unknown_name_lists_the_known_ones(evofs):
    assert "'mrmr'" in evofs("compare", "--example", "iris", "--methods", "mrrm", code=2).stderr


@pytest.mark.parametrize(
    ("example", "methods", "models"),
    [
        (
            "iris",
            "mic-pcfs,pearson,spea-classic",
            "rbf-svm,knn,naive-bayes,rbf-network,j48,one-r,vote,lda,ridge",
        ),
        ("diabetes", "pearson,mic-pcfs", "rbf-svm,knn,ridge,kernel-ridge,boosting"),
    ],
)
def test_the_other_names_work(evofs, example, methods, models):
    names = ("--methods", methods, "--models", models)
    result = evofs("compare", "--example", example, *names, "--folds", 2, "--jobs", 1, "--json")
    assert min(row["score"] for row in json.loads(result.stdout)["results"]) > 0.2
