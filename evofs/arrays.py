"""Names for the array types that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]

#: Training rows and test rows of each fold.
Folds: TypeAlias = list[tuple[Ints, Ints]]

#: A DataFrame, a 2-D array or a SciPy sparse matrix.
Table: TypeAlias = Any
