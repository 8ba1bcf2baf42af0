"""Held-out quality of the subsets, beside other selectors on the same folds."""
