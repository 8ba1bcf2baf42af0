import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge

from evofs.models.sugeno import Premises, gradients, infer, solve_consequents


def system(seed, n_rows):
    rng = np.random.default_rng(seed)
    premises = Premises(rng.random((4, 3)), rng.uniform(0.1, 0.5, (4, 3)))
    return premises, rng.normal(size=(4, 4)), rng.random((n_rows, 3)), rng.random(n_rows)


@pytest.mark.parametrize("seed", range(3))
def test_gradients_equal_finite_differences(seed):
    premises, consequents, inputs, target = system(seed, 50)

    def loss(flat):
        centres, log_widths = flat.reshape(2, 4, 3)
        return 0.5 * np.mean(
            (infer(Premises(centres, np.exp(log_widths)), consequents, inputs) - target) ** 2
        )

    numerical = approx_fprime(np.ravel([premises.centres, np.log(premises.widths)]), loss)
    assert gradients(premises, consequents, inputs, target).ravel() == pytest.approx(numerical, abs=1e-6)


def test_consequents_equal_a_ridge_regression_over_several_blocks():
    premises, _, inputs, target = system(0, 9000)
    extended = np.column_stack([inputs, np.ones(9000)])
    design = np.hstack([strength[:, None] * extended for strength in premises.strengths(inputs).T])
    expected = Ridge(0.3, fit_intercept=False).fit(design, target).coef_
    assert solve_consequents(premises, inputs, target, 0.3).ravel() == pytest.approx(expected)


def test_strengths_do_not_underflow():
    premises = Premises(np.array([[0.0] * 500, [0.1] * 500]), np.full((2, 500), 0.02))
    assert premises.strengths(np.ones((1, 500))).tolist() == [[0, 1]]
