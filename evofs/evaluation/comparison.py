"""The result of ``compare``: fold scores as plain data, and what they show."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evofs.arrays import Bools, Floats
from evofs.validation.intervals import Interval, Precision, metric_range
from evofs.validation.stability import stability

ALL_COLUMNS = "all columns"

#: The columns of ``Comparison.to_frame``, in order.
COLUMNS = {
    "method": "The selector's name; the first is 'all columns'",
    "model": "The classifier or regressor that was trained on its subsets",
    "score": "The mean held-out score over the folds; higher is better",
    "score_low": "The lower end of its 95% interval",
    "score_high": "The upper end of its 95% interval",
    "difference": "The mean, fold by fold, of the score minus that of all columns",
    "difference_low": "The lower end of its 95% interval",
    "difference_high": "The upper end of its 95% interval",
    "relative_change": "The difference as a share of the score of all columns",
    "against_all": "'better', 'worse' or 'within noise'; empty for all columns or with no interval",
    "size": "The mean number of columns kept",
    "stability": "1 when all folds keep the same columns, near 0 when they agree only by chance",
    "seconds": "The mean time of one selection",
    "folds": "The number of folds that were scored",
    "error": "Why the selector or the model failed; empty if neither did",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Selectors and models on the same outer folds.

    Attributes
    ----------
    methods, models
        Names. ``methods[0]`` is ``"all columns"``.
    scores : (n_methods, n_models, n_folds)
        Held-out scores, higher is better. NaN where a fit failed or was never run.
    masks : (n_methods, n_folds, n_features)
        The columns that each selection kept; none where it failed or was never run.
    seconds : (n_methods, n_folds)
        The time of each selection, without the models' fits.
    errors : (n_methods, n_models)
        The first error of each pair, as text; empty where there was none.
    test_to_train
        The mean ratio of a fold's test rows to its training rows, which widens the intervals.
    subject
        The method that the verdict is about: the evolutionary search if it ran, else the first selector.
    split
        How the rows were split, and why.
    excluded
        The columns that were no candidates, such as identifiers, each with the reason.
    distinct_folds, effective_rows
        The folds with different test rows, and the independent rows, that the outer folds amount to.
        They keep repeats and small tables from narrowing the intervals. None where they are not known.
    """

    methods: list[str]
    models: list[str]
    feature_names: np.ndarray
    scores: Floats
    masks: Bools
    seconds: Floats
    errors: list[list[str]]
    task: str
    metric: str
    test_to_train: float
    subject: str
    seed: int = 0
    stopped_early: bool = False
    notes: list[str] = field(default_factory=list)
    split: str = ""
    excluded: dict[str, str] = field(default_factory=dict)
    distinct_folds: float | None = None
    effective_rows: float | None = None

    @property
    def n_folds(self) -> int:
        return self.scores.shape[2]

    @property
    def sizes(self) -> Floats:
        """How many columns each selection kept, (n_methods, n_folds); NaN where there was none."""
        counts = self.masks.sum(axis=2)
        return np.where(counts > 0, counts, np.nan)

    def to_frame(self) -> pd.DataFrame:
        """One row for each method and model, with the columns of ``COLUMNS``.

        A pair that failed in any fold has no score, since a mean of its other folds would flatter it.
        """
        rows = [
            {"method": method, "model": model}
            | self._measures(i, self._counted[i, j], self._counted[0, j])
            | {"error": self.errors[i][j]}
            for i, method in enumerate(self.methods)
            for j, model in enumerate(self.models)
        ]
        return pd.DataFrame(rows, columns=list(COLUMNS))

    def by_method(self) -> pd.DataFrame:
        """One row a method, with each fold's scores averaged over the models. It has no ``model`` column.

        A model that fails on some of the working methods' subsets is left out for all of them.
        """
        means = self._means
        rows = [
            {"method": method}
            | self._measures(i, means[i], means[0])
            | {"error": "" if np.isfinite(means[i]).any() else next(filter(None, self.errors[i]), "")}
            for i, method in enumerate(self.methods)
        ]
        return pd.DataFrame(rows, columns=[name for name in COLUMNS if name != "model"])

    def fold_scores(self) -> pd.DataFrame:
        """One row for each method, model and fold: ``method``, ``model``, ``fold``, ``score``, ``size``."""
        index = pd.MultiIndex.from_product(
            [self.methods, self.models, range(self.n_folds)], names=["method", "model", "fold"]
        )
        sizes = np.broadcast_to(self.sizes[:, None], self.scores.shape)
        return pd.DataFrame({"score": self.scores.ravel(), "size": sizes.ravel()}, index).reset_index()

    @property
    def verdict(self) -> str:
        """One sentence on how ``subject`` did against all columns and against the best other selector."""
        own, means = self.methods.index(self.subject), self._means
        score = self._precision.interval(means[own]).mean
        if np.isnan(score):
            cause = "failed" if any(self.errors[own]) else "was stopped before it finished a fold"
            return f"There is no verdict, as {self.subject} {cause}."
        gaps = {
            i: gap
            for i in range(len(self.methods))
            if i != own and np.isfinite((gap := self._precision.interval(means[own] - means[i])).mean)
        }
        clauses = [_standing(gaps.pop(0), ALL_COLUMNS)] if 0 in gaps else []
        if gaps:
            # A clear loss is told even when a noisier peer is further ahead.
            rival = min(gaps, key=lambda i: (gaps[i].outcome != "worse", gaps[i].mean))
            is_best = gaps[rival].mean == min(gap.mean for gap in gaps.values()) and len(gaps) > 1
            name = self.methods[rival]
            clauses.append(_standing(gaps[rival], f"the best other selector, {name}," if is_best else name))
        size = (
            f"{np.nanmean(self.sizes[own]):,.0f} of {len(self.feature_names) - len(self.excluded):,} columns"
        )
        ending = ": it " + ", and ".join(clauses) if clauses else ""
        return f"With {size}, {self.subject} scores {score:.3f}{ending}."

    def plot(self, ax: Any = None) -> Any:
        """Draw the methods' scores with their intervals, and return the Matplotlib axes."""
        from evofs.report.plots import plot_comparison

        return plot_comparison(self, ax)

    def _repr_html_(self) -> str:
        from evofs.report.notebook import comparison_html

        return comparison_html(self)

    def __repr__(self) -> str:
        table = self.by_method()[["method", "score", "difference", "against_all", "size", "stability"]]
        lines = table.to_string(index=False, float_format="{:.3f}".format), self.split, self.verdict
        return "\n".join(filter(None, lines))

    @property
    def _precision(self) -> Precision:
        return Precision(self.distinct_folds or np.inf, self.test_to_train, self.effective_rows or np.inf)

    @property
    def _failed(self) -> Bools:
        return np.array([[bool(error) for error in row] for row in self.errors])

    @property
    def _counted(self) -> Floats:
        return np.where(self._failed[:, :, None], np.nan, self.scores)

    @property
    def _means(self) -> Floats:
        """(n_methods, n_folds), over the models that worked for every method that works at all."""
        failed = self._failed
        shared = failed[~failed.all(axis=1)].sum(axis=0) == 0
        if not shared.any():
            shared[failed.sum(axis=0).argmin()] = True
        return self._counted[:, shared].mean(axis=1)

    def _measures(self, method: int, scores: Floats, baseline: Floats) -> dict[str, Any]:
        low, high = metric_range(self.metric, self.scores)
        score = self._precision.interval(scores, (low, high))
        gap = self._precision.interval(scores - baseline, (low - high, high - low))
        paired = baseline[np.isfinite(scores - baseline)]
        scale = abs(paired.mean()) if len(paired) else 0.0
        ran = self.masks[method].any(axis=1)
        return {
            "score": score.mean,
            "score_low": score.low,
            "score_high": score.high,
            "difference": gap.mean,
            "difference_low": gap.low,
            "difference_high": gap.high,
            "relative_change": gap.mean / scale if scale else np.nan,
            "against_all": gap.outcome if method else "",
            "size": self.sizes[method, ran].mean() if ran.any() else np.nan,
            "stability": stability(self.masks[method, ran]),
            "seconds": self.seconds[method, ran].mean() if ran.any() else np.nan,
            "folds": int(np.isfinite(scores).sum()),
        }


def _standing(gap: Interval, other: str) -> str:
    if gap.outcome in ("better", "worse"):
        return f"{'beats' if gap.mean > 0 else 'loses to'} {other} by {abs(gap.mean):.3f}"
    doubt = gap.outcome or "one fold only"
    if round(gap.mean, 3) == 0:
        return f"is level with {other.rstrip(',')} ({doubt})"
    return f"{'leads' if gap.mean > 0 else 'trails'} {other} by {abs(gap.mean):.3f} ({doubt})"
