"""A compiled model for folds that share no table or no weights, as after imputing or balancing classes."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from evofs.arrays import Bools, Floats, Ints
from evofs.objectives.wrapper.models.base import Design, Model, Response

#: The most cells that the folds' own tables hold together: 512 MB, with the copies that the models make.
_MAX_CELLS = 1 << 25


class ByFold(Model):
    """Runs one ``twin`` on each of ``parts``, which are the design's folds as designs of their own.

    Fold ``f`` sees ``fills[f]`` (n_columns,) in the cells that are ``missing`` (n_rows, n_columns). Where a
    table for each fold would be too large to keep, each call makes them for just its own columns.
    """

    def __init__(
        self,
        estimator: Any,
        design: Design,
        response: Response,
        twin: type[Model],
        parts: list[Design],
        missing: Bools,
        fills: Floats,
    ) -> None:
        super().__init__(estimator, design, response)
        self._estimator, self._twin, self._parts = estimator, twin, parts
        self._missing, self._fills = missing, fills
        is_small = len(parts) * design.values.size <= _MAX_CELLS
        self._kept = [self._build(fold, slice(None)) for fold in range(len(parts))] if is_small else []

    def _build(self, fold: int, columns: Ints | slice) -> Model:
        part = self._parts[fold]
        values = np.where(self._missing[:, columns], self._fills[fold, columns], part.values[:, columns])
        return self._twin(self._estimator, replace(part, values=values), self.response)

    def predict(self, masks: Bools) -> Floats:
        out = np.empty((len(masks), self.design.n_outputs(self.response), len(self.design.tests)))
        used, declined = np.flatnonzero(masks.any(axis=0)), np.zeros(len(masks), bool)
        masks = masks if self._kept else masks.take(used, axis=1)
        for fold, (start, stop) in enumerate(pairwise(self.design.bounds)):
            model = self._kept[fold] if self._kept else self._build(fold, used)
            out[..., start:stop] = model.predict(masks)
            declined |= np.isnan(out[:, 0, start])
            if model.ran_out_of_iterations:
                self.ran_out_of_iterations = True
        out[declined, 0, 0] = np.nan
        return out
