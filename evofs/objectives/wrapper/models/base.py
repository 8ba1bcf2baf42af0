"""What a compiled model is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from evofs.arrays import Bools, Floats, Folds, Ints

#: The estimator's method whose output a metric reads.
Response: TypeAlias = Literal["predict", "predict_proba", "decision_function"]


@dataclass(frozen=True, eq=False)
class Design:
    """The numbers that a compiled model is cross-validated on.

    Attributes
    ----------
    values : (n_rows, n_columns)
        Dense, finite, unscaled float64 in any memory order; not to be written to.
    target
        int64 class codes (n_rows,), or float64 (n_rows, n_targets) when ``n_classes`` is 0.
    folds
        int64 rows in any order; neither side is empty. Test sets may overlap or leave rows out, and
        training sets may repeat rows. Only under ``"predict"`` may a training set lack a class.
    scaled
        Whether a default ``StandardScaler``, fitted on each training set, comes before the model.
    weights : (n_rows,) or None
        The positive ``sample_weight`` of the model, and not of the scaler.
    """

    values: Floats
    target: np.ndarray
    n_classes: int
    folds: Folds
    scaled: bool
    weights: Floats | None = None

    @cached_property
    def tests(self) -> Ints:
        """The folds' test rows, end to end: (n_tests,)."""
        return np.concatenate([test for _, test in self.folds])

    @cached_property
    def bounds(self) -> Ints:
        """Fold ``f`` tests on ``tests[bounds[f]:bounds[f + 1]]``."""
        return np.cumsum([0, *(len(test) for _, test in self.folds)], dtype=np.int64)

    def weights_of(self, rows: Ints) -> Floats:
        """The weights of these rows, which are 1 where the design has none."""
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def n_outputs(self, response: Response) -> int:
        """How many numbers a model gives for one row."""
        if not self.n_classes:
            return int(self.target.shape[1])
        return self.n_classes if response == "predict_proba" else 1


def scaler_divisor(mean: Floats, variance: Floats, n_rows: Any) -> Floats:
    """What ``StandardScaler`` divides by: the standard deviation, or 1 where that is lost in rounding."""
    rounding = n_rows * np.finfo(float).eps
    return np.where(variance <= rounding * variance + (rounding * mean) ** 2, 1.0, np.sqrt(variance))


def fit_scaler(training: Floats) -> tuple[Floats, Floats]:
    """``StandardScaler``'s ``mean_`` and ``scale_``. ``training`` is overwritten."""
    # Measuring from a row keeps the variance accurate far from 0, and exactly 0 for a constant.
    origin = training[0].copy()
    training -= origin
    offset = training.mean(axis=0)
    training -= offset
    variance = np.einsum("ij,ij->j", training, training) / len(training)
    return origin + offset, scaler_divisor(origin + offset, variance, len(training))


def is_within(value: Any, low: float, high: float = np.finfo(float).max) -> bool:
    """Whether a setting is one number in this closed range."""
    return isinstance(value, Real) and low <= float(value) <= high


def typical_values(columns: Floats) -> Floats:
    """A value to measure each of ``columns`` (n_columns, n_rows) from: the median of a few of its cells.

    It keeps the digits of a column near 1e9, ignores outliers, and leaves a constant at exactly 0.
    """
    sample = np.sort(columns[:, :: max(columns.shape[1] // 15, 1)], axis=1)
    return sample[:, sample.shape[1] // 2].copy()


class Model(ABC):
    """One scikit-learn model, fitted on every training set of a design for each mask.

    Building one is paid in every search, so it must be cheap.
    """

    #: The constructor parameters that may differ from their defaults. :meth:`reproduces` checks their values.
    settings: ClassVar[frozenset[str]] = frozenset()
    #: Whether ``class_weight="balanced"`` evens out the classes' total weights, and not their counts.
    balances_weights: ClassVar[bool] = False
    #: Whether some fit has stopped at ``max_iter``.
    ran_out_of_iterations = False

    def __init__(self, estimator: Any, design: Design, response: Response) -> None:
        self.design = design
        self.response = response

    @classmethod
    def reproduces(cls, estimator: Any, design: Design) -> bool:
        """Whether the values of the estimator's ``settings`` are valid, and reproduced on this design."""
        return True

    @abstractmethod
    def predict(self, masks: Bools) -> Floats:
        """What ``response`` gives on the test rows: C-ordered float64 (n_masks, n_outputs, n_tests).

        - ``"predict"``: one output with the class code, or one output for each regression target.
        - ``"predict_proba"``: one output for each class.
        - ``"decision_function"``: one output. Asked only with two classes, of estimators that have it.

        ``masks`` is a C-ordered block (n_masks, n_columns) without empty rows, small enough for the
        result to fit in memory. NaN in ``result[i, 0, 0]`` declines mask ``i``, which scikit-learn then
        fits. Several threads call this at once, with BLAS held to one thread; a mask's result must not
        depend on its block.
        """
