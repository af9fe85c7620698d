"""What a score and a measure are, and the formulas that several measures share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Floats
from hailodds.verification.bootstrap import Draws, Resampler, Summariser, shifted
from hailodds.verification.cases import Pairs
from hailodds.verification.results import Scored
from hailodds.verification.sums import Histogram, Sums, column_totals, sum_columns

Direction = Literal["higher", "lower"] | None


class Reason(NamedTuple):
    """Why a score can be undefined, and how to tell from the draws that this is the cause."""

    words: str
    applies: Callable[[Draws], bool] = lambda _: True


@dataclass(frozen=True)
class ScoreDefinition:
    name: str
    label: str
    meaning: str
    formula: str
    range: str
    _: KW_ONLY
    perfect: str | None = None
    better: Direction = None
    synonyms: str = ""
    undefined: tuple[Reason, ...] = ()
    skill_of: str | None = None  # the loss that a reference rebases it on
    tested_as: str | None = None  # a mean loss that puts systems in the same order
    recentred: bool = False  # it reads the noise of resampling as signal, so its draws sit high
    precedence: int = 0  # of the scores that a forecast has, the highest ranks systems by default

    def why_undefined(self, draws: Draws) -> str:
        found = (reason.words for reason in self.undefined if reason.applies(draws))
        return next(found, "the weights are too extreme to compute it")


class Family(NamedTuple):
    """Scores that come together, with the words that introduce them in the manual."""

    title: str
    notes: str
    scores: tuple[ScoreDefinition, ...]


higher_to_one = partial(ScoreDefinition, perfect="1", better="higher")
lower_to_zero = partial(ScoreDefinition, perfect="0", better="lower")


Definitions = Mapping[str, ScoreDefinition]

CONSTANT_OBSERVATIONS = Reason("the observations are constant")


NamedSums = dict[str, Any]  # each is `Sums`, a `Histogram` or `Points`


class Slot(NamedTuple):
    """The field of a `Sample` that a measure fills, alone or as one entry."""

    field: str
    model: type[Scored]
    label: str
    within: Literal["mapping", "list"] | None = None


class Loss(NamedTuple):
    """For each block, the total of a loss whose mean is a score, and the weight of its cases."""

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
    slot: Slot | None = None  # None for the scores of the whole forecast
    has_curves = False  # which make its resamples costly

    @abstractmethod
    def accumulate(self, pairs: Pairs) -> NamedSums:
        """The sums of these cases; none if the forecast lacks what is measured."""

    @abstractmethod
    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured: ...


class TwoByTwo(NamedTuple):
    """The four cells of an event's contingency table."""

    hits: Floats
    false_alarms: Floats
    misses: Floats
    correct_negatives: Floats


def economic_value(table: TwoByTwo, cost_loss: Floats | float) -> Floats:
    """Relative value (Richardson, 2000): 1 for a perfect forecast and 0 for climatology."""
    hits, false_alarms, misses, negatives = table
    events, non_events = hits + misses, false_alarms + negatives
    # Each expense is counted above that of a perfect forecast, in units of the loss.
    expense = cost_loss * false_alarms + (1 - cost_loss) * misses
    expense_of_climatology = np.minimum(cost_loss * non_events, (1 - cost_loss) * events)
    value: Floats = 1 - expense / expense_of_climatology
    return value


LOG_SCORE = lower_to_zero(
    "log_score",
    "Logarithmic score",
    "How surprised the forecast was by what happened, on average.",
    "mean −ln(probability given to what happened)",
    "0 to ∞",
    synonyms="log loss, cross-entropy; ignorance, but in nats",
    undefined=(Reason("infinite: something happened that was given probability 0"),),
)


def log_terms(given: Floats) -> dict[str, NDArray[Any]]:
    """Takes, and overwrites, the probability that each case gave to what happened."""
    impossible = given == 0
    given += impossible
    return {
        "log_score": np.subtract(0, np.log(given, out=given), out=given),
        "_impossible": impossible,
    }


def log_score(means: Draws) -> Floats:
    return np.where(means["_impossible"] > 0, np.inf, means["log_score"])


_RESAMPLED_CELLS = 300

# From increasing values and their shares, with a row for each resample.
OfDistribution = Callable[[Floats, Floats], Floats]


def climatological(observed: Histogram, resampler: Resampler, score: OfDistribution) -> Floats:
    """Resamples see the observations in a few hundred cells, each at its mean."""
    weights = column_totals(observed.matrix)
    values = observed.keys - observed.keys[len(weights) // 2]  # constant ones become exactly 0
    exact = score(values[np.newaxis], weights[np.newaxis] / weights.sum())
    if not resampler.resamples:
        return exact
    cells = np.append(0, values[1:] > values[:-1]).cumsum()
    cells = cells * min(_RESAMPLED_CELLS, cells[-1] + 1) // (cells[-1] + 1)

    def of_cells(weights: Floats, totals: Floats) -> Draws:
        means = np.divide(totals, weights, out=np.zeros_like(totals), where=weights > 0)
        scores = score(means, weights / weights.sum(axis=1, keepdims=True))
        return {"": np.where(np.count_nonzero(weights, axis=1) > 1, scores, 0)}

    sums = (sum_columns(observed.matrix, cells, cells[-1] + 1, times) for times in (None, values))
    draws = resampler.measure(of_cells, *sums)[""]
    return np.where(draws > 0, shifted(draws, exact[0]), 0)


def binning_notes(observed: Histogram, score: str) -> list[str]:
    if not observed.step:
        return []
    return [
        f"the observations were merged in steps of {observed.step:.2g}, so the {score} of "
        "climatology is within that of the exact one"
    ]
