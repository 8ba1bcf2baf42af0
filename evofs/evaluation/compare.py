"""Selectors and models on the same outer folds."""

import math
import re
import warnings
from collections import defaultdict
from typing import Any

import joblib
import numpy as np

from evofs.arrays import Table
from evofs.data.dataset import Dataset
from evofs.data.folds import check_splits
from evofs.errors import EvofsWarning
from evofs.evaluation.comparison import Comparison
from evofs.evaluation.peers import Peer
from evofs.evaluation.registry import check_models, check_selectors, first_estimator
from evofs.evaluation.schedule import run_tasks
from evofs.evaluation.task_store import TaskStore
from evofs.evaluation.tasks import Plan, TaskResult
from evofs.objectives.scoring import check_scoring, metric_name
from evofs.runtime.progress import progress
from evofs.runtime.threads import check_jobs
from evofs.selectors.base import check_count, draw_seed
from evofs.selectors.evolutionary.selector import EvolutionarySelector
from evofs.stats.correlation import target_copies
from evofs.validation.outer_cv import OuterCV


def compare(
    X: Table,
    y: Any,
    groups: Any = None,
    selectors: Any = None,
    estimators: Any = None,
    cv: Any = 5,
    n_jobs: int | None = None,
    random_state: Any = None,
    *,
    task: str = "auto",
    scoring: Any = None,
    max_features: int | None = None,
    checkpoint: Any = None,
    verbose: bool = False,
) -> Comparison:
    """Score every selector with every model on the same held-out rows, beside all columns.

    Each selector runs once in each outer fold, on the training rows alone, and all models are trained on
    what it kept. One that fails is reported and the others go on. Ctrl-C returns what has finished.

    Parameters
    ----------
    X : DataFrame, array or sparse matrix of shape (n_rows, n_features)
        It may have missing values and text columns.
    y : array of shape (n_rows,) or, for several numeric targets, (n_rows, n_targets)
    groups : array of shape (n_rows,), optional
        Rows of one group stay on one side of the outer folds, and of any inner ones.
    selectors : list or dict of selectors or names, optional
        By default ``"evolution"``, ``"random"``, ``"f-test"``, ``"mrmr"`` and ``"rfe"``. The last four
        keep as many columns as the evolutionary search, or else the first other selector, did in that
        fold. Further names are ``"sffs"``, ``"mic-pcfs"``, ``"pearson"`` and ``"spea-classic"``.
    estimators : list or dict of estimators or names, optional
        By default ``"logit"`` or ``"ridge"``, ``"kernel-ridge"`` and ``"random-forest"``. Further names are
        ``"rbf-svm"``, ``"knn"``, ``"boosting"`` and, for classes, ``"lda"``, ``"ridge"``, the keys of
        :func:`~evofs.paper_classifiers`, and the collective schemes ``"local"``, ``"vote"`` and ``"hybrid"``.
    cv : int, splitter or list of (train, test)
        The outer folds.
    n_jobs : int, optional
        Workers, each of which takes one method on one fold at a time. The result does not depend on it.
    random_state : int, Generator or RandomState, optional
        Seeds the folds, and every selector and model that has no seed of its own.
    task, scoring
        As in :class:`~evofs.EvolutionarySelector`.
    max_features : int, optional
        The limit of the searches that are given by name, and the size of peers that have none to follow.
    checkpoint : path, optional
        A folder of finished work, from which the same call resumes.
    verbose : bool
        Show progress on standard error.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> result = compare(*load_wine(return_X_y=True), selectors=["sffs", "f-test"], estimators="logit")
    >>> result.to_frame()["method"].tolist()
    ['all columns', 'sffs', 'f-test']
    """
    check_jobs(n_jobs)
    if max_features is not None:
        check_count("max_features", max_features)
    data = Dataset.build(X, y, groups, task, first_estimator(estimators))
    methods, models = check_selectors(selectors, scoring, max_features), check_models(estimators, data)
    scoring, cv = check_scoring(scoring, data, *models.values()), check_splits(cv, data.n_rows)
    settings = {
        "selectors": list(methods.items()),
        "estimators": list(models.items()),
        "task": data.task,
        "scoring": scoring,
        "cv": cv,
        "max_features": max_features,
        "random_state": random_state,
    }
    serial = n_jobs is not None or joblib.effective_n_jobs(None) > 1
    leader = _leader(list(methods.values()))
    size = min(max_features or round(math.sqrt(data.n_columns)), data.n_columns)
    with TaskStore(checkpoint, data, settings, draw_seed(random_state)) as store:
        outer = OuterCV.split(cv, data, store.seed, "cv")
        plan = Plan(list(methods.values()), models, scoring, store.seed, serial)
        with progress("Comparing", verbose) as report:
            finished = run_tasks(plan, outer, store, leader, size, n_jobs, report)

    outcomes = [outcome for _, outcome in sorted(finished.items())]
    result = _assemble(plan, outer, list(methods), outcomes, leader or 1)
    result.notes.extend(outer.notes)
    result.notes.extend(f"Column {name!r} gives the target away." for name in target_copies(data)[:5])
    if any(outcome.size and not finished[leader, outcome.fold].columns for outcome in outcomes if leader):
        result.notes.append(f"Where {result.subject} failed, the methods that follow it kept {size} columns.")
    result.notes.extend(_failures(result) + _remarks(result, outcomes))
    if store.failure:
        result.notes.append(store.failure)
    if result.stopped_early:
        result.notes.append(
            f"Stopped early, with {len(outcomes)} of {len(methods) * len(outer.folds)} selections done. "
            "Differences are over the folds that both sides finished."
        )
    for note in result.notes:
        warnings.warn(note, EvofsWarning, stacklevel=2)
    return result


