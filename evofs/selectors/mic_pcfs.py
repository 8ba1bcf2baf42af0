"""MIC-PCFS: the relevant columns that no stronger one makes redundant."""

from typing import Any

from evofs.data.dataset import Dataset
from evofs.runtime.evaluator import RunContext
from evofs.runtime.progress import progress
from evofs.selectors.base import draw_seed
from evofs.selectors.threshold import ThresholdSelector, check_threshold
from evofs.stats.mic_pairs import MICSettings
from evofs.stats.predominant import Kept, predominant


class MICPCFSSelector(ThresholdSelector):
    """MIC-based predominant correlation feature selection: Algorithm 1 of Li and Akagi (2018).

    Columns whose MIC with the target reaches ``threshold`` are taken in falling order of it. Each one that
    is kept removes the later ones whose MIC with it is at least their MIC with the target.

    Parameters
    ----------
    threshold : float or "auto"
        The least MIC with the target. "auto" lies just above the largest that shuffled targets give.
    min_features : int, default=None
        If the filter keeps fewer columns, the most relevant of the others make up the number.
    max_features : int, default=None
        The most columns in all. Several targets take turns to add theirs.
    keep : names, positions or patterns with ``*``, optional
        Columns that come first in every subset, and count against ``max_features``.
    task : {"auto", "classification", "regression"}
    alpha, c, mic_estimator
        ``alpha``, ``c`` and ``estimator`` of :func:`evofs.mic`.
    n_jobs : int, optional
        Threads, or -1 for all cores. The result does not depend on it.
    random_state : int, generator or None
        Seeds the shuffles of ``threshold="auto"``.
    verbose : bool
        Show a progress bar on standard error.

    Attributes
    ----------
    selected_ : int array, or a list with one for each of several targets
        Column positions in the order kept. ``support_`` is their union.
    relevance_ : (n_features,) or (n_targets, n_features)
    threshold_ : float or (n_targets,)
    front_ : ParetoFront
        The prefixes of the order kept. The longest is the recommended one.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(-1, 1, size=(200, 5))
    >>> MICPCFSSelector().fit(X, X[:, 3] ** 2).selected_.tolist()
    [3]
    """

    def __init__(
        self,
        threshold: float | str = "auto",
        *,
        min_features: int | None = None,
        max_features: int | None = None,
        keep: Any = None,
        task: str = "auto",
        alpha: float = 0.6,
        c: float = 15,
        mic_estimator: str = "approx",
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.threshold = threshold
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.task = task
        self.alpha = alpha
        self.c = c
        self.mic_estimator = mic_estimator
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _filter(self, data: Dataset, keep: list[int], limit: int, run: RunContext) -> list[Kept]:
        if not (isinstance(self.threshold, str) and self.threshold == "auto"):
            check_threshold(self.threshold, "'auto' or a number from 0 to 1")
        settings = MICSettings(self.alpha, self.c, self.mic_estimator)
        seed = draw_seed(self.random_state)
        with progress("MIC-PCFS", self.verbose) as show:

            def report(done: float) -> None:
                show(done)
                # Half a ranking is worth nothing, so a selection may take all the time that the fit has left.
                if done < 1:
                    run.extended.check_stop()

            return predominant(
                data, self.threshold, limit, self.n_jobs, seed, keep=keep, settings=settings, report=report
            )
