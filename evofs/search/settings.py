"""The knobs of the self-adaptive SPEA, and its two named set-ups."""

from dataclasses import dataclass
from numbers import Integral, Real

from evofs.errors import InputError, unknown
from evofs.search.operators import MUTATIONS, OPERATORS

STARTS = ("sparse", "coin-flip")
LOWEST = {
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
    start : {"sparse", "coin-flip"}
        Sizes spread on a log scale with bits drawn by the prior, or each bit set with probability 1/2.
        After a coin-flip start, no step uses the prior or the reach.
    operators : tuple of str
        The contestants, among "one_point", "two_point", "uniform", "differing", "add", "drop" and "swap".
    mutation : {"neutral", "flip"}
        Whether a mutation replaces set bits, or flips any bit.
    mutation_rate : float, optional
        A fixed probability for each bit. By default it is 1/240 + 0.11375 / 2^t in generation t.
    step : float
        Add, drop and swap change 1 + Poisson(``step`` × the parent's bits) bits.
    archive_size : int
        Non-dominated subsets beyond this number are clustered.
    per_size : int
        The archive also keeps this many of each size niche, the best by the first objective.
    exact_sizes, niches_per_doubling : int
        Each size up to ``exact_sizes`` is a niche. Larger sizes share log-spaced ones.
    tournament_size : int
        The number of rivals for each place as a parent.
    period : int
        Generations between two settlements of the contest.
    penalty, floor : float
        What a loser pays each winner, and its guaranteed share, as fractions of an equal share.
        A penalty of 0 keeps the shares equal.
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
        for name, lowest in LOWEST.items():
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
    mutation_rate=None,
    archive_size=30,
    per_size=0,
    tournament_size=2,
    period=5,
    penalty=0.15,
    floor=0.15,
)
