"""How the user's model refines the proxy's front: what it scores first, and how far it is believed."""

from dataclasses import replace

import moocore
import numpy as np

from evofs import constants
from evofs.arrays import Bools, Floats
from evofs.front.curve import ladder, standard_error
from evofs.front.pareto import ParetoFront
from evofs.search.result import SearchResult
from evofs.validation.scorer import FoldScores


def shortlist(result: SearchResult, rankings: Bools | None, n_evaluations: int) -> Bools:
    """The candidates that are worth a model's fits: the best at each size of the ladder, then other seeds.

    Middling sizes come first, as they are the best answer if the search is cut short. With costs, the best
    are spread over the front of loss against cost.
    """
    genomes, values = result.best(1)
    if result.space.costs is None:
        steps = ladder(int(values[:, 1].max()))
        rows = np.unique(values[:, 1].searchsorted(steps, side="right").clip(1) - 1)
        best = genomes[rows[np.argsort(np.abs(np.log(values[rows, 1] / 10)), kind="stable")]]
    else:
        rows = np.argsort(result.values[:, 1], kind="stable")
        spread = np.linspace(0, len(rows) - 1, min(len(rows), max(n_evaluations // 2, 1))).astype(int)
        best = result.masks[rows[spread]]
    others = genomes if rankings is None else rankings
    return np.concatenate([best, others[: max(n_evaluations // 2 - len(best), 0)]])


def refined(front: ParetoFront, wrapper: FoldScores) -> ParetoFront:
    """The best subsets for their price, from a front of wrapper, size or cost or both, and proxy.

    The best of many inner scores is partly chance, and the proxy is blind to the model's own needs, so the
    merit weighs both. The model's weight grows as its folds agree.
    """
    errors, *prices, proxies = front.values.T
    # After a stop the fold scores may be NaN, and the model then decides alone.
    merit = -errors - np.nan_to_num(_noise(wrapper.scores(front.masks))) / constants.MODEL_TRUST * np.log(
        proxies
    )
    rows = moocore.is_nondominated(np.column_stack([-merit, *prices]))
    return replace(front, masks=front.masks[rows], values=front.values[rows], merit=merit[rows])


def _noise(scores: Floats) -> float:
    """The typical standard error of a mean over folds, once each fold's own level is taken out.

    ``scores`` is (n_subsets, n_folds). Medians leave out the smallest subsets, whose scores can be wild.
    """
    residuals = scores - scores.mean(axis=1, keepdims=True)
    return float(np.median(standard_error((residuals - np.median(residuals, axis=0)).T)))
