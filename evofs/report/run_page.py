"""What the page of a run shows, as plain data for its template and its script."""

import shlex
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evofs.arrays import Bools
from evofs.front.costs import cost_text
from evofs.io.run_folder import Run
from evofs.report import series
from evofs.report.words import answer, counted, headline_score, objective_label, objective_name, score_text
from evofs.runtime.storage import plain


def run_content(run: Run, folder: Path) -> dict[str, Any]:
    """The template's variables. ``data`` goes on to the script."""
    front, summary = run.front, run.summary
    curve = series.tradeoff(front)
    choices = _Choices(run, folder)
    data: dict[str, Any] = {"curve": _curve(run, curve, choices), "objectives": _objectives(run, choices)}
    order = choices.order
    names = [str(name) for name in front.feature_names[order]]
    data |= {"choices": choices.listed, "names": names, "frequency": run.frequency[order]}
    data["columns"] = _columns(run)
    agreed = run.frequency[front.pick()]
    return {
        "summary": summary,
        "answer": answer(summary),
        "heldout": curve.heldout,
        "recommended": front.feature_names[order[front.pick()[order]]],
        "frequencies": series.frequencies(run.frequency, front).to_dict("records"),
        "in_every_fold": int((agreed == 1).sum()),
        "in_most_folds": int((agreed > 0.5).sum()),
        "n_folds": 0 if front.curve is None else len(front.curve.baseline),
        "data": plain(data),
    }


def _columns(run: Run) -> dict[str, Any] | None:
    """The table of features by rank, as lists. The selected columns come first, and have three more."""
    if run.feature_table is None:
        return None
    table = run.feature_table.sort_values("rank")
    selected, (codes, reasons) = table[table["selected"]], pd.factorize(table["reason"])
    return selected[["importance", "importance_se", "substitutes"]].to_dict("list") | {
        "name": table.index.tolist(),
        "frequency": table["frequency"].to_numpy().round(2),
        "reason": codes,
        "reasons": reasons.tolist(),
    }


class _Choices:
    """The subsets that a reader can choose on the page. The recommended one comes first.

    ``order`` has the columns that any of them holds, the most stable first. A subset is stored as one bit
    for each, since lists would take megabytes on a wide table.
    """

    def __init__(self, run: Run, folder: Path) -> None:
        self._front, summary, pick = run.front, run.summary, run.front.pick()
        self._apply = f"evofs apply {shlex.quote(str(folder))} DATA --out FILE"
        used = np.flatnonzero(run.front.masks.any(axis=0) | pick)
        self.order = used[np.argsort(-run.frequency[used], kind="stable")]
        self.listed: list[dict[str, Any]] = []
        detail = "" if summary["heldout_score"] is None else f"Held-out score: {headline_score(summary)}"
        self._add(pick, f"Recommended: {self._title(pick)}", detail, self._apply)

    def at_size(self, row: int, size: int, detail: str, prefix: str = "") -> int:
        """List the subset of the front's ``row``, which stands for ``size``, and return its place."""
        count = int(self._front.masks[row].sum())
        title = prefix + counted(count, "feature") + (f" (best of at most {size:,})" if count < size else "")
        limit = max(size, count)
        # `evofs apply` takes a size, so it cannot reach a subset that a better one of that size hides.
        command = f"{self._apply} --max-features {limit}" if self._front.index_at(limit) == row else None
        return self._add(self._front.masks[row], title, detail, command)

    def at_cost(self, row: int, detail: str) -> int:
        """List the subset of the front's ``row`` by its cost, and return its place."""
        mask, cost = self._front.masks[row], self._front.measure(by_cost=True)[row]
        is_reached = self._front.index_at(cost, by_cost=True) == row
        return self._add(
            mask, self._title(mask), detail, f"{self._apply} --max-cost {cost:.12g}" if is_reached else None
        )

    def _title(self, mask: Bools) -> str:
        cost = self._front.cost_of(mask)
        return counted(mask.sum(), "feature") + ("" if cost is None else f", cost {cost_text(cost)}")

    def _add(self, mask: Bools, title: str, detail: str, command: str | None) -> int:
        bits = b64encode(np.packbits(mask[self.order], bitorder="little").tobytes()).decode()
        self.listed.append({"title": title, "detail": detail, "command": command, "bits": bits})
        return len(self.listed) - 1


def _curve(run: Run, curve: series.Tradeoff, choices: _Choices) -> dict[str, Any] | None:
    points = curve.points
    if points.empty:
        return None
    by_cost, places = curve.axis == "cost", []
    for position, point in enumerate(points.itertuples(index=False)):
        detail = f"{curve.label}: {score_text(point.score, point.se)}"
        if position == curve.pick:
            places.append(0)
        else:
            places.append(
                choices.at_cost(point.row, detail)
                if by_cost
                else choices.at_size(point.row, point.size, detail)
            )
    heldout = run.summary["heldout_score"]
    pick = {"x": curve.pick_at, "score": curve.pick_score if heldout is None else heldout}
    span = min(points[curve.axis].min(), curve.pick_at), max(points[curve.axis].max(), curve.pick_at)
    return points.to_dict("list") | {
        "x": points[curve.axis].tolist(),
        "by_cost": by_cost,
        "choice": places,
        "label": curve.label,
        "baseline": curve.baseline,
        "n_features": run.summary["n_features"],
        "pick": pick,
        "ticks": series.cost_ticks(span) if by_cost else series.size_ticks(*map(int, span)),
    }


def _objectives(run: Run, choices: _Choices) -> dict[str, Any] | None:
    """The front in its first two criteria, where a curve against size does not show all of it."""
    front = run.front
    names = series.criteria(front)
    if len(names) < 2:
        return None
    values = series.objective_values(front, names).to_numpy()
    picked, places = series.picked_row(front), []
    for row, size in enumerate(front.sizes.tolist()):
        scores = (
            f"{objective_name(name)} {value:.4g}" for name, value in zip(names, values[row], strict=True)
        )
        detail = f"Search scores: {', '.join(scores)}"
        places.append(0 if row == picked else choices.at_size(row, size, detail, f"Subset {row + 1}: "))
    labels = [objective_label(name) for name in names[:2]]
    return {"x": values[:, 0], "y": values[:, 1], "size": front.sizes, "choice": places, "labels": labels}
