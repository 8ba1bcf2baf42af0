"""Driving a search to the end of its budget."""

from collections.abc import Callable

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.search.base import Search
from evofs.search.packing import pack
from evofs.search.result import SearchResult


def run_search(
    search: Search,
    evaluate: Callable[[Bools], Floats],
    budget: int,
    proceed: Callable[[int], bool] = lambda n_evaluations: True,
) -> SearchResult:
    """Score ``budget`` masks of a new ``search``, or all that its space holds.

    ``evaluate`` maps masks (n, n_bits) to values (n, n_objectives), all minimised. Between batches,
    ``proceed`` gets the number of evaluations so far, and may end the search by returning False.
    """
    genomes = [pack(np.zeros((0, search.space.n_bits), dtype=bool))]
    scores: list[Floats] = []
    generations: dict[int, dict[str, float]] = {}
    n_evaluations = 0
    while len(masks := search.ask()[: budget - n_evaluations]):
        genomes.append(pack(masks))
        scores.append(np.array(evaluate(masks), dtype=np.float64))
        n_evaluations += len(masks)
        # Steady-state algorithms ask many times in one generation; the last entry stands.
        progress = {"generation": search.generation, "evaluations": n_evaluations}
        generations[search.generation] = progress | search.adaptation()
        if n_evaluations >= budget or not proceed(n_evaluations):
            break
        search.tell(scores[-1])
    all_scores = np.concatenate(scores) if scores else np.zeros((0, 0))
    return SearchResult(search.space, np.concatenate(genomes), all_scores, list(generations.values()))
