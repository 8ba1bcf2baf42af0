"""Predictions from neighbours that are already found.

``nearest`` is (n_subsets, n_tests, k) and ``results`` is (n_subsets, n_outputs, n_tests). ``weights`` is
shaped like ``nearest``, or has an empty last axis when all neighbours weigh the same.
"""

import numpy as np

from evofs.arrays import Floats, Ints
from evofs.kernels.jit import kernel
from evofs.kernels.simd import optimize_for_size

#: The largest number that fits in four bits.
FEW = 15


@kernel
def weigh_by_distance(squares: Floats) -> None:
    """Turn ascending squared distances into inverse distances. Rows at distance 0 decide alone."""
    for subset in range(squares.shape[0]):
        for test in range(squares.shape[1]):
            for i in range(squares.shape[2] - 1, -1, -1):
                square = squares[subset, test, i]
                squares[subset, test, i] = 1 / np.sqrt(square) if squares[subset, test, 0] else square == 0


@kernel
def commonest_class(nearest: Ints, classes: Ints, results: Floats) -> None:
    """What :func:`vote` gives for one output and equal weights, with at most ``FEW`` classes and neighbours.

    Each class's count then takes four bits of one integer, which stays in a register.
    """
    optimize_for_size()
    for subset in range(nearest.shape[0]):
        for test in range(nearest.shape[1]):
            counts = best = 0
            for i in range(nearest.shape[2]):
                code = classes[np.uintp(nearest[subset, test, i])]
                counts += 1 << 4 * code
                best = max(best, (counts >> 4 * code & FEW) << 4 | FEW - code)
            results[subset, 0, test] = FEW - (best & FEW)


@kernel
def vote(nearest: Ints, weights: Floats, classes: Ints, n_classes: int, results: Floats) -> None:
    """Give each class's share of the vote or, with one output, the first class with the largest."""
    optimize_for_size()
    votes = np.zeros(n_classes)
    for subset in range(nearest.shape[0]):
        for test in range(nearest.shape[1]):
            for i in range(nearest.shape[2]):
                code = np.uintp(classes[np.uintp(nearest[subset, test, i])])
                votes[code] += weights[subset, test, i] if weights.shape[2] else 1.0
            winner, most, total = 0, 0.0, 0.0
            for output in range(n_classes):
                winner = output if votes[output] > most else winner
                most = max(most, votes[output])
                total += votes[output]
            if results.shape[1] == 1:
                results[subset, 0, test] = winner
            else:
                for output in range(n_classes):
                    results[subset, output, test] = votes[output] / total
            for i in range(nearest.shape[2]):
                votes[np.uintp(classes[np.uintp(nearest[subset, test, i])])] = 0


@kernel
def average(nearest: Ints, weights: Floats, targets: Floats, results: Floats) -> None:
    """Give the neighbours' weighted mean of ``targets`` (n_rows, n_outputs)."""
    for subset in range(nearest.shape[0]):
        for output in range(targets.shape[1]):
            for test in range(nearest.shape[1]):
                weighted = total = 0.0
                for i in range(nearest.shape[2]):
                    weight = weights[subset, test, i] if weights.shape[2] else 1.0
                    weighted += weight * targets[np.uintp(nearest[subset, test, i]), output]
                    total += weight
                results[subset, output, test] = weighted / total
