"""The Pareto front, and its curve of scores against size."""
