"""Telling numbers that are not data, and sizes that are not in millimetres."""

import math
from typing import NamedTuple, Self

import numpy as np

from hailodds.arrays import Floats

_NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9.99e8]
_FILL_VALUES = [32767, 65535, 1e20, 9.999e20, 1e30, 1e35, 1e36, 9.96921e36, 3.4028235e38]
_EITHER_SIGN = np.array([*_NINES, *_FILL_VALUES])
_USUAL_SENTINELS = np.array([*_EITHER_SIGN, *-_EITHER_SIGN, -99, -99.9, -99.99, -8888, -32768])
_LARGEST_INCHES = 9  # the record stone had 8


def is_usual_sentinel(value: float) -> bool:
    """Whether archives use this number for a missing value, in single or double precision."""
    return bool((np.abs(_USUAL_SENTINELS - value) <= 1e-7 * np.abs(_USUAL_SENTINELS)).any())


class Extent(NamedTuple):
    """A column's range, apart from the `suspects`: usual sentinels that lie at its ends."""

    low: float = math.inf
    high: float = -math.inf
    size: int = 0
    suspects: frozenset[float] = frozenset()

    @classmethod
    def of(cls, values: Floats) -> Self:
        size, suspects = values.size, set[float]()
        while True:
            low = float(np.fmin.reduce(values, None, initial=math.inf))
            high = float(np.fmax.reduce(values, None, initial=-math.inf))
            if not (found := list(filter(is_usual_sentinel, {low, high}))):
                return cls(low, high, size, frozenset(suspects))
            suspects.update(found)
            values = values[~np.isin(values, found)]

    def joined(self, other: "Extent") -> "Extent":
        """The extent of two parts of one column."""
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Extent(low, high, self.size + other.size, self.suspects | other.suspects)

    def sentinels(self) -> list[float]:
        """The suspects that are far from the rest. 999 among pressures from 960 is a reading."""
        return sorted(filter(self._is_far, self.suspects))

    def _is_far(self, suspect: float) -> bool:
        if self.low > self.high:  # there is no rest
            return not 0 < suspect < 10_000
        gap = max(self.low - suspect, suspect - self.high)
        spacing = (self.high - self.low) / self.size  # a few scattered values leave wide gaps
        return suspect < 0 <= self.low or gap > max(abs(suspect) / 3, 4 * spacing)


def sentinels_in(values: Floats) -> list[float]:
    """The numbers of a column that stand for a missing value, for `without_sentinels`."""
    return Extent.of(values).sentinels()


def must_be_inches(largest_size: float) -> bool:
    """Whether the largest of some hail sizes is too small for them to be in millimetres."""
    return 0 < largest_size < _LARGEST_INCHES
