"""pymoo's algorithms as searches: its selection and survival, on our start and our masks."""

from copy import deepcopy
from typing import Any

import moocore
import numpy as np
from pymoo.core.duplicate import NoDuplicateElimination
from pymoo.core.individual import Individual
from pymoo.core.mating import Mating
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.crossover.dex import DEX
from pymoo.operators.crossover.pcx import PCX
from pymoo.operators.crossover.sbx import SimulatedBinaryCrossover
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.gauss import GaussianMutation
from pymoo.operators.mutation.pm import PolynomialMutation
from pymoo.problems.static import StaticProblem

from evofs.arrays import Bools, Floats, Ints
from evofs.errors import InputError
from evofs.search.base import Search
from evofs.search.breeder import Breeder
from evofs.search.packing import pack, unpack
from evofs.search.space import Space
from evofs.search.starts import STARTS

REAL_CROSSOVERS = (SimulatedBinaryCrossover, DEX, PCX)
REAL_MUTATIONS = (PolynomialMutation, GaussianMutation)


class MoveMutation(Mutation):
    """An add, a drop or a swap of one bit. Flips at a fixed rate would only make sparse masks grow."""

    def __init__(self, breeder: Breeder) -> None:
        super().__init__()
        self._breeder = breeder

    def _do(self, problem: Problem, X: Bools, *args: Any, **kwargs: Any) -> Bools:
        kinds = self._breeder.rng.integers(3, size=len(X))
        n_add, n_drop = (kinds < 2).astype(np.int64), (kinds > 0).astype(np.int64)
        return unpack(self._breeder.move(pack(X > 0.5), n_add, n_drop), problem.n_var)


class PymooSearch(Search):
    """A copy of a pymoo algorithm, driven through its own ask and tell.

    The start is scored before pymoo is set up, since only its values show how many objectives there are.
    """

    def __init__(
        self, algorithm: Any, space: Space, population_size: int, budget: int, seed: int | None
    ) -> None:
        self._name = type(algorithm).__name__
        if algorithm.problem is not None:
            raise InputError(f"This {self._name} is already set up for a problem. Pass a new instance.")
        if type(algorithm).__module__.startswith("pymoo.algorithms.soo"):
            raise InputError(f"{self._name} takes one objective. Choose one from pymoo.algorithms.moo.")
        super().__init__(Breeder(space, seed), getattr(algorithm, "pop_size", None) or population_size)
        # A deep copy also copies the default operators, which pymoo shares between instances.
        self._algorithm = deepcopy(algorithm)
        self._budget = budget
        self._dtype: type = float
        self._worst: Any = -np.inf

        mating = getattr(self._algorithm, "mating", None)
        if isinstance(mating, Mating):
            self._dtype = bool
            mating.eliminate_duplicates = NoDuplicateElimination()  # The breeder does it, for the whole run.
            if isinstance(mating.crossover, REAL_CROSSOVERS):
                mating.crossover = UniformCrossover(prob=0.5)
            if isinstance(mating.mutation, REAL_MUTATIONS):
                mating.mutation = MoveMutation(self._breeder)

    def _propose(self) -> Ints:
        if self.generation < 0:
            self.generation = 0
            self._genomes = STARTS["sparse"].population(self._breeder, self._population_size)[0]
            return self._genomes
        self._asked = self._ask_pymoo()
        self.generation = self._algorithm.n_iter - 1
        positions = _as_population(self._asked).get("X")
        self._genomes = self._breeder.admit(pack(positions > 0.5))[0]
        return self._genomes

    def _ask_pymoo(self) -> Any:
        # A steady-state algorithm returns nothing once between two generations.
        for _ in range(2):
            if (asked := self._algorithm.ask()) is not None:
                return asked
        raise InputError(
            f"{self._name} does not propose its subsets through ask(). Choose another algorithm."
        )

    def _learn(self, values: Floats) -> None:
        values = self._penalise_failures(values)
        rows: Ints = np.arange(len(values))
        if self._algorithm.problem is None:
            self._set_up(values.shape[1])
            rows = np.argsort(moocore.pareto_rank(values), kind="stable")
        population = _as_population(self._asked)
        rows = np.resize(rows, len(population))
        population.set("X", unpack(self._genomes[rows], self.space.n_bits).astype(self._dtype))
        self._algorithm.evaluator.eval(StaticProblem(self._algorithm.problem, F=values[rows]), population)
        # pymoo divides by an objective's range, which is 0 when all members agree.
        with np.errstate(divide="ignore", invalid="ignore"):
            self._algorithm.tell(infills=self._asked)

    def _set_up(self, n_objectives: int) -> None:
        problem = Problem(n_var=self.space.n_bits, n_obj=n_objectives, xl=0.0, xu=1.0)
        seed = int(self._breeder.rng.integers(2**32))
        # The caller ends the run. Some algorithms, such as RVEA, pace themselves by this number.
        per_generation = getattr(self._algorithm, "n_offsprings", None) or self._population_size
        termination = ("n_gen", self._budget // per_generation + 2)
        self._algorithm.setup(problem, termination=termination, seed=seed, save_history=False)
        self._asked = self._algorithm.ask()

    def _penalise_failures(self, values: Floats) -> Floats:
        """pymoo needs finite numbers, so a failed subset gets values well beyond the worst so far."""
        failed = np.isinf(values)
        self._worst = np.maximum(self._worst, values.max(axis=0, where=~failed, initial=-np.inf))
        worst = np.where(np.isfinite(self._worst), self._worst, 1e100)
        return np.where(failed, worst + np.abs(worst) + 1, values)


def _as_population(asked: Any) -> Population:
    return Population.create(asked) if isinstance(asked, Individual) else asked
