"""One forecast beside its observations, and the events that they amount to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hailodds.arrays import Flags, Floats, Integers, classify, exceeds
from hailodds.verification.cases import Forecast, Observed, is_repeated, repeat_row
from hailodds.verification.sums import Grouping

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


Operator = Literal[">=", ">", "<", "<="]
BINARY_CLASSES = ["non_event", "event"]

# What is not < a threshold is >= it.
_ABOVE: dict[Operator, Literal[">=", ">"]] = {">=": ">=", ">": ">", "<": ">=", "<=": ">"}
_SIGNS = {">=": "≥", ">": ">", "<": "<", "<=": "≤"}


def meets(values: Floats, threshold: float, operator: Operator) -> Flags:
    """Whether each value makes the event. A missing one does not."""
    above = exceeds(values, threshold, _ABOVE[operator])
    return above if operator == _ABOVE[operator] else ~(above | np.isnan(values))


def class_of(values: Floats, edges: Sequence[float], operator: Operator) -> Integers:
    return classify(values, edges, _ABOVE[operator])


def cut(values: Floats, options: "VerifyOptions") -> dict[str, Any]:
    """The `labels` of the values or, for several thresholds, their `outcomes`; −1 if missing."""
    missing = np.isnan(values)
    if options.edges:
        return {"labels": np.where(missing, -1, class_of(values, options.edges, options.operator))}
    if not options.thresholds:
        return {}
    events = np.array([meets(values, t, options.operator) for t in options.thresholds], np.int8)
    events[:, missing] = -1
    return {"outcomes": events.T} if len(events) > 1 else {"labels": events[0].astype(np.intp)}


def event_names(options: "VerifyOptions") -> list[str]:
    if len(options.thresholds) > 1:
        return [f"{options.operator}{threshold:.15g}" for threshold in options.thresholds]
    return BINARY_CLASSES


def in_words(options: "VerifyOptions", unit: str | None) -> str | None:
    numbers = ", ".join(f"{value:.15g}" for value in options.edges or options.thresholds)
    if not numbers:
        return None
    numbers += f" {unit}" if unit else ""
    if options.edges:
        return f"classes start at values {_SIGNS[_ABOVE[options.operator]]} {numbers}"
    return f"value {_SIGNS[options.operator]} {numbers}"


DEFAULT_CUTOFF = 0.5
_TINY = 1e-9
_FINEST_REMAINDER = 2.0**-64


def without_noise(probabilities: Floats) -> Floats:
    """Make 0.1 + 0.2 equal 0.3, and float32(0.7) equal 0.7, so that they tie and bin alike."""
    if len(probabilities) > 1 and is_repeated(probabilities):
        return repeat_row(without_noise(probabilities[:1]), len(probabilities))
    probabilities = np.ascontiguousarray(probabilities)
    tidy = probabilities.round(14)
    if (probabilities.astype(np.float32) == probabilities).any():
        short = probabilities.round(6)
        np.copyto(tidy, short, where=short.astype(np.float32) == probabilities)
    # 1e-20 is a forecast and keeps its rank. What 1 − 0.7 − 0.3 leaves has few bits, and is 0.
    tiny = probabilities < _TINY
    tiny[tiny] = probabilities[tiny] % _FINEST_REMAINDER != 0
    np.copyto(tidy, probabilities, where=tiny)
    return tidy


def cutoff_of(options: "VerifyOptions") -> float:
    return DEFAULT_CUTOFF if options.cutoff is None else round(options.cutoff, 14)


@dataclass
class Pairs:
    """What measures accumulate. Whatever several of them need is worked out once."""

    forecast: Forecast
    observed: Observed
    grouping: Grouping
    options: "VerifyOptions"

    @cached_property
    def probabilities(self) -> list[Floats] | None:
        raw = self.forecast.probabilities
        return None if raw is None else list(map(without_noise, raw.T))

    @cached_property
    def most_likely(self) -> Integers:
        if self.probabilities is None:
            assert self.forecast.labels is not None
            return self.forecast.labels
        # The first class to reach the highest probability; argmax is slow along so short an axis.
        highest = reduce(np.maximum, self.probabilities)
        most_likely = np.zeros(len(highest), dtype=np.intp)
        passed_over = np.ones(len(highest), dtype=bool)
        for probability in self.probabilities[:-1]:
            passed_over &= probability < highest
            most_likely += passed_over
        return most_likely

    def says_yes(self, index: int, *, by_cutoff: bool) -> Flags:
        if self.forecast.outcomes is not None:
            return np.equal(self.forecast.outcomes[:, index], 1)
        if self.probabilities is not None and (by_cutoff or self.options.cutoff is not None):
            return np.greater_equal(self.probabilities[index], cutoff_of(self.options))
        return np.equal(self.most_likely, index)

    def occurred(self, index: int) -> Flags:
        if self.observed.outcomes is not None:
            return np.equal(self.observed.outcomes[:, index], 1)
        assert self.observed.labels is not None
        return np.equal(self.observed.labels, index)
