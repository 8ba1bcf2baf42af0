"""Distances within and between classes: the two criteria of the paper's filter search."""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.filters import sum_lengths, tile_squares
from evofs.objectives.context import Context, Objective
from evofs.objectives.filters.base import batched, require_classes
from evofs.stats.correlation import class_centres


def intra_class(context: Context) -> Objective:
    """The mean distance from a row to the centre of its class."""
    require_classes(context, "intra_class")
    data = context.data
    centres, _ = class_centres(data.standardized, data.target, data.n_classes)
    residuals = centres[data.target]
    residuals -= data.standardized
    return _total_length(context, residuals, 1 / data.n_rows)


def inter_class(context: Context) -> Objective:
    """Minus the mean distance from a row's class centre to the overall centre, which is 0."""
    require_classes(context, "inter_class")
    data = context.data
    centres, counts = class_centres(data.standardized, data.target, data.n_classes)
    return _total_length(context, centres * counts[:, None], -1 / data.n_rows)


def _total_length(context: Context, vectors: Floats, factor: float) -> Objective:
    """``factor`` times the summed lengths of ``vectors`` (n_vectors, n_encoded) in a mask's columns."""
    tiles = tile_squares(np.ascontiguousarray(vectors))

    def score(starts: Ints, columns: Ints) -> Floats:
        return factor * sum_lengths(tiles, starts, columns)

    return batched(context, score, len(vectors))
