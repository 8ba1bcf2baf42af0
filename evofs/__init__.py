"""Evolutionary multi-objective feature selection with a held-out Pareto front."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evofs.errors import EvofsWarning, InputError
    from evofs.front import ParetoFront
    from evofs.objectives.problem import SubsetProblem
    from evofs.selectors.evolutionary import EvolutionarySelector

__version__ = "0.1.0"

# Names load on first use, so that `evofs --help` imports neither scikit-learn nor numba.
_HOMES = {
    "EvofsWarning": "evofs.errors",
    "EvolutionarySelector": "evofs.selectors.evolutionary",
    "InputError": "evofs.errors",
    "ParetoFront": "evofs.front",
    "SubsetProblem": "evofs.objectives.problem",
}

__all__ = [
    "EvofsWarning",
    "EvolutionarySelector",
    "InputError",
    "ParetoFront",
    "SubsetProblem",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evofs' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
