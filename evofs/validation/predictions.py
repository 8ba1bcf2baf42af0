"""Each row's prediction by the model of the outer fold that held it out."""

from typing import Any

import joblib
import numpy as np
import pandas as pd

from evofs.arrays import Bools, Floats, Ints
from evofs.data.dataset import Dataset
from evofs.models.families import default_model, model_table
from evofs.models.input_adapter import fit_on, prepare_estimator
from evofs.runtime.evaluator import RunContext
from evofs.runtime.fit_warnings import collect_warnings
from evofs.runtime.stopping import abortable
from evofs.validation.scorer import Scorer


def output_names(data: Dataset, estimator: Any) -> list[str]:
    """The columns of ``fold_predictions``."""
    if not data.n_classes:
        width = data.target.shape[1]
        return ["prediction"] if width == 1 else [f"prediction_{number}" for number in range(width)]
    kind = {"predict_proba": "probability", "decision_function": "decision"}.get(_response(estimator))
    return ["prediction", *(f"{kind}_{label}" for label in np.unique(data.y).tolist() if kind)]


def fold_predictions(
    subset: Bools, scorer: Scorer, data: Dataset, fold: tuple[Ints, Ints], run: RunContext
) -> Floats:
    """The outputs (n_test, n_outputs) of the fit behind the fold's score. A class is its place among all."""
    outputs = np.full((len(fold[1]), len(output_names(data, scorer.estimator))), np.nan)
    labels, response = np.unique(data.y), _response(scorer.estimator)
    try:
        with abortable(), collect_warnings():  # Scoring the fold has already shown this fit's warnings.
            model, table = _fitted(scorer, data.take(columns=np.flatnonzero(subset)), fold, run)
            predicted = np.reshape(model.predict(table), (len(outputs), -1))
            if not data.n_classes:
                return predicted.astype(float).reshape(outputs.shape)
            outputs[:, 0] = labels.searchsorted(predicted[:, 0])
            if response:
                values = np.asarray(getattr(model, response)(table))
                # A class that the training rows lack has a probability of 0, and no decision value.
                outputs[:, 1:] = 0 if response == "predict_proba" else np.nan
                outputs[:, 1 + labels.searchsorted(model.classes_)] = (
                    np.column_stack([-values, values]) if values.ndim == 1 else values
                )
    except Exception:  # Scoring the fold has reported a failed fit. A model may also give no numbers.
        outputs[:, 1:] = np.nan
    return outputs


def prediction_table(data: Dataset, estimator: Any, folds: dict[int, tuple[Ints, Floats]]) -> pd.DataFrame:
    """A row for each of the user's, from each fold's test rows and outputs. Of repeats, the first counts."""
    names = ["fold", *output_names(data, estimator)]
    values = np.full((data.source.shape[0], len(names)), np.nan)
    for number, (test, outputs) in sorted(folds.items(), reverse=True):
        values[data.rows[test]] = np.column_stack([np.full(len(test), number), outputs])
    table = pd.DataFrame(values, data.source.index if isinstance(data.source, pd.DataFrame) else None, names)
    if data.n_classes:
        places = np.nan_to_num(values[:, 1], nan=-1).astype(int)
        table["prediction"] = pd.Series(np.unique(data.y)).reindex(places).to_numpy()
    return table


def _response(estimator: Any) -> str:
    if estimator is None:
        return "predict_proba"
    return next((name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)), "")


def _fitted(scorer: Scorer, data: Dataset, fold: tuple[Ints, Ints], run: RunContext) -> tuple[Any, Any]:
    """The fitted model, and the test rows as it takes them."""
    if scorer.estimator is None:
        family, rows = scorer.family or "kernel", np.union1d(*fold)
        data, fold = data.take(rows), (rows.searchsorted(fold[0]), rows.searchsorted(fold[1]))
        data, model = data.with_table(model_table(family, data, fold[0])), default_model(family, data.task)
    else:
        serial = run.n_jobs is not None or joblib.effective_n_jobs(None) > 1
        model = prepare_estimator(scorer.estimator, run.seed, serial)
    train, test = map(data.take, fold)
    adapter = fit_on(model, train, test, run.seed)
    return adapter.with_labels(model), adapter(test)
