"""How many subsets a search scores when the user does not say.

A budget depends on the settings and the table's shape, and not on the clock, so that results repeat.
"""

from typing import Any

import numpy as np

from evofs import constants
from evofs.models.input_adapter import last_step
from evofs.models.input_adapter.traits import is_a
from evofs.search.space import Space

#: Brester et al. (2015): 100 individuals for 1 + 100 generations.
PAPER = 10_100
#: Just enough to enumerate twelve columns.
ENUMERATION = 4100
#: For a model with no kernel: as a search of its own, and as a refinement of the proxy's front.
_SLOW, _SLOW_REFINEMENT = 300, 60
_REFINEMENT = 1000
#: What a compiled model may score in all, over its subsets: pairs of rows, or rows.
_NEIGHBOUR_PAIRS, _LOGISTIC_ROWS, _LINEAR_ROWS = 1e10, 1e6, 5e7
#: A front by cost has more subsets to find than one by size.
_COST_FACTOR = 2
#: The budget of the proxy never falls below this.
_FEWEST = 50


def for_model(estimator: Any, n_rows: int, compiled: bool, refining: bool) -> int:
    if not compiled:
        return _SLOW_REFINEMENT if refining else _SLOW
    model = last_step(estimator)
    if hasattr(model, "n_neighbors"):
        affordable = _NEIGHBOUR_PAIRS / n_rows**2
    else:
        affordable = (_LOGISTIC_ROWS if is_a(model, "LogisticRegression") else _LINEAR_ROWS) / n_rows
    return int(np.clip(affordable, _SLOW_REFINEMENT, _REFINEMENT if refining else PAPER))


def for_proxy(space: Space, on_trees: bool) -> int:
    factor = 1 if space.costs is None else _COST_FACTOR
    if on_trees:
        count, bred = factor * constants.TREE_BUDGET, constants.MAX_BRED_SIZE_TREES
    else:
        count = min(factor * constants.PROXY_BUDGET_PER_COLUMN * space.n_bits, constants.PROXY_BUDGET)
        bred = constants.MAX_BRED_SIZE
    if space.min_size > bred:  # Such subsets are slow to score, so they are left mostly to the rankings.
        return max(int(count * (bred / space.min_size) ** 2), _FEWEST)
    return ENUMERATION if not on_trees and space.has_at_most(ENUMERATION) else count
