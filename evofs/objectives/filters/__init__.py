"""Criteria that score a subset from the data alone, with no model. All are minimised."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from evofs.objectives.context import Context, Objective
from evofs.objectives.filters.cfs import cfs
from evofs.objectives.filters.class_correlation import class_correlation
from evofs.objectives.filters.distances import inter_class, intra_class
from evofs.objectives.filters.entropy import entropy
from evofs.objectives.filters.inconsistency import inconsistency
from evofs.objectives.filters.laplacian import laplacian

_Factory = Callable[[Context], Objective]


def _weighted(criterion: _Factory, context: Context) -> Objective:
    """The criteria count rows and pairs of rows, so a weight repeats or drops its row."""
    return criterion(replace(context, data=context.data.resampled(context.seed)))


_CRITERIA = intra_class, inter_class, class_correlation, cfs, laplacian, entropy, inconsistency
FILTERS: dict[str, _Factory] = {criterion.__name__: partial(_weighted, criterion) for criterion in _CRITERIA}
