"""Which subsets SPEA's outer set keeps."""

import moocore
import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.strength import keep_medoids


def representatives(values: Floats, limit: int) -> Bools:
    """Mark the non-dominated rows of finite ``values`` (n, n_objectives), one for each distinct vector.

    More than ``limit`` are thinned by clustering. The best in each objective always stays.
    """
    keep = moocore.is_nondominated(values) if len(values) else np.zeros(0, dtype=bool)
    if np.count_nonzero(keep) <= limit:
        return keep
    front = values[keep]
    low = front.min(axis=0)
    span = front.max(axis=0) - low
    chosen = np.zeros(len(front), dtype=bool)
    chosen[front.argmin(axis=0)] = True
    keep_medoids((front - low) / np.where(span > 0, span, 1.0), int(limit), chosen)
    keep[keep.nonzero()[0]] = chosen
    return keep


def size_niches(largest: int, exact_up_to: int, per_doubling: int) -> Ints:
    """The niche of each size from 0 to ``largest``: its own up to ``exact_up_to``, then log-spaced.

    A niche's best tends to be its largest size, so niches end at the doublings (40, 80, ...).
    """
    niches = np.arange(largest + 1)
    doublings = np.log2(niches[exact_up_to + 1 :] / exact_up_to)
    niches[exact_up_to + 1 :] = exact_up_to + np.ceil(per_doubling * doublings)
    return niches


def rank_within(groups: Ints, quality: Floats) -> Ints:
    """Each row's place in its group, from 0 for the lowest ``quality``. The earlier row wins a tie."""
    order = np.lexsort((quality, groups))
    ordered = groups[order]
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order)) - ordered.searchsorted(ordered)
    return ranks
