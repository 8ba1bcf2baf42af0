import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFECV, SelectKBest, chi2
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from evofs import CollectiveClassifier, EvofsWarning, EvolutionarySelector, InputError, SFFSSelector, compare
from tests.evaluation.spies import SpyModel, SpySelector, numbered
from tests.planted import additive, chosen, noise

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")
PEERS = ["random", "f-test", "mrmr", "rfe", "gain", "forest"]


def test_scores_are_those_of_a_scikit_learn_pipeline():
    X, y = load_wine(return_X_y=True)
    folds, selector = StratifiedKFold(4, shuffle=True, random_state=3), SelectKBest(chi2, k=3)
    result = compare(X, y, selectors=[selector], estimators=[GaussianNB(), SVC(), SVC(C=9)], cv=folds)
    assert (result.methods, result.models) == (["all columns", "SelectKBest"], ["GaussianNB", "SVC", "SVC 2"])
    for method, steps in enumerate([[], [selector]]):
        expected = cross_val_score(make_pipeline(*steps, SVC(C=9)), X, y, cv=folds, scoring="f1_macro")
        np.testing.assert_allclose(result.scores[method, 2], expected)


def test_the_default_finds_planted_columns_and_gives_its_peers_the_same_size():
    X, y = additive(150, 16, useful=(3, 7, 11))
    result = compare(X, y, estimators="logit", cv=2, random_state=0)
    assert result.methods == ["all columns", "evolution", *PEERS]
    assert (result.sizes[2:] == result.sizes[1]).all()
    assert all(chosen(mask) >= {3, 7, 11} for mask in result.masks[[1, 3, 5]].reshape(-1, 16))
    assert result.scores[1].mean() > result.scores[2].mean()


def test_mrmr_passes_over_a_near_copy_that_the_f_test_takes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5))
    X[:, 1] = X[:, 0] + 0.05 * rng.normal(size=400)
    y = 1.3 * X[:, 0] + X[:, 2]
    result = compare(X, y, selectors=PEERS[1:4], estimators="ridge", max_features=2, random_state=0)
    assert result.masks[1:, :, 2].mean(axis=1).tolist() == [0, 1, 1]


def test_selection_sees_only_training_rows_and_runs_once_for_all_models():
    X, y = numbered()
    groups = np.arange(60) // 6
    with config_context(enable_metadata_routing=True):
        compare(X, y, groups, [make_pipeline(SpySelector())], [SpyModel(), GaussianNB()], random_state=0)
    assert len(SpySelector.calls) == 5
    for call, test in zip(SpySelector.calls, SpyModel.tested[1::2], strict=True):
        seen = groups[call["X"][:, 0].astype(int)]
        assert call["groups"].tolist() == seen.tolist()
        assert not set(seen) & set(groups[test[:, 0].astype(int)])
        assert not any(set(seen[inside]) & set(seen[outside]) for inside, outside in call["cv"])


def test_noise_scores_near_chance():
    X, y = noise(100, 300)
    result = compare(X, y, selectors=["sffs", "f-test"], estimators="logit", max_features=6, random_state=0)
    assert result.by_method()["score"].between(0.35, 0.62).all()
    assert "within noise" in result.verdict


def test_gaps_are_filled_from_the_training_rows():
    X, y = numbered()
    X[[0, 59], 2], X[30:59, 2] = np.nan, 1000
    compare(X, y, selectors=[SpySelector(3)], estimators=[SpyModel()], cv=[(range(30), range(30, 60))])
    filled = SpySelector.calls[0]["X"][0, 2], SpyModel.trained[1][0, 2], SpyModel.tested[1][-1, 2]
    assert filled == pytest.approx([X[1:30, 2].mean()] * 3)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("kind", ["text", "sparse"])
