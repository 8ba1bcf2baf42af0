"""Compiled equivalents of scikit-learn models, which predict for many subsets at once."""
