"""From the ``algorithm`` parameter to a search."""

from importlib import import_module
from typing import Any

from evofs.errors import InputError, unknown
from evofs.search.base import Enumeration, Search
from evofs.search.breeder import Breeder
from evofs.search.settings import SPEA, SPEA_CLASSIC, SpeaSettings
from evofs.search.space import Space
from evofs.search.spea import Spea
from evofs.search.starts import STARTS

#: Settings of our own loop, or the module and class of one of pymoo's algorithms.
ALGORITHMS: dict[str, SpeaSettings | tuple[str, str]] = {
    "spea": SPEA,
    "spea-classic": SPEA_CLASSIC,
    "nsga2": ("pymoo.algorithms.moo.nsga2", "NSGA2"),
    "spea2": ("pymoo.algorithms.moo.spea2", "SPEA2"),
}


def make_search(algorithm: Any, space: Space, population_size: int, budget: int, seed: int | None) -> Search:
    """A new search of ``space``; an enumeration if it has no more than ``budget`` subsets.

    ``algorithm`` is a name in ``ALGORITHMS``, a ``SpeaSettings``, or an instance of a pymoo algorithm,
    which is copied and keeps its own population size.
    """
    choice = _look_up(algorithm)
    if space.has_at_most(budget):
        return Enumeration(Breeder(space, seed), population_size)
    if isinstance(choice, SpeaSettings):
        return Spea(choice, space, population_size, seed)

    from evofs.search.pymoo_bridge import PymooSearch

    if isinstance(choice, tuple):
        module, name = choice
        choice = getattr(import_module(module), name)(pop_size=population_size)
    return PymooSearch(choice, space, population_size, budget, seed)


def uses_prior(algorithm: Any) -> bool:
    """Whether ``algorithm`` draws bits by the space's prior, so that computing one is worth the time."""
    choice = _look_up(algorithm)
    return not isinstance(choice, SpeaSettings) or STARTS[choice.start].uses_prior


def _look_up(algorithm: Any) -> Any:
    if isinstance(algorithm, str):
        if algorithm not in ALGORITHMS:
            raise unknown("algorithm", algorithm, ALGORITHMS)
        return ALGORITHMS[algorithm]
    if isinstance(algorithm, SpeaSettings):
        return algorithm

    from pymoo.core.algorithm import Algorithm

    if not isinstance(algorithm, Algorithm):
        raise InputError(
            f"algorithm must be one of {', '.join(map(repr, ALGORITHMS))}, a SpeaSettings, or an instance "
            f"of a pymoo algorithm such as NSGA2(), not {algorithm!r}."
        )
    return algorithm
