"""What a score and a measure are, and how a score's draws become a value and an interval."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hailodds.arrays import Floats
from hailodds.verification.bootstrap import Draws, Resampler, shifted
from hailodds.verification.pairs import Pairs
from hailodds.verification.results import Band, Result, Score, Scores, series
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


Shape = Literal["number", "label", "row", "outcomes", "grid", "counts"]


class ScoreCard(Result):
    name: str = Field(description="Its key in `scores`.")
    label: str = Field(description="A few words.")
    meaning: str = Field(description="One sentence.")
    formula: str = Field(description="In the symbols of docs/scores.md.")
    range: str = Field(description="The values that it can take.")
    perfect: str | None = Field(description="A perfect forecast's, if that is one number.")
    better: Direction = Field(description="Null if neither higher nor lower is better.")
    synonyms: str = Field(description="Its other names.")


class KindCard(Result):
    name: str = Field(description="The value of `kind`.")
    label: str = Field(description="A few words.")
    forecasts: Shape = Field(description="What one case's forecast is, before any option.")
    observations: Shape = Field(description="What one case's observation is, before any option.")
    forecasts_are: str = Field(description="The same in words.")
    observations_are: str = Field(description="The same in words.")
    options: list[str] = Field(description="Those that it takes and some other kinds do not.")


class VerifyCatalogue(Result):
    """What can be verified, and what each score means."""

    scores: dict[str, ScoreCard] = Field(description="By name.")
    kinds: dict[str, KindCard] = Field(description="By name.")


Definitions = Mapping[str, ScoreDefinition]

_LEAST_DEFINED_SHARE = 0.5
_NOTED_UNDEFINED_SHARE = 0.025
_NO_DIFFERENCE = "undefined for the forecast or for the reference"


class Summariser:
    """Summarises the draws of one sample, and notes which intervals rest on too few of them."""

    def __init__(self, confidence: float, units: int) -> None:
        self._tail = _expanded_tail(confidence, units)
        self.patchy: list[str] = []

    def score(self, draws: Floats, why: Callable[[], str], *, label: str) -> Score:
        if not np.isfinite(draws[0]):
            return Score(value=None, standard_error=None, low=None, high=None, undefined=why())
        resampled = draws[1:][np.isfinite(draws[1:])]
        count, error, low, high = len(resampled), None, None, None
        if count < (1 - _NOTED_UNDEFINED_SHARE) * (len(draws) - 1):
            self.patchy.append(label)
        if count >= max(2, _LEAST_DEFINED_SHARE * (len(draws) - 1)):
            # Shifting first gives a score that never varies an error of exactly 0.
            spread = (resampled - resampled[0]).std(ddof=1)
            ends = np.interp(self._places(count), np.arange(count), np.sort(resampled))
            error, low, high = series(np.append(spread, ends))
        return Score(value=draws[0], standard_error=error, low=low, high=high, undefined=None)

    def band(self, draws: Floats) -> Band:
        if len(draws) == 1:
            return Band(value=series(draws[0]), low=None, high=None)
        low, high = self._interval(draws[1:])
        return Band(value=series(draws[0]), low=series(low), high=series(high))

    def _places(self, count: Any) -> Floats:
        """Where the two ends lie among `count` sorted draws.

        The k-th of B stands for the quantile k ÷ (B + 1), which keeps the coverage right for a
        small B.
        """
        places: Floats = np.multiply.outer([self._tail, 1 - self._tail], count + 1) - 1
        return places

    def _interval(self, resampled: Floats) -> Floats:
        """Both ends for each column, ignoring NaN. numpy's nanquantile would loop in Python."""
        ordered = np.sort(resampled, axis=0)  # NaN sorts last
        defined = np.isfinite(ordered).sum(axis=0)
        places = self._places(defined).clip(0, np.maximum(defined - 1, 0))
        before, after = (
            np.take_along_axis(ordered, whole(places).astype(np.intp), axis=0)
            for whole in (np.floor, np.ceil)
        )
        ends = before + places % 1 * (after - before)
        return np.where(defined < _LEAST_DEFINED_SHARE * len(ordered), np.nan, ends)

    def scored(
        self, draws: Draws, reference: Draws | None, definitions: Definitions, prefix: str = ""
    ) -> dict[str, Any]:
        """The fields of `Scored`. With a reference, skill is measured against it."""
        own, other, rebased = rebase(draws, reference or {}, definitions)

        def explain(source: Draws) -> Callable[[str], str]:
            return lambda name: (
                "the reference is perfect"
                if name in rebased
                else definitions[name].why_undefined(source)
            )

        scores = self._scores(own, explain(draws), prefix)
        if reference is None:
            return {"scores": scores, "reference_scores": None, "differences": None}
        differences = {name: own[name] - other[name] for name in own if name in other}
        return {
            "scores": scores,
            "reference_scores": self._scores(other, explain(reference), f"reference {prefix}"),
            "differences": self._scores(
                differences, lambda _: _NO_DIFFERENCE, f"difference in {prefix}"
            ),
        }

    def _scores(self, draws: Draws, why: Callable[[str], str], prefix: str) -> Scores:
        return {
            name: self.score(values, partial(why, name), label=prefix + name)
            for name, values in draws.items()
        }


def _expanded_tail(confidence: float, units: int) -> float:
    """The share of draws beyond each end of an expanded percentile interval (Hesterberg, 2014).

    Plain percentiles run narrow for few units, by the factor that separates z from Student's t.
    """
    tail = (1 - confidence) / 2
    if units < 2:
        return tail
    from scipy.special import ndtr, stdtrit

    return float(ndtr(np.sqrt(units / (units - 1)) * stdtrit(units - 1, tail)))


def rebase(draws: Draws, reference: Draws, scores: Definitions) -> tuple[Draws, Draws, list[str]]:
    """The scores of a forecast and its reference, and those that are now skill over the latter."""
    own, other = _scores_only(draws, scores), _scores_only(reference, scores)
    rebased = []
    for name in own:
        if (loss := scores[name].skill_of) and loss in other:
            own[name], other[name] = 1 - own[loss] / other[loss], 0 / other[loss]
            rebased.append(name)
    return own, other, rebased


def _scores_only(draws: Draws, definitions: Definitions) -> Draws:
    scores = {name: values for name, values in draws.items() if not name.startswith("_")}
    for name, values in scores.items():
        if definitions[name].recentred and len(values) > 1:
            value, resampled = values[:1], values[1:]
            centred = np.maximum(resampled - np.median(resampled) + value, 0)
            scores[name] = np.concatenate([value, centred])
    return scores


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
