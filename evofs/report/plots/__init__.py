"""Matplotlib plots. Each takes a result and an optional ``Axes``, and returns the ``Axes``."""

from evofs.report.plots.comparison import plot_comparison
from evofs.report.plots.emotion import plot_valence_arousal
from evofs.report.plots.features import plot_entries, plot_frequency, plot_importances
from evofs.report.plots.fronts import plot_front, plot_fronts
from evofs.report.plots.history import plot_convergence, plot_crossover_shares, plot_mutation_rate
from evofs.report.plots.objectives import plot_objectives

__all__ = [
    "plot_comparison",
    "plot_convergence",
    "plot_crossover_shares",
    "plot_entries",
    "plot_frequency",
    "plot_front",
    "plot_fronts",
    "plot_importances",
    "plot_mutation_rate",
    "plot_objectives",
    "plot_valence_arousal",
]
