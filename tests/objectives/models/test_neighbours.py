import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evofs.objectives.wrapper.models import neighbours
from evofs.objectives.wrapper.models.base import Design
from evofs.objectives.wrapper.models.neighbours import Neighbours

FOLDS = {
    "shuffled": lambda rows: KFold(4, shuffle=True, random_state=0).split(rows),
    "overlapping": lambda rows: ShuffleSplit(3, test_size=0.4, train_size=0.5, random_state=0).split(rows),
    "growing": lambda rows: TimeSeriesSplit(2).split(rows),
    "partial": lambda rows: [(rows[1::3], rows[::3]), (rows[::3], rows[1::3])],
    "repeating": lambda rows: [(np.r_[rows[::-2], rows[::-4]], rows[::3])],
}


def design_of(X, y, folds="shuffled", scaled=False):
    rows = np.arange(len(X))
    folds = list(FOLDS[folds](rows) if isinstance(folds, str) else folds.split(rows))
    return Design(X, y, int(y.max()) + 1 if y.ndim == 1 else 0, folds, scaled)


def masks_of(n_columns):
    order = np.random.default_rng(0).random((4, n_columns)).argsort(axis=1)
    return order < np.c_[[1, 2, n_columns // 2, n_columns]]


def by_scikit_learn(estimator, design, response, masks):
    model = make_pipeline(StandardScaler(), estimator) if design.scaled else estimator
    results = []
    for mask in masks:
        X = design.values[:, mask]
        outputs = [
            getattr(clone(model).fit(X[train], design.target[train]), response)(X[test])
            for train, test in design.folds
        ]
        results.append(np.concatenate(outputs).reshape(len(design.tests), -1).T)
    return results


def by_sorting(design, k, mask):
    """Each test row's k nearest training rows, the earlier first among equals."""
    X = design.values[:, mask]
    for train, test in design.folds:
        scales = 1 / StandardScaler().fit(X[train]).scale_ if design.scaled else 1
        for row in test:
            squares = np.cumsum(((X[train] - X[row]) * scales) ** 2, axis=1)[:, -1]
            yield train[np.lexsort((train, squares))[:k]]


def assert_finds_the_nearest(X, k, masks, **settings):
    # With a target for each row, a prediction shows which rows were averaged.
    design = design_of(X, np.eye(len(X)), **settings)
    found = Neighbours(KNeighborsRegressor(k), design, "predict").predict(masks)
    for mask, shares in zip(masks, found, strict=True):
        counts = [np.bincount(rows, minlength=len(X)) for rows in by_sorting(design, k, mask)]
        assert_array_equal(np.round(shares.T * k), counts)


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(
    ("folds", "k"), [*((name, 5) for name in FOLDS), ("shuffled", 1), ("shuffled", 4), ("shuffled", 40)]
)
def test_predicts_as_scikit_learn_does(folds, k, weights, scaled):
    rng = np.random.default_rng(k)
    X = rng.normal(size=(150, 12)) * rng.uniform(0.2, 5, 12)
    classes, numbers, masks = rng.integers(3, size=150), rng.normal(size=(150, 2)), masks_of(12)
    for kind, y, response in [
        (KNeighborsClassifier, classes, "predict"),
        (KNeighborsClassifier, classes, "predict_proba"),
        (KNeighborsRegressor, numbers, "predict"),
    ]:
        estimator, design = kind(k, weights=weights, algorithm="kd_tree"), design_of(X, y, folds, scaled)
        found = Neighbours(estimator, design, response).predict(masks)
        assert_allclose(found, by_scikit_learn(estimator, design, response, masks), atol=1e-10)


@given(st.integers(0, 1000), st.integers(30, 130), st.integers(1, 10), st.sampled_from(list(FOLDS)))
def test_the_earlier_row_wins_a_tie(seed, n_rows, k, folds):
    X = np.random.default_rng(seed).integers(2 + seed % 4, size=(n_rows, 25)).astype(float)
    assert_finds_the_nearest(X, k, masks_of(25), folds=folds)


HARD_FOR_FLOAT32 = {
    "far from zero": lambda X, rng: X + 1e9,
    "unlike scales": lambda X, rng: X * np.logspace(-12, 14, X.shape[1]),
    "tiny": lambda X, rng: X * 1e-60,
    "huge": lambda X, rng: X * 1e60,
    "distant clusters": lambda X, rng: X + 1e7 * rng.integers(3, size=(len(X), 1)),
    "near clusters": lambda X, rng: X + 1e4 * rng.integers(3, size=(len(X), 1)),
    "an outlier": lambda X, rng: np.vstack([X, np.full(X.shape[1], 1e22)]),
    "near ties": lambda X, rng: np.round(X) + 1e-7 * rng.normal(size=X.shape),
    "constants": lambda X, rng: np.where(np.arange(X.shape[1]) % 2, X, 0.1),
}


@pytest.mark.parametrize("case", HARD_FOR_FLOAT32)
@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("n_columns", [10, 27])  # The wider subsets start in int16.
def test_rounding_changes_no_neighbour(case, scaled, n_columns):
    rng = np.random.default_rng(0)
    X = HARD_FOR_FLOAT32[case](rng.normal(size=(200, n_columns)), rng)
    if case == "an outlier" and scaled:
        X[-1] = 1e6  # Farther out, its distances tie in float64, and the scales' last digits decide.
    assert_finds_the_nearest(X, 5, masks_of(n_columns), scaled=scaled)


@pytest.mark.parametrize("folds", ["shuffled", "overlapping"])
@pytest.mark.parametrize("noise", [1e-6, 1e-4, 1e-3])
def test_gaps_finer_than_int16_decide(noise, folds):
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(100, 31)), 3, axis=0) + noise * rng.normal(size=(300, 31))
    assert_finds_the_nearest(X, 4, masks_of(31), folds=folds)


