"""Evolutionary multi-objective feature selection with a held-out Pareto front."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evofs.errors import EvofsWarning, InputError
    from evofs.front import ParetoFront
    from evofs.io.tables import read_table
    from evofs.objectives.problem import SubsetProblem
    from evofs.search.settings import SpeaSettings
    from evofs.selectors.evolutionary import EvolutionarySelector
    from evofs.selectors.validated import ValidatedSelector

__version__ = "0.1.0"

# Names load on first use, so that `evofs --help` imports neither scikit-learn nor numba.
_HOMES = {
    "EvofsWarning": "evofs.errors",
    "EvolutionarySelector": "evofs.selectors.evolutionary",
    "InputError": "evofs.errors",
    "ParetoFront": "evofs.front",
    "SpeaSettings": "evofs.search.settings",
    "SubsetProblem": "evofs.objectives.problem",
    "ValidatedSelector": "evofs.selectors.validated",
    "read_table": "evofs.io.tables",
}

__all__ = [
    "EvofsWarning",
    "EvolutionarySelector",
    "InputError",
    "ParetoFront",
    "SpeaSettings",
    "SubsetProblem",
    "ValidatedSelector",
    "read_table",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evofs' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
