"""What every measure offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from hailodds.core.arrays import Floats
from hailodds.verification.bootstrap import Draws, Resampler
from hailodds.verification.pairs import Pairs
from hailodds.verification.scores import Family
from hailodds.verification.summary import Summariser
from hailodds.verification.sums import Sums

Parts = dict[str, Any]  # each is a `Statistic`


class Place(NamedTuple):
    """The field of a `Sample` that a measure fills, alone or as one entry."""

    field: str
    label: str
    within: Literal["mapping", "list"] | None = None


class Loss(NamedTuple):
    """For each unit, the total of a loss whose mean is a score, and the weight of its cases."""

    totals: Floats
    weights: Floats


def losses_of(sums: Sums, *names: str) -> dict[str, Loss]:
    return {name: Loss(sums[name], sums["weight"]) for name in names if name in sums.names}


class Measured(NamedTuple):
    """Names in `draws` that start with an underscore are not scores. `details` gives curves."""

    draws: Draws
    details: Callable[[Summariser], dict[str, Any]] = lambda _: {}
    losses: Mapping[str, Loss] = {}
    warnings: Sequence[str] = ()


class Measure(ABC):
    families: tuple[Family, ...]
    place: Place | None = None  # None for the scores of the whole forecast
    has_curves = False  # which make its resamples costly

    @abstractmethod
    def accumulate(self, pairs: Pairs) -> Parts:
        """The statistics of these cases; none if the forecast lacks what is measured."""

    @abstractmethod
    def finish(self, parts: Parts, resampler: Resampler) -> Measured: ...
