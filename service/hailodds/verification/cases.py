"""Forecasts and observations of any kind, in the one form that scoring needs."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Flags, Floats, Integers, classify, exceeds
from hailodds.verification.options import Operator, ScoringOptions
from hailodds.verification.sums import Grouping

FORECASTS, REFERENCE = "forecasts", "reference"


def system_field(name: str) -> str:
    """The field by which errors and warnings name one of several systems."""
    return f"systems[{name}]"


def role_of(field: str) -> str:
    return FORECASTS if field.startswith("systems[") else field


def _repeat_row(array: NDArray[Any], size: int) -> NDArray[Any]:
    """The first row, `size` times over, in the memory of one."""
    return np.broadcast_to(array[:1], (size, *array.shape[1:]))


def _is_repeated(array: NDArray[Any]) -> bool:
    return array.strides[0] == 0


def _take(array: NDArray[Any], rows: Integers) -> NDArray[Any]:
    return _repeat_row(array, len(rows)) if _is_repeated(array) else array[rows]


@dataclass(frozen=True, kw_only=True)
class _Columns:
    """Parallel arrays, one row per case. A kind of forecast fills only those that it has."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        present = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in present.items() if array is not None}

    def take(self, rows: Integers) -> Self:
        return replace(self, **{name: _take(array, rows) for name, array in self.arrays().items()})

    def gaps(self, size: int) -> Flags:
        """The rows that miss a value. `samples` may miss some, and `values` says if it is all."""
        missing = np.zeros(size, dtype=bool)
        for name, array in self.arrays().items():
            for column in () if name == "samples" or array.ndim > 2 else np.atleast_2d(array.T):
                missing |= np.isnan(column) if column.dtype.kind == "f" else column < 0
        return missing

    def key_columns(self) -> Iterator[NDArray[Any]]:
        """One-dimensional columns that tell the cases apart. A checksum stands for a grid."""
        for array in self.arrays().values():
            if array.ndim > 2:
                yield np.array([zlib.crc32(grid.tobytes()) for grid in array])
            else:
                yield from np.atleast_2d(array.T)


@dataclass(frozen=True, kw_only=True)
class Forecast(_Columns):
    probabilities: Floats | None = None  # a column per class
    labels: Integers | None = None
    outcomes: NDArray[np.int8] | None = None  # a 0/1 column per threshold
    rows: Floats | None = None  # a fixed set of values, such as quantiles
    samples: Floats | None = None  # members or cells, of which some may be missing
    sample_sizes: Integers | None = None  # how many are not
    values: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    p_significant: Floats | None = None
    p_severe_hail: Floats | None = None
    stable: Flags | None = None

    def repeated(self, size: int) -> Self:
        """A forecast of one case, made for `size` cases."""
        return replace(
            self, **{name: _repeat_row(one, size) for name, one in self.arrays().items()}
        )


@dataclass(frozen=True, kw_only=True)
class Observed(_Columns):
    labels: Integers | None = None
    outcomes: NDArray[np.int8] | None = None  # a 0/1 column per class, where several can occur
    samples: Floats | None = None
    sample_weights: Floats | None = None
    values: Floats | None = None
    is_aside: Flags | None = None  # the forecast's condition is not met


@dataclass(frozen=True, kw_only=True)
class Design(_Columns):
    """How much each case weighs, and which stratum and block it is in."""

    weights: Floats
    strata: Integers | None = None
    blocks: Integers | None = None


@dataclass(frozen=True)
class Cases:
    """`forecasts` has every forecast of the cases, the reference too, under its field's name."""

    forecasts: dict[str, Forecast]
    observed: Observed
    design: Design

    def __len__(self) -> int:
        return len(self.design.weights)

    def take(self, rows: Integers) -> "Cases":
        forecasts = {field: forecast.take(rows) for field, forecast in self.forecasts.items()}
        return Cases(forecasts, self.observed.take(rows), self.design.take(rows))

    def key_columns(self) -> list[NDArray[Any]]:
        parts = (self.observed, *self.forecasts.values())
        return [column for part in parts for column in part.key_columns()]

    def gaps(self) -> dict[str, Flags]:
        """The rows that have a missing value, for each field of the request that has any."""
        parts = {**self.forecasts, "observations": self.observed}
        gaps = {field: part.gaps(len(self)) for field, part in parts.items()}
        gaps["weights"] = np.isnan(self.design.weights)
        for field, codes in (("by", self.design.strata), ("blocks", self.design.blocks)):
            if codes is not None:
                gaps[field] = codes < 0
        return {field: rows for field, rows in gaps.items() if rows.any()}


# What is not < a threshold is >= it.
ABOVE: dict[Operator, Literal[">=", ">"]] = {">=": ">=", ">": ">", "<": ">=", "<=": ">"}


def meets(values: Floats, threshold: float, operator: Operator) -> Flags:
    """Whether each value makes the event. A missing one does not."""
    above = exceeds(values, threshold, ABOVE[operator])
    return above if operator == ABOVE[operator] else ~(above | np.isnan(values))


def class_of(values: Floats, edges: Sequence[float], operator: Operator) -> Integers:
    return classify(values, edges, ABOVE[operator])


def cut(values: Floats, options: ScoringOptions) -> dict[str, Any]:
    """The `labels` of the values or, for several thresholds, their `outcomes`; −1 if missing."""
    missing = np.isnan(values)
    if options.edges:
        return {"labels": np.where(missing, -1, class_of(values, options.edges, options.operator))}
    if not options.thresholds:
        return {}
    events = np.array([meets(values, t, options.operator) for t in options.thresholds], np.int8)
    events[:, missing] = -1
    return {"outcomes": events.T} if len(events) > 1 else {"labels": events[0].astype(np.intp)}


_TINY = 1e-9
_FINEST_REMAINDER = 2.0**-64


def without_noise(probabilities: Floats) -> Floats:
    """Make 0.1 + 0.2 equal 0.3, and float32(0.7) equal 0.7, so that they tie and bin alike."""
    if len(probabilities) > 1 and _is_repeated(probabilities):
        return _repeat_row(without_noise(probabilities[:1]), len(probabilities))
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


@dataclass
class Pairs:
    """What measures accumulate. Whatever several of them need is worked out once."""

    forecast: Forecast
    observed: Observed
    grouping: Grouping
    options: ScoringOptions

    def take(self, rows: Integers) -> "Pairs":
        forecast, observed = self.forecast.take(rows), self.observed.take(rows)
        return Pairs(forecast, observed, self.grouping.take(rows), self.options)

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
            return np.greater_equal(self.probabilities[index], self.options.yes_from)
        return np.equal(self.most_likely, index)

    def occurred(self, index: int) -> Flags:
        if self.observed.outcomes is not None:
            return np.equal(self.observed.outcomes[:, index], 1)
        assert self.observed.labels is not None
        return np.equal(self.observed.labels, index)
