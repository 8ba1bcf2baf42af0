import numpy as np
import pytest
from deap import base, tools
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from evofs import InputError, SubsetProblem
from tests.planted import additive, chosen


def test_values_are_scikit_learns_and_the_empty_subset_is_worst():
    X, y = additive(90, 5, (1, 2))
    problem = SubsetProblem(X, y, ("wrapper", "size", "cost"), estimator=GaussianNB(), costs={"c1": 5})
    expected = cross_val_score(GaussianNB(), X[["c1", "c4"]], y, scoring="f1_macro").mean()
    np.testing.assert_allclose(
        problem.evaluate([[0, 1, 0, 0, 1], [0] * 5]), [[-expected, 2, 6], [np.inf] * 3]
    )
    with pytest.raises(InputError, match="rows of 5 booleans"):
        problem.evaluate([[1, 2]])


def test_columns_near_1e9_score_as_centred_ones():
    X, y = additive()
    masks = np.random.default_rng(0).random((20, 30)) < 0.3
    near, far = (SubsetProblem(X + shift, y, ("proxy", "wrapper")).evaluate(masks) for shift in (0, 1e9))
    np.testing.assert_allclose(near, far, atol=1e-5)


def test_pymoo_solves_it():
    problem = SubsetProblem(*additive(200, 10, (2, 6))).to_pymoo()
    algorithm = NSGA2(30, BinaryRandomSampling(), crossover=UniformCrossover(), mutation=BitflipMutation())
    assert {2, 6} in [chosen(mask) for mask in minimize(problem, algorithm, ("n_gen", 20), seed=0).X]


def test_it_serves_a_deap_toolbox():
    class Fitness(base.Fitness):
        weights = (-1, -1)

    class Individual(list):
        pass

    toolbox = base.Toolbox()
    toolbox.register("evaluate", SubsetProblem(*additive(200, 3, (2,))).evaluate)
    population = [Individual(bits) for bits in ([1, 0, 0], [0, 0, 1], [0, 0, 0])]
    for individual, values in zip(population, toolbox.evaluate(population), strict=True):
        individual.fitness = Fitness(tuple(values))
    assert tools.selBest(population, 1) == [[0, 0, 1]]
