"""The three-layer model of emotion perception, as Li and Akagi (2018) use it."""

import warnings
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, clone
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.preprocessing import QuantileTransformer
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from evofs.arrays import Floats, Ints, Table
from evofs.data.columns import Scaler, dense
from evofs.data.dataset import Dataset, slice_table
from evofs.data.folds import check_splits, make_folds
from evofs.errors import EvofsWarning, InputError
from evofs.models.anfis import ANFISRegressor
from evofs.models.input_adapter import prepare_estimator, select_with
from evofs.runtime.evaluator import RunContext
from evofs.runtime.progress import progress
from evofs.runtime.stopping import Clock
from evofs.speech.ratings import LayerEvaluation, agreement, check_ratings
from evofs.stats.predominant import predominant
from evofs.validation.outer_cv import OuterCV, Task

#: A feature has heavy tails when its kurtosis passes this. A normal distribution's is 3.
_HEAVY_TAILS = 4
_SHARING_FOLDS = 3


class ThreeLayerRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Features → semantic primitives → emotion dimensions.

    Each primitive has its own selection and its own regressor. Each dimension has a regressor that is
    trained on the estimated primitives, so ``predict`` needs only the features.

    Parameters
    ----------
    selector : a scikit-learn selector, optional
        Cloned for each primitive. The default is MIC-PCFS with its automatic threshold.
    regressor : a scikit-learn regressor, optional
        Cloned for each primitive and dimension. The default is ``ANFISRegressor()``. It gets a missing
        cell as the training mean and, if it is an ANFIS, a feature with heavy tails as its percentile.
    share_features : bool or "auto"
        Give each primitive's regressor the features selected for any primitive. The paper does not.
        ``"auto"`` does so under the default selection, which keeps very few, where inner folds show a gain.
    n_jobs : int, optional
        Threads for the default selection in ``fit``, and joblib's jobs for the folds in ``evaluate``.
    random_state : int
        Seeds the default selection, shuffled folds, and a selector or regressor that has no seed.

    Attributes
    ----------
    primitive_names_, dimension_names_ : list of str
    features_ : dict
        The names of the features selected for each primitive.
    support_ : bool (n_primitives, n_features)
    shared_ : dict
        For each primitive, whether its regressor takes all the selected features.
    selectors_ : dict
        Each primitive's fitted selector. It is empty under the default selection.
    primitive_regressors_, dimension_regressors_ : dict
        The fitted regressors by name.
    """

    __metadata_request__fit: ClassVar = {"primitives": True, "groups": True}

    def __init__(
        self,
        selector: Any = None,
        regressor: Any = None,
        *,
        share_features: bool | str = "auto",
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.selector = selector
        self.regressor = regressor
        self.share_features = share_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Table, Y: Any, primitives: Any = None, groups: Any = None) -> Self:
        """Select features and fit both layers.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_features)
            Numbers; cells may be missing.
        Y : DataFrame or array of shape (n_rows,) or (n_rows, n_dimensions)
        primitives : DataFrame or array of shape (n_rows, n_primitives)
        groups : array of shape (n_rows,), optional
            Speakers, for a selector whose ``fit`` takes ``groups``.
        """
        data, middle, top = self._check(X, Y, primitives, groups)
        validate_data(self, data.source, skip_check_array=True)
        self.primitive_names_, self.dimension_names_ = list(middle), list(top)
        self._flat = np.ndim(Y) == 1
        chosen = self._select(data, middle)
        self.features_ = {name: data.names[kept].tolist() for name, kept in zip(middle, chosen, strict=True)}
        self.support_ = np.array([np.isin(data.columns, kept) for kept in chosen])

        regressor = ANFISRegressor(random_state=None) if self.regressor is None else self.regressor
        regressor = prepare_estimator(regressor, self.random_state, serial=False)
        self._used = np.flatnonzero(self.support_.any(axis=0))
        values = dense(data.values[:, self._used])
        self._inputs = _Inputs(values, data.names[self._used], isinstance(regressor, ANFISRegressor))
        self.shared_ = self._choose_sharing(regressor, self._inputs(values), middle, data)
        parts = self._parts(values)
        self.primitive_regressors_ = {
            name: clone(regressor).fit(parts[name], middle[name].to_numpy()) for name in middle
        }
        estimates = self._estimate(parts)
        self.dimension_regressors_ = {
            name: clone(regressor).fit(estimates, top[name].to_numpy()) for name in top
        }
        return self

    def predict_primitives(self, X: Table) -> pd.DataFrame:
        """The middle layer's estimates, with a named column for each primitive and the index of ``X``."""
        check_is_fitted(self, "dimension_regressors_")
        values = validate_data(self, X, reset=False, accept_sparse="csr", ensure_all_finite="allow-nan")
        estimates = self._estimate(self._parts(dense(values[:, self._used]).astype(float)))
        return estimates.set_axis(X.index) if isinstance(X, pd.DataFrame) else estimates

    def predict(self, X: Table) -> Floats:
        """The dimensions in the order of ``dimension_names_``, shaped as ``Y`` was."""
        dimensions = self._dimensions(self.predict_primitives(X)).to_numpy(copy=True)
        return dimensions[:, 0] if self._flat else dimensions

    def evaluate(
        self,
        X: Table,
        Y: Any,
        primitives: Any = None,
        groups: Any = None,
        cv: Any = None,
        verbose: bool = False,
    ) -> LayerEvaluation:
        """Cross-validate a clone of this model, selection included, and score both layers.

        ``cv`` is a number of folds, a splitter or explicit splits, and must keep each group on one side.
        The default leaves one group out at a time or, without groups, makes 5 shuffled folds.
        """
        data, middle, top = self._check(X, Y, primitives, groups)
        if cv is None:
            cv = 5 if groups is None else LeaveOneGroupOut()
        outer = OuterCV.split(check_splits(cv, data.n_rows), data, self.random_state, "cv", metric="")
        function = partial(_hold_out, clone(self).set_params(n_jobs=None), top, middle)
        folds, clock = outer.folds, Clock()
        tasks = [Task(function, fold, self.random_state) for fold in folds]
        with progress(f"Fitting {len(folds)} folds", verbose) as report:
            finished = outer.run(tasks, clock, "processes", self.n_jobs, report)
        if clock.interrupted:
            raise KeyboardInterrupt
        results = [finished[number] for number in range(len(folds))]

        *layers, features = zip(*results, strict=True)
        tested = np.concatenate([test for _, test in folds])
        order = np.argsort(tested, kind="stable")
        fold_numbers = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])
        rows = tested[order]
        units = fold_numbers[order] if data.groups is None else data.groups[rows]
        index = data.source.index[rows] if isinstance(data.source, pd.DataFrame) else rows
        lower, upper = (pd.concat(layer).iloc[order].set_axis(index) for layer in layers)
        scores = pd.concat([agreement(middle, lower, rows, units), agreement(top, upper, rows, units)])
        scores.insert(0, "layer", ["primitive"] * middle.shape[1] + ["dimension"] * top.shape[1])
        return LayerEvaluation(scores, lower, upper, list(features))

    def _check(
        self, X: Table, Y: Any, primitives: Any, groups: Any
    ) -> tuple[Dataset, pd.DataFrame, pd.DataFrame]:
        if self.selector is not None and not hasattr(self.selector, "get_support"):
            raise InputError(f"selector must be a feature selector, with get_support, not {self.selector!r}.")
        if self.regressor is not None and not hasattr(self.regressor, "predict"):
            raise InputError(f"regressor must be a scikit-learn regressor, not {self.regressor!r}.")
        if self.share_features not in (True, False, "auto"):
            raise InputError(f"share_features must be True, False or 'auto', not {self.share_features!r}.")
        if not isinstance(self.random_state, Integral) or not 0 <= self.random_state < 2**32:
            raise InputError(f"random_state must be a whole number from 0 up, not {self.random_state!r}.")
        middle = check_ratings(primitives, "primitive", np.shape(X)[0])
        top = check_ratings(Y, "dimension", np.shape(X)[0])
        data = Dataset.build(X, middle, groups, "regression")
        if not data.numeric.all():
            raise InputError(f"Column {data.names[~data.numeric][0]!r} is not numeric. Leave it out of X.")
        if leaked := [name for name in (*middle, *top) if name in data.names]:
            raise InputError(f"The rating {leaked[0]!r} is also a column of X. Leave it out of X.")
        return data, middle, top

    def _select(self, data: Dataset, middle: pd.DataFrame) -> list[Ints]:
        self.selectors_: dict[str, Any] = {}
        if self.selector is None:
            # One call sorts each feature once, and shares redundancy tests among the primitives.
            found = predominant(data, n_jobs=self.n_jobs, seed=self.random_state)
            for name in middle.columns[[not kept.passed for kept in found]]:
                message = (
                    f"No feature is related to {name!r} beyond chance, so it has only the likeliest one."
                )
                warnings.warn(message, EvofsWarning, stacklevel=3)
            return [kept.columns for kept in found]

        selector = prepare_estimator(self.selector, self.random_state, serial=False)
        # Ratings in whole numbers would otherwise be taken for classes.
        tasks = [path for path in selector.get_params() if path.rpartition("__")[2] == "task"]
        selector.set_params(**dict.fromkeys(tasks, "regression"))
        chosen: list[Ints] = []
        for name in middle:
            rating = middle[name].to_numpy(float)
            fitted = self.selectors_[name] = clone(selector)
            single = replace(data, y=rating, target=rating[:, None])
            try:
                chosen.append(np.flatnonzero(select_with(fitted, single, self.random_state)))
            except InputError as error:
                raise InputError(f"The selection for {name!r} failed. {error}") from error
        return chosen

    def _choose_sharing(
        self, regressor: Any, inputs: pd.DataFrame, middle: pd.DataFrame, data: Dataset
    ) -> dict[str, bool]:
        """Related primitives gain from each other's features. To an unrelated one they are only noise."""
        if self.share_features != "auto":
            return dict.fromkeys(middle, bool(self.share_features))
        if self.selector is not None or data.n_rows < 10 * _SHARING_FOLDS:
            return dict.fromkeys(middle, False)
        folds, values = make_folds(_SHARING_FOLDS, data, self.random_state), inputs.to_numpy()

        def error(columns: Floats, name: str) -> float:
            y = middle[name].to_numpy()
            fits = ((clone(regressor).fit(columns[train], y[train]), test) for train, test in folds)
            return sum(np.sum((np.ravel(fit.predict(columns[test])) - y[test]) ** 2) for fit, test in fits)

        return {
            name: bool(not own.all() and error(values, name) < error(values[:, own], name))
            for name, own in zip(middle, self.support_[:, self._used], strict=True)
        }

    def _parts(self, values: Floats) -> dict[str, pd.DataFrame]:
        """Each primitive's inputs, from the columns that any of them uses."""
        inputs = self._inputs(values)
        masks = self.support_[:, self._used] | np.array(list(self.shared_.values()))[:, None]
        return {name: inputs.loc[:, mask] for name, mask in zip(self.primitive_names_, masks, strict=True)}

    def _estimate(self, parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
        return pd.DataFrame(
            {name: np.ravel(model.predict(parts[name])) for name, model in self.primitive_regressors_.items()}
        )

    def _dimensions(self, estimates: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(
            {name: np.ravel(model.predict(estimates)) for name, model in self.dimension_regressors_.items()}
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class _Inputs:
    """Fills missing cells and, if asked, turns features with heavy tails into percentiles.

    ANFIS scales an input by its range, so a few outliers would squeeze all other rows into one rule.
    """

    def __init__(self, values: Floats, names: np.ndarray, rank: bool) -> None:
        scaler = Scaler.fit(values)
        self.means = scaler.mean
        self.ranked = rank & (np.mean(scaler(values) ** 4, axis=0) > _HEAVY_TAILS)
        self.names = np.where(self.ranked, names + " (percentile)", names)
        self.percentiles = QuantileTransformer(n_quantiles=min(len(values), 100), subsample=None)
        if self.ranked.any():
            self.percentiles.fit(values[:, self.ranked])

    def __call__(self, values: Floats) -> pd.DataFrame:
        inputs = np.where(np.isnan(values), self.means, values)
        if self.ranked.any():
            percentiles = 100 * self.percentiles.transform(values[:, self.ranked])
            inputs[:, self.ranked] = np.nan_to_num(percentiles, nan=50)
        return pd.DataFrame(inputs, columns=self.names)


def _hold_out(
    model: ThreeLayerRegressor,
    top: pd.DataFrame,
    middle: pd.DataFrame,
    data: Dataset,
    fold: tuple[Ints, Ints],
    run: RunContext,
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, list[str]]]:
    X, groups, (train, test) = data.source, data.groups, fold
    # With two speakers a fold trains on one, whose rows a selector must be free to split.
    speakers = groups[train] if groups is not None and np.ptp(groups[train]) else None
    model = clone(model).fit(slice_table(X, train), top.iloc[train], middle.iloc[train], speakers)
    estimates = model.predict_primitives(slice_table(X, test))
    return estimates, model._dimensions(estimates), model.features_
