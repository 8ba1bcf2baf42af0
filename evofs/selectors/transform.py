"""Taking the selected columns out of a user's table."""

from typing import Any

import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import validate_data

from evofs.arrays import Table
from evofs.data.columns import has_text_names
from evofs.errors import InputError


class TransformMixin(SelectorMixin):
    """``transform``, and what ``fit`` must remember for it."""

    def transform(self, X: Table) -> Table:
        """Keep the selected columns. ``X`` must have the columns that ``fit`` saw, in their order."""
        fitted, given = getattr(self, "_labels", None), _unnamed_labels(X)
        if fitted is not None and given is not None and len(given) == len(fitted) and given != fitted:
            raise InputError("The column labels must be those seen in fit, in the same order.")
        return super().transform(X)

    def _remember_columns(self, given: Table, X: Table) -> None:
        """scikit-learn checks the order of text labels only, so other labels are checked here."""
        validate_data(self, X, skip_check_array=True)
        self._labels = labels = _unnamed_labels(X)
        naming = [
            name for name in ("keep", "feature_groups", "costs") if getattr(self, name, None) is not None
        ]
        if naming and labels is not None and labels != list(range(len(labels))):
            raise InputError(
                f"The column labels are not text, so a number in {naming[0]} could be a label or a position. "
                "Make them text with X.rename(columns=str)."
            )


def _unnamed_labels(X: Table) -> list[Any] | None:
    if isinstance(X, pd.DataFrame) and not has_text_names(X):
        return X.columns.tolist()
    return None
