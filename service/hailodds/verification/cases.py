"""Forecasts and observations of any kind, in the one form that scoring needs."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Flags, Floats, Integers

FORECASTS, REFERENCE = "forecasts", "reference"


def system_field(name: str) -> str:
    """The field by which errors and warnings name one of several systems."""
    return f"systems[{name}]"


def role_of(field: str) -> str:
    return FORECASTS if field.startswith("systems[") else field


def repeat_row(array: NDArray[Any], size: int) -> NDArray[Any]:
    """The first row, `size` times over, in the memory of one."""
    return np.broadcast_to(array[:1], (size, *array.shape[1:]))


def is_repeated(array: NDArray[Any]) -> bool:
    return array.strides[0] == 0


def _take(array: NDArray[Any], rows: Integers) -> NDArray[Any]:
    return repeat_row(array, len(rows)) if is_repeated(array) else array[rows]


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
    p_further: Floats | None = None  # of one further event, which the kind defines

    def repeated(self, size: int) -> Self:
        """A forecast of one case, made for `size` cases."""
        return replace(self, **{name: repeat_row(one, size) for name, one in self.arrays().items()})


@dataclass(frozen=True, kw_only=True)
class Observed(_Columns):
    labels: Integers | None = None
    outcomes: NDArray[np.int8] | None = None  # a 0/1 column per class, where several can occur
    samples: Floats | None = None
    sample_weights: Floats | None = None
    values: Floats | None = None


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
