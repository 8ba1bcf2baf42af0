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
from evofs.data.splitting import plan_split
from evofs.errors import EvofsWarning
from evofs.evaluation.comparison import Comparison
from evofs.evaluation.peers import Peer
from evofs.evaluation.registry import check_models, check_selectors, first_estimator
from evofs.evaluation.schedule import run_tasks
from evofs.evaluation.task_store import TaskStore, started_with
from evofs.evaluation.tasks import Plan, TaskResult
from evofs.front.curve import check_max_loss
from evofs.objectives.scoring import check_scoring, metric_name
from evofs.runtime.progress import progress
from evofs.runtime.threads import check_jobs
from evofs.selectors.base import draw_seed, kept_columns, own_splits
from evofs.selectors.encoding import Constraints
from evofs.selectors.evolutionary.selector import EvolutionarySelector
from evofs.stats.giveaways import giveaway_notes, giveaways
from evofs.validation.intervals import Precision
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
    sample_weight: Any = None,
    time: Any = None,
    task: str = "auto",
    scoring: Any = None,
    max_features: int | None = None,
    min_features: int | None = None,
    max_loss: float | None = None,
    checkpoint: Any = None,
    verbose: bool = False,
) -> Comparison:
    """Score every selector with every model on the same held-out rows, beside all columns.

    Each selector runs once in each outer fold, on the training rows alone, and all models are trained on
    what it kept. One that fails is reported and the others go on. Ctrl-C returns what has finished.

    Parameters
    ----------
    X : DataFrame, array or sparse matrix of shape (n_rows, n_features)
        It may have missing values and categorical columns.
    y : array of shape (n_rows,) or, for several numeric targets or 0/1 labels, (n_rows, n_targets)
    groups : array of shape (n_rows,), optional
        Rows of one group stay on one side of the outer folds, and of any inner ones.
    selectors : list or dict of selectors or names, optional
        By default ``"evolution"`` and the peers ``"random"``, ``"f-test"``, ``"mrmr"``, ``"rfe"``, ``"gain"``
        and ``"forest"``, which keep as many columns as the evolutionary search, or else the first other
        selector, did in that fold. Further names are ``"sffs"``, ``"mic-pcfs"``, ``"pearson"`` and
        ``"spea-classic"``.
    estimators : list or dict of estimators or names, optional
        By default ``"logit"`` or ``"ridge"``, ``"kernel-ridge"``, ``"random-forest"`` and ``"boosting"``.
        Further names are ``"rbf-svm"``, ``"knn"`` and, for classes, ``"lda"``, ``"ridge"``, the keys of
        :func:`~evofs.paper_classifiers`, and the collective schemes ``"local"``, ``"vote"`` and ``"hybrid"``.
    cv : int, splitter or list of (train, test)
        The outer folds. A number keeps copies and subjects together, and goes forward in time, where the
        rows call for it.
    n_jobs : int, optional
        Workers, each of which takes one method on one fold at a time. The result does not depend on it.
    random_state : int, Generator or RandomState, optional
        Seeds the folds, and every selector and model that has no seed of its own.
    sample_weight, time : array of shape (n_rows,), optional
        As in :meth:`EvolutionarySelector.fit <evofs.EvolutionarySelector.fit>`.
    task, scoring
        As in :class:`~evofs.EvolutionarySelector`.
    max_features : int, optional
        The limit of the searches that are given by name, and the size of peers that have none to follow.
    min_features : int, default=None
        The fewest columns that those searches and peers keep.
    max_loss : float, default=None
        As in :class:`~evofs.EvolutionarySelector`, for the method ``"evolution"``. To compare within a
        budget, pass selectors that have ``costs`` and ``max_cost``.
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
    data = Dataset.build(X, y, groups, task, first_estimator(estimators), sample_weight, time)
    return compare_checked(
        data,
        selectors,
        estimators,
        cv,
        n_jobs,
        random_state,
        scoring,
        max_features,
        checkpoint,
        verbose,
        min_features,
        max_loss,
    )


def compare_checked(
    data: Dataset,
    selectors: Any,
    estimators: Any,
    cv: Any,
    n_jobs: int | None,
    random_state: Any,
    scoring: Any,
    max_features: int | None,
    checkpoint: Any,
    verbose: bool,
    min_features: int | None = None,
    max_loss: float | None = None,
) -> Comparison:
    """``compare`` on a table that is already checked, whose split may already be planned."""
    check_jobs(n_jobs)
    Constraints.check(data.names, max_features, min_features=min_features)
    if max_loss is not None:
        check_max_loss(max_loss, None)
    limits = {"max_features": max_features, "min_features": min_features}
    started = started_with(checkpoint, data.task)
    methods = check_selectors(
        started.selectors if selectors is None else selectors, scoring, limits, max_loss
    )
    models = check_models(started.estimators if estimators is None else estimators, data)
    scoring = check_scoring(started.scoring if scoring is None else scoring, data, *models.values())
    n_given = data.source.shape[0]
    cv = check_splits(cv, n_given)
    if data.split is None:
        cvs = [cv, *own_splits(methods.values(), n_given)]
        data = plan_split(data, cvs, kept_columns(methods.values(), data.names))
    settings = {
        "selectors": list(methods.items()),
        "estimators": list(models.items()),
        "task": data.task,
        "scoring": scoring,
        "cv": cv,
        **limits,
        "random_state": random_state,
    }
    serial = n_jobs is not None or joblib.effective_n_jobs(None) > 1
    leader = _leader(list(methods.values()))
    width = int(data.candidates.sum())
    size = min(max_features or max(round(math.sqrt(width)), min_features or 1), width)
    with TaskStore(checkpoint, data, settings, draw_seed(random_state)) as store:
        outer = OuterCV.split(cv, data, store.seed, "cv", metric_name(scoring))
        plan = Plan(list(methods.values()), models, scoring, store.seed, serial)
        with progress("Comparing", verbose) as report:
            finished = run_tasks(plan, outer, store, leader, size, n_jobs, report)

    outcomes = [outcome for _, outcome in sorted(finished.items())]
    result = _assemble(plan, outer, list(methods), outcomes, leader or 1)
    result.notes.extend(outer.notes)
    result.notes.extend(giveaway_notes(giveaways(data)))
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
        warnings.warn(note, EvofsWarning, stacklevel=3)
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
    precision = Precision.of(outer.folds, data, metric_name(plan.scoring))
    assert data.split is not None
    return Comparison(
        methods=methods,
        models=list(plan.models),
        feature_names=data.names,
        scores=scores,
        masks=masks,
        seconds=seconds,
        errors=errors,
        task=data.task_name,
        metric=metric_name(plan.scoring),
        test_to_train=precision.test_to_train,
        subject=methods[subject],
        seed=plan.seed,
        stopped_early=len(outcomes) < seconds.size,
        split=data.split.sentence,
        excluded=data.reasons,
        distinct_folds=precision.n_folds,
        effective_rows=precision.n_rows,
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
