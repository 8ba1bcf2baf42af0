import subprocess
import sys

import numpy as np
import pytest
from pymoo.algorithms.moo.cmopso import CMOPSO
from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.rvea import RVEA
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation

from evofs.errors import InputError
from evofs.search.algorithms import make_search
from evofs.search.space import Space
from tests.search import naive

DIRECTIONS = np.linspace([0, 1], [1, 0], 16)
SPACE = Space(np.ones(50, dtype=int), 10, seeds=np.tri(25, 50, dtype=bool) ^ np.tri(25, 50, -3, dtype=bool))
EVALUATE = naive.rugged(SPACE.weights)


def snapshot(algorithm):
    """The attributes of an algorithm and of its parts. Some algorithms cannot be pickled."""
    return repr([getattr(part, "__dict__", part) for part in (algorithm, *vars(algorithm).values())])


@pytest.mark.parametrize(
    "algorithm",
    [SPEA2(16), SMSEMOA(16), NSGA3(DIRECTIONS), RVEA(DIRECTIONS), MOEAD(DIRECTIONS, 5), GDE3(16), CMOPSO(16)],
    ids=lambda algorithm: type(algorithm).__name__,
)
def test_an_instance_searches_and_is_left_as_it_was(algorithm):
    before = snapshot(algorithm)
    result, asked = naive.run(algorithm, SPACE, EVALUATE, 300)
    assert len(naive.rows(asked)) == 300
    assert set(asked.sum(axis=1)) <= set(range(1, 11))
    assert result.history[-1]["hypervolume"] > result.history[0]["hypervolume"]
    assert len(result.history) <= 300 / 16 + 1
    np.testing.assert_array_equal(naive.run(algorithm, SPACE, EVALUATE, 300)[1], asked)
    assert snapshot(algorithm) == before


@pytest.mark.parametrize("algorithm", ["nsga2", "spea2"])
def test_the_start_is_that_of_spea(algorithm):
    ours, theirs = (make_search(name, SPACE, 20, 300, 0).ask() for name in ("spea", algorithm))
    np.testing.assert_array_equal(theirs, ours)


def test_a_users_bit_operators_are_used():
    calls = []

    class Flip(BitflipMutation):
        def _do(self, problem, X, **kwargs):
            calls.append(X.dtype)
            return super()._do(problem, X, **kwargs)

    naive.run(NSGA2(20, crossover=TwoPointCrossover(), mutation=Flip()), SPACE, EVALUATE, 100)
    assert set(calls) == {np.dtype(bool)}


def test_unfit_instances_are_refused():
    with pytest.raises(InputError, match="one objective"):
        make_search(GA(), SPACE, 20, 300, 0)
    with pytest.raises(InputError, match="new instance"):
        make_search(NSGA2().setup(Problem(n_var=3, n_obj=2)), SPACE, 20, 300, 0)


def test_pymoo_is_imported_on_use():
    code = "import sys, evofs.search.algorithms, evofs.search.run; sys.exit('pymoo' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
