"""The form in which rows reach one fitted estimator, and its score on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import get_scorer

from evofs.arrays import Floats, Table
from evofs.data.columns import dense, encode_columns, encode_like
from evofs.data.dataset import Dataset, slice_table
from evofs.data.limits import check_dense_size
from evofs.models.input_adapter.advice import with_advice

_RESPONSES = ("predict", "predict_proba", "predict_log_proba", "decision_function", "score", "transform")
_SCIKIT_LEARN_SCORER = type(get_scorer("r2"))


@dataclass(frozen=True, eq=False)
class Indicators:
    """Makes tables of numbers, with categories as indicators. ``means``, if given, fill missing values."""

    takes_sparse: bool
    means: Floats | None

    @classmethod
    def learn(cls, train: Dataset, takes_sparse: bool, fill: bool) -> "Indicators":
        return cls(takes_sparse, _means(train.values) if fill else None)

    def __call__(self, data: Dataset) -> Table:
        values = data.values
        if sparse.issparse(values) and self.takes_sparse:
            values = sparse.csr_array(values, copy=True)
            if values.nnz < 2**31:  # Trees and liblinear refuse 64-bit indices.
                values.indices, values.indptr = sparse.safely_cast_index_arrays(values, np.int32)
            if self.means is not None:
                values.data = np.where(np.isnan(values.data), self.means[values.indices], values.data)
            return values
        check_dense_size(values.shape)
        values = dense(values)
        return values.copy() if self.means is None else np.where(np.isnan(values), self.means, values)


@dataclass(frozen=True, eq=False)
class InputAdapter:
    """How rows reach one estimator. What it cannot do for itself was learnt from the training rows.

    Attributes
    ----------
    train
        The training rows.
    convert
        Makes its table from a dataset. With None, it gets the user's own table.
    classes
        The labels, if it was fitted on their positions.
    """

    train: Dataset
    convert: Callable[[Dataset], Table] | None = None
    classes: np.ndarray | None = None

    def __call__(self, data: Dataset) -> Table:
        """Always a copy, since an estimator with ``copy=False`` writes to what it is given."""
        return _own_table(data) if self.convert is None else self.convert(data)

    def target(self, data: Dataset) -> np.ndarray:
        return data.y if self.classes is None else self.classes.searchsorted(data.y)

    def with_labels(self, model: Any) -> Any:
        """The fitted model as one that predicts the user's own labels."""
        return model if self.classes is None else _Labelled(model, self.classes)

    def score(self, model: Any, scoring: Any, test: Dataset) -> float:
        """The weighted score of the fitted model. A scorer of the user's own gets the user's own table."""
        scorer = _own_score if scoring is None else get_scorer(scoring)
        model, weights = (
            self.with_labels(model),
            {} if test.weights is None else {"sample_weight": test.weights},
        )
        with with_advice():
            if self.convert is None or scoring is None or isinstance(scorer, _SCIKIT_LEARN_SCORER):
                return float(scorer(model, self(test), test.y, **weights))
            return float(scorer(_OnOwnTable(model, self, test), _own_table(test), test.y, **weights))


class _StandIn:
    """Passes for a fitted model."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def __getattr__(self, name: str) -> Any:
        if name == "_model":  # Unpickling asks before it is set.
            raise AttributeError(name)
        return getattr(self._model, name)

    def __getitem__(self, step: Any) -> Any:
        return self._model[step]


class _Labelled(_StandIn):
    def __init__(self, model: Any, classes: np.ndarray) -> None:
        super().__init__(model)
        self.classes_ = classes

    def predict(self, X: Table) -> np.ndarray:
        return self.classes_[self._model.predict(X)]

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        return get_scorer("accuracy")(self, X, y, sample_weight=sample_weight)


class _OnOwnTable(_StandIn):
    """Takes rows in the user's form, which a scorer may have sliced or changed."""

    def __init__(self, model: Any, adapter: InputAdapter, like: Dataset) -> None:
        super().__init__(model)
        self._adapter, self._like = adapter, like

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        if name not in _RESPONSES:
            return found
        return wraps(found)(lambda X, *args, **kwargs: found(self._adapted(X), *args, **kwargs))

    def _adapted(self, X: Table) -> Table:
        seen = self._adapter.train, self._like
        if self._like.numeric.all():
            compact = encode_columns(X)[0]
        else:
            known = pd.concat([pd.DataFrame(part.X) for part in seen])
            compact = encode_like(X, known, np.vstack([dense(part.compact) for part in seen]))
            compact = sparse.csc_array(compact) if self._like.is_sparse else compact
        return self._adapter(
            replace(detached(self._like), source=X, rows=np.arange(X.shape[0]), compact=compact)
        )


def detached(data: Dataset) -> Dataset:
    """The dataset with its own rows and columns as the whole table, so that it is small to send."""
    levels = {
        at: data.levels[column] for at, column in enumerate(data.columns.tolist()) if column in data.levels
    }
    source = data.compact if is_plain_array(data) else data.X
    return replace(
        data, source=source, rows=np.arange(data.n_rows), columns=np.arange(data.n_columns), levels=levels
    )


def is_plain_array(data: Dataset) -> bool:
    """Whether ``compact`` is the user's own table, so that there is no need to slice that too."""
    return isinstance(data.source, np.ndarray) and data.source.dtype == data.compact.dtype


def _own_table(data: Dataset) -> Table:
    if is_plain_array(data):
        return data.compact.copy(order="K")
    table = slice_table(data.source, data.rows, data.columns)
    # Taking rows has made a copy, and taking a frame's columns may not have.
    is_new = data.n_rows < data.source.shape[0]
    return table if is_new else table.copy()


def _own_score(model: Any, X: Table, y: np.ndarray, **weights: Any) -> float:
    return model.score(X, y, **weights)


def _means(values: Table) -> Floats:
    """Each column's mean over the cells that it has, and 0 where it has none."""
    if sparse.issparse(values):
        cells = sparse.coo_array(values)
        missing, width = np.isnan(cells.data), values.shape[1]
        sums = np.bincount(cells.col[~missing], cells.data[~missing], width)
        n_missing = np.bincount(cells.col[missing], minlength=width)
    else:
        sums, n_missing = np.nansum(values, axis=0), np.isnan(values).sum(axis=0)
    return sums / np.maximum(values.shape[0] - n_missing, 1)