@pytest.mark.parametrize("reach", [3, 30, 100])
def test_one_distant_row_coarsens_int16_but_changes_no_neighbour(reach):
    X = np.random.default_rng(0).normal(size=(300, 16))
    X[:2] = [[reach], [-reach]]
    assert_finds_the_nearest(X, 5, masks_of(16))


@pytest.mark.parametrize(
    ("n_rows", "k", "folds"), [(40, 39, LeaveOneOut()), (2, 1, KFold(2)), (64, 32, KFold(2))]
)
def test_every_training_row_may_be_a_neighbour(n_rows, k, folds):
    assert_finds_the_nearest(np.random.default_rng(0).normal(size=(n_rows, 4)), k, masks_of(4), folds=folds)


def test_copies_of_a_row_decide_alone_under_distance_weights():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(30, 4)), 2, axis=0)
    design, masks = design_of(X, rng.normal(size=(60, 1)), KFold(2)), masks_of(4)
    design.folds[:] = [(np.arange(50), np.arange(40, 60))]
    estimator = KNeighborsRegressor(4, weights="distance", algorithm="kd_tree")
    found = Neighbours(estimator, design, "predict").predict(masks)
    assert_allclose(found, by_scikit_learn(estimator, design, "predict", masks))


def test_a_training_set_may_lack_a_class():
    y = np.repeat([0, 1, 2], 20)
    design, masks = design_of(np.random.default_rng(0).normal(size=(60, 4)), y, KFold(3)), masks_of(4)
    found = Neighbours(KNeighborsClassifier(), design, "predict").predict(masks)
    assert_array_equal(found, by_scikit_learn(KNeighborsClassifier(), design, "predict", masks))


def test_a_result_does_not_depend_on_its_block(monkeypatch):
    rng = np.random.default_rng(0)
    design, masks = design_of(rng.normal(size=(90, 20)), rng.integers(3, size=90)), masks_of(20)
    model = Neighbours(KNeighborsClassifier(weights="distance"), design, "predict_proba")
    together = model.predict(masks)
    monkeypatch.setattr(neighbours, "_MAX_NEIGHBOURS", 1)
    assert_array_equal(model.predict(masks[::-1])[::-1], together)


def test_a_tall_table_needs_no_matrix_of_all_distances():
    rng = np.random.default_rng(0)
    design, masks = design_of(rng.normal(size=(12_000, 4)), rng.integers(3, size=12_000)), masks_of(4)[-1:]
    model = Neighbours(KNeighborsClassifier(), design, "predict")
    assert_array_equal(
        model.predict(masks), by_scikit_learn(KNeighborsClassifier(), design, "predict", masks)
    )
    tracemalloc.start()
    try:
        model.predict(masks)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize(
    ("settings", "size", "expected"),
    [
        ({"n_neighbors": np.int64(15), "weights": None}, 1, True),
        ({"n_neighbors": 16}, 1, False),
        ({"n_neighbors": 0}, 1, False),
        ({"n_neighbors": 2.0}, 1, False),
        ({"weights": np.exp}, 1, False),
        ({}, -1e200, False),
    ],
)
def test_what_it_reproduces(settings, size, expected):
    design = design_of(size * np.eye(20), np.arange(20) % 2)
    assert Neighbours.reproduces(KNeighborsClassifier(**settings), design) == expected


@pytest.mark.parametrize(("n_classes", "k"), [(15, 15), (15, 2), (2, 15), (16, 4), (2, 16)])
def test_votes_at_the_limits_of_packed_counts(n_classes, k):
    X = np.random.default_rng(0).normal(size=(160, 4))
    design = design_of(X, X[:, 0].argsort().argsort() * n_classes // 160)
    estimator, masks = KNeighborsClassifier(k), np.tri(4, dtype=bool)
    predictions = Neighbours(estimator, design, "predict").predict(masks)
    assert_array_equal(predictions, by_scikit_learn(estimator, design, "predict", masks))