def test_awkward_tables_work_with_every_kind_of_method(kind, task):
    X, y = additive(120, 8, useful=(1, 5))
    y = y if task == "classification" else X["c1"] + X["c5"]
    X.iloc[::9, 5] = np.nan
    if kind == "text":
        X["c1"] = pd.cut(X["c1"], [-9, -0.8, 0, 0.8, 9], labels=list("abcd")).astype(str)
    scaled = make_pipeline(StandardScaler(), RFECV(RidgeClassifier() if y.dtype == int else Ridge(), cv=2))
    table, groups = X if kind == "text" else sparse.csr_matrix(X), np.arange(120) % 8
    models = ["logit" if y.dtype == int else "ridge", "kernel-ridge"]
    result = compare(table, y, groups, ["sffs", *PEERS, scaled], models, 2, None, 0, max_features=3)
    assert result.task == task
    assert not any(result.to_frame()["error"])
    assert result.masks[[1, 3, 5, 6]][:, :, 1].all()
    assert result.scores[1].min() > 0.6


def test_a_model_that_encodes_for_itself_gets_the_users_columns():
    X, y = numbered()
    frame = pd.DataFrame({"word": np.array(["a", "b", "c"])[y], "number": X[:, 2], "other": X[:, 3]})
    encoder = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_exclude="number")))
    model = make_pipeline(encoder, LogisticRegression())
    result = compare(frame, y, selectors="f-test", estimators={"own": model}, max_features=2)
    assert (result.scores == 1).all()
    assert any(note.startswith("Column 'word' gives the target away.") for note in result.notes)


def test_failures_are_reported_and_the_rest_is_kept():
    X, y = numbered()
    selectors = {"broken": SelectKBest(chi2, k=2), "pca": make_pipeline(PCA(2)), "f": "f-test"}
    with pytest.warns(EvofsWarning, match="broken has no score.*non-negative"):
        result = compare(X, y, selectors=selectors, estimators={"good": "logit", "bad": SVC(C=-1)})
    assert result.to_frame()["score"].notna().tolist() == [True, False] + [False] * 4 + [True, False]
    assert "new columns" in result.errors[2][0]
    assert any(note.startswith("bad failed with all columns, f.") for note in result.notes)
    assert "Where broken failed, the methods that follow it kept 2 columns." in result.notes


def test_one_fit_serves_the_three_schemes():
    X, y = numbered()
    members, split = [SpyModel(), SVC(), RidgeClassifier()], [(range(40), range(40, 60))]
    models = [CollectiveClassifier(members, scheme) for scheme in ("vote", "hybrid", "local")]
    together = compare(X, y, None, "f-test", models, split, random_state=0)
    assert len(SpyModel.trained) == 2 * (1 + 5)
    alone = [compare(X, y, None, "f-test", model, split, random_state=0).scores for model in models]
    np.testing.assert_array_equal(together.scores, np.concatenate(alone, axis=1))


def test_one_result_for_any_n_jobs_and_the_global_generator_is_untouched():
    X, y = additive(80, 8, useful=(1, 5))
    selectors = [EvolutionarySelector(validation=None, max_evaluations=50), SFFSSelector(), "random"]
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    one, two = (compare(X, y, None, selectors, ["j48", "svm"], 2, n_jobs, 0) for n_jobs in (None, 2))
    np.testing.assert_array_equal(one.scores, two.scores)
    np.testing.assert_array_equal(one.masks, two.masks)
    np.testing.assert_array_equal(before, np.random.get_state()[1])  # noqa: NPY002


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"selectors": ["lasso"]}, "no method 'lasso'"),
        ({"selectors": [PCA()]}, "get_support"),
        ({"selectors": []}, "one or more selectors"),
        ({"estimators": ["lasso"]}, "no classification model 'lasso'"),
        ({"estimators": [SVC(), Ridge()]}, "'Ridge' must be a classifier"),
        ({"estimators": [SVC]}, "must be a classifier"),
        ({"cv": list(KFold(2).split(range(60))), "groups": np.arange(60) % 6}, "both sides"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_mistakes_are_named(settings, words):
    with pytest.raises(InputError, match=words):
        compare(*numbered(), **settings)
