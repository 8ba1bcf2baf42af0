"""A table and its target, checked once and held in the form that kernels need."""
