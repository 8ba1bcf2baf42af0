"""The objectives on their own, for any optimiser."""

import warnings
from typing import Any

import numpy as np

from evofs.arrays import Floats, Table
from evofs.data.dataset import Dataset
from evofs.data.folds import check_splits, make_folds
from evofs.data.patterns import column_costs
from evofs.data.scorable import scorable_folds
from evofs.errors import EvofsWarning, InputError
from evofs.objectives.context import Context
from evofs.objectives.scoring import check_estimator, check_scoring, metric_name
from evofs.objectives.table import build_objective, check_objectives
from evofs.runtime.evaluator import first_error
from evofs.runtime.threads import serial_blas

#: What pymoo is told in place of infinity, which would break its crowding distances.
_WORST = 1e12


class SubsetProblem:
    """Score batches of feature subsets on one table.

    Parameters
    ----------
    X, y, groups, sample_weight, time
        As for ``EvolutionarySelector.fit``. Groups and time are used only as given, and never looked for.
    objectives : sequence of str or callable
        Names, or functions ``f(X, y, mask) -> float`` to minimise.
    estimator, scoring, cv, task, costs, n_jobs
        As for ``EvolutionarySelector``.
    random_state : int, optional
        Shuffles a number of folds. Without it they are those of ``cross_val_score``.

    Attributes
    ----------
    objective_names : tuple of str
    n_features : int

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> problem = SubsetProblem(X, y, ("wrapper", "size"), estimator=GaussianNB(), scoring="accuracy")
    >>> problem.evaluate([[0, 0, 1, 1]]).round(2).tolist()
    [[-0.96, 2.0]]
    """

    def __init__(
        self,
        X: Table,
        y: Any,
        objectives: Any = ("proxy", "size"),
        *,
        estimator: Any = None,
        scoring: Any = None,
        cv: Any = 5,
        groups: Any = None,
        sample_weight: Any = None,
        time: Any = None,
        task: str = "auto",
        costs: Any = None,
        n_jobs: int | None = None,
        random_state: int | None = None,
    ) -> None:
        check_estimator(estimator)
        named = check_objectives(objectives, fewest=1)
        data = Dataset.build(X, y, groups, task, estimator, sample_weight, time)
        scoring = check_scoring(scoring, data, estimator)
        folds = make_folds(check_splits(cv, data.source.shape[0]), data, random_state)
        context = Context(
            data,
            scorable_folds(folds, data, metric_name(scoring))[0],
            estimator,
            scoring,
            column_costs(costs, data.names),
            beside_size="size" in named or "cost" in named,
            n_jobs=n_jobs,
            seed=random_state or 0,
        )
        with serial_blas():
            self._objectives = [build_objective(objective, context) for objective in named.values()]
        self._warned = False
        self.objective_names = tuple(named)
        self.n_features = data.n_columns

    def evaluate(self, masks: Any) -> Floats:
        """The values (n_masks, n_objectives) of masks (n_masks, n_features). All are minimised.

        The row of an empty subset, which is not scored, or of one that fails, is infinite.
        """
        masks = np.asarray(masks)
        masks = masks.reshape(0, self.n_features) if masks.shape == (0,) else np.atleast_2d(masks)
        if masks.shape[1:] != (self.n_features,) or not (masks.dtype == bool or np.isin(masks, (0, 1)).all()):
            raise InputError(f"masks must be rows of {self.n_features} booleans; the shape is {masks.shape}.")
        filled = masks.any(axis=1)
        values = np.full((len(masks), len(self._objectives)), np.inf)
        if filled.any():
            scored = np.ascontiguousarray(masks[filled], dtype=bool)
            with serial_blas():
                values[filled] = np.column_stack([objective(scored) for objective in self._objectives])
        values[~np.isfinite(values).all(axis=1)] = np.inf
        if not self._warned and (error := first_error(self._objectives)) is not None:
            self._warned = True
            warnings.warn(f"Some subsets failed. The first cause: {error}", EvofsWarning, stacklevel=2)
        return values

    def to_pymoo(self) -> Any:
        """The same problem for pymoo. Give its algorithm binary sampling, crossover and mutation."""
        from pymoo.core.problem import Problem

        evaluate = self.evaluate

        class Subsets(Problem):
            def _evaluate(self, x: np.ndarray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
                out["F"] = np.minimum(evaluate(x > 0.5), _WORST)

        return Subsets(n_var=self.n_features, n_obj=len(self._objectives), xl=0, xu=1, vtype=bool)
