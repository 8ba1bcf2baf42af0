import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from evofs.data.target import infer_task

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["a", "b"] * 20, "classification"),
        ([True, False] * 20, "classification"),
        (pd.Series(np.arange(40), dtype="category"), "classification"),
        (RNG.integers(1, 6, 100).astype(float), "classification"),
        (np.repeat(np.arange(1, 41), 10), "classification"),
        (np.repeat(np.arange(20), RNG.integers(3, 90, 20)), "classification"),
        (RNG.normal(size=100), "regression"),
        (RNG.integers(50, 900, 300) * 1000, "regression"),
        (RNG.poisson(6, 500), "regression"),
        (RNG.poisson(20, 100_000).clip(8, 35), "regression"),
        (RNG.integers(2, size=(50, 2)), "classification"),
        (RNG.integers(3, size=(50, 2)), "regression"),
    ],
)
def test_the_task_follows_the_values(y, task):
    assert infer_task(y) == task


def test_the_estimator_and_then_the_user_come_first():
    assert infer_task([0, 1] * 9, estimator=Ridge()) == "regression"
    assert infer_task([0, 1] * 9, "classification", Ridge()) == "classification"
