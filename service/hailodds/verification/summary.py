"""From a statistic's draws to a value with an interval, or the reason that there is none."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.verification.bootstrap import Draws
from hailodds.verification.curves import Band, series
from hailodds.verification.results import Score, Scores
from hailodds.verification.scores import ScoreDefinition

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
