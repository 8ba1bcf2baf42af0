"""Fair comparisons of selectors and models."""
