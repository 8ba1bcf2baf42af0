"""Which estimators run compiled, and the general path that takes the rest."""

import os
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier, RidgeCV
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from evofs.runtime.stopping import Stopped
from tests.objectives.wrapping import assert_wrapper_matches, masks_of, reference, table, wrap

MASKS = masks_of(14, 3, 14)


class Subclass(GaussianNB):
    pass


def problem(estimator):
    regresses = estimator.__sklearn_tags__().estimator_type == "regressor"
    return (*table(0), "r2") if regresses else (*table(3), "accuracy")


@pytest.mark.parametrize(
    ("estimator", "compiled"),
    [
        (KNeighborsClassifier(3, weights="distance"), True),
        (make_pipeline(StandardScaler(), KNeighborsRegressor()), True),
        (make_pipeline("passthrough", GaussianNB()), True),
        (Ridge(alpha=3, random_state=0), True),
        (LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1), True),
        (Subclass(), False),
        (GaussianNB(priors=np.array([0.1, 0.1, 0.8])), False),
        (LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"), False),
        (LinearRegression(fit_intercept=False), False),
        (Ridge(alpha=np.array([2.0])), False),
        (Ridge(solver="lsqr"), False),
        (RidgeClassifier(class_weight="balanced"), True),
        (LogisticRegression(solver="newton-cg"), False),
        (make_pipeline(MinMaxScaler(), Ridge()), False),
        (make_pipeline(StandardScaler(with_std=False), Ridge()), False),
    ],
    ids=repr,
)
def test_only_what_a_kernel_reproduces_is_compiled(estimator, compiled):
    wrapper = assert_wrapper_matches(estimator, *problem(estimator), MASKS)
    assert wrapper.compiled == compiled
    np.testing.assert_array_equal(wrapper(MASKS), -wrapper.fold_scores(MASKS).mean(axis=1))
    assert wrapper(MASKS[:0]).shape == (0,)
    assert wrapper.first_error is None


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [(Ridge(alpha=-1), "alpha"), (LinearDiscriminantAnalysis(shrinkage=0.4), "shrinkage")],
)
def test_invalid_settings_fail_with_scikit_learns_message(estimator, cause):
    wrapper = wrap(estimator, *problem(estimator))
    for _ in range(2):
        assert np.isnan(wrapper(MASKS)).all()
    assert cause in str(wrapper.first_error)


def test_missing_values_and_categories_reach_any_estimator():
    X, y = table(3, n_columns=6)
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(b=np.resize(["x", "y", "z"], 120))
    frame.loc[5, "d"] = np.nan
    masks = np.array([frame.columns.isin(list(names)) for names in ("ace", "ab", "de")])
    plain = wrap(GaussianNB(), frame, y, "accuracy")
    assert plain.compiled
    numbers = pd.get_dummies(frame, dtype=float)
    indicated = numbers.columns.isin(["a", "b_x", "b_y", "b_z"])[None]
    np.testing.assert_allclose(
        plain.fold_scores(masks[1:2]), reference(GaussianNB(), numbers, y, "accuracy", indicated)
    )
    imputing = make_pipeline(SimpleImputer(), GaussianNB())
    np.testing.assert_allclose(
        plain.fold_scores(masks[2:]), reference(imputing, frame, y, "accuracy", masks[2:])
    )
    assert_wrapper_matches(GaussianNB(), frame, y, "accuracy", masks[:1])
    encoder = make_column_transformer(
        (OneHotEncoder(), make_column_selector("b")), remainder=SimpleImputer(), sparse_threshold=0
    )
    prepared = assert_wrapper_matches(make_pipeline(encoder, GaussianNB()), frame, y, "accuracy", masks)
    assert prepared.first_error is None


def test_sparse_tables_stay_sparse():
    X, y = table(3)
    wrapper = wrap(RidgeClassifier(), sparse.csr_array(X), y, lambda model, X, y: sparse.issparse(X))
    assert wrapper(MASKS).tolist() == [-1, -1]
    assert_wrapper_matches(RidgeClassifier(), sparse.csr_array(X), y, "accuracy", MASKS)


@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
def test_single_precision(scoring):
    X, y = table(3)
    assert_wrapper_matches(LinearDiscriminantAnalysis(), X.astype(np.float32), y, scoring, MASKS)


def test_a_scorer_that_gives_nan_or_fails_spoils_only_those_subsets():
    wrapper = wrap(GaussianNB(), *table(3), lambda model, X, y: {1: np.nan, 2: 0.5, 3: np.inf}[X.shape[1]])
    np.testing.assert_array_equal(wrapper(masks_of(14, 1, 2, 3, 4)), [np.nan, -0.5, np.nan, np.nan])
    assert "gave nan" in str(wrapper.first_error)


