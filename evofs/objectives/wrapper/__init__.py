"""The wrapper objective: the cross-validated score of a model, compiled where possible."""
