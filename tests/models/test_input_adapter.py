"""What users' estimators and selectors are given, tested against the real boosters."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor, VotingRegressor
from sklearn.feature_selection import RFECV, SelectFromModel, SelectKBest
from sklearn.impute import MissingIndicator
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from evofs import EvolutionarySelector, InputError, ValidatedSelector, compare
from evofs.data.dataset import Dataset
from evofs.models.input_adapter import (
    adapter_notes,
    column_importances,
    fit_on,
    prepare_estimator,
    select_with,
)
from evofs.models.registry import model_to_wrap, named_models
from evofs.objectives.context import Context
from evofs.objectives.wrapper.fitting import Fitter

pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")

N = 240
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "noise": RNG.normal(size=N),
        "site": RNG.choice(list("abcd"), N),
        "mfcc[1]": RNG.normal(size=N),
        "gap": np.where(RNG.random(N) < 0.5, np.nan, RNG.normal(size=N)),
        "code": RNG.integers(3, size=N),
    }
)
X.loc[:5, "site"] = None
LABELS = np.where(X["site"].isin(["a", "c"]), "yes", "no")
RISING = X["mfcc[1]"].to_numpy()
FOLDS = list(KFold(2).split(X))


def lightgbm(kind=LGBMClassifier, **settings):
    return kind(
        **{
            "n_estimators": 8,
            "learning_rate": 0.5,
            "min_child_samples": 5,
            "min_data_per_group": 5,
            "n_jobs": 1,
        }
        | settings
    )


def xgboost(kind=XGBClassifier, **settings):
    return kind(**{"n_estimators": 8, "n_jobs": 1} | settings)


def catboost(kind=CatBoostClassifier, **settings):
    return kind(**{"iterations": 8, "learning_rate": 0.5, "depth": 2} | settings)


def histogram(kind=HistGradientBoostingClassifier, **settings):
    return kind(**{"max_iter": 8, "learning_rate": 0.5, "min_samples_leaf": 5} | settings)


BOOSTERS = [lightgbm, xgboost, catboost, histogram]


def fitter(estimator, y, scoring, table=X, **by_row):
    data = replace(Dataset.build(table, y, estimator=estimator), **by_row)
    return Fitter(Context(data, FOLDS, estimator, scoring, n_jobs=1))


def score(estimator, y, columns, scoring="accuracy", table=X, **by_row):
    scorer = fitter(estimator, y, scoring, table, **by_row)
    scores = scorer.fold_scores(table.columns.isin(columns)[None])
    if scorer.first_error is not None:
        raise scorer.first_error
    return scores.mean()


def fitted(estimator, y, **by_row):
    data, model = (
        replace(Dataset.build(X, y, estimator=estimator), **by_row),
        prepare_estimator(estimator, 0, True),
    )
    return model, fit_on(model, data, data, 0)(data)


@pytest.mark.parametrize("booster", BOOSTERS)
def test_boosters_get_native_categories_missing_values_and_any_labels(booster, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert score(booster(), LABELS, ["site", "mfcc[1]"]) > 0.95
    assert score(booster(), np.where(X["gap"].isna(), 7, 3), ["gap"], "roc_auc") > 0.99
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr().out == ""
    table = fitted(booster(), LABELS)[1]
    assert [kind == "category" for kind in table.dtypes] == [False, True, False, False, False]
    assert table.iloc[:, 3].isna().tolist() == X["gap"].isna().tolist()


def test_the_score_is_that_of_the_users_own_pipeline():
    table, model = (
        X[["noise", "site", "gap"]].astype({"site": "category"}),
        lightgbm(LGBMRegressor, verbose=-1),
    )
    y = RISING + (LABELS == "yes")
    expected = cross_val_score(model, table, y, cv=FOLDS).mean()
    assert score(model, y, table.columns, "r2", table) == pytest.approx(expected)
    assert adapter_notes(model, Dataset.build(table, y)) == []
    [note] = adapter_notes(Ridge(), Dataset.build(table, y))
    assert "one-hot" in note
    assert "imputed" in note


def test_more_levels_than_bins():
    table = pd.DataFrame({"site": [f"s{i}" if i % 2 else "ab"[i % 4 // 2] for i in range(N)]})
    assert score(histogram(max_bins=8), table["site"] == "a", ["site"], table=table) == 1


@pytest.mark.parametrize(
    "model",
    [
        lightgbm(
            LGBMRegressor, monotone_constraints=[0, 0, -1, 0, 0], interaction_constraints=[[0], [1, 2, 4]]
        ),
        lightgbm(LGBMRegressor, mc="0,0,-1,0,0", interaction_constraints="[0,3],[1,2]"),
        xgboost(
            XGBRegressor, monotone_constraints={"mfcc[1]": -1, "gap": 1}, interaction_constraints=[["gap"]]
        ),
        xgboost(
            XGBRegressor, monotone_constraints="(0,0,-1,0,0)", interaction_constraints="[[0, 3], [1, 2]]"
        ),
        catboost(
            CatBoostRegressor, monotone_constraints={"mfcc[1]": -1, "noise": 1}, cat_features=["site", "code"]
        ),
        catboost(
            CatBoostRegressor,
            monotone_constraints="0:1,2:-1",
            cat_features=[1],
            feature_weights={"gap": 2},
            ignored_features=["code"],
        ),
        histogram(
            HistGradientBoostingRegressor, monotonic_cst={"mfcc[1]": -1}, categorical_features=["code"]
        ),
        histogram(
            HistGradientBoostingRegressor, monotonic_cst=[1, 0, -1, 0, 0], interaction_cst=[{0, 4}, {2}]
        ),
        DecisionTreeRegressor(monotonic_cst=[0, 0, -1, 0, 0], max_depth=3),
        make_pipeline(StandardScaler(), DecisionTreeRegressor(monotonic_cst=[0, 0, -1, 0, 0], max_depth=3)),
        GridSearchCV(DecisionTreeRegressor(monotonic_cst=[0, 0, -1, 0, 0]), {"max_depth": [3]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_constraint_follows_its_column(model):
    if "DecisionTree" in repr(model) and sklearn.__version__.startswith("1.8."):
        pytest.skip("Before scikit-learn 1.9, a tree with constraints takes no missing values.")
    for columns in ["mfcc[1]"], ["site", "mfcc[1]"]:
        assert score(model, RISING, columns, "r2") < 0.1
        assert score(model, -RISING, columns, "r2") > 0.7


def test_a_declared_category_follows_its_column():
    def declared(model, *_):
        return model.is_categorical_ @ [1, 10]

    for given in ["code"], [4], [False, False, False, False, True]:
        assert score(histogram(categorical_features=given), LABELS, ["gap", "code"], declared) == 10
        assert score(histogram(categorical_features=given), LABELS, ["site", "gap"], declared) == 1


@pytest.mark.parametrize(
    ("categories", "numbers"),
    [(["site", "code"], ["noise", "mfcc[1]"]), ([1, 4], [0, 2]), ([1], slice(2, 3))],
)
def test_a_column_transformer_follows_the_subset(categories, numbers):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), categories), (StandardScaler(), numbers)
    )
    model = make_pipeline(encoder, LogisticRegression())
    assert score(model, RISING > 0, ["mfcc[1]"]) > 0.9
    assert score(model, LABELS, ["site"]) > 0.95
    assert (
        column_importances(make_pipeline(encoder, DecisionTreeClassifier()), Dataset.build(X, LABELS), 0)[1]
        == 1
    )


def test_named_columns_are_not_forced_in_and_the_settings_serve_the_pipeline():
    model = histogram(categorical_features=["site", "code"], max_iter=3)
    settings = {"cv": 2, "validation": 2, "max_evaluations": 4, "random_state": 0}
    selector = EvolutionarySelector(model, **settings).fit(X, LABELS)
    assert selector.get_feature_names_out().tolist() == ["site"]
    assert selector.selected_estimator().fit(selector.transform(X), LABELS).is_categorical_.tolist() == [True]
    assert model.categorical_features == ["site", "code"]


@pytest.mark.parametrize("weights", [None, np.resize([0.5, 1.5], N)])
@pytest.mark.parametrize(
    ("model", "n_trees"),
    [
        (lightgbm(n_estimators=99, early_stopping_rounds=2), lambda model: model.booster_.num_trees()),
        (xgboost(n_estimators=99, early_stopping_rounds=2), lambda model: model.best_iteration),
        (catboost(iterations=99, early_stopping_rounds=2), lambda model: model.tree_count_),
        (histogram(max_iter=99, early_stopping=True, n_iter_no_change=2), lambda model: model.n_iter_),
    ],
)
def test_early_stopping(model, n_trees, weights):
    y, groups = np.resize(["a", "b"], N), np.arange(N) // 6
    assert n_trees(fitted(model, y, groups=groups, weights=weights)[0]) < 40
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["site"]))
    assert score(make_pipeline(encoder, model), LABELS, ["site"], weights=weights) > 0.95


def test_early_stopping_watches_the_latest_training_rows(monkeypatch):
    seen, fit = [], XGBClassifier.fit

    def logged(self, X, y, **arguments):
        seen.append((X[:, 0], arguments["eval_set"][0][0][:, 0]))
        return fit(self, X, y, **arguments)

    monkeypatch.setattr(XGBClassifier, "fit", logged)
    rows = np.arange(N)
    score(xgboost(early_stopping_rounds=1), LABELS, ["row"], table=pd.DataFrame({"row": rows}), time=rows)
    for (train, _), (fitted_rows, watched) in zip(FOLDS, seen, strict=True):
        assert [*fitted_rows, *watched] == train.tolist()


@pytest.mark.parametrize(
    ("model", "way_out"),
    [
        (CalibratedClassifierCV(xgboost(early_stopping_rounds=1)), "Turn it off"),
        (
            make_pipeline(
                make_column_transformer((OneHotEncoder(), ["code"]), remainder="passthrough"),
                LogisticRegression(),
            ),
            "encode every",
        ),
    ],
)
def test_a_failure_gives_the_way_out(model, way_out):
    with pytest.raises(InputError, match=way_out):
        score(model, LABELS, ["site", "code"])


def test_an_unknown_failure_of_every_subset_gives_a_way_out():
    with pytest.raises(InputError, match=r"(?s)Every subset failed.*alpha.*by itself, or leave it out"):
        EvolutionarySelector(Lasso(-1), objectives=("wrapper", "size"), validation=None).fit(
            X[["noise", "gap"]], RISING
        )


class Lookup(ClassifierMixin, BaseEstimator):
    """Reads text, though its tags do not say so."""

    def fit(self, X, y):
        self.classes_, self.answers_ = np.unique(y), dict(zip(X["site"].fillna(""), y, strict=True))
        return self

    def predict(self, X):
        return np.array([self.answers_.get(site, "no") for site in X["site"].fillna("")])


class Derived(LogisticRegression):
    pass


@pytest.mark.parametrize("model", [Lookup(), Derived()])
def test_unknown_code_gets_the_frame_if_it_takes_it(model):
    assert score(model, LABELS, ["site", "gap"]) > 0.95


@pytest.mark.parametrize("model", [LogisticRegression(), xgboost()])
def test_a_custom_scorer_gets_the_users_frame_and_may_change_it(model):
    table = X.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(X["code"], unit="s"))

    def scorer(model, rows, y):
        pd.testing.assert_frame_equal(rows, table.loc[rows.index, ["site", "gap", "day"]])
        assert set(model.predict(rows.assign(site="c"))) == {"yes"}
        return np.mean(model.predict(rows[::-1]) == y[::-1])

    columns = ["site", "gap", "day"]
    assert score(model, LABELS, columns, scorer, table) == score(model, LABELS, columns, table=table)


def test_missing_values_get_the_mean_of_the_training_rows():
    table = X[["gap"]]
    parts = [table.fillna(table.iloc[train].mean()) for train, _ in FOLDS]
    expected = [
        cross_val_score(Ridge(), part, RISING, cv=[fold]) for part, fold in zip(parts, FOLDS, strict=True)
    ]
    assert score(Ridge(), RISING, ["gap"], "r2") == pytest.approx(np.mean(expected))


def test_an_imputer_of_the_users_own_sees_the_missing_values():
    assert score(make_pipeline(MissingIndicator(), LogisticRegression()), X["gap"].isna(), ["gap"]) == 1


def test_a_booster_that_only_selects_does_not_decide_the_form():
    model = make_pipeline(SelectFromModel(lightgbm(), threshold=0), LogisticRegression())
    assert score(model, LABELS, ["site", "gap"]) > 0.95


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_named_boosting_model_gets_native_categories(task):
    y = LABELS if task == "classification" else RISING
    for model in named_models(task)["boosting"].model, model_to_wrap("boosting", task, False):
        booster = fitted(model.set_params(**{f"{model.steps[-1][0]}__max_iter": 1}), y)[0][-1]
        assert booster.is_categorical_.tolist() == [False, True, False, False, False]


ODD = np.arange(N) % 2.0
WEIGHTS = 0.2 + 1.6 * ODD


@pytest.mark.parametrize(
    "model",
    [
        DummyRegressor(),
        make_pipeline(StandardScaler(), DummyRegressor()),
        GridSearchCV(DummyRegressor(), {}, cv=2),
        VotingRegressor([("only", DummyRegressor())]),
        TransformedTargetRegressor(make_pipeline(StandardScaler(), DummyRegressor())),
    ],
)
def test_weights_reach_the_model_and_the_scorer(model):
    def error(model, X, y, sample_weight):
        return -mean_absolute_error(y, model.predict(X), sample_weight=sample_weight)

    for scoring in "neg_mean_absolute_error", error:
        assert score(model, ODD, ["noise"], scoring, weights=WEIGHTS) == pytest.approx(-2 * 0.9 * 0.1)


@pytest.mark.parametrize(
    "model", [KNeighborsRegressor(N), GridSearchCV(make_pipeline(DummyRegressor()), {}, cv=2)]
)
def test_a_model_without_weights_gets_rows_drawn_by_them(model):
    model, table = fitted(model, ODD, weights=WEIGHTS)
    assert model.predict(table[:1]) == pytest.approx(0.9, abs=0.04)


def test_a_scorer_without_weights_is_refused():
    with pytest.raises(InputError, match="Give it a sample_weight parameter"):
        score(Ridge(), RISING, ["noise"], lambda model, X, y: 1, weights=WEIGHTS)


@pytest.mark.parametrize("selector", [SelectKBest(k=1), SelectFromModel(Lasso(0.01), max_features=1)])
def test_weights_reach_a_selector(selector):
    y = np.where(ODD, X["noise"] > 0, RISING > 0)
    for weights, column in (WEIGHTS, 0), (WEIGHTS[::-1], 2):
        data = replace(Dataset.build(X, y), weights=weights)
        assert select_with(prepare_estimator(selector, 0, True), data, 0).nonzero()[0].tolist() == [column]


def test_inner_cross_validation_follows_time():
    time = RNG.permutation(N)
    search = fitted(make_pipeline(GridSearchCV(Ridge(), {}, cv=3)), RISING, time=time)[0][-1]
    assert all(time[train].max() < time[test].min() for train, test in search.cv)


@pytest.mark.parametrize("selector", [SelectKBest(k=2), RFECV(DecisionTreeClassifier(), step=3, cv=2)])
def test_any_selector_is_validated_on_missing_values_and_groups(selector):
    checked = ValidatedSelector(selector, validation=2, random_state=0).fit(X, LABELS, np.arange(N) % 8)
    assert checked.support_[1]
    assert checked.heldout_score_ > 0.9


@pytest.mark.parametrize("model", [DecisionTreeClassifier(), lightgbm(max_depth=1), xgboost(), catboost()])
def test_one_importance_for_each_column(model):
    importances = column_importances(model, Dataset.build(X, LABELS), 0)
    assert importances.shape == (5,)
    assert importances.argmax() == 1


def test_compare_with_boosters():
    models = [
        "boosting",
        lightgbm(),
        xgboost(early_stopping_rounds=2),
        catboost(cat_features=["site", "code"]),
    ]
    result = compare(X, LABELS, selectors=[SelectKBest(k=2)], estimators=models, cv=2, random_state=0)
    assert (result.scores > 0.95).all()


def test_compare_on_a_sparse_frame_with_missing_values_and_text():
    counts = sparse.random_array((N, 3), density=0.2, rng=0).toarray()
    table = (
        pd.DataFrame(counts, columns=list("uvw")).astype(pd.SparseDtype(float, 0)).join(X[["site", "gap"]])
    )
    models = [DecisionTreeClassifier(), "logit", lightgbm()]
    result = compare(table, LABELS, selectors=[SelectKBest(k=2)], estimators=models, cv=2, random_state=0)
    assert (result.scores > 0.9).all()


@pytest.mark.parametrize("booster", BOOSTERS)
def test_boosters_on_polars_and_on_a_class_that_a_fold_lacks(booster):
    y = np.where(np.arange(N) < 3, "maybe", LABELS)
    table = pl.from_pandas(X)
    assert fitter(booster(), y, "accuracy", table).fold_scores(np.ones((1, 5), bool)).min() > 0.9


@pytest.mark.filterwarnings("ignore:categorical_feature")
@pytest.mark.parametrize(
    "model",
    [
        lightgbm(categorical_feature="name:code"),
        xgboost(feature_types=["q", "c", "q", "q", "c"], feature_weights=np.ones(5)),
        GridSearchCV(catboost(), {"depth": [2]}, cv=2),
        lightgbm(early_stopping_round=2, class_weight={"one": 2}),
    ],
    ids=lambda model: type(model).__name__,
)
def test_other_settings_of_boosters(model):
    y = np.where(X["code"] == 1, "one", "other")
    for columns in ["code"], ["site", "code"]:
        assert score(model, y, columns) == 1
    assert score(model, y, ["noise"]) < 0.8


@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_cluster_gives_the_same_scores(is_sparse):
    distributed = pytest.importorskip("distributed")
    table = X.astype({"code": pd.SparseDtype(int, 0)}) if is_sparse else X
    data = Dataset.build(table, RISING + (LABELS == "yes")).take(np.arange(N // 2, N))
    scorer = Fitter(Context(data, list(KFold(2).split(data.y)), Ridge(), "r2"))
    masks = np.array([[1, 1, 1, 1, 1], [0, 1, 0, 0, 0], [0, 0, 1, 0, 1]], bool)
    local = scorer.fold_scores(masks)
    settings = {"processes": False, "n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.Client(**settings), joblib.parallel_config(backend="dask"):
        np.testing.assert_allclose(scorer.fold_scores(masks), local, equal_nan=False)
