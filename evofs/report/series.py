"""The numbers behind the plots and the page, computed apart from any drawing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evofs.errors import unknown
from evofs.front.costs import rounded
from evofs.front.curve import ladder
from evofs.front.pareto import ParetoFront
from evofs.report.words import metric_label, objective_label


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """A front's score against size or cost.

    Attributes
    ----------
    points : DataFrame
        ``size``, ``score``, ``se``, and ``row``: the subset of the front that stands for that size.
        Against cost there is a point for each subset, with its ``cost``.
    label : str
        What the score is.
    heldout : bool
        Whether it comes from rows that the search never saw.
    baseline, baseline_se : float
        The score with all columns, or NaN.
    pick : int or None
        The position in ``points`` of the recommended subset, if it is among them.
    pick_score, pick_se : float
        The one figure for that subset: the held-out score that its choice does not flatter, where the front
        has it, and else that of its point, or NaN.
    axis : {"size", "cost"}
        The column of ``points`` that the score is drawn against.
    pick_at : float
        Where the recommended subset lies on that axis.
    """

    points: pd.DataFrame
    label: str
    heldout: bool
    baseline: float
    baseline_se: float
    pick: int | None
    pick_score: float
    pick_se: float
    axis: str
    pick_at: float


def tradeoff(front: ParetoFront) -> Tradeoff:
    """The most trustworthy curve that a front has: held out, else from the inner folds, else the search's."""
    curve = front.curve or front.inner_curve
    baseline = baseline_se = np.nan
    if curve is None:
        points, label = search_scores(front)
    else:
        frame = curve.to_frame()
        baseline, baseline_se = frame[["score", "se"]].iloc[-1]
        points = (
            frame.iloc[:-1].assign(row=front.rows_on(curve)).dropna(subset="score").reset_index(drop=True)
        )
        if len(front) == 1:
            # A method that gives one subset is one point: the last, where every fold's subset fits.
            points = points.tail(1).assign(size=front.sizes[0]).reset_index(drop=True)
        if curve.by_cost:
            points = points.drop(columns="budget").drop_duplicates("row", ignore_index=True)
            points = points.assign(size=front.sizes[points["row"]], cost=front.measure(True)[points["row"]])
        metric = metric_label(curve.metric)
        label = f"Held-out {metric}" if front.curve else f"Search score: {metric} on the inner folds"
    is_pick = (front.masks[points["row"]] == front.pick()).all(axis=1)
    is_pick &= points["size"].to_numpy() >= front.pick().sum()
    pick = int(is_pick.argmax()) if is_pick.any() else None
    own = (np.nan, np.nan) if pick is None else points.loc[pick, ["score", "se"]].tolist()
    score, se = (front.curve and front.curve.pick) or own
    if pick is not None and len(points) == 1:
        points = points.assign(score=score, se=se)
    axis = "cost" if "cost" in points else "size"
    at = front.cost_of(front.pick()) if axis == "cost" else int(front.pick().sum())
    at = at if pick is None else points[axis][pick]
    assert at is not None
    return Tradeoff(points, label, front.curve is not None, baseline, baseline_se, pick, score, se, axis, at)


def criteria(front: ParetoFront) -> list[str]:
    """The objectives other than the curve's axis and size, and other than a proxy that a wrapper refines."""
    refined = len(front.objectives) > 2 and front.objectives[0] == "wrapper"
    prices = ("size",) if front.costs is None else ("size", "cost")
    return [name for name in front.objectives if name not in prices and not (refined and name == "proxy")]


def search_scores(front: ParetoFront) -> tuple[pd.DataFrame, str]:
    """The best value of the first criterion at each size or cost, as in ``Tradeoff``, and its label.

    There are no rows if size is the only objective.
    """
    names = criteria(front)
    scores = front.values[:, front.objectives.index(names[0])] if names else np.nan
    points = pd.DataFrame({"size": front.sizes, "score": scores, "se": np.nan, "row": range(len(front))})
    axis = "size"
    if front.costs is not None:
        axis, points = "cost", points.assign(cost=front.subset_costs)
    best = points.dropna(subset="score").sort_values([axis, "score"]).drop_duplicates(axis)
    return best.reset_index(drop=True), objective_label(names[0]) if names else "No score"


def picked_row(front: ParetoFront) -> int | None:
    """The row of the recommended subset; None if it is not on the front, as when all columns are kept."""
    rows = np.flatnonzero((front.masks == front.pick()).all(axis=1))
    return int(rows[0]) if len(rows) else None


def entries(front: ParetoFront) -> pd.DataFrame:
    """Whether each feature (rows, in order of entry) is in the front's subset at each size (columns)."""
    rows = [*(front.index_at(size) for size in ladder(front.sizes.max())), picked_row(front)]
    by_size = {int(front.sizes[row]): row for row in rows if row is not None}
    sizes = sorted(by_size)
    masks = front.masks[[by_size[size] for size in sizes]]
    order = np.lexsort((-masks.sum(axis=0), masks.argmax(axis=0)))
    columns = order[masks[:, order].any(axis=0)]
    return pd.DataFrame(masks[:, columns].T, front.feature_names[columns], sizes)


def scaled_objectives(front: ParetoFront, names: list[str]) -> pd.DataFrame:
    """Each subset's objectives, from 0 at the front's best to 1 at its worst; 0.5 where all are equal."""
    values = objective_values(front, names)
    return ((values - values.min()) / (values.max() - values.min())).fillna(0.5)


def objective_values(front: ParetoFront, names: list[str]) -> pd.DataFrame:
    """A column for each of ``names``, which may include size even if the search did not minimise it."""
    table = pd.DataFrame(front.values, columns=list(front.objectives)).assign(size=front.sizes)
    for name in names:
        if name not in table:
            raise unknown("objective", name, list(table))
    return table[names]


def size_ticks(smallest: int, largest: int) -> list[int]:
    """Round sizes for a logarithmic axis, few enough not to collide."""
    if largest <= 8 or largest < 6 * smallest:
        return sorted(
            {int(size) for size in np.geomspace(smallest, largest, 16 if largest <= 8 else 4).round()}
        )
    steps = (1, 2, 5) if largest <= 500 * smallest else (1, 3) if largest <= 3000 * smallest else (1,)
    ticks = [step * 10**power for power in range(8) for step in steps]
    return [tick for tick in ticks if smallest <= tick <= largest]


def cost_ticks(costs: Sequence[float]) -> list[float] | None:
    """Round costs for a logarithmic axis; None where a linear axis suits them, as when one is 0."""
    low, high = min(costs), max(costs)
    if low == 0 or high < 10 * low:
        return None
    unit = 10 ** np.floor(np.log10(low))
    return rounded(unit * np.array(size_ticks(int(low / unit), round(high / unit)))).tolist()


def frequencies(frequency: np.ndarray, front: ParetoFront) -> pd.DataFrame:
    """``feature``, ``frequency`` and ``picked`` of what a fold or the pick holds, most frequent first."""
    table = pd.DataFrame({"feature": front.feature_names, "frequency": frequency, "picked": front.pick()})
    table = table[(table["frequency"] > 0) | (table["picked"] & table["frequency"].notna())]
    return table.sort_values(["frequency", "picked"], ascending=False, kind="stable").reset_index(drop=True)
