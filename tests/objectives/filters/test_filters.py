import tracemalloc
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import zscore

from evofs.data.dataset import Dataset
from evofs.errors import InputError
from evofs.objectives.context import Context
from evofs.objectives.filters import FILTERS, base
from evofs.runtime.stopping import Stopped
from tests.objectives.filters import naive

FOR_NUMBERS = ["cfs", "laplacian", "entropy"]
every_criterion = pytest.mark.parametrize("name", FILTERS)


def table(n_rows=70, n_columns=20):
    """Three classes, which the first four columns tell apart. The last two columns have ties."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n_rows)
    X = rng.normal(size=(n_rows, n_columns))
    X[:, :4] += 3 * y[:, None]
    X[:, -1], X[:, -2] = rng.integers(7, size=n_rows), np.maximum(X[:, -2], 0)
    return X, y


def masks_of(n_columns, sizes):
    return np.random.default_rng(1).random((len(sizes), n_columns)).argsort(axis=1) < np.c_[list(sizes)]


def build(name, X, y, **settings):
    return FILTERS[name](Context(Dataset.build(X, y), folds=[], **settings))


def assert_follows_formula(name, X, y, masks):
    expected = [getattr(naive, name)(zscore(X), y, mask) for mask in masks]
    tolerance = 1e-6 if name.endswith("_class") else 1e-9  # The distances are summed in float32.
    assert_allclose(build(name, X, y)(masks), expected, rtol=tolerance, atol=1e-12)


@every_criterion
@pytest.mark.parametrize("shape", [(70, 20), (25, 300), (6, 8)])
def test_follows_its_formula(name, shape):
    width = shape[1]
    masks = masks_of(width, [1, 2, 2, 3, 4, width // 2, width - 1, width, width])
    assert_follows_formula(name, *table(*shape), np.vstack([masks, np.eye(width, dtype=bool)[-2:]]))


@pytest.mark.parametrize("name", ["cfs", "entropy"])
def test_follows_its_formula_on_a_table_too_wide_for_a_correlation_matrix(name):
    assert_follows_formula(name, *table(30, 2100), masks_of(2100, [1, 7, 30, 31, 600]))


@pytest.mark.parametrize("name", FOR_NUMBERS)
@pytest.mark.parametrize("n_targets", [1, 3])
def test_follows_its_formula_for_a_numeric_target(name, n_targets):
    X, _ = table()
    assert_follows_formula(name, X, X[:, :n_targets] + X[:, [5]], masks_of(20, [1, 3, 12]))


@pytest.mark.parametrize("name", sorted(set(FILTERS) - set(FOR_NUMBERS)))
def test_a_criterion_of_classes_names_those_that_serve_regression(name):
    X, _ = table()
    with pytest.raises(InputError, match=f"'{name}' needs a classification.*'cfs', 'laplacian' or 'entropy'"):
        build(name, X, X[:, 0])


@every_criterion
def test_beside_size_only_the_two_means_become_sums(name):
    X, y = table()
    masks = masks_of(20, [1, 3, 12])
    alone, sizes = build(name, X, y)(masks), masks.sum(axis=1)
    expected = {"class_correlation": alone * sizes, "laplacian": (alone - 1) * sizes}.get(name, alone)
    assert_allclose(build(name, X, y, beside_size=True)(masks), expected)


@pytest.mark.parametrize("name", sorted(set(FILTERS) - {"entropy"}))
def test_lower_is_better(name):
    masks = np.zeros((2, 20), bool)
    masks[0, :2] = masks[1, 8:10] = True
    planted, noise = build(name, *table())(masks)
    assert planted < noise


def test_entropy_prefers_columns_that_do_not_repeat_each_other():
    X = np.array([[1, 1, 2], [1, -1, 2], [-1, 1, -2], [-1, -1, -2]])
    values = build("entropy", X, [0, 0, 1, 1])(np.array([[1, 1, 0], [1, 0, 1]], bool))
    assert_allclose(values, [-np.log(2), 0], atol=1e-12)


@every_criterion
def test_constant_duplicate_missing_and_huge_columns(name):
    X, y = table()
    X[:, 5], X[:, 6], X[:, 7], X[3, 8] = 0.1, X[:, 0], np.nan, np.nan
    masks = np.vstack([np.eye(20, dtype=bool), masks_of(20, range(2, 21))])
    masks[-2] = np.isin(np.arange(20), [5, 7])
    plain = build(name, X, y)(masks)
    assert np.isfinite(plain).all()
    X[:, 0] *= 1e14
    X[:, 1] += 1e9
    assert_allclose(build(name, X, y)(masks), plain, atol=1e-5)
    assert np.isfinite(build(name, np.ones((70, 20)), y)(masks)).all()


@every_criterion
@pytest.mark.parametrize("shape", [(130, 200), (20, 2100)])
def test_a_value_depends_on_neither_the_batch_nor_the_threads(name, shape, monkeypatch):
    monkeypatch.setattr(base, "_THREADED_CELLS", 0)
    X, y = table(*shape)
    masks = masks_of(shape[1], [1, 2, 3, 50, 199, 200, 120, 7, 150])
    objective = build(name, X, y)
    together = objective(masks)
    assert_array_equal([objective(mask[None])[0] for mask in masks], together)
    assert_array_equal(build(name, X, y, n_jobs=2)(masks[::-1])[::-1], together)
    assert objective(masks[:0]).shape == (0,)


@every_criterion
def test_a_text_column_counts_as_its_indicators(name):
    X, y = table(n_columns=8)
    frame = pd.DataFrame(X).assign(colour=np.resize(["blue", "green", "red"], 70))
    masks = masks_of(9, range(1, 10))
    indicators = sparse.csr_array(pd.get_dummies(frame).to_numpy(float))
    assert_allclose(build(name, frame, y)(masks), build(name, indicators, y)(masks[:, [*range(9), 8, 8]]))


@every_criterion
def test_a_class_may_be_absent_from_a_fold(name):
    X, y = table()
    rows, masks = np.flatnonzero(y != 1), masks_of(20, [1, 2, 9])
    objective = FILTERS[name](Context(Dataset.build(X, y).take(rows), folds=[]))
    assert_allclose(objective(masks), build(name, X[rows], y[rows])(masks))


def test_the_graph_of_a_tall_table_is_a_seeded_sample(monkeypatch):
    monkeypatch.setattr(import_module("evofs.objectives.filters.laplacian"), "MAX_GRAPH_ROWS", 100)
    X, y = table(400)
    first, again, other = (build("laplacian", X, y, seed=seed)(np.eye(20, dtype=bool)) for seed in (0, 0, 1))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert set(np.argsort(first)[:4]) == {0, 1, 2, 3}


@every_criterion
@pytest.mark.parametrize("shape", [(20, 10_000), (20_000, 10)])
def test_no_square_matrix_of_the_long_side_is_built(name, shape):
    X, y = table(*shape)
    build(name, *table())(masks_of(20, [1]))  # Tracing the compiler would be slow.
    tracemalloc.start()
    try:
        values = build(name, X, y)(masks_of(shape[1], [1, shape[1] // 2]))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert np.isfinite(values).all()
    assert peak < 180e6


def test_a_slow_criterion_can_be_stopped():
    def stop():
        raise Stopped

    with pytest.raises(Stopped):
        build("entropy", *table(), check_stop=stop)(masks_of(20, [3]))
