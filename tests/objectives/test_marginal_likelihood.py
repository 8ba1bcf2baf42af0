from math import comb, log

import numpy as np
import pytest
from scipy.special import softmax

from evofs.data.columns import standardize
from evofs.data.dataset import Dataset
from evofs.objectives.proxy.marginal_likelihood import dense_fit, log_choices


@pytest.mark.parametrize("n_columns", [8, 40, 90])
def test_the_dense_fit_equals_a_gaussian_likelihood_written_out(n_columns):
    rng = np.random.default_rng(n_columns)
    X = rng.normal(size=(40, n_columns))
    y = X.sum(axis=1) + rng.normal(size=40) * n_columns**0.5
    z, scores, ratios = standardize(X), (y - y.mean()) / y.std(), np.logspace(-4, 1, 26)
    covariances = np.eye(40) + z @ z.T / n_columns / ratios[:, None, None]
    deviances = 39 * np.log(np.linalg.inv(covariances) @ scores @ scores / 40)
    deviances += np.linalg.slogdet(covariances)[1]

    fit = dense_fit(Dataset.build(X, y), seed=0)
    assert fit.deviance == pytest.approx(deviances.min())
    assert fit.noise_ratio == pytest.approx(softmax(-deviances / 2) @ ratios)


@pytest.mark.parametrize("ratio", [0.01, 1])
def test_the_dense_fit_recovers_the_noise_from_a_sample_of_the_rows(ratio):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 100))
    y = X.sum(axis=1) / 10 + ratio**0.5 * rng.normal(size=2000)
    fit = dense_fit(Dataset.build(X, y), seed=0)
    assert fit.n_rows < 2000
    assert fit.noise_ratio == pytest.approx(ratio, rel=0.35)


def test_a_subset_of_most_columns_is_no_cheaper_than_one_of_half():
    expected = [log(comb(10, min(size, 5))) for size in range(11)]
    np.testing.assert_allclose(log_choices(10, np.arange(11)), expected, atol=1e-12)
