"""Run a comparison's tasks: first the selectors that choose their own size, then the peers at that size."""

from functools import partial

from evofs.evaluation.peers import Peer
from evofs.evaluation.task_store import TaskStore
from evofs.evaluation.tasks import Plan, TaskResult, run_task
from evofs.runtime.progress import Report
from evofs.runtime.stopping import Clock
from evofs.validation.outer_cv import OuterCV, Task

#: For the progress bar: how many plain tasks a selector that searches is taken to be worth.
_SEARCH_WEIGHT = 8


def run_tasks(
    plan: Plan,
    outer: OuterCV,
    store: TaskStore,
    leader: int | None,
    size: int,
    n_jobs: int | None,
    report: Report,
) -> dict[tuple[int, int], TaskResult]:
    """The results that finish before any Ctrl-C, by method and fold.

    Peers get the size that method ``leader`` chose in their fold, and ``size`` where there is none.
    """
    finished: dict[tuple[int, int], TaskResult] = {}
    weights = [1 if s is None or isinstance(s, Peer) else _SEARCH_WEIGHT for s in plan.selectors]
    clock = Clock()

    def count(result: TaskResult) -> None:
        finished[result.method, result.fold] = result
        report(sum(weights[method] for method, _ in finished) / (sum(weights) * len(outer.folds)))

    def keep(result: TaskResult) -> None:
        store.save(outer.key, result)
        count(result)

    for peers in False, True:
        methods = [i for i, selector in enumerate(plan.selectors) if isinstance(selector, Peer) == peers]
        tasks = []
        # Fold by fold, so that an early stop leaves pairs to compare.
        for fold, rows in enumerate(outer.folds):
            wanted = None
            if peers:
                wanted = (leader is not None and len(finished[leader, fold].columns)) or size
            for method in methods:
                if (stored := store.load(outer.key, method, fold, wanted)) is not None:
                    count(stored)
                else:
                    function = partial(run_task, plan, method, fold, wanted)
                    tasks.append(Task(function, rows, (plan.seed + fold) % 2**32))
        if tasks:
            outer.run(tasks, clock, "processes", n_jobs, keep=keep)
        if clock.stopped:
            break
    if not finished:
        raise KeyboardInterrupt  # It came before there was anything to keep.
    return finished
