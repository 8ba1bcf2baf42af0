"""Outer cross-validation, the choice of size, intervals and stability."""
