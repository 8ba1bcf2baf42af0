"""Evolutionary multi-objective feature selection with a held-out Pareto front."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evofs.errors import EvofsWarning as EvofsWarning
    from evofs.errors import InputError as InputError
    from evofs.evaluation.compare import compare as compare
    from evofs.evaluation.comparison import Comparison as Comparison
    from evofs.front.pareto import ParetoFront as ParetoFront
    from evofs.io.loading import read_table as read_table
    from evofs.io.run_folder import Run as Run
    from evofs.models.anfis import ANFISRegressor as ANFISRegressor
    from evofs.models.collective import CollectiveClassifier as CollectiveClassifier
    from evofs.models.paper_classifiers import paper_classifiers as paper_classifiers
    from evofs.objectives.problem import SubsetProblem as SubsetProblem
    from evofs.search.settings import SpeaSettings as SpeaSettings
    from evofs.selectors.evolutionary.selector import EvolutionarySelector as EvolutionarySelector
    from evofs.selectors.mic_pcfs import MICPCFSSelector as MICPCFSSelector
    from evofs.selectors.pearson import PearsonSelector as PearsonSelector
    from evofs.selectors.sffs import SFFSSelector as SFFSSelector
    from evofs.selectors.validated import ValidatedSelector as ValidatedSelector
    from evofs.speech.acoustic_features import extract_features as extract_features
    from evofs.speech.speakers import normalize_speakers as normalize_speakers
    from evofs.speech.three_layer import ThreeLayerRegressor as ThreeLayerRegressor
    from evofs.stats.mic import mic as mic

__version__ = "0.2.0"

# Names load on first use, so that `evofs --help` imports neither scikit-learn nor numba.
_HOMES = {
    "ANFISRegressor": "evofs.models.anfis",
    "CollectiveClassifier": "evofs.models.collective",
    "Comparison": "evofs.evaluation.comparison",
    "EvofsWarning": "evofs.errors",
    "EvolutionarySelector": "evofs.selectors.evolutionary.selector",
    "InputError": "evofs.errors",
    "MICPCFSSelector": "evofs.selectors.mic_pcfs",
    "ParetoFront": "evofs.front.pareto",
    "PearsonSelector": "evofs.selectors.pearson",
    "Run": "evofs.io.run_folder",
    "SFFSSelector": "evofs.selectors.sffs",
    "SpeaSettings": "evofs.search.settings",
    "SubsetProblem": "evofs.objectives.problem",
    "ThreeLayerRegressor": "evofs.speech.three_layer",
    "ValidatedSelector": "evofs.selectors.validated",
    "compare": "evofs.evaluation.compare",
    "extract_features": "evofs.speech.acoustic_features",
    "mic": "evofs.stats.mic",
    "normalize_speakers": "evofs.speech.speakers",
    "paper_classifiers": "evofs.models.paper_classifiers",
    "read_table": "evofs.io.loading",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evofs' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
