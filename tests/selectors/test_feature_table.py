"""The answer for every column, the held-out predictions, and saving from Python."""

import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.metrics import f1_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.svm import SVC

from evofs import EvolutionarySelector, InputError, PearsonSelector, Run, SFFSSelector, ValidatedSelector
from evofs.cli.main import main
from evofs.data.dataset import Dataset
from evofs.runtime.evaluator import RunContext
from evofs.runtime.stopping import Clock
from evofs.validation.explanation import explain_fold
from evofs.validation.importance import Question, fold_losses
from evofs.validation.scorer import Scorer

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")


def planted(n_rows=500):
    """y = 3 a + 2 b + c + noise, with a near copy, a distant relative and an exact copy."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 6)), columns=["a", "b", "c", "noise", "=near", "far"])
    y = 3 * X["a"] + 2 * X["b"] + X["c"] + 0.5 * rng.normal(size=n_rows)
    X["=near"], X["far"] = X["a"] + 0.07 * X["=near"], X["a"] + 0.4 * X["far"]
    ids = [f"row{number}" for number in range(n_rows)]
    return X.assign(copy=X["b"], flat=1.0, id=ids).set_axis(ids), y.rename("outcome").set_axis(ids)


X, y = planted()
NUMBERS = X.drop(columns="id")


def quick(*arguments, **settings):
    return EvolutionarySelector(*arguments, **{"max_evaluations": 60, "random_state": 0} | settings)


@pytest.fixture(scope="module")
def fitted():
    return quick(max_features=3).fit(X, y)


def test_importances_are_the_shares_of_variance_that_were_planted(fitted):
    table = fitted.feature_table_.sort_values("rank")
    assert table.index[:3].tolist() == ["a", "b", "c"]
    assert table["importance"].iloc[:3].tolist() == pytest.approx(np.array([9, 4, 1]) / 14.25, rel=0.2)
    assert (table["importance_se"].iloc[:3] > 0).all()
    assert table[["importance", "importance_se"]].iloc[3:].isna().all(axis=None)


def test_a_near_copy_is_a_substitute_and_a_relative_that_loses_clearly_is_not(fitted):
    substitutes = fitted.feature_table_["substitutes"]
    assert substitutes[substitutes.map(len) > 0].to_dict() == {"a": ["=near"], "b": ["copy"]}


def test_every_other_column_has_its_reason(fitted):
    assert fitted.feature_table_["reason"].to_dict() == dict.fromkeys("abc", "") | {
        "noise": "adds nothing",
        "=near": "covered by a",
        "far": "covered by a",
        "copy": "a copy of b",
        "flat": "constant",
        "id": "an identifier",
    }
    reasons = quick(max_features=2).fit(X, y).feature_table_["reason"]
    assert reasons[["c", "noise"]].tolist() == ["over the budget", "adds nothing"]


@pytest.mark.parametrize(
    ("selector", "holds_out"),
    [
        (quick(), True),
        (quick(validation=None), False),
        (ValidatedSelector(SelectKBest(f_regression, k=3), random_state=0), True),
        (SFFSSelector(max_features=3), False),
        (PearsonSelector(0.4), False),
    ],
)
def test_every_selector_ranks_explains_and_saves(selector, holds_out, tmp_path):
    with pytest.raises(NotFittedError):
        selector.save(tmp_path)
    table = selector.fit(X, y).feature_table_
    assert sorted(selector.ranking_) == list(range(1, 10))
    assert ((selector.ranking_ <= selector.support_.sum()) == selector.support_).all()
    assert ((table["reason"] == "") == selector.support_).all()
    assert (table["importance"].notna() == (selector.support_ & holds_out)).all()
    assert type(selector).__name__ in selector.save(tmp_path).read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(Run.load(tmp_path).feature_table, table)


def test_noise_gets_no_importance_on_average_though_it_was_selected_for_looking_useful():
    means = []
    for rng in map(np.random.default_rng, range(12)):
        selector = ValidatedSelector(SelectKBest(f_regression, k=5), validation=KFold(5))
        selector.fit(rng.normal(size=(80, 1000)), rng.normal(size=80))
        means.append(selector.feature_table_["importance"].mean())
    assert np.mean(means) < 0.01  # Cross-validating the selected subsets themselves gives 0.045.


@pytest.mark.parametrize("family", ["linear", "kernel", "trees"])
def test_a_loss_is_close_to_that_of_a_new_fit(family):
    data, fold = Dataset.build(NUMBERS, y), (np.arange(350), np.arange(350, 500))
    subset, run = NUMBERS.columns.isin(["a", "b", "c", "far"]), RunContext()
    questions = [Question(column) for column in (0, 1, 2, 3)]
    masks = [subset, *(subset & (np.arange(8) != question.column) for question in questions)]
    scores = Scorer(None, "r2", family).on(data, [fold], run).scores(np.array(masks))[:, 0]
    losses = fold_losses(questions, subset, family, "r2", data, fold, run)
    assert losses == pytest.approx(scores[0] - scores[1:], rel=0.1, abs=0.01)


@pytest.mark.parametrize(("family", "width"), [("kernel", 1), ("kernel", 3), ("trees", 1), ("trees", 40)])
def test_a_curved_effect_loses_no_more_than_it_explains(family, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, width))
    y = np.cos(2 * X[:, 0]) + rng.normal(size=3000)  # The column explains a third of the variance.
    fold, subset = np.split(np.arange(3000), [2000]), np.ones(width, bool)
    questions = [Question(column) for column in range(width)]
    losses = fold_losses(questions, subset, family, "r2", Dataset.build(X, y), fold, RunContext())
    assert losses[0] == pytest.approx(1 / 3, abs=0.07)


def test_a_column_whose_near_copy_is_selected_too_has_no_importance_in_a_fold_that_lacks_the_copy():
    data, fold = Dataset.build(NUMBERS, y), (np.arange(350), np.arange(350, 500))
    questions = [Question(0), Question(0, overlapping=np.array([4]))]
    losses = fold_losses(questions, np.arange(8) < 3, "linear", "r2", data, fold, RunContext())
    assert losses[0] > 0.5
    assert losses[1] < 0.01


def test_a_stop_leaves_nan():
    (clock := Clock()).interrupt()
    questions, fold = [Question(0, candidates=np.array([4]))], (np.arange(9), np.arange(9, 20))
    data, scorer = Dataset.build(NUMBERS, y), Scorer(None, "r2", "kernel")
    answers = explain_fold(questions, np.ones(8, bool), scorer, data, fold, RunContext(clock=clock))
    assert np.isnan(np.concatenate([answers.losses, answers.predictions[:, 0]])).all()


def test_a_sparse_table_gets_the_same_answers(fitted):
    table = quick(max_features=3).fit(sparse.csr_array(NUMBERS), y).feature_table_
    assert table["substitutes"].iloc[:3].tolist() == [["x4"], ["x6"], []]
    assert table["importance"].iloc[:3].tolist() == pytest.approx(
        fitted.feature_table_["importance"].iloc[:3].tolist(), abs=0.02
    )


def test_predictions_give_the_heldout_score_with_weights_and_time():
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    selector = quick(LinearRegression()).fit(X, y, sample_weight=weights, time=np.arange(len(X)))
    found = selector.heldout_predictions_.assign(y=y, weight=weights)
    assert found.index.equals(X.index)
    assert found["prediction"][(weights == 0) | (np.arange(len(X)) < 50)].isna().all()
    scores = [r2_score(f["y"], f["prediction"], sample_weight=f["weight"]) for _, f in found.groupby("fold")]
    assert np.mean(scores) == pytest.approx(selector.heldout_score_)


@pytest.mark.parametrize(("estimator", "output"), [(None, "probability"), (SVC(), "decision")])
def test_predictions_of_classes_give_a_confusion_matrix_and_a_roc_curve(estimator, output):
    labels = np.where(y > 0, "up", "down")
    selector = quick(estimator, max_evaluations=10, validation=3).fit(X, labels)
    found = selector.heldout_predictions_.assign(y=labels)
    assert list(found)[:-1] == ["fold", "prediction", f"{output}_down", f"{output}_up"]
    scores = [f1_score(f["y"], f["prediction"], average="macro") for _, f in found.groupby("fold")]
    assert np.mean(scores) == pytest.approx(selector.heldout_score_)
    assert roc_auc_score(labels == "up", found[f"{output}_up"]) > 0.95


def test_the_folder_has_the_table_and_the_folds_and_is_not_overwritten(fitted, tmp_path):
    pickle.loads(pickle.dumps(fitted)).save(str(tmp_path / "run"))
    table, summary = pd.read_csv(tmp_path / "run" / "features.csv"), Run.load(tmp_path / "run").summary
    assert table["rank"].tolist() == list(range(1, 10))
    assert table["substitutes"][0] == "'=near"
    assert summary["target"] == "outcome"
    assert np.mean([fold["score"] for fold in summary["folds"]]) == pytest.approx(fitted.heldout_score_)
    assert summary["loss"] == pytest.approx(fitted.baseline_score_ - fitted.heldout_score_)
    assert summary["loss_interval"][0] < summary["loss"] < summary["loss_interval"][1]
    with pytest.raises(InputError, match="overwrite=True"):
        fitted.save(tmp_path / "run")
    assert fitted.save(tmp_path / "run", overwrite=True).exists()


def applied(folder, table, **how):
    table.to_csv(folder / "new.csv", index=False, **how)
    command = ["apply", str(folder), str(folder / "new.csv"), "--out", str(folder / "cut.csv"), "--force"]
    assert (result := CliRunner().invoke(main, command)).exit_code == 0, result.output
    return pd.read_csv(folder / "cut.csv")


def test_apply_and_report_work_after_a_fit_with_lightgbm_and_a_splitter(tmp_path):
    model = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=15, learning_rate=0.3, n_jobs=1)
    selector = quick(model, validation=ShuffleSplit(2, random_state=0), max_features=3).fit(X, y)
    selector.save(tmp_path).unlink()
    assert CliRunner().invoke(main, ["report", str(tmp_path)]).exit_code == 0
    assert (tmp_path / "report.html").exists()
    assert list(applied(tmp_path, X.assign(outcome=y))) == [
        *selector.get_feature_names_out(),
        "id",
        "outcome",
    ]


@pytest.mark.parametrize("header", [False, True, [f"x{at}" for at in range(8)]])
def test_apply_goes_by_position_after_a_fit_on_an_array(header, tmp_path):
    selector = quick(validation=list(KFold(2).split(X))).fit(NUMBERS.to_numpy(), y.to_numpy())
    selector.save(tmp_path)
    assert applied(tmp_path, NUMBERS, header=header).to_numpy() == pytest.approx(
        selector.transform(NUMBERS.to_numpy())
    )


@pytest.mark.parametrize("selector", [SFFSSelector(), EvolutionarySelector(validation=None, random_state=0)])
def test_a_table_that_is_read_later_is_that_of_the_fit_and_a_pickle_holds_no_rows(selector):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 5))
    X[:, 4] = X[:, 0] + 0.01 * X[:, 4]
    y = X[:, 0] + X[:, 1] + 0.1 * rng.normal(size=2000)
    expected = clone(selector).fit(X, y).feature_table_
    later = clone(selector).fit(X, y)
    stored, cell = pickle.dumps(later), X[7, 2].tobytes()
    X[:] = 0
    assert cell not in stored
    for fitted in later, pickle.loads(stored):
        pd.testing.assert_frame_equal(fitted.feature_table_, expected)
