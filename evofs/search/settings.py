"""The settings of the self-adaptive SPEA, and its two named variants."""

from dataclasses import dataclass
from numbers import Integral, Real

from evofs.errors import InputError, unknown
from evofs.search.operators import MUTATIONS, OPERATORS
from evofs.search.starts import STARTS

_LOWEST = {
    "archive_size": 1,
    "per_size": 0,
    "exact_sizes": 1,
    "niches_per_doubling": 1,
    "tournament_size": 1,
    "period": 1,
}


@dataclass(frozen=True, kw_only=True)
class SpeaSettings:
    """A variant of SPEA, to pass as ``algorithm``. The defaults are ``"spea"``.

    Parameters
    ----------
    start : {"sparse", "coin-flip"}, default="sparse"
        How the first population is drawn. ``"sparse"`` spreads the sizes on a log scale, and draws columns
        by a prior from feature rankings. ``"coin-flip"`` selects each column with probability 1/2; no later
        step then uses the prior, and only ``max_features`` limits the size.
    operators : tuple of str, default=all seven
        The operators that compete to breed offspring: the crossovers "one_point", "two_point", "uniform"
        and "differing", and the moves "add", "drop" and "swap".
    mutation : {"neutral", "flip"}, default="neutral"
        ``"neutral"`` replaces selected columns by others, which keeps the size. ``"flip"`` flips any bit.
    mutation_rate : float, default=None
        A fixed mutation probability for each bit. None is 1/240 + 0.11375 / 2^t in generation t.
    step : float, default=0.02
        Add, drop and swap change 1 + Poisson(``step`` × the parent's bits) bits.
    archive_size : int, default=30
        The most non-dominated subsets in the archive. More are reduced by clustering.
    per_size : int, default=3
        The archive also keeps this many subsets in each size niche, the best by the first objective.
        0 gives the published archive.
    exact_sizes : int, default=20
        Each size up to this one is a niche of its own.
    niches_per_doubling : int, default=4
        Larger sizes share log-spaced niches, this many each time the size doubles.
    tournament_size : int, default=4
        The number of individuals in the tournament that selects a parent.
    period : int, default=5
        The generations between two updates of the operators' shares of the offspring.
    penalty : float, default=0.15
        The share that an operator loses to each more successful one in an update, as a fraction of an
        equal share. 0 keeps the shares equal.
    floor : float, default=0.15
        The least share of an operator, as a fraction of an equal share.
    """

    start: str = "sparse"
    operators: tuple[str, ...] = ("one_point", "two_point", "uniform", "differing", "add", "drop", "swap")
    mutation: str = "neutral"
    mutation_rate: float | None = None
    step: float = 0.02
    archive_size: int = 30
    per_size: int = 3
    exact_sizes: int = 20
    niches_per_doubling: int = 4
    tournament_size: int = 4
    period: int = 5
    penalty: float = 0.15
    floor: float = 0.15

    def __post_init__(self) -> None:
        if isinstance(self.operators, str) or not 0 < len(set(self.operators)) == len(self.operators):
            raise InputError(
                f"operators must be distinct names, such as ('uniform',), not {self.operators!r}."
            )
        for operator in self.operators:
            if operator not in OPERATORS:
                raise unknown("operator", operator, OPERATORS)
        if self.start not in STARTS:
            raise unknown("start", self.start, STARTS)
        if self.mutation not in MUTATIONS:
            raise unknown("mutation", self.mutation, MUTATIONS)
        for name, lowest in _LOWEST.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < lowest:
                raise InputError(f"{name} must be a whole number of at least {lowest}, not {value!r}.")
        for name in ("step", "penalty", "floor", *(() if self.mutation_rate is None else ("mutation_rate",))):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= 1:
                raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")

    def rate_in(self, generation: int) -> float:
        """The mutation rate with which the members of ``generation`` (from 0) breed the next."""
        return 1 / 240 + 0.11375 * 0.5**generation if self.mutation_rate is None else self.mutation_rate


SPEA = SpeaSettings()
SPEA_CLASSIC = SpeaSettings(
    start="coin-flip",
    operators=("one_point", "two_point", "uniform"),
    mutation="flip",
    per_size=0,
    tournament_size=2,
)
