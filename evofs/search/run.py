"""Driving a search to the end of its budget."""

from collections.abc import Callable

import numpy as np

from evofs.arrays import Bools, Floats
from evofs.errors import Stopped
from evofs.search.base import Search
from evofs.search.packing import pack
from evofs.search.result import SearchResult

__all__ = ["SearchResult", "run_search"]


def run_search(
    search: Search,
    evaluate: Callable[[Bools], Floats],
    budget: int,
    on_generation: Callable[[int], object] | None = None,
) -> SearchResult:
    """Score ``budget`` masks of a new ``search``, or all that its space holds.

    ``evaluate`` maps masks (n, n_bits) to values (n, n_objectives), all minimised. ``on_generation`` gets
    the number of evaluations so far, after each batch. If either raises ``Stopped``, or on Ctrl-C, the result
    holds the batches that were finished.
    """
    genomes = [pack(np.zeros((0, search.space.n_bits), dtype=bool))]
    scores: list[Floats] = []
    generations: dict[int, dict[str, float]] = {}
    n_evaluations, stopped, interrupted = 0, False, False
    try:
        while n_evaluations < budget and len(masks := search.ask()[: budget - n_evaluations]):
            packed = pack(masks)
            values = np.array(evaluate(masks), dtype=np.float64)
            genomes.append(packed)
            scores.append(values)
            n_evaluations += len(masks)
            # Steady-state algorithms ask many times in one generation; the last entry stands.
            progress = {"generation": search.generation, "evaluations": n_evaluations}
            generations[search.generation] = progress | search.adaptation()
            if on_generation is not None:
                on_generation(n_evaluations)
            if n_evaluations < budget:
                search.tell(values)
    except (Stopped, KeyboardInterrupt) as cause:
        stopped, interrupted = True, isinstance(cause, KeyboardInterrupt)
    all_scores = np.concatenate(scores) if scores else np.zeros((0, 0))
    all_genomes = np.concatenate(genomes)[: len(all_scores)]
    return SearchResult(
        search.space, all_genomes, all_scores, list(generations.values()), stopped, interrupted
    )
