"""Taking the selected columns out of a user's table."""

from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from evofs.arrays import Ints, Table
from evofs.data.columns import has_text_names
from evofs.data.limits import EXACT_INTEGERS
from evofs.errors import InputError
from evofs.models.input_adapter import for_columns, fresh_copy


class TransformMixin(SelectorMixin):
    """``transform``, and what ``fit`` must remember for it."""

    _output: str | None = None
    _array_type: np.dtype | None = None
    _labels: list[Any] | None = None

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
            chosen = X.take(self._positions(X, X.columns), axis=1)
        elif isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
            chosen = frame[:, self._positions(X, pd.Index(frame.columns)).tolist()].to_native()
        else:
            return super().transform(X)
        # scikit-learn would change the library by way of an array, and so lose the types.
        if (output := self._output or get_config()["transform_output"]) != "default":
            frame = nw.from_native(chosen, eager_only=True)
            return frame.to_pandas() if output == "pandas" else frame.to_polars()
        array = None if self._array_type is None else _as_array(chosen, self._array_type)
        return chosen if array is None else array

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make ``transform`` return a ``"pandas"`` or a ``"polars"`` frame, or its ``"default"``."""
        if transform is not None:
            self._output = transform
        return super().set_output(transform=transform)

    def __sklearn_clone__(self) -> Self:
        return super().__sklearn_clone__().set_output(transform=self._output)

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
            fitted = None if is_default else self._labels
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

    def _remember_columns(self, X: Table) -> None:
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


def _as_array(chosen: Table, fitted_type: np.dtype) -> Table | None:
    """A frame of any library as scikit-learn's own selectors give it, if that loses nothing."""
    if isinstance(chosen, pd.DataFrame):
        frame, kinds = chosen, chosen.dtypes.tolist()
        is_integer = [kind.kind in "iu" for kind in kinds]
    else:  # Integers with missing values become floats in pandas.
        other = nw.from_native(chosen, eager_only=True)
        frame, is_integer = other.to_pandas(), [kind.is_integer() for kind in other.schema.dtypes()]
        kinds = frame.dtypes.tolist()
    if (common := _common_type([fitted_type, *kinds])) is None:
        return None
    to_floats = common.kind == "f" and any(is_integer)
    if to_floats and (np.abs(frame.loc[:, is_integer].to_numpy(float)) >= EXACT_INTEGERS).any():
        return None
    if len(frame) and all(isinstance(kind, np.dtype) for kind in kinds):
        return frame.to_numpy(common, copy=True)
    return check_array(
        frame, accept_sparse="csr", dtype=common, ensure_all_finite=False, force_writeable=True
    )
