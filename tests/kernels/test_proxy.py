import numpy as np
import pytest
from scipy.spatial.distance import cdist

from evofs.data.dataset import Dataset
from evofs.objectives.context import Context
from evofs.objectives.proxy import loss as proxy
from evofs.stats import rankings


def naive_linear(model, columns):
    size = len(columns)
    whole = model.covariance if len(model.covariance) else model.residuals @ model.residuals.T
    covariance, sides = whole[np.ix_(columns, columns)].astype(float), model.sides[:, columns].astype(float)
    diagonal = model.shrinkage * np.trace(covariance) / size + model.ridge
    system = (1 - model.shrinkage) * covariance + diagonal * np.eye(size)
    weights = np.linalg.solve(system, sides.T).T
    if not len(model.log_priors):
        return 1 - np.sum(weights * sides)
    logits = (
        weights @ model.table[columns] + (model.log_priors - np.sum(weights * sides, axis=1) / 2)[:, None]
    )
    odds = np.maximum(1 + (logits - logits.max(axis=0)) / 32, 0.4) ** 32
    return np.mean(np.sum((odds / odds.sum(axis=0) - model.truth) ** 2, axis=0)[model.truth.any(axis=0)])


def naive_vote(vote, columns):
    points = vote.table[columns, : vote.n_real].T.astype(float)
    answers = np.zeros((len(points), vote.truth.shape[1]))
    for voter, slot in enumerate(vote.slots):
        answers[voter, slot : slot + vote.amounts.shape[1]] = vote.amounts[voter]
    errors = []
    for query, (low, high), truth in zip(vote.queries, vote.barred, vote.truth, strict=True):
        squares = cdist(points[[query]], points, "sqeuclidean")[0] + 1e-3
        mean = points[query] @ points[query] + np.mean(np.sum(points**2, axis=1)) + 1e-3
        squares[low:high] = np.inf
        reach = vote.radius * max(mean - squares.min(), 0.05 * mean + 1e-3)
        weights = np.maximum(1 - (squares - squares.min()) / reach, 0) ** 8
        guess = (weights @ answers + vote.prior_weight * vote.average) / (weights.sum() + vote.prior_weight)
        errors.append(np.sum((guess - truth) ** 2))
    return np.mean(errors)


@pytest.mark.parametrize("n_rows", [23, 130])
@pytest.mark.parametrize("kind", ["two classes", "five classes in groups", "a number", "two numbers"])
@pytest.mark.parametrize("stored_covariance", [True, False])
def test_the_kernels_equal_their_twins(n_rows, kind, stored_covariance, monkeypatch):
    rng = np.random.default_rng(n_rows)
    X = rng.normal(size=(n_rows, 25)) @ (np.eye(25) + 0.2 * rng.normal(size=(25, 25)))
    ranks = np.argsort(np.argsort(X[:, 0] + X[:, 1]))
    y = {
        "two classes": ranks * 2 // n_rows,
        "five classes in groups": ranks * 5 // n_rows,
        "a number": X[:, 0] * X[:, 1] + X[:, 2],
        "two numbers": X[:, :2] + rng.normal(size=(n_rows, 2)),
    }[kind]
    if not stored_covariance:
        monkeypatch.setattr(rankings, "_GRAM_COLUMNS", 0)
    groups = rng.integers(4, size=n_rows) if "groups" in kind else None
    objective = proxy.Proxy(Context(Dataset.build(X, y, groups), []))
    masks = rng.random((12, 25)) < np.linspace(0, 1, 12)[:, None]
    masks[:, 0] = True
    subsets = [np.flatnonzero(mask) for mask in masks]
    np.testing.assert_allclose(
        objective.linear(masks), [naive_linear(objective._linear, s) for s in subsets], atol=2e-5
    )
    np.testing.assert_allclose(
        objective.vote(masks), [naive_vote(objective._vote, s) for s in subsets], atol=2e-4
    )


def test_a_row_gets_no_vote_from_its_own_group():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 5)
    X = rng.normal(size=(40, 6))[groups] + 0.01 * rng.normal(size=(200, 6))
    y = (rng.permutation(40) % 2)[groups]
    mask = np.ones((1, 6), bool)
    assert proxy.Proxy(Context(Dataset.build(X, y), [])).vote(mask) < 0.25
    assert proxy.Proxy(Context(Dataset.build(X, y, groups), [])).vote(mask) > 0.45
