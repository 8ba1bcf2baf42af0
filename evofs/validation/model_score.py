"""The score of a model that evofs has fitted itself, on one fold's test rows."""

from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from evofs.arrays import Ints
from evofs.data.dataset import Dataset
from evofs.objectives.context import Context
from evofs.objectives.wrapper.compiled import compile_metric
from evofs.runtime.fit_warnings import collect_warnings


class ModelScore:
    """Scores models of the kind of ``example``, fitted to ``data.y``.

    It uses the scorer's kernel if there is one, as scikit-learn's checks take longer than these models do.
    """

    def __init__(self, data: Dataset, fold: tuple[Ints, Ints], example: Any, scoring: Any) -> None:
        self._data, self._test, self._scoring = data, fold[1], scoring
        self._metric = compile_metric(Context(data, [fold], example, scoring))

    def __call__(self, model: Any, table: np.ndarray) -> float:
        """``table`` has the test rows as the model takes them. NaN if the scorer fails."""
        data, metric = self._data, self._metric
        if metric is not None and (not data.n_classes or len(model.classes_) == data.n_classes):
            outputs = getattr(model, metric.response)(table)
            if data.n_classes and metric.response == "predict":
                outputs = model.classes_.searchsorted(outputs)
            return float(metric(np.ascontiguousarray(outputs.reshape(len(table), -1).T[None], float))[0, 0])
        weights = {} if data.weights is None else {"sample_weight": data.weights[self._test]}
        try:
            with collect_warnings():
                return float(get_scorer(self._scoring)(model, table, data.y[self._test], **weights))
        except Exception:  # A user's scorer may ask anything of the model and of the table.
            return np.nan
