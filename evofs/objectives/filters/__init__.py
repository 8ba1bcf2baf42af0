"""Criteria that score a subset from the data alone, with no model. All are minimised."""

from collections.abc import Callable

from evofs.objectives.context import Context, Objective
from evofs.objectives.filters.cfs import cfs
from evofs.objectives.filters.class_correlation import class_correlation
from evofs.objectives.filters.distances import inter_class, intra_class
from evofs.objectives.filters.entropy import entropy
from evofs.objectives.filters.inconsistency import inconsistency
from evofs.objectives.filters.laplacian import laplacian

FILTERS: dict[str, Callable[[Context], Objective]] = {
    "intra_class": intra_class,
    "inter_class": inter_class,
    "class_correlation": class_correlation,
    "cfs": cfs,
    "laplacian": laplacian,
    "entropy": entropy,
    "inconsistency": inconsistency,
}
