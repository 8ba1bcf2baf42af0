"""Taking the selected columns out of a user's table."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from evofs.arrays import Ints, Table
from evofs.data.columns import has_text_names
from evofs.errors import InputError
from evofs.models.input_adapter import for_columns, fresh_copy

#: Floats hold every whole number below this.
_EXACT_INTEGERS = 2**53


class TransformMixin(SelectorMixin):
    """``transform``, and what ``fit`` must remember for it."""

    def transform(self, X: Table) -> Table:
        """Keep the selected columns, with their values unchanged.

        Parameters
        ----------
        X : pandas, polars or Arrow frame, array or sparse matrix
            A frame's columns are matched by name, so it may have others, in any order. An array must have
            the columns that ``fit`` saw.

        Returns
        -------
        An array if ``fit`` saw only plain numbers, unless that would change a value. Otherwise a frame of
        the same library with the same column types. ``set_output`` asks for a frame in every case.
        """
        if isinstance(X, pd.DataFrame):
            positions = self._positions(X, X.columns)
            chosen = nw.from_native(X.take(positions, axis=1), eager_only=True)
        elif isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
            chosen = frame[:, self._positions(X, pd.Index(frame.columns)).tolist()]
        else:
            return super().transform(X)
        # scikit-learn would change the library by way of an array, and so lose the types.
        output = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        if output != "default":
            return chosen.to_pandas() if output == "pandas" else chosen.to_polars()
        array = _as_array(chosen, getattr(self, "_array_type", None))
        return chosen.to_native() if array is None else array

    def selected_estimator(self) -> Any:
        """An unfitted copy of ``estimator``, with the settings that name columns cut to the selected ones."""
        columns = self.get_support(indices=True)
        if (estimator := getattr(self, "estimator", None)) is None:
            raise InputError("This selector was given no estimator.")
        labels = pd.Index(getattr(self, "feature_names_in_", range(self.n_features_in_)))
        return for_columns(fresh_copy(estimator), labels, columns)

    def _positions(self, X: Table, given: pd.Index) -> Ints:
        """Where a frame has the selected columns."""
        columns = self.get_support(indices=True)
        if all(isinstance(label, str) for label in given.tolist()):
            fitted = getattr(self, "feature_names_in_", None)
        else:  # pandas' default labels are only positions, and say nothing of which columns were dropped.
            is_default = given.equals(pd.RangeIndex(len(given))) and len(given) != self.n_features_in_
            fitted = None if is_default else getattr(self, "_labels", None)
        if fitted is None:
            validate_data(self, X, reset=False, skip_check_array=True)
            return columns
        wanted = [fitted[column] for column in columns]
        if missing := [label for label in wanted if label not in given]:
            more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
            raise InputError(f"X lacks selected columns: {', '.join(map(repr, missing[:5]))}{more}.")
        positions = given.get_indexer_for(wanted)
        if len(positions) > len(wanted):
            found = given[positions]
            raise InputError(f"Two columns are named {found[found.duplicated()][0]!r}. Rename one.")
        return positions

    def _remember_columns(self, given: Table, X: Table) -> None:
        """scikit-learn records text labels only, so other labels are recorded here."""
        validate_data(self, X, skip_check_array=True)
        is_frame = isinstance(X, pd.DataFrame)
        self._labels = labels = X.columns.tolist() if is_frame and not has_text_names(X) else None
        self._array_type = _common_type(X.dtypes if is_frame else [X.dtype])
        naming = [
            name for name in ("keep", "feature_groups", "costs") if getattr(self, name, None) is not None
        ]
        if naming and labels is not None and labels != list(range(len(labels))):
            raise InputError(
                f"The column labels are not text, so a number in {naming[0]} could be a label or a position. "
                "Make them text with X.rename(columns=str)."
            )


def _common_type(kinds: Any) -> np.dtype | None:
    """The type of an array of such columns, if they are all NumPy's own numbers or booleans."""
    plain = {kind.subtype if isinstance(kind, pd.SparseDtype) else kind for kind in set(kinds)}
    is_numeric = all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in plain)
    return np.result_type(*plain) if is_numeric else None


def _as_array(chosen: nw.DataFrame[Any], fitted_type: np.dtype | None) -> Table | None:
    """The columns as scikit-learn's own selectors give them, if that loses nothing."""
    if fitted_type is None:
        return None
    frame = chosen.to_pandas()
    if (kind := _common_type([fitted_type, *frame.dtypes])) is None:
        return None
    if kind.kind == "f":
        whole = frame.loc[:, [own.is_integer() for own in chosen.schema.dtypes()]]
        if (np.abs(whole.to_numpy(float)) >= _EXACT_INTEGERS).any():
            return None
    return check_array(frame, accept_sparse="csr", dtype=kind, ensure_all_finite=False, force_writeable=True)
