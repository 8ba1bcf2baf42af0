"""How many subsets a search scores when the user does not say."""

from typing import Any

import numpy as np

from evofs.search.space import Space

#: Brester et al. (2015): 100 individuals for 1 + 100 generations.
PAPER = 10_100
#: Just enough to enumerate twelve columns.
ENUMERATION = 4100
#: On the proxy, a longer search finds lower values but no better held-out scores.
PROXY, PROXY_A_BIT = 2000, 40
#: Before a search that the proxy guides, its cheap part scores this many times as many subsets.
WARM_UP = 4
#: For a model with no kernel: as a search of its own, and as a refinement of the proxy's front.
SLOW, SLOW_REFINEMENT = 300, 60
REFINEMENT = 1000
TREES = 400


def automatic_budget(
    objectives: dict[str, Any],
    space: Space,
    n_rows: int,
    estimator: Any,
    compiled: bool,
    refining: bool,
    trees: bool,
) -> int:
    """A function of the settings and the table's shape, and not of the clock, so that results repeat."""
    if "wrapper" in objectives:
        if not compiled:
            return SLOW_REFINEMENT if refining else SLOW
        model = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        affordable = 1e10 / n_rows**2 if hasattr(model, "n_neighbors") else 5e7 / n_rows
        return int(np.clip(affordable, SLOW_REFINEMENT, REFINEMENT if refining else PAPER))
    if trees:
        return TREES
    if any(map(callable, objectives.values())):
        return ENUMERATION
    return proxy_budget(space) if "proxy" in objectives else PAPER


def proxy_budget(space: Space) -> int:
    return ENUMERATION if space.has_at_most(ENUMERATION) else min(PROXY_A_BIT * space.n_bits, PROXY)
