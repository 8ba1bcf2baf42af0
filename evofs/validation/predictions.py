"""Each row's prediction by the model of the outer fold that held it out."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evofs.arrays import Bools, Floats, Ints, Table
from evofs.data.dataset import Dataset
from evofs.objectives.context import Context
from evofs.objectives.wrapper.fitting import Fitter
from evofs.objectives.wrapper.objective import default_fitter
from evofs.runtime.evaluator import RunContext
from evofs.validation.scorer import Scorer


def output_names(data: Dataset, estimator: Any) -> list[str]:
    """The columns of ``fold_predictions``."""
    if not data.n_classes:
        width = data.target.shape[1]
        return ["prediction"] if width == 1 else [f"prediction_{number}" for number in range(width)]
    kind = {"predict_proba": "probability", "decision_function": "decision"}.get(_response(estimator))
    return ["prediction", *(f"{kind}_{label}" for label in data.labels.tolist() if kind)]


def fold_predictions(
    subset: Bools, scorer: Scorer, data: Dataset, fold: tuple[Ints, Ints], run: RunContext
) -> Floats:
    """The outputs (n_test, n_outputs) of the fit behind the fold's score; NaN if it fails."""
    data = data.take(columns=np.flatnonzero(subset))
    settings: dict[str, Any] = {"n_jobs": run.n_jobs, "seed": run.seed, "family": scorer.family or "kernel"}
    context = Context(data, [fold], scorer.estimator, scorer.scoring, **settings)
    fitter = default_fitter(context, *fold) if scorer.estimator is None else Fitter(context)
    shape = len(fold[1]), len(output_names(data, scorer.estimator))
    labels = data.labels if data.n_classes else None
    (outputs,) = fitter.outputs(partial(_respond, shape, labels, _response(scorer.estimator)))
    return np.full(shape, np.nan) if outputs is None else outputs


def _respond(
    shape: tuple[int, int], labels: np.ndarray | None, response: str, model: Any, X: Table
) -> Floats:
    """A fitted model's outputs, with each predicted class as its place among ``labels``."""
    if labels is None:
        return np.asarray(model.predict(X), float).reshape(shape)
    # A class that the training rows lack has a probability of 0, and no decision value.
    outputs = np.full(shape, 0.0 if response == "predict_proba" else np.nan)
    outputs[:, 0] = labels.searchsorted(np.ravel(model.predict(X)))
    if response:
        values, known = np.asarray(getattr(model, response)(X)), labels.searchsorted(model.classes_)
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        if values.shape[1] == len(known):  # One-against-one decisions belong to no single class.
            outputs[:, 1 + known] = values
    return outputs


def prediction_table(data: Dataset, estimator: Any, folds: dict[int, tuple[Ints, Floats]]) -> pd.DataFrame:
    """A row for each of the user's, from each fold's test rows and outputs. Of repeats, the first counts."""
    names = ["fold", *output_names(data, estimator)]
    values = np.full((data.source.shape[0], len(names)), np.nan)
    for number, (test, outputs) in sorted(folds.items(), reverse=True):
        values[data.rows[test]] = np.column_stack([np.full(len(test), number), outputs])
    content = dict(zip(names, values.T, strict=True))
    if data.n_classes:
        places = np.nan_to_num(content["prediction"], nan=-1).astype(int)
        content["prediction"] = pd.Series(data.labels).reindex(places).to_numpy()
    return pd.DataFrame(content, data.source.index if isinstance(data.source, pd.DataFrame) else None)


def _response(estimator: Any) -> str:
    if estimator is None:
        return "predict_proba"
    return next((name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)), "")
