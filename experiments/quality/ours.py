"""evofs' selectors as methods of the quality protocol: one default configuration for every table."""

import numpy as np

from evofs import EvolutionarySelector, MICPCFSSelector, ParetoFront, SFFSSelector
from experiments.quality.peers import Subsets
from experiments.quality.protocol import SIZES, Fold


def _at_sizes(front: ParetoFront) -> Subsets:
    return {size: np.flatnonzero(front.pick(max_features=size)) for size in SIZES}


def evofs(fold: Fold) -> Subsets:
    selector = EvolutionarySelector(max_features=max(SIZES), validation=None, task=fold.task, random_state=0)
    return _at_sizes(selector.fit(fold.X, fold.y, groups=fold.groups).front_)


def default_pick(fold: Fold) -> Subsets:
    selector = EvolutionarySelector(task=fold.task, random_state=0).fit(fold.X, fold.y, groups=fold.groups)
    return {"own": np.flatnonzero(selector.support_)}


def sffs(fold: Fold) -> Subsets:
    selector = SFFSSelector(max_features=max(SIZES), task=fold.task)
    return _at_sizes(selector.fit(fold.X, fold.y, groups=fold.groups).front_)


def mic_pcfs(fold: Fold) -> Subsets:
    return _at_sizes(MICPCFSSelector(max_features=max(SIZES), task=fold.task).fit(fold.X, fold.y).front_)
