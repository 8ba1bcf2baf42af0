"""Attribute-class correlation: a good column differs across classes, and little within one."""

import numpy as np

from evofs.arrays import Floats
from evofs.objectives.context import Context, Objective
from evofs.objectives.filters.base import columnwise, require_classes

#: The weight of a pair of rows of one class. A pair from two classes weighs 1.
WITHIN_WEIGHT = -0.05


def class_correlation(context: Context) -> Objective:
    """Minus the columns' mean weighted difference between two rows; paired with size, minus their sum."""
    require_classes(context, "class_correlation")
    z, classes = context.data.standardized, context.data.target
    within = sum(_sum_differences(z[classes == code]) for code in np.unique(classes))
    across = _sum_differences(z) - within
    terms = (across + WITHIN_WEIGHT * within) / (len(z) * (len(z) - 1) / 2)
    return columnwise(context, -terms, average=not context.beside_size)


def _sum_differences(z: Floats) -> Floats:
    """Each column's sum of ``|z[j] - z[k]|`` over the pairs ``j < k``."""
    # In sorted order, value i is the larger in i pairs and the smaller in n - 1 - i.
    return np.einsum("i,ij->j", 2.0 * np.arange(len(z)) - (len(z) - 1), np.sort(z, axis=0))
