"""A first-order Sugeno system, and the two halves of its hybrid learning (Jang 1993)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evofs.arrays import Floats

#: Ridge penalties to choose among, as multiples of the mean diagonal of the Gram matrix.
_PENALTIES = np.logspace(-6, 3, 28)
#: Plain generalised cross-validation undersmooths now and then, so each degree of freedom counts for more.
_DEGREES_OF_FREEDOM_PENALTY = 1.4
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Premises:
    """Gaussian memberships. ``centres`` and ``widths`` have the shape (n_rules, n_inputs)."""

    centres: Floats
    widths: Floats

    def strengths(self, inputs: Floats) -> Floats:
        """Firing strengths (n_rows, n_rules) that sum to 1 in each row."""
        precision = self.widths**-2.0
        logs = inputs @ (self.centres * precision).T - 0.5 * (
            inputs**2 @ precision.T + (self.centres**2 * precision).sum(axis=1)
        )
        # A product of many memberships underflows, so they are compared in log space.
        strengths = np.exp(logs - logs.max(axis=1, keepdims=True))
        return strengths / strengths.sum(axis=1, keepdims=True)


def infer(premises: Premises, consequents: Floats, inputs: Floats) -> Floats:
    """The output (n_rows,). ``consequents`` is (n_rules, n_inputs + 1), with the constant last."""
    return (premises.strengths(inputs) * _rule_outputs(consequents, inputs)).sum(axis=1)


def solve_consequents(premises: Premises, inputs: Floats, target: Floats, alpha: float | None) -> Floats:
    """The forward pass: ridge regression, by generalised cross-validation if ``alpha`` is None."""
    size = premises.centres.size + len(premises.centres)
    gram, moments = np.zeros((size, size)), np.zeros(size)
    for rows in _blocks(len(inputs)):
        extended = np.column_stack([inputs[rows], np.ones(len(target[rows]))])
        design = (premises.strengths(inputs[rows])[:, :, None] * extended[:, None, :]).reshape(-1, size)
        gram += design.T @ design
        moments += target[rows] @ design
    spectrum, basis = np.linalg.eigh(gram)
    spectrum, projected = np.maximum(spectrum, 0), moments @ basis
    if alpha is None:
        penalties = _PENALTIES[:, None] * spectrum.mean()
        inverse = 1 / (spectrum + penalties)
        errors = target @ target - ((spectrum + 2 * penalties) * inverse**2) @ projected**2
        freedom = np.maximum(len(target) - _DEGREES_OF_FREEDOM_PENALTY * (inverse @ spectrum), 1e-9)
        alpha = penalties[np.argmin(errors / freedom**2), 0]
    return (basis @ (projected / (spectrum + alpha))).reshape(len(premises.centres), -1)


def gradients(premises: Premises, consequents: Floats, inputs: Floats, target: Floats) -> Floats:
    """The backward pass: half the mean squared error's gradient, (2, n_rules, n_inputs).

    The first part is by the centres, and the second by the logarithms of the widths.
    """
    strengths, outputs = premises.strengths(inputs), _rule_outputs(consequents, inputs)
    estimate = (strengths * outputs).sum(axis=1, keepdims=True)
    by_log_strength = (estimate - target[:, None]) * strengths * (outputs - estimate) / len(target)
    total = by_log_strength.sum(axis=0)[:, None]
    first, second = by_log_strength.T @ inputs, by_log_strength.T @ inputs**2
    centres = premises.centres
    return np.stack([first - centres * total, second - 2 * centres * first + centres**2 * total]) / (
        premises.widths**2
    )


def _rule_outputs(consequents: Floats, inputs: Floats) -> Floats:
    return inputs @ consequents[:, :-1].T + consequents[:, -1]


def _blocks(n_rows: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, n_rows, _BLOCK_ROWS))