def _leader(selectors: list[Any]) -> int | None:
    """The method whose size the peers take, and that the verdict is about."""
    own_size = [i for i, selector in enumerate(selectors) if i and not isinstance(selector, Peer)]
    return min(own_size, key=lambda i: not isinstance(selectors[i], EvolutionarySelector), default=None)


def _assemble(
    plan: Plan, outer: OuterCV, methods: list[str], outcomes: list[TaskResult], subject: int
) -> Comparison:
    data, shape = outer.data, (len(methods), len(outer.folds))
    scores = np.full((shape[0], len(plan.models), shape[1]), np.nan)
    masks, seconds = np.zeros((*shape, data.n_columns), bool), np.full(shape, np.nan)
    errors = [[""] * len(plan.models) for _ in methods]
    for outcome in outcomes:
        scores[outcome.method, :, outcome.fold] = np.array(outcome.scores, float)
        masks[outcome.method, outcome.fold, outcome.columns] = True
        seconds[outcome.method, outcome.fold] = outcome.seconds if outcome.columns else np.nan
        errors[outcome.method] = [a or b for a, b in zip(errors[outcome.method], outcome.errors, strict=True)]
    return Comparison(
        methods=methods,
        models=list(plan.models),
        feature_names=data.names,
        scores=scores,
        masks=masks,
        seconds=seconds,
        errors=errors,
        task=data.task,
        metric=metric_name(plan.scoring),
        test_to_train=float(np.mean([len(test) / len(train) for train, test in outer.folds])),
        subject=methods[subject],
        seed=plan.seed,
        stopped_early=len(outcomes) < seconds.size,
    )


def _failures(result: Comparison) -> list[str]:
    notes, by_model = [], defaultdict(list)
    for method, errors in zip(result.methods, result.errors, strict=True):
        if all(errors):
            notes.append(f"{method} has no score. {errors[0]}")
            continue
        for model, error in zip(result.models, errors, strict=True):
            if error:
                by_model[model].append((method, error))
    return notes + [
        f"{model} failed with {', '.join(method for method, _ in failed)}. {failed[0][1]}"
        for model, failed in by_model.items()
    ]


def _remarks(result: Comparison, outcomes: list[TaskResult]) -> list[str]:
    """What selectors and models warned of. Warnings that differ only in their figures count as one."""
    alike: dict[str, list[tuple[TaskResult, str]]] = defaultdict(list)
    for outcome in outcomes:
        for text in outcome.notes:
            alike[re.sub(r"-?[\d.]+", "", text)].append((outcome, text))
    remarks = []
    for found in alike.values():
        methods = ", ".join(dict.fromkeys(result.methods[outcome.method] for outcome, _ in found))
        count = len({outcome.fold for outcome, _ in found})
        remarks.append(f"{methods}, in {count} of {result.n_folds} folds: {found[0][1]}")
    return remarks
