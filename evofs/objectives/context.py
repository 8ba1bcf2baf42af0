"""What an objective is, and what it is built from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from evofs.arrays import Bools, Floats, Folds
from evofs.data.dataset import Dataset
from evofs.models.families import Family

#: Maps non-empty masks (n_masks, data.n_columns) to values (n_masks,) to minimise, NaN where it fails.
#: A mask's value does not depend on the batch that it comes in, nor on ``n_jobs``.
Objective: TypeAlias = Callable[[Bools], Floats]


@dataclass(frozen=True)
class Context:
    """The rows and settings of one search. An objective's factory takes this and nothing else.

    Attributes
    ----------
    folds
        The inner folds. Test sets may overlap or leave rows out, and training sets may lack a class.
    scoring
        A scikit-learn scorer or its name, with the default already filled in.
    costs : (n_columns,) or None
    beside_size
        Whether ``"size"`` or ``"cost"`` is among the objectives.
    whole
        The same rows with every column, where ``data`` holds only some.
    group_size
        The mean number of columns that are chosen together.
    family
        The kind of model that the proxy stands in for and, without an estimator, the default model's.
    check_stop
        Slow objectives call this between fits. It raises when the search must end.
    """

    data: Dataset
    folds: Folds
    estimator: Any = None
    scoring: Any = None
    costs: Floats | None = None
    beside_size: bool = False
    n_jobs: int | None = None
    seed: int = 0
    whole: Dataset | None = None
    group_size: float = 1.0
    family: Family = "kernel"
    check_stop: Callable[[], None] = lambda: None
