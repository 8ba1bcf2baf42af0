"""The quadratic steps of SPEA (Zitzler and Thiele 1999): strength fitness, and the choice of the archive."""

import math

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.kernels.jit import kernel, step
from evofs.kernels.simd import optimize_for_size


@step
def _covers(one: Floats, row: int, other: Floats, other_row: int) -> bool:
    """Whether a row of ``one`` is nowhere worse than a row of ``other``."""
    covers = True
    for objective in range(one.shape[1]):
        covers &= one[row, objective] <= other[other_row, objective]
    return covers


@kernel
def strength_fitness(archive: Floats, population: Floats) -> Floats:
    """The fitness of the archive's members, then of the population's. Lower is better.

    An archive member's is its strength: the number of population members that it covers (is nowhere
    worse than), over N + 1. A population member's is 1 plus the strengths of those that cover it.
    """
    n_archive, n_population = len(archive), len(population)
    fitness = np.empty(n_archive + n_population)
    covered = np.empty(n_population)
    for other in range(n_population):
        fitness[n_archive + other] = 1.0
    for member in range(n_archive):
        count = 0
        for other in range(n_population):
            covers = _covers(archive, member, population, other)
            covered[other] = covers
            count += covers
        strength = count / (n_population + 1)
        fitness[member] = strength
        for other in range(n_population):
            fitness[n_archive + other] += strength * covered[other]
    return fitness


@kernel
def select_front(values: Floats, order: Ints, limit: int, keep: Bools) -> None:
    """Mark in ``keep`` the first row of each non-dominated vector, thinned to ``limit`` by clustering.

    ``order`` lists the rows to choose from, in a stable order by the first objective. The best in each
    objective always stays.
    """
    optimize_for_size()
    for at in range(len(order)):
        row = order[at]
        keep[row] = True
        for earlier in range(at - 1, -1, -1):
            if keep[order[earlier]] and _covers(values, order[earlier], values, row):
                keep[row] = False
                break
        for later in range(at + 1, len(order)):
            if not keep[row] or values[order[later], 0] > values[row, 0]:
                break
            keep[row] = _covers(values, row, values, order[later]) or not _covers(
                values, order[later], values, row
            )

    front, size = np.empty(len(keep), np.int64), 0
    for row in range(len(keep)):
        front[size] = row
        size += keep[row]
    if size <= limit:
        return
    points, chosen = np.empty((size, values.shape[1])), np.empty(size, np.bool_)
    for at in range(size):
        chosen[at] = False
    for axis in range(values.shape[1]):
        best, high = 0, -np.inf
        for at in range(size):
            best = at if values[front[at], axis] < values[front[best], axis] else best
            high = max(high, values[front[at], axis])
        chosen[best], low = True, values[front[best], axis]
        for at in range(size):
            points[at, axis] = (values[front[at], axis] - low) / (high - low if high > low else 1.0)
    keep_medoids(points, limit, chosen)
    for at in range(size):
        keep[front[at]] = chosen[at]


@step
def _lowest(numbers: Floats) -> int:
    best = 0
    for index in range(len(numbers)):
        if numbers[index] < numbers[best]:
            best = index
    return best


@kernel
def keep_medoids(points: Floats, n_clusters: int, keep: Bools) -> None:
    """Merge ``points`` into ``n_clusters`` by average linkage, and mark one point of each in ``keep``.

    A cluster that holds a point already marked is represented by it; any other by its medoid.
    """
    n_points = len(points)
    distance = np.empty((n_points, n_points))
    linkage = np.empty((n_points, n_points))
    cluster = np.empty(n_points, np.int64)
    nearest = np.empty(n_points, np.int64)
    members = np.empty(n_points)
    gap = np.empty(n_points)
    for one in range(n_points):
        for other in range(n_points):
            squared = 0.0
            for axis in range(points.shape[1]):
                difference = points[one, axis] - points[other, axis]
                squared += difference * difference
            distance[one, other] = linkage[one, other] = math.sqrt(squared)
        linkage[one, one] = np.inf
        cluster[one], members[one] = one, 1.0
        nearest[one] = _lowest(linkage[one])
        gap[one] = linkage[one, nearest[one]]

    for _ in range(n_points - n_clusters):
        into = _lowest(gap)
        gone = nearest[into]
        share = members[into] / (members[into] + members[gone])
        members[into] += members[gone]
        members[gone], gap[gone] = 0.0, np.inf
        for other in range(n_points):
            merged = share * linkage[into, other] + (1.0 - share) * linkage[gone, other]
            linkage[into, other] = linkage[other, into] = merged
            linkage[other, gone] = np.inf
            if cluster[other] == gone:
                cluster[other] = into
        # A merged cluster is never nearer than both its parts, so other neighbours stand.
        for other in range(n_points):
            if members[other] and (other == into or nearest[other] == into or nearest[other] == gone):
                nearest[other] = _lowest(linkage[other])
                gap[other] = linkage[other, nearest[other]]

    for label in range(n_points):
        if members[label]:
            for one in range(n_points):
                gap[one] = np.inf
                if cluster[one] == label:
                    total = 0.0
                    for other in range(n_points):
                        total += distance[one, other] * (cluster[other] == label)
                    gap[one] = -1.0 if keep[one] else total
            keep[_lowest(gap)] = True
