"""What every evofs selector is, as a scikit-learn transformer."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evofs.arrays import Bools, Ints, Table
from evofs.data.dataset import Dataset
from evofs.data.folds import check_splits
from evofs.data.patterns import find_columns
from evofs.data.screening import usable_columns
from evofs.data.splitting import plan_split
from evofs.errors import EvofsWarning, InputError
from evofs.front.pareto import ParetoFront
from evofs.models.input_adapter import adapter_notes, select_with
from evofs.objectives.scoring import check_estimator
from evofs.runtime.evaluator import RunContext
from evofs.runtime.stopping import abortable
from evofs.runtime.threads import check_jobs, serial_blas
from evofs.selectors.feature_table import NOT_CHOSEN, OVER_BUDGET, PendingTable
from evofs.selectors.origin import Origin
from evofs.selectors.transform import TransformMixin


class Selector(TransformMixin, BaseEstimator):
    """Checks the input, calls ``_select``, and warns of each of the ``notes_`` that it leaves.

    A subclass has a ``task`` parameter, and its ``_select`` sets ``front_`` with a recommended subset.
    """

    support_: Bools
    _origin: Origin
    _feature_table: pd.DataFrame | PendingTable

    # With metadata routing on, a selector that did not ask for these would silently go without them.
    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True, "time": True}

    def fit(self, X: Table, y: Any, groups: Any = None, sample_weight: Any = None, time: Any = None) -> Self:
        """Select features.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix of shape (n_rows, n_features)
            It may have missing values and categorical columns.
        y : array of shape (n_rows,) or, for several numeric targets or 0/1 labels, (n_rows, n_targets)
        groups : array of shape (n_rows,), optional
            Rows of one group, such as a speaker, stay on one side of every fold.
        sample_weight : array of shape (n_rows,), optional
            How much each row counts in the objectives, the models and the scores. Only the ratios matter,
            and 0 leaves a row out.
        time : array of shape (n_rows,), optional
            Numbers or dates. Every fold tests on rows later than those it trains on.
        """
        estimator = getattr(self, "estimator", None)
        check_estimator(estimator)
        check_jobs(getattr(self, "n_jobs", None))
        data = Dataset.build(X, y, groups, self.task, estimator, sample_weight, time)
        self._remember_columns(data.source)
        self.select_on(data)
        self._origin = self._origin.named(X, y, groups, time, sample_weight)
        self.notes_ += adapter_notes(estimator, data.take(columns=np.flatnonzero(self.support_)))
        self._warn_of_notes()
        return self

    @property
    def feature_table_(self) -> pd.DataFrame:
        """A row for each column: whether it is selected, its rank, importance and substitutes, or why not."""
        check_is_fitted(self, "support_")
        if isinstance(table := self._feature_table, PendingTable):
            self._feature_table = table = table.build()
        return table

    @property
    def ranking_(self) -> Ints:
        """A permutation of 1 to n_features, with 1 for the most useful. The selected columns come first."""
        return self.feature_table_["rank"].to_numpy(copy=True)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> Path:
        """Write the folder that ``evofs select --out`` writes, and return the path of its report.

        Parameters
        ----------
        folder : str or Path
            It is made if it does not exist.
        overwrite : bool, default=False
            Whether results that are already there may be replaced.
        """
        from evofs.io.run_folder import Run, prepare_folder
        from evofs.report.page import write_report

        check_is_fitted(self, "support_")
        if not isinstance(folder, str | PathLike):
            raise InputError(f"folder must be a path, not {folder!r}.")
        run, folder = Run.of(self), Path(folder).expanduser()
        prepare_folder(folder, overwrite, "pass overwrite=True")
        run.save(folder)
        return write_report(folder / "run.json")

    def _warn_of_notes(self) -> None:
        """What ``fit`` does after ``select_on``."""
        for note in self.notes_:
            warnings.warn(note, EvofsWarning, stacklevel=3)

    def select_on(self, data: Dataset, run: RunContext | None = None) -> None:
        """The package's own way in, for rows of a table that is already checked. It does not warn.

        Within a ``run``, a stop leaves the best result so far, or unwinds the run if there is none.
        Only the subsets matter there, so the columns are not explained.
        """
        self._cvs = self._check_splits(data.source.shape[0])
        if data.split is None:
            data = plan_split(data, list(self._cvs.values()), kept_columns([self], data.names))
        assert data.split is not None
        self.task_, self.split_ = data.task_name, data.split.sentence
        self.excluded_ = data.reasons
        self.notes_: list[str] = []
        own, self._explains = run or RunContext(), run is None
        try:
            with serial_blas():
                self._select(data, own)
                if self._explains:
                    self._origin = Origin.of(data)
                    self._explain(data)
        finally:
            if run is None and own.clock.interrupted:
                raise KeyboardInterrupt
        self.support_ = self.front_.pick()

    def _check_splits(self, n_rows: int) -> dict[str, Any]:
        """The settings for folds, outermost first. They are checked once, as that spends a generator."""
        names = ["validation"] if getattr(self, "validation", None) is not None else []
        names += ["cv"] if hasattr(self, "cv") else []
        return {name: check_splits(getattr(self, name), n_rows, name) for name in names}

    def _select(self, data: Dataset, run: RunContext) -> None:
        raise NotImplementedError

    def _explain(self, data: Dataset) -> None:
        """Set ``_feature_table``, where nothing was held out."""
        front, usable = self.front_, usable_columns(data)
        table = PendingTable(data, front.pick(), [front.masks], 0, usable, self._reason_if_useful())
        self._feature_table = table.detached()

    def _reason_if_useful(self) -> str:
        """Why a column is out although it would add to the selected ones."""
        return OVER_BUDGET if self._is_at_limit() else NOT_CHOSEN

    def _is_at_limit(self) -> bool:
        sizes = (getattr(self, name, None) for name in ("max_features", "pick"))
        return getattr(self, "max_cost", None) is not None or any(
            isinstance(size, Integral) and self.front_.pick().sum() >= size for size in sizes
        )

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def fit_selector(selector: Any, data: Dataset, run: RunContext) -> tuple[ParetoFront, list[str]]:
    """Fit any selector in place, and return its front and its notes. Most have a front of one subset."""
    if isinstance(selector, Selector):
        selector.select_on(data, run)
        return selector.front_, selector.notes_
    with abortable(insist=False):
        mask = data.among_candidates(lambda part: select_with(selector, part, run.seed))
    return ParetoFront(mask[None], mask.sum(keepdims=True)[None], ["size"], data.names, recommended=mask), []


def own_splits(selectors: Iterable[Any], n_rows: int) -> list[Any]:
    """The checked settings for folds of these selectors, which a number of outer folds follows."""
    own = (selector._check_splits(n_rows) for selector in selectors if isinstance(selector, Selector))
    return [cv for settings in own for cv in settings.values()]


def kept_columns(selectors: Iterable[Any], names: np.ndarray) -> Bools:
    """The columns that the ``keep`` of any of these selectors, or of one inside them, names."""
    kept = np.zeros(len(names), bool)
    for selector in selectors:
        parts = [selector, *selector.get_params().values()] if hasattr(selector, "get_params") else []
        for part in parts:
            if isinstance(part, Selector) and (keep := getattr(part, "keep", None)) is not None:
                kept[find_columns(keep, names, strict=False)] = True
    return kept


def check_count(name: str, value: Any, lowest: int = 1) -> None:
    """Refuse a setting that is not a whole number from ``lowest`` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < lowest:
        raise InputError(f"{name} must be a whole number from {lowest} up, not {value!r}.")


def draw_seed(random_state: Any) -> int:
    """One integer from any ``random_state``, leaving NumPy's global generator alone."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    check_count("random_state", random_state, lowest=0)
    return int(random_state) % 2**32