@pytest.mark.parametrize(
    "estimator", [make_pipeline(ExtraTreesClassifier(3, n_jobs=-1)), RidgeCV(cv=KFold(2, shuffle=True))]
)
def test_the_seed_decides_and_nothing_global_changes(estimator):
    before, settings = np.random.get_state()[1:3], repr(estimator)  # noqa: NPY002
    with joblib.parallel_config(backend="threading"):
        one, two = (wrap(estimator, *problem(estimator), seed=4, n_jobs=n)(MASKS) for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002
    assert repr(estimator) == settings


def test_a_random_state_that_is_set_is_kept():
    for own, expected in ((None, 4), (9, 9)):
        wrapper = wrap(DummyClassifier(random_state=own), *table(3), lambda m, X, y: m.random_state, seed=4)
        assert wrapper(MASKS[:1]) == -expected


@pytest.mark.parametrize(("n_jobs", "inner"), [(None, -1), (1, 1), (2, 1)])
def test_an_estimator_keeps_its_own_jobs_only_when_none_are_asked_for(n_jobs, inner):
    with joblib.parallel_config(backend="threading"):
        forest = ExtraTreesClassifier(2, n_jobs=-1)
        assert wrap(forest, *table(3), lambda model, X, y: model.n_jobs, n_jobs=n_jobs)(MASKS[:1]) == -inner


def test_lambdas_run_in_processes_or_on_the_configured_backend():
    wrapper = wrap(DummyClassifier(), *table(3), lambda model, X, y: os.getpid(), n_jobs=2)
    processes = wrapper.fold_scores(MASKS)
    assert ((processes > 0) & (processes != os.getpid())).all()
    with joblib.parallel_config(backend="threading"):
        assert (wrapper.fold_scores(MASKS) == os.getpid()).all()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_stop_is_noticed_between_fits(n_jobs):
    fits = []

    def check_stop():
        if len(fits) >= 2:
            raise Stopped

    wrapper = wrap(
        GaussianNB(), *table(3), lambda *_: fits.append(1) or 1, check_stop=check_stop, n_jobs=n_jobs
    )
    with joblib.parallel_config(backend="threading"), pytest.raises(Stopped):
        wrapper(masks_of(14, *[3] * 30))
    assert len(fits) == 2 if n_jobs == 1 else len(fits) <= 10


def test_a_warning_from_every_fit_is_shown_once():
    with warnings.catch_warnings(record=True, action="always") as caught:
        usual = warnings.showwarning
        for _ in range(2):
            assert np.isfinite(
                wrap(LogisticRegression(tol=1e-7, max_iter=1), *table(3), "accuracy")(MASKS)
            ).all()
        assert warnings.showwarning is usual
    assert [warning.category.__name__ for warning in caught] == ["ConvergenceWarning"]


def test_two_wrappers_in_two_threads():
    barrier = threading.Barrier(2, timeout=30)

    def score(model, X, y):
        barrier.wait()
        return model.score(X, y)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: wrap(GaussianNB(), *table(3), score)(MASKS), range(2))
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(first, wrap(GaussianNB(), *table(3), "accuracy")(MASKS))


def test_an_estimator_that_writes_to_its_input_leaves_the_table_alone():
    X, y = table(0)
    original, rows = X.copy(), np.arange(120)
    wrap(make_pipeline(MinMaxScaler(copy=False), Ridge()), X, y, "r2", [(rows, rows)])(MASKS)
    np.testing.assert_array_equal(X, original)


@pytest.mark.parametrize("labels", [["c", "a", "b"], [7, -1, 3], [10.5, 2.5, 0.5], [1.0, 0.0, 2.0]])
def test_a_fitted_model_under_a_compiled_metric(labels):
    X, y = table(3)
    wrapper = wrap(Subclass(), X, np.array(labels)[y], "f1_macro")
    np.testing.assert_allclose(wrapper.fold_scores(MASKS), reference(Subclass(), X, y, "f1_macro", MASKS))


def test_a_fitted_model_of_several_targets():
    assert_wrapper_matches(RidgeCV(), *table(0, n_targets=2), "neg_mean_absolute_error", MASKS)


class Odd(GaussianNB):
    """Invents a class on test sets of 30 rows, and fails on those of 20."""

    def predict(self, X):
        return super().predict(X) + {30: 1, 40: 0}[len(X)]


def test_unusual_predictions_and_failures_are_judged_fold_by_fold():
    rows = np.arange(120)
    folds = [(rows[50:], rows[:size]) for size in (40, 30, 20)]
    wrapper = assert_wrapper_matches(Odd(), *table(3), "f1_macro", MASKS, folds)
    assert isinstance(wrapper.first_error, KeyError)
