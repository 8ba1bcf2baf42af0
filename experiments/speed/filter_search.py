"""The filter search of Brester et al. (2014) on Emo-DB, 10,100 evaluations, beside pymoo and DEAP.

The peers score a whole generation with two matrix products, and their set-up is not timed; evofs is timed
from the raw table to the fitted selector. The hypervolume of each final front, on one scale and by the
peers' own objective, shows whether speed was paid for with quality.
"""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import moocore
import numpy as np
import pandas as pd
from deap import algorithms, base, tools
from pymoo.algorithms.moo.spea2 import SPEA2, SPEA2Survival
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from sklearn.preprocessing import scale

from evofs import EvolutionarySelector
from experiments.harness import best_seconds, experiment, load, publish

POPULATION = 100
REFERENCE = "pymoo SPEA2"


class Distances(Problem):
    """The intra-class distance and minus the inter-class distance, in plain NumPy."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        super().__init__(n_var=X.shape[1], n_obj=2, xl=0, xu=1, vtype=bool)
        X = scale(X)
        _, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        centres = np.array([X[labels == label].mean(axis=0) for label in range(len(counts))])
        self.within, self.between = ((X - centres[labels]) ** 2).T, (centres**2).T
        self.shares = counts / len(X)

    def values(self, masks: np.ndarray) -> np.ndarray:
        masks = np.asarray(masks, dtype=float)
        intra_class = np.sqrt(masks @ self.within).mean(axis=1)
        return np.column_stack([intra_class, -np.sqrt(masks @ self.between) @ self.shares])

    def _evaluate(self, x: np.ndarray, out: dict, *args: object, **kwargs: object) -> None:
        out["F"] = self.values(x)


class Fitness(base.Fitness):
    weights = (-1.0, -1.0)


class Individual(bytearray):
    fitness: Fitness


def with_evofs(X: pd.DataFrame, y: np.ndarray, budget: int) -> np.ndarray:
    selector = EvolutionarySelector(
        objectives=("intra_class", "inter_class"),
        algorithm="spea-classic",
        max_evaluations=budget,
        validation=None,
        pick="knee",
        random_state=0,
    )
    return selector.fit(X, y).front_.masks


def with_pymoo(problem: Distances, budget: int, eliminate_duplicates: bool) -> np.ndarray:
    algorithm = SPEA2(
        POPULATION,
        sampling=BinaryRandomSampling(),
        crossover=TwoPointCrossover(),
        mutation=BitflipMutation(),
        survival=SPEA2Survival(normalize=True),
        eliminate_duplicates=eliminate_duplicates,
    )
    return minimize(problem, algorithm, ("n_eval", budget), seed=0).X


def with_deap(problem: Distances, budget: int) -> np.ndarray:
    """NSGA-II, DEAP's usual multi-objective loop, with individuals that are cheap to copy."""

    def clone(bits: bytes) -> Individual:
        individual = Individual(bits)
        individual.fitness = Fitness()
        return individual

    random.seed(0)
    toolbox = base.Toolbox()
    toolbox.register("clone", clone)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / problem.n_var)
    population: list[Individual] = []
    offspring = [clone(bytes(random.choices((0, 1), k=problem.n_var))) for _ in range(POPULATION)]
    for _ in range(budget // POPULATION):
        for individual, values in zip(offspring, problem.values(np.array(offspring)).tolist(), strict=True):
            individual.fitness.values = values
        population = tools.selNSGA2(population + offspring, POPULATION)
        offspring = algorithms.varAnd(tools.selTournamentDCD(population, POPULATION), toolbox, 0.9, 1.0)
    return np.array(population)


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    X, y, _ = load(data, "emodb_is09")
    problem = Distances(X.to_numpy(dtype=float), y)
    budget = 300 if quick else 10_100
    searches: dict[str, Callable[[], np.ndarray]] = {
        "evofs spea-classic": partial(with_evofs, X, y, budget),
        REFERENCE: partial(with_pymoo, problem, budget, eliminate_duplicates=True),
        "pymoo SPEA2, repeats allowed": partial(with_pymoo, problem, budget, eliminate_duplicates=False),
        "DEAP NSGA-II": partial(with_deap, problem, budget),
    }
    # These runs also warm the compiled code up.
    fronts = [problem.values(search()) for search in searches.values()]
    low, span = np.concatenate(fronts).min(axis=0), np.ptp(np.concatenate(fronts), axis=0)
    seconds = pd.Series({name: best_seconds(search, 1 if quick else 3) for name, search in searches.items()})
    table = pd.DataFrame(
        {
            "search": seconds.index,
            "evaluations": budget,
            "seconds": seconds,
            "speed against pymoo": seconds[REFERENCE] / seconds,
            "hypervolume": [moocore.hypervolume((front - low) / span, ref=[1.1, 1.1]) for front in fronts],
        }
    )
    publish(table, out, "filter_search")


if __name__ == "__main__":
    main()
