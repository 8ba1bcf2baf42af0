"""Results in words, the same in the terminal and on the page."""

import math
import re
from typing import Any

_METRICS = {
    "f1_macro": "macro-F1",
    "r2": "R²",
    "roc_auc": "ROC AUC",
    "average_precision_micro": "micro-averaged AP",
    "balanced_accuracy": "balanced accuracy",
}
_OBJECTIVES = {
    "proxy": "proxy loss",
    "wrapper": "wrapper loss",
    "intra_class": "intra-class distance",
    "inter_class": "−inter-class distance",
    "class_correlation": "−class correlation",
    "lost_relevance": "lost relevance",
    "cfs": "−CFS merit",
    "entropy": "−entropy",
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """``text`` with the characters that would steer a terminal spelled out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def metric_label(metric: str) -> str:
    return _METRICS.get(metric, metric)


def answer(summary: dict[str, Any]) -> str:
    """A run's result in a sentence."""
    keep = f"Keep {len(summary['selected']):,} of {summary['n_features']:,} columns"
    if summary["cost"] is not None:
        from evofs.front.costs import cost_text  # It loads NumPy, which `--help` must not wait for.

        keep += f", at a cost of {cost_text(summary['cost'])}"
    if summary["heldout_score"] is None:
        return f"{keep}. There is no held-out score, as no outer fold was scored."
    score = f"held-out {metric_label(summary['metric'])} {headline_score(summary)}"
    baseline = summary["baseline_score"]
    against = (
        "all columns could not be scored" if baseline is None else f"against {baseline:.3f} with all columns"
    )
    leak = next((name for name in summary["giveaways"] if name in summary["selected"]), None)
    warning = f" Column {leak!r} alone gives the target away, so check that it is no leak." if leak else ""
    return f"{keep}: {score}, {against}.{warning}"


def headline_score(summary: dict[str, Any]) -> str:
    """The held-out score with its interval or, for a run that has none, its standard error."""
    score, se = summary["heldout_score"], summary["heldout_se"]
    if summary["heldout_interval"] is None:
        return f"{score:.3f}" + ("" if se is None else f" ± {se:.3f}")
    low, high = summary["heldout_interval"]
    return f"{score:.3f} (95% interval {low:.3f} to {high:.3f})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure_text(value: float | None, style: str) -> str:
    return "–" if value is None or not math.isfinite(value) else format(value, style)


def score_text(score: float | None, se: float | None = None) -> str:
    """A score with its standard error, where they are known."""
    return figure_text(score, ".3f") + (f" ± {se:.3f}" if se is not None and se > 0 else "")


def objective_label(name: str) -> str:
    """An axis title for an objective, which never lets a search score pass for a held-out one."""
    if name in ("size", "cost"):
        return "Features" if name == "size" else "Cost"
    return f"Search score: {objective_name(name)} (lower is better)"


def objective_name(name: str) -> str:
    return _OBJECTIVES.get(name, name)
