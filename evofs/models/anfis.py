"""An adaptive neuro-fuzzy inference system as a scikit-learn regressor."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import RidgeCV
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from evofs.arrays import Floats, Table
from evofs.errors import InputError
from evofs.models.subtractive import subtractive_centres
from evofs.models.sugeno import Premises, gradients, infer, solve_consequents
from evofs.runtime.threads import serial_blas

# Clustering and the gradient steps see a sample of a tall table. The last least squares sees every row.
_CLUSTER_ROWS = 1000
_LEARNING_ROWS = 4000
#: With ``max_rules="auto"``: the most rules, the most consequent parameters, and the rows that each needs.
_MOST_RULES, _MOST_PARAMETERS, _ROWS_A_PARAMETER = 16, 256, 2
#: One row in this many checks the gradient steps, which end after this many epochs without a gain.
_CHECK_EVERY, _PATIENCE = 5, 8
_FEWEST_ROWS_TO_LEARN = 20
#: The gain on the validation rows, in standard errors, for which the steps are kept.
_STANDARD_ERRORS = 2
#: How far past the training range an input still counts, as a share of that range.
_MARGIN = 0.1
#: The least width of a membership, as a share of the input's range.
_NARROWEST = 0.02
#: The weight of the latest gradient in Adam's running mean, and in its running mean square.
_MEAN_RATE, _SQUARE_RATE = 0.2, 0.01


class ANFISRegressor(RegressorMixin, BaseEstimator):
    """First-order Sugeno rules from subtractive clustering, tuned by hybrid learning (Jang 1993).

    Each epoch solves the rules' linear consequents by least squares, then moves their Gaussian
    memberships one gradient step. A fifth of the rows is held back to choose the epoch. The consequents
    are shrunk towards one common ridge regression, so the model is close to linear unless the data show
    more. An input is clipped at a tenth of its training range beyond that range.

    Parameters
    ----------
    radius : float or "auto", default="auto"
        The clusters' radius on data scaled to [0, 1]; smaller gives more rules. ``"auto"`` is 0.5 up to
        four inputs, and then grows with the diagonal of the unit cube.
    max_rules : int or "auto", default="auto"
        The most rules. ``"auto"`` allows up to 16, while there are two rows for each consequent parameter.
    alpha : float or "auto", default="auto"
        The ridge penalty on each rule's departure from the common regression. ``"auto"`` chooses it by
        generalised cross-validation.
    max_epochs : int, default=60
        The most gradient steps. 0 keeps the memberships that the clustering gives.
    learning_rate : float, default=0.05
        The length of a gradient step for each parameter, as a share of its membership's first width.
    random_state : int, RandomState or None, default=0
        Draws the validation rows, and the sample of a tall table.

    Attributes
    ----------
    centres_, widths_ : (n_rules, n_features)
        Each membership's mean and standard deviation. These and the next are in the data's own units.
    coef_ : (n_rules, n_features)
    intercept_ : (n_rules,)
    n_rules_, n_epochs_ : int
        ``n_epochs_`` counts the gradient steps that were kept.

    Examples
    --------
    >>> X = np.linspace(-3, 3, 200)[:, None]
    >>> ANFISRegressor().fit(X, np.sin(2 * X[:, 0])).score(X, np.sin(2 * X[:, 0])) > 0.95
    True
    """

    def __init__(
        self,
        radius: float | str = "auto",
        *,
        max_rules: int | str = "auto",
        alpha: float | str = "auto",
        max_epochs: int = 60,
        learning_rate: float = 0.05,
        random_state: Any = 0,
    ) -> None:
        self.radius = radius
        self.max_rules = max_rules
        self.alpha = alpha
        self.max_epochs = max_epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Table, y: Any) -> Self:
        """Learn rules from numeric ``X`` (n_rows, n_features) and ``y`` (n_rows,)."""
        self._check_settings()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        y = y.astype(float)
        low, high = X.min(axis=0), X.max(axis=0)
        # The clip keeps rounding in the mean from making a constant column anything but 0.
        self._middle, self._span = np.clip(X.mean(axis=0), low, high), high - low
        self._bounds = low - _MARGIN * self._span, high + _MARGIN * self._span
        self._span[self._span == 0] = 1
        inputs, y_span = self._scale(X), np.ptp(y) or 1.0
        target = (y - y.mean()) / y_span
        # RandomState(None) is fresh, where scikit-learn's None is NumPy's global generator.
        generator = check_random_state(
            np.random.RandomState() if self.random_state is None else self.random_state
        )
        sample = generator.permutation(len(y))[:_LEARNING_ROWS]
        alpha = None if self.alpha == "auto" else float(self.alpha)

        with serial_blas():
            plane = _common_plane(inputs, target)
            residual = target - inputs @ plane
            premises = self._cluster(inputs[sample], target[sample])
            self._premises, self.n_epochs_ = self._learn(premises, inputs[sample], residual[sample], alpha)
            self.n_rules_ = len(premises.centres)
            departures = np.zeros((1, X.shape[1] + 1))
            if self.n_rules_ > 1:
                departures = solve_consequents(self._premises, inputs, residual, alpha)

        self._consequents = y_span * (departures + np.append(plane, 0))
        self._consequents[:, -1] += y.mean()
        self.centres_ = self._premises.centres * self._span + self._middle
        self.widths_ = self._premises.widths * self._span
        self.coef_ = self._consequents[:, :-1] / self._span
        self.intercept_ = self._consequents[:, -1] - self.coef_ @ self._middle
        return self

    def predict(self, X: Table) -> Floats:
        """Predict each row of ``X``: the rules' outputs, weighted by their firing strengths."""
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        with serial_blas():
            return infer(self._premises, self._consequents, self._scale(X))

    def rules(self, target: str = "y", digits: int = 4) -> str:
        """The rules as text, in the data's own units. ``near c ± w`` is a Gaussian membership.

        Parameters
        ----------
        target : str, default="y"
            The name to print for the output.
        digits : int, default=4
            The significant digits of each number.
        """
        check_is_fitted(self, "coef_")
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        rules = []
        for rule in range(self.n_rules_):
            conditions = "\n  AND  ".join(
                f"{name} is near {centre:.{digits}g} ± {width:.{digits}g}"
                for name, centre, width in zip(names, self.centres_[rule], self.widths_[rule], strict=True)
            )
            terms = "".join(
                f" {'-' if slope < 0 else '+'} {abs(slope):.{digits}g} * {name}"
                for name, slope in zip(names, self.coef_[rule], strict=True)
            )
            output = f"{target} = {self.intercept_[rule]:.{digits}g}{terms}"
            rules.append(f"Rule {rule + 1}\n  IF   {conditions}\n  THEN {output}")
        return "\n".join(rules)

    def _scale(self, X: Floats) -> Floats:
        inputs = np.clip(X, *self._bounds)
        inputs -= self._middle
        inputs /= self._span
        return inputs

    def _cluster(self, inputs: Floats, target: Floats) -> Premises:
        n_rows, n_inputs = inputs.shape
        radius = 0.5 * max(np.sqrt((n_inputs + 1) / 5), 1) if self.radius == "auto" else float(self.radius)
        affordable = min(n_rows // _ROWS_A_PARAMETER, _MOST_PARAMETERS) // (n_inputs + 1)
        most = min(max(affordable, 1), _MOST_RULES) if self.max_rules == "auto" else int(self.max_rules)
        points = np.column_stack([inputs[:_CLUSTER_ROWS], target[:_CLUSTER_ROWS]])
        centres = inputs[subtractive_centres(points, radius, most)]
        return Premises(centres, np.full(centres.shape, radius / np.sqrt(8)))

    def _learn(
        self, premises: Premises, inputs: Floats, target: Floats, alpha: float | None
    ) -> tuple[Premises, int]:
        """Hybrid learning on shuffled rows: the memberships of the best epoch, and its number."""
        if len(premises.centres) == 1 or len(target) < _FEWEST_ROWS_TO_LEARN:
            return premises, 0
        n_checked = len(target) // _CHECK_EVERY
        training = inputs[n_checked:], target[n_checked:]
        first, best, best_epoch, errors = premises, premises, 0, []
        mean = square = np.zeros((2, *first.widths.shape))
        for epoch in range(self.max_epochs + 1):
            consequents = solve_consequents(premises, *training, alpha)
            errors.append((infer(premises, consequents, inputs[:n_checked]) - target[:n_checked]) ** 2)
            if errors[epoch].mean() <= errors[best_epoch].mean():
                best, best_epoch = premises, epoch
            elif epoch - best_epoch >= _PATIENCE:
                break
            # Adam's steps have one length however small the error has become.
            gradient = gradients(premises, consequents, *training)
            mean = (1 - _MEAN_RATE) * mean + _MEAN_RATE * gradient
            square = (1 - _SQUARE_RATE) * square + _SQUARE_RATE * gradient**2
            size = np.sqrt(square / (1 - (1 - _SQUARE_RATE) ** (epoch + 1))) + 1e-14
            step = self.learning_rate * mean / (1 - (1 - _MEAN_RATE) ** (epoch + 1)) / size
            widths = np.maximum(premises.widths * np.exp(-step[1]), _NARROWEST)
            premises = Premises(premises.centres - first.widths * step[0], widths)
        # The best of many epochs looks a little better than the first by chance alone.
        gains = errors[0] - errors[best_epoch]
        clear = gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(n_checked)
        return (best, best_epoch) if clear else (first, 0)

    def _check_settings(self) -> None:
        for name in ("radius", "alpha", "max_rules", "learning_rate"):
            value, kind = getattr(self, name), Integral if name == "max_rules" else Real
            automatic = name != "learning_rate"
            if not (automatic and value == "auto") and not (
                isinstance(value, kind) and 0 < float(value) < np.inf
            ):
                wanted = "a whole number" if kind is Integral else "a number"
                also = ", or 'auto'" if automatic else ""
                raise InputError(f"{name} must be {wanted} above 0{also}, not {value!r}.")
        if not isinstance(self.max_epochs, Integral) or self.max_epochs < 0:
            raise InputError(f"max_epochs must be a whole number from 0 up, not {self.max_epochs!r}.")


def _common_plane(inputs: Floats, target: Floats) -> Floats:
    """Slopes of a ridge regression on centred data, with the penalty of least leave-one-out error."""
    if len(target) > max(_LEARNING_ROWS, 20 * inputs.shape[1]):  # So many rows need next to no penalty.
        return np.linalg.solve(inputs.T @ inputs + 1e-3 * np.eye(inputs.shape[1]), target @ inputs)
    return RidgeCV(np.logspace(-4, 3, 22)).fit(inputs, target).coef_
